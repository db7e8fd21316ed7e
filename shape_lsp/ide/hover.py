"""Hover: what each subject has to say about the text under the cursor, one section after the other."""

from __future__ import annotations

from shape_lsp.ide.markdown import Hover
from shape_lsp.ide.operators import hover as operators
from shape_lsp.ide.shapes import hover as shapes
from shape_lsp.ide.siblings import hover as siblings
from shape_lsp.workspace.surroundings import NOTHING, Surroundings
from shape_lsp.workspace.workspace import Snapshot


def hover(snapshot: Snapshot, offset: int, surroundings: Surroundings = NOTHING) -> Hover | None:
    candidates = (
        operators.hover(snapshot, offset, surroundings),
        shapes.hover(snapshot, offset),
        siblings.hover(snapshot, offset),
    )
    sections = [each for each in candidates if each]
    return Hover(sections[0].span, "\n\n".join(section.markdown for section in sections)) if sections else None
