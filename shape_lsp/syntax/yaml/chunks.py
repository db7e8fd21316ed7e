"""Reads a top-level YAML list item by item, so that a broken item affects no other and an edit re-reads only one."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import chain, count, pairwise
from typing import Generic, TypeVar
from weakref import ref

from shape_lsp.limits import MAX_ALIASES, MAX_ENTRIES
from shape_lsp.syntax.problem import Fault, Problem
from shape_lsp.syntax.yaml.nodes import Node, Scalar
from shape_lsp.syntax.yaml.reader import Parsed, end_of_first_item, parse_items, parse_yaml
from shape_lsp.text import Document, Offsets, Span, changed_spans, with_plain_line_ends

Item = TypeVar("Item")

_LINE_START = r"(?:(?<![^\r\n])|(?<=\A\ufeff))"
_FIRST_CONTENT = re.compile(rf"{_LINE_START}(?!---|%|\A\ufeff)( *)([^\s#][^\r\n]?)")
_ALIAS = re.compile(r"\*(?<=[ ,[{]\*)[\w-]+(?=[ \t]*[,}\]#\r\n])")
#: How far past its chunk an open quotation or bracket is followed.
_LONGEST_RUN_ON = 4_000
_CONFLICT_START = "<" * 7
_CONFLICT = re.compile(rf"{_LINE_START}<{{7}}\s.*?(?:{_LINE_START}>{{7}}|\Z)", re.DOTALL)


class Chunk:
    """The text from one item's dash to the next, or the text before the first. Its spans start at its own start."""

    __slots__ = ("parsed", "text")

    def __init__(self, text: str, parsed: Parsed) -> None:
        self.text = text
        self.parsed = parsed


