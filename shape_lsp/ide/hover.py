"""Hover: what each subject has to say about the text under the cursor, one section after the other."""

from __future__ import annotations

from shape_lsp.ide.markdown import Hover
from shape_lsp.ide.operators import hover as operators
from shape_lsp.ide.shapes import hover as shapes
from shape_lsp.workspace.workspace import Snapshot


def hover(snapshot: Snapshot, offset: int) -> Hover | None:
    sections = [section for subject in (operators, shapes) if (section := subject.hover(snapshot, offset))]
    return Hover(sections[0].span, "\n\n".join(section.markdown for section in sections)) if sections else None
