"""Hover in an entry."""

from __future__ import annotations

from shape_lsp.ide.cursor import operator_at
from shape_lsp.ide.markdown import Hover, code_block
from shape_lsp.workspace.workspace import Snapshot


def hover(snapshot: Snapshot, offset: int) -> Hover | None:
    found = operator_at(snapshot, offset)
    return Hover(found[0], code_block(found[1].schema.text, "text")) if found else None
