"""Go to definition and find references, over all subjects."""

from __future__ import annotations

from shape_lsp.ide.operators import navigation as operators
from shape_lsp.ide.shapes import navigation as shapes
from shape_lsp.ide.siblings import navigation as siblings
from shape_lsp.text import Location
from shape_lsp.workspace.surroundings import NOTHING, Surroundings
from shape_lsp.workspace.workspace import Snapshot


def definitions(snapshot: Snapshot, offset: int, surroundings: Surroundings = NOTHING) -> list[Location]:
    """For an operator: its shape functions, then its C++, then its derivative."""
    cpp = operators.definitions(snapshot, offset, surroundings)
    return shapes.definitions(snapshot, offset) + cpp + siblings.definitions(snapshot, offset)


def references(snapshot: Snapshot, offset: int, with_declaration: bool) -> list[Location]:
    found = shapes.references(snapshot, offset, with_declaration) + siblings.references(snapshot, offset)
    return list(dict.fromkeys(found))
