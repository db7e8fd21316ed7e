"""Spans, lines and column encodings. Everywhere else, a position is a code-point offset."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

Encoding = Literal["utf-8", "utf-16", "utf-32"]

# Not str.splitlines, which also breaks on form feeds and U+2028; editors do not.
_LINE_END = re.compile(r"\r\n?|\n")
_CODECS: dict[Encoding, tuple[str, int]] = {
    "utf-8": ("utf-8", 1),
    "utf-16": ("utf-16-le", 2),
    "utf-32": ("utf-32-le", 4),
}


class Span(NamedTuple):
    start: int
    end: int

    def shift(self, distance: int) -> Span:
        return Span(self.start + distance, self.end + distance)

    def touches(self, offset: int) -> bool:
        """The end counts: a cursor just behind a word is on it."""
        return self.start <= offset <= self.end

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]


class Edit(NamedTuple):
    span: Span
    text: str


class Position(NamedTuple):
    """Both numbers start at 0."""

    line: int
    column: int


def with_plain_line_ends(text: str) -> str:
    """The text with every CR as an LF, at the same offsets, for patterns that look for the start of a line."""
    return text.replace("\r", "\n")


def common_length(one: Sequence[str], other: Sequence[str]) -> int:
    """How many characters, or lines, two texts share at their start."""
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _width(text: str, encoding: Encoding) -> int:
    codec, unit = _CODECS[encoding]
    return len(text.encode(codec, "surrogatepass")) // unit


class Document:
    """One version of a file's text."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def _line_starts(self) -> list[int]:
        # The same offsets, with one kind of line end: a search for a single character is faster.
        plain = self.text.replace("\r\n", " \n").replace("\r", "\n")
        return [0, *map(re.Match.end, re.finditer("\n", plain))]

    @property
    def line_end(self) -> str:
        """What ends the first line, and so should end a new one."""
        match = _LINE_END.search(self.text)
        return match[0] if match else "\n"

    def line_span(self, line: int) -> Span:
        """The line without its line end."""
        starts = self._line_starts
        end = starts[line + 1] if line + 1 < len(starts) else len(self.text)
        return Span(starts[line], starts[line] + len(self.text[starts[line] : end].rstrip("\r\n")))

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset) - 1

    def position(self, offset: int, encoding: Encoding = "utf-32") -> Position:
        line = self.line_of(offset)
        return Position(line, _width(self.text[self._line_starts[line] : offset], encoding))

    def offset(self, position: Position, encoding: Encoding = "utf-32") -> int:
        """A position past the end of its line, or of the text, means that end."""
        if position.line >= len(self._line_starts):
            return len(self.text)
        start, end = self.line_span(position.line)
        offsets = range(start, end)
        return start + bisect_left(offsets, position.column, key=lambda at: _width(self.text[start:at], encoding))

    def replaced(self, span: Span, replacement: str) -> Document:
        """The document after an edit. Only the lines around the edit are scanned again."""
        edited = Document(self.path, self.text[: span.start] + replacement + self.text[span.end :])
        growth = len(edited.text) - len(self.text)
        starts = self._line_starts
        # A line of margin on each side, because an edit can join a CR to an LF or part them.
        kept = max(bisect_left(starts, span.start), 1)
        moved = [start + growth for start in starts[bisect_right(starts, span.end) :]]
        scan_end = moved[0] if moved else len(edited.text)
        scanned = [match.end() for match in _LINE_END.finditer(edited.text, starts[kept - 1], scan_end)]
        edited._line_starts = starts[:kept] + scanned + moved[1:]
        return edited

    def edited(self, edits: Iterable[Edit]) -> Document:
        """The document after edits that do not overlap."""
        parts, reached = [], 0
        for span, text in sorted(edits):
            parts += [self.text[reached : span.start], text]
            reached = span.end
        return Document(self.path, "".join(parts) + self.text[reached:])


class Location(NamedTuple):
    document: Document
    span: Span
