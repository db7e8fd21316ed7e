"""Go to definition and find references, over all subjects."""

from __future__ import annotations

from shape_lsp.ide.shapes import navigation as shapes
from shape_lsp.text import Location
from shape_lsp.workspace.workspace import Snapshot


def definitions(snapshot: Snapshot, offset: int) -> list[Location]:
    return shapes.definitions(snapshot, offset)


def references(snapshot: Snapshot, offset: int, with_declaration: bool) -> list[Location]:
    return shapes.references(snapshot, offset, with_declaration)
