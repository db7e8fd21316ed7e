"""Go to definition and find references, over all subjects."""

from __future__ import annotations

from shape_lsp.ide.operators import navigation as operators
from shape_lsp.ide.shapes import navigation as shapes
from shape_lsp.text import Location
from shape_lsp.workspace.surroundings import NOTHING, Surroundings
from shape_lsp.workspace.workspace import Snapshot


def definitions(snapshot: Snapshot, offset: int, surroundings: Surroundings = NOTHING) -> list[Location]:
    return shapes.definitions(snapshot, offset) + operators.definitions(snapshot, offset, surroundings)


def references(snapshot: Snapshot, offset: int, with_declaration: bool) -> list[Location]:
    return shapes.references(snapshot, offset, with_declaration)
