"""Completion, by the file's own formats."""

from __future__ import annotations

from shape_lsp.formats.custom_features import features_in
from shape_lsp.model.completion import Completion
from shape_lsp.workspace.formats import load
from shape_lsp.workspace.snapshot import Snapshot


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    completers = (load(each.completer) for each in snapshot.formats if each.completer)
    return [proposal for complete in completers for proposal in complete(snapshot, offset)]


def needs_project(snapshot: Snapshot, offset: int) -> bool:
    """Whether completion and signature help should wait until the project is read, which holds up other servers."""
    if not snapshot.has_custom or snapshot.project.sources.is_complete:
        return False
    return features_in(snapshot).is_typing_operator(snapshot, offset)
