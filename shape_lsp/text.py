"""Spans, lines and column encodings. Everywhere else, a position is a code-point offset."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple
from weakref import ref

Encoding = Literal["utf-8", "utf-16", "utf-32"]

# Not str.splitlines, which also breaks on form feeds and U+2028; editors do not.
_LINE_END = re.compile(r"\r\n?|\n")
_CODECS: dict[Encoding, tuple[str, int]] = {
    "utf-8": ("utf-8", 1),
    "utf-16": ("utf-16-le", 2),
    "utf-32": ("utf-32-le", 4),
}
_LONGEST_SLICE = 16_384
_BLOCK_SIZE = 256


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


def common_length(one: Sequence[object], other: Sequence[object], *, from_end: bool = False) -> int:
    """How many items two sequences share at their start, or at their end."""
    # Whole slices are compared, because a loop over the characters of a large file would outlast a keystroke.
    length, limit, step = 0, min(len(one), len(other)), _LONGEST_SLICE
    while step := min(step, limit - length):
        part = slice(-length - step, -length or None) if from_end else slice(length, length + step)
        if one[part] == other[part]:
            length += step
        else:
            step //= 2
    return length


def changed_spans(old: Sequence[object], new: Sequence[object]) -> tuple[Span, Span]:
    """The part of each sequence that is left once their common start and end are taken away."""
    head = common_length(old, new)
    tail = min(common_length(old, new, from_end=True), len(old) - head, len(new) - head)
    return Span(head, len(old) - tail), Span(head, len(new) - tail)


class Offsets:
    """Ascending offsets into a text. They are kept in blocks, so that an edit moves whole blocks at a time."""

    def __init__(self, offsets: Sequence[int]) -> None:
        #: Each block's first offset, and how far each of its offsets is from that.
        self._bases = [*offsets[::_BLOCK_SIZE]]
        self._blocks = [
            [offset - offsets[first] for offset in offsets[first : first + _BLOCK_SIZE]]
            for first in range(0, len(offsets), _BLOCK_SIZE)
        ]

    @cached_property
    def _firsts(self) -> list[int]:
        """The index at which each block starts, and then the number of offsets."""
        return [0, *accumulate(map(len, self._blocks))]

    def __len__(self) -> int:
        return self._firsts[-1]

    def __getitem__(self, index: int) -> int:
        block = bisect_right(self._firsts, index) - 1
        return self._bases[block] + self._blocks[block][index - self._firsts[block]]

    def index_at(self, offset: int) -> int:
        """The index of the last one that is not past an offset, or else 0."""
        block = max(bisect_right(self._bases, offset) - 1, 0)
        return max(self._firsts[block] + bisect_right(self._blocks[block], offset - self._bases[block]) - 1, 0)

    def spliced(self, start: int, end: int, offsets: list[int], growth: int) -> Offsets:
        """With other offsets in the place of those from index `start` to `end`, and the later ones moved."""
        first = max(bisect_left(self._firsts, start) - 1, 0)
        last = min(bisect_right(self._firsts, end), len(self._blocks))
        old = [self._bases[block] + each for block in range(first, last) for each in self._blocks[block]]
        skipped = self._firsts[first]
        result = Offsets([*old[: start - skipped], *offsets, *[each + growth for each in old[end - skipped :]]])
        result._bases = [*self._bases[:first], *result._bases, *[base + growth for base in self._bases[last:]]]
        result._blocks = [*self._blocks[:first], *result._blocks, *self._blocks[last:]]
        return result


def _width(text: str, encoding: Encoding) -> int:
    codec, unit = _CODECS[encoding]
    return len(text) if text.isascii() else len(text.encode(codec, "surrogatepass")) // unit


class Document:
    """One version of a file's text."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        self._counts: dict[str, int] = {}
        #: The version that `replaced` made this one from, and what changed in each.
        self._edit: tuple[ref[Document], tuple[Span, Span]] | None = None

    def changed_since(self, other: Document) -> tuple[Span, Span]:
        """A span of the other text and one of this, outside of which the two are the same."""
        if other is self:
            return Span(0, 0), Span(0, 0)
        return self._edit[1] if self._edit and self._edit[0]() is other else changed_spans(other.text, self.text)

    def count(self, phrase: str) -> int:
        """How often a phrase without a line end occurs. After an edit, only the edited lines are searched again."""
        if phrase not in self._counts:
            self._counts[phrase] = self.text.count(phrase)
        return self._counts[phrase]

    @cached_property
    def _line_starts(self) -> Offsets:
        # The same offsets, with one kind of line end: a search for a single character is faster.
        plain = self.text.replace("\r\n", " \n").replace("\r", "\n")
        return Offsets([0, *map(re.Match.end, re.finditer("\n", plain))])

    @cached_property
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
        return self._line_starts.index_at(offset)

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
        edited = Document(self.path, "".join((self.text[: span.start], replacement, self.text[span.end :])))
        growth, starts = len(edited.text) - len(self.text), self._line_starts
        # A line of margin on each side, because an edit can join a CR to an LF or part them.
        first, after = self.line_of(max(span.start - 1, 0)), self.line_of(span.end) + 1
        start, end = starts[first], starts[after] if after < len(starts) else len(self.text)
        scanned = [match.end() for match in _LINE_END.finditer(edited.text, start, end + growth)]
        edited._line_starts = starts.spliced(first + 1, min(after + 1, len(starts)), scanned, growth)
        edited._edit = ref(self), (span, Span(span.start, span.end + growth))
        for phrase, count in self._counts.items():
            gained = edited.text.count(phrase, start, end + growth) - self.text.count(phrase, start, end)
            edited._counts[phrase] = count + gained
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

    @property
    def text(self) -> str:
        return self.span.of(self.document.text)

    @property
    def line_number(self) -> int:
        """Of its start, counted from 1 as people do."""
        return self.document.line_of(self.span.start) + 1

    @property
    def short_address(self) -> str:
        """`ops.cpp:12`"""
        return f"{self.document.path.name}:{self.line_number}"


def joined_edits(edits: list[Edit]) -> list[Edit]:
    """Edits that touch become one, since the order of two insertions at one place is not defined."""
    joined: list[Edit] = []
    for edit in edits:
        if joined and joined[-1].span.end == edit.span.start:
            last = joined.pop()
            edit = Edit(Span(last.span.start, edit.span.end), last.text + edit.text)
        joined.append(edit)
    return joined
