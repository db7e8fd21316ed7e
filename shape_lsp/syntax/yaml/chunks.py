"""Reads a top-level YAML list item by item, so that a broken item breaks no other and an edit re-reads only one."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from shape_lsp.limits import MAX_ALIASES, MAX_ENTRIES
from shape_lsp.syntax.problem import Fault, Problem
from shape_lsp.syntax.yaml.nodes import Node, Scalar
from shape_lsp.syntax.yaml.reader import Parsed, end_of_first_item, parse_items, parse_yaml
from shape_lsp.text import Span, with_plain_line_ends

_FIRST_CONTENT = re.compile(r"^(?!---|%)( *)([^\s#].?)", re.MULTILINE)
_ALIAS = re.compile(r"\*(?<=[ ,[{]\*)[\w-]+(?=[ \t]*[,}\]#\r\n])")
#: How far past its chunk an open quotation or bracket is followed.
_LONGEST_RUN_ON = 4_000
_CONFLICT = re.compile(r"^<{7}\s.*?(?:^>{7}|\Z)", re.MULTILINE | re.DOTALL)


class Chunk:
    """The text from one item's dash to the next, or the text before the first. Its spans start at its own start."""

    __slots__ = ("parsed", "text")

    def __init__(self, text: str, parsed: Parsed) -> None:
        self.text = text
        self.parsed = parsed


class YamlList(NamedTuple):
    chunks: list[Chunk]
    starts: list[int]
    #: What is wrong with the document as a whole.
    problems: list[Problem]


def read_list(text: str, previous: YamlList | None = None) -> YamlList:
    reusable = {chunk.text: chunk for chunk in previous.chunks} if previous else {}
    bounds = _chunk_bounds(text)
    if refusal := _past_a_limit(text, bounds):
        return YamlList([_read_chunk("", {})], [0], [Problem(Fault.LIMIT, Span(0, 0), refusal)])
    if previous is None and not bounds[0]:
        stretches = [(start, text[start:end]) for start, end in pairwise(bounds[1:])]
        if items := parse_items(text, stretches):
            chunks = [_read_chunk(text[: bounds[1]], {})]
            chunks += [Chunk(stretch, item) for (_, stretch), item in zip(stretches, items, strict=True)]
            return YamlList(chunks, bounds[:-1], _document_problems(chunks, bounds[:-1]))
    anchors: dict[str, Node] = {}
    chunks, starts = [], []
    covered = 0
    for start, end in pairwise(bounds):
        if start < covered:
            continue
        # Popped, so that two items with the same text stay two objects.
        chunk = reusable.pop(text[start:end], None)
        if chunk is None or chunk.parsed.uses_anchors:
            chunk = _read_chunk(text[start:end], anchors)
        # A quotation or bracket may go on past a line that only looks like the next item.
        if chunk.parsed.unfinished and (length := end_of_first_item(text[start : end + _LONGEST_RUN_ON])):
            covered = bounds[min(bisect_left(bounds, start + length), len(bounds) - 1)]
            chunk = _read_chunk(text[start:covered], anchors)
        if chunk.parsed.anchors:
            anchors.update(chunk.parsed.anchors)
        chunks.append(chunk)
        starts.append(start)
    return YamlList(chunks, starts, _document_problems(chunks, starts))


def _past_a_limit(text: str, bounds: list[int]) -> str | None:
    if len(bounds) > MAX_ENTRIES + 2:
        return f"A file of more than {MAX_ENTRIES:,} entries is not checked. Split it."
    if "&" in text and len(_ALIAS.findall(text)) > MAX_ALIASES:
        return f"A file with more than {MAX_ALIASES:,} aliases is not checked. Write the values out."
    return None


def _read_chunk(text: str, anchors: Mapping[str, Node]) -> Chunk:
    return Chunk(text, parse_yaml(text, anchors))


def _chunk_bounds(text: str) -> list[int]:
    """The start of the preamble, of each item, and the end of the text."""
    skipped = int(text.startswith("\ufeff"))  # An editor may hand us the BOM, which libyaml does not count.
    body = "\n" + with_plain_line_ends(text[skipped:])
    first = _FIRST_CONTENT.search(body)
    indent = first[1] if first and first[2].rstrip() == "-" else ""
    if indent and body.count("\n- ") >= body.count(f"\n{indent}- func"):
        indent = ""
    dashes = [match.start() for match in re.finditer(rf"\n{indent}-(?!\S)", body)]
    if "\n<<<<<<<" in body:
        # Both sides of a conflict stay in one broken chunk, or their entries would count as duplicates.
        for conflict in _CONFLICT.finditer(body):
            del dashes[bisect_left(dashes, conflict.start()) : bisect_left(dashes, conflict.end())]
    return [skipped, *(dash + skipped for dash in dashes), len(text)]


def _document_problems(chunks: list[Chunk], starts: list[int]) -> list[Problem]:
    problems = [
        Problem(Fault.YAML, marker.shift(start), "`...` ends the YAML document, but entries follow. Remove it.")
        for chunk, start in zip(chunks[:-1], starts, strict=False)
        if (marker := chunk.parsed.end_marker)
    ]
    preamble, has_items = chunks[0], len(chunks) > 1
    root = preamble.parsed.root
    if root is None or (isinstance(root, Scalar) and not root.value):
        if not has_items and not preamble.parsed.problems:
            problems.append(Problem(Fault.NOT_A_LIST, Span(0, 0), "The file has no entries. Add one, or write `[]`."))
    elif root.type != "list" or has_items:
        first_line = preamble.text[root.start : root.end].splitlines() or [""]
        span = Span(root.start, root.start + len(first_line[0])).shift(starts[0])
        message = "The file is one list of entries. Start each with `- func:`, all in the same column."
        problems.append(Problem(Fault.NOT_A_LIST, span, message))
    return problems