class YamlList(Generic[Item]):
    """The chunks of a file, and the items that `read_items` makes of each."""

    def __init__(
        self, document: Document, read_items: Callable[[Chunk], list[Item]], previous: YamlList[Item] | None = None
    ) -> None:
        """The chunks of `previous` whose text is unchanged are taken over with their items, as the same objects."""
        self._document = document
        self._text = document.text
        self._indent = _indent_of_dashes(self._text)
        #: Whether each chunk can be read by itself, which anchors, `...` and merge conflicts rule out.
        self._is_plain: bool = not document.count(_CONFLICT_START)
        self.chunks: list[Chunk] = []
        self.starts = Offsets([])
        self._items: list[list[Item]] = []
        #: The version that this one was spliced into, and which chunks of each differ.
        self._spliced: tuple[ref[YamlList[Item]], tuple[Span, Span]] | None = None
        #: What is wrong with the document as a whole.
        self.problems: list[Problem] = []
        if not (previous and self._splice(previous, read_items)):
            self._read_whole(previous, read_items)
        self.problems += self._problems_of_document()

    @cached_property
    def items(self) -> list[Item]:
        return list(chain.from_iterable(self._items))

    def start_of(self, chunk: Chunk) -> int | None:
        """None for a chunk of another file."""
        index = self._indexes.get(id(chunk))
        return self.starts[index] if index is not None and self.chunks[index] is chunk else None

    def span_at(self, offset: int) -> Span:
        """From the dash at or before an offset to the next one."""
        index = self.starts.index_at(offset)
        return Span(0, len(self.chunks[index].text)).shift(self.starts[index])

    def items_at(self, offset: int) -> list[Item]:
        """The items of the chunk at an offset. Only a list in brackets has several in one."""
        return self._items[self.starts.index_at(offset)]

    def items_around(self, offset: int) -> list[Item]:
        """Those of the chunk at an offset, and of the nearest chunk on each side that has any."""
        index, items = self.starts.index_at(offset), self._items
        before = next((items[each] for each in reversed(range(index)) if items[each]), [])
        after = next((items[each] for each in range(index + 1, len(items)) if items[each]), [])
        return [*before, *items[index], *after]

    def changes_since(self, other: YamlList[Item] | None) -> tuple[list[Item], list[Item]]:
        """The other version's items and this one's, from the first chunk that differs to the last."""
        if other is None or other is self:
            return [], [] if other else self.items
        known = self._spliced[1] if self._spliced and self._spliced[0]() is other else None
        old, new = known or changed_spans(other.chunks, self.chunks)
        return [*chain(*other._items[slice(*old)])], [*chain(*self._items[slice(*new)])]

    def problems_in_chunks(self) -> list[Problem]:
        """With spans that start at the top of the file."""
        starts = ((chunk, self.starts[index]) for index, chunk in enumerate(self.chunks) if chunk.parsed.problems)
        return [
            problem.shift(start)._replace(first=problem.first and problem.first.shift(start))
            for chunk, start in starts
            for problem in chunk.parsed.problems
        ]

    @cached_property
    def _indexes(self) -> dict[int, int]:
        """By id, which keeps no chunk alive: the versions in which no chunk changes its index share this."""
        return dict(zip(map(id, self.chunks), count()))

    def _read_whole(self, previous: YamlList[Item] | None, read_items: Callable[[Chunk], list[Item]]) -> None:
        text = self._text
        top = int(text.startswith("\ufeff"))  # An editor may hand us the BOM, which libyaml does not count.
        bounds = [top, *self._dashes_from(top), len(text)]
        if not self._is_plain:
            # Both sides of a conflict stay in one broken chunk, or their entries would count as duplicates.
            for conflict in _CONFLICT.finditer(text):
                last = len(bounds) - 1
                del bounds[bisect_left(bounds, conflict.start(), 1) : bisect_left(bounds, conflict.end(), 1, last)]
        if refusal := _past_a_limit(text, len(bounds) - 2):
            self.problems, self._is_plain, bounds = [Problem(Fault.LIMIT, Span(0, 0), refusal)], False, [0, 0]
        read = None if previous or top or refusal else _read_at_once(text, bounds)
        read = read or list(_read_one_by_one(text, iter(bounds), previous.chunks if previous else []))
        known = dict(zip(previous.chunks, previous._items, strict=True)) if previous else {}
        self.chunks = [chunk for _, chunk in read]
        self.starts = Offsets([start for start, _ in read])
        self._items = [known.get(chunk) or read_items(chunk) for chunk in self.chunks]
        self._is_plain = self._is_plain and all(map(_stands_alone, self.chunks))

    def _splice(self, previous: YamlList[Item], read_items: Callable[[Chunk], list[Item]]) -> bool:
        """Reads only the chunks around what has changed. Returns False if the change may reach further."""
        if not (self._is_plain and previous._is_plain and self._indent == previous._indent):
            return False
        text, growth = self._text, len(self._text) - len(previous._text)
        old, new = self._document.changed_since(previous._document)
        # An open quotation above the change may now end in it.
        first = previous.starts.index_at(old.start - _LONGEST_RUN_ON - len(self._indent) - 3)
        top = previous.starts[first] if first else int(text.startswith("\ufeff"))
        bounds = chain([top], self._dashes_from(top + 1 if first else top), [len(text)])
        nearby = previous.chunks[first : previous.starts.index_at(old.end) + 1]
        chunks: list[Chunk] = []
        starts, end = [], len(previous.chunks)
        for start, chunk in _read_one_by_one(text, bounds, nearby):
            # Past the change, a chunk that starts where one did before is the same, as are all that follow.
            index = previous.starts.index_at(start - growth)
            if chunks and index and start > new.end and previous.starts[index] == start - growth:
                end = index
                break
            starts.append(start)
            chunks.append(chunk)
        if len(previous.chunks) + len(chunks) - (end - first) > MAX_ENTRIES or not all(map(_stands_alone, chunks)):
            return False
        known = dict(zip(previous.chunks[first:end], previous._items[first:end], strict=True))
        self.chunks, self._items = previous.chunks.copy(), previous._items.copy()
        self.chunks[first:end] = chunks
        self._items[first:end] = [known.get(chunk) or read_items(chunk) for chunk in chunks]
        self.starts = previous.starts.spliced(first, end, starts, growth)
        old, new = changed_spans(previous.chunks[first:end], chunks)
        self._spliced = ref(previous), (old.shift(first), new.shift(first))
        placed = list(enumerate(chunks, first))
        if len(chunks) == end - first and all(each not in known or each is previous.chunks[at] for at, each in placed):
            self._indexes = previous._indexes
            self._indexes.update((id(each), at) for at, each in placed)
        return True

    def _dashes_from(self, offset: int) -> Iterator[int]:
        """Where the lines start that begin an item."""
        # The dash comes first in the pattern, because a search for a plain character is faster.
        dash = re.compile(rf"-(?<={_LINE_START}{self._indent}-)(?!\S)")
        return (match.start() - len(self._indent) for match in dash.finditer(self._text, offset + len(self._indent)))

    def _problems_of_document(self) -> list[Problem]:
        if self.problems:
            return []
        ended = "`...` ends the YAML document, but entries follow. Remove it."
        problems = [
            Problem(Fault.YAML, marker.shift(self.starts[index]), ended)
            for index, chunk in enumerate([] if self._is_plain else self.chunks[:-1])
            if (marker := chunk.parsed.end_marker)
        ]
        preamble, has_items = self.chunks[0], len(self.chunks) > 1
        root = preamble.parsed.root
        if root is None or (isinstance(root, Scalar) and not root.value):
            if not has_items and not preamble.parsed.problems:
                message = "The file has no entries. Add one, or write `[]`."
                problems.append(Problem(Fault.NOT_A_LIST, Span(0, 0), message))
        elif root.type != "list" or has_items:
            first_line = preamble.text[root.start : root.end].splitlines() or [""]
            span = Span(root.start, root.start + len(first_line[0])).shift(self.starts[0])
            message = "The file is one list of entries. Start each with `- func:`, all in the same column."
            problems.append(Problem(Fault.NOT_A_LIST, span, message))
        return problems


