"""Completion, by the file's own formats."""

from __future__ import annotations

from shape_lsp.formats.python_operators.completion import is_on_operators
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.model.completion import Completion
from shape_lsp.workspace.formats import load
from shape_lsp.workspace.snapshot import Snapshot


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    completers = (load(each.completer) for each in snapshot.formats if each.completer)
    return [proposal for complete in completers for proposal in complete(snapshot, offset)]


def needs_project(snapshot: Snapshot, offset: int) -> bool:
    """Whether completion and signature help should wait until the project is read, which holds up other servers."""
    return (
        bool(snapshot.file(PythonFile))
        and not snapshot.project.sources.is_complete
        and is_on_operators(snapshot, offset)
    )
