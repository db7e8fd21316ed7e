"""What the YAML formats are told apart by. A name alone does not do: backends use `*native_functions.yaml` too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

import yaml
from yaml._yaml import CParser

from shape_lsp.limits import MAX_DEPTH
from shape_lsp.text import Document, with_plain_line_ends

_SCHEMA = re.compile(r"\s*(?P<name>[\w.:]+)\(.*->", re.DOTALL)
#: Comments, directives and `---`.
_HEADER = re.compile(r"(?:[\s\ufeff]++|[#%][^\r\n]*+|---(?!\S))*+")
#: About twenty entries.
_SAMPLE_EVENTS = 200
_SAMPLE_LENGTH = 30_000
_KEY = r"""["']?(\w++)["']?[ \t]*+:"""
_LOOSE_PAIR = rf"""(?m)(?:^[^\w\n#]*+|[{{,][ \t]*+){_KEY}(?=[ \t]*+["']?(.{{0,1000}}))"""


class Sample:
    """The parsed start of a file, so that no edit has to read all of it."""

    def __init__(self, is_list: bool) -> None:
        self.is_list = is_list
        #: The keys of a file that is one mapping. If it is broken, those that stand furthest left.
        self.keys: set[str] = set()
        #: The values under each key of the first list items. A collection is an empty string.
        self.fields: dict[str, list[str]] = {}

    def under(self, key: str) -> list[str]:
        return self.fields.get(key, [])

    def lists_entries_with(self, key: str) -> bool:
        """Whether it is a list of schemas under this key, even if its first entry has lost the dash."""
        return (self.is_list or key in self.keys) and bool(self.operators_under(key))

    def operators_under(self, key: str) -> list[str]:
        """The names in those values that are schemas."""
        return [match["name"] for match in map(_SCHEMA.match, self.under(key)) if match]


@lru_cache(maxsize=1)  # Each format asks in turn.
def sample_of(document: Document) -> Sample:
    text = document.text
    header = _HEADER.match(text)
    assert header
    start = header.end()
    indent = start - len(text[:start].rstrip(" \t"))
    is_list = text.startswith(("-", "["), start)
    return _read(text[start - indent : start + _SAMPLE_LENGTH if is_list else None], indent, is_list)


@lru_cache(maxsize=8)  # Most edits leave the start alone.
def _read(text: str, indent: int, is_list: bool) -> Sample:
    sample = Sample(is_list)
    is_flow_mapping = text.startswith("{", indent)
    try:
        # The keys of a mapping in braces can be found only by reading all that lies between them.
        _add_events(sample, islice(iter(CParser(text).get_event, None), None if is_flow_mapping else _SAMPLE_EVENTS))
    except (yaml.YAMLError, UnicodeEncodeError):
        return _guess(with_plain_line_ends(text))
    if sample.keys and not is_flow_mapping:
        # Past a long value, the other keys are known by their column.
        sample.keys.update(re.findall(rf"\n {{{indent}}}{_KEY}", with_plain_line_ends(text)))
    return sample


def _guess(text: str) -> Sample:
    """A file that is being typed keeps its format: whatever looks like a key counts as one."""
    pairs = list(islice(re.finditer(_LOOSE_PAIR, text[:_SAMPLE_LENGTH]), _SAMPLE_EVENTS // 4))
    opening = text[: pairs[0].start(1)] if pairs else ""
    sample = Sample(is_list="-" in opening or ("[" in opening and "{" in opening))
    for pair in pairs:
        sample.fields.setdefault(pair[1], []).append(pair[2])
    lines = re.findall(rf"\n( *+){_KEY}", "\n" + text)
    leftmost = min((indent for indent, _ in lines), default="")
    sample.keys = {key for indent, key in lines if indent == leftmost}
    if not lines and not sample.is_list:  # All in braces, on one line.
        sample.keys = sample.fields.keys() - {"func", "name"}
    return sample


def _add_events(sample: Sample, events: Iterator[Any]) -> None:
    #: For each open collection, None if it is a list, and else the key that waits for its value, if any.
    opened: list[list[str] | None] = []
    for event in events:
        kind = type(event)
        if kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            opened.pop()
        elif issubclass(kind, yaml.NodeEvent):
            value = event.value if kind is yaml.ScalarEvent else ""
            waiting = opened[-1] if opened else None
            if waiting:
                key = waiting.pop()
                if len(opened) == 1:
                    sample.keys.add(key)
                elif opened[-2] is None:
                    sample.fields.setdefault(key, []).append(value)
            elif waiting is not None:
                waiting.append(value)
            if kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                opened.append([] if kind is yaml.MappingStartEvent else None)
                if len(opened) > MAX_DEPTH:
                    return
