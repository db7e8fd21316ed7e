"""Completion of the name under `op`."""

from __future__ import annotations

from shape_lsp.formats.name_completion import name_completions, typed_name
from shape_lsp.model.completion import Completion
from shape_lsp.workspace.snapshot import Snapshot


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    operators, typed = snapshot.project.modern_operators, typed_name(snapshot.document, offset, r"\s*(?:- +)?op: +")
    return name_completions(typed, operators.operators, snapshot.parsed[0].references) if operators and typed else []
