"""native_functions.yaml. Its parser is in `model/`, because every other format refers to it."""

from __future__ import annotations

from shape_lsp.formats.yaml_text import sample_of
from shape_lsp.model.file import OperatorFile as OperatorFile
from shape_lsp.text import Document
from shape_lsp.workspace.formats import OPERATORS_NAME


def recognises(document: Document) -> bool:
    return document.path.name.endswith(OPERATORS_NAME) or sample_of(document).lists_entries_with("func")