def _stands_alone(chunk: Chunk) -> bool:
    return not (chunk.parsed.uses_anchors or chunk.parsed.end_marker)


def _indent_of_dashes(text: str) -> str:
    first = _FIRST_CONTENT.search(text)
    if not (first and first[1] and first[2].rstrip() == "-"):
        return ""
    lines = "\n" + with_plain_line_ends(text.removeprefix("\ufeff"))
    unindented = lines.count("\n- ")
    # Lists inside an entry may stand in the column of a first dash that is indented by mistake.
    indented = re.compile(rf"""\n{first[1]}- +["'{{]*(?:func|name|op)\b""")
    return "" if unindented and unindented >= len(indented.findall(lines)) else first[1]


def _past_a_limit(text: str, entries: int) -> str | None:
    if entries > MAX_ENTRIES:
        return f"A file of more than {MAX_ENTRIES:,} entries is not checked. Split it."
    if "&" in text and len(_ALIAS.findall(text)) > MAX_ALIASES:
        return f"A file with more than {MAX_ALIASES:,} aliases is not checked. Write the values out."
    return None


def _read_chunk(text: str, anchors: Mapping[str, Node]) -> Chunk:
    return Chunk(text, parse_yaml(text, anchors))


def _read_at_once(text: str, bounds: list[int]) -> list[tuple[int, Chunk]] | None:
    """What `_read_one_by_one` gives for a valid file without anchors, but faster. None for any other file."""
    parts = [(start, text[start:end]) for start, end in pairwise(bounds[1:])]
    if not (items := parse_items(text, parts)):
        return None
    chunks = [(start, Chunk(part, item)) for (start, part), item in zip(parts, items, strict=True)]
    return [(0, _read_chunk(text[: bounds[1]], {})), *chunks]


def _read_one_by_one(text: str, bounds: Iterator[int], earlier: list[Chunk]) -> Iterator[tuple[int, Chunk]]:
    """Each chunk between two bounds, with its start. One of `earlier` is used again if it has the same text."""
    reusable = {chunk.text: chunk for chunk in earlier}
    anchors: dict[str, Node] = {}
    start = next(bounds)
    for end in bounds:
        # Popped, so that two items with the same text stay two objects.
        chunk = reusable.pop(text[start:end], None)
        if chunk is None or chunk.parsed.uses_anchors:
            chunk = _read_chunk(text[start:end], anchors)
        # A quotation or bracket may go on past a line that only looks like the next item.
        if chunk.parsed.unfinished and (length := end_of_first_item(text[start : end + _LONGEST_RUN_ON])):
            end = next((bound for bound in chain([end], bounds) if bound >= start + length), len(text))
            chunk = _read_chunk(text[start:end], anchors)
        anchors.update(chunk.parsed.anchors)
        yield start, chunk
        start = end
