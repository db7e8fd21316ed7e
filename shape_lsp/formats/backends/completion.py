"""Completion of the names in a backend's lists."""

from __future__ import annotations

import re

from shape_lsp.formats.backends.file import BackendFile
from shape_lsp.formats.name_completion import name_completions, typed_name
from shape_lsp.model.completion import Completion
from shape_lsp.text import with_plain_line_ends
from shape_lsp.workspace.snapshot import Snapshot

_BLOCK_ITEM = r"\s*- +(?:func: +)?"
#: In brackets, on the key's line or on a later one.
_FLOW_ITEM = r"(?:\w+: +\[|\s+(?=\S.*,))(?:[^\]#]*,)? *"


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    file, operators = snapshot.file(BackendFile), snapshot.project.modern_operators
    typed = typed_name(snapshot.document, offset, f"{_BLOCK_ITEM}|{_FLOW_ITEM}")
    *_, key = "", *re.findall(r"(?m)^\ufeff?(\w+):", with_plain_line_ends(snapshot.document.text[:offset]))
    if not (file and operators and typed and key in file.dialect.name_lists):
        return []
    candidates = [each for each in operators.operators if key != "symint" or "SymInt" in each.schema.text]
    return name_completions(typed, candidates, (each for each in file.references if each.key == key))
