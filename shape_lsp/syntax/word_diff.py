"""The small edits that turn one text into another."""

from __future__ import annotations

import re
from itertools import accumulate

from shape_lsp.text import Edit, Span

_PIECE = r"\w+|\W"
#: The comparison is quadratic.
_MAX_PIECES = 1000


def word_edits(old: str, new: str) -> list[Edit]:
    """In order, and never within a word."""
    from difflib import SequenceMatcher  # A clean file never needs it.

    ours, theirs = re.findall(_PIECE, old), re.findall(_PIECE, new)
    if max(len(ours), len(theirs)) > _MAX_PIECES:
        return [Edit(Span(0, len(old)), new)]
    starts = [0, *accumulate(map(len, ours))]
    return [
        Edit(Span(starts[first], starts[last]), "".join(theirs[their_first:their_last]))
        for tag, first, last, their_first, their_last in SequenceMatcher(None, ours, theirs, False).get_opcodes()
        if tag != "equal"
    ]


def shown_span(edit: Edit, old: str) -> Span:
    """What to underline for an edit: the text that it replaces or, for an insertion, the word before it."""
    if edit.span.of(old).strip():
        return edit.span
    before = re.search(r"(\w+|\S)\s*\Z", old[: edit.span.start][-200:])
    return Span(edit.span.start - len(before[0]), edit.span.end) if before else Span(0, max(edit.span.end, 1))
