"""Completion, over all subjects."""

from __future__ import annotations

from shape_lsp.ide.operators import completion as operators
from shape_lsp.ide.proposals import Completion
from shape_lsp.ide.schema_typing import mapping_completions
from shape_lsp.ide.siblings import completion as siblings
from shape_lsp.workspace.surroundings import NOTHING, Surroundings
from shape_lsp.workspace.workspace import Snapshot


def completions(snapshot: Snapshot, offset: int, surroundings: Surroundings = NOTHING) -> list[Completion]:
    return (
        operators.completions(snapshot, offset, surroundings)
        or mapping_completions(snapshot, offset)
        or siblings.completions(snapshot, offset)
    )
