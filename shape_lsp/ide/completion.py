"""Completion, by the file's own formats."""

from __future__ import annotations

from shape_lsp.model.completion import Completion
from shape_lsp.workspace.formats import load
from shape_lsp.workspace.snapshot import Snapshot


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    completers = (load(each.completer) for each in snapshot.formats if each.completer)
    return [proposal for complete in completers for proposal in complete(snapshot, offset)]
