"""A parsed native_functions.yaml."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property

from shape_lsp.model.entry import Entry, Place, read_entries
from shape_lsp.model.families import Family, NameGroup, Operator, intended_base, view_root
from shape_lsp.model.release import Release
from shape_lsp.syntax.schema.nodes import OperatorName, Schema
from shape_lsp.syntax.yaml.chunks import Chunk, YamlList, read_list
from shape_lsp.text import Document, Location, Span

_POSSIBLE_NAME = re.compile(r"(?:^-|func\b)\W*(\w+)|\b(\w++)[.(]", re.MULTILINE)


class OperatorFile:
    def __init__(self, document: Document, release: Release, previous: OperatorFile | None = None) -> None:
        """Entries whose text is unchanged are taken over from `previous`, as the same objects."""
        self.document = document
        self.release = release
        self.items: YamlList = read_list(document.text, previous.items if previous else None)
        known = previous._entries_of if previous and previous.release == release else {}
        self._entries_of: dict[Chunk, list[Entry]] = {
            chunk: known.get(chunk) or read_entries(chunk, release) for chunk in self.items.chunks
        }
        self._starts = dict(zip(self.items.chunks, self.items.starts, strict=True))
        self.entries = [entry for entries in self._entries_of.values() for entry in entries]

    def locate(self, place: Place) -> Location:
        return Location(self.document, place.span.shift(self._starts[place.entry.chunk]))

    def chunk_span(self, offset: int) -> Span:
        """From the dash at or before an offset to the next one."""
        index = max(bisect_right(self.items.starts, offset) - 1, 0)
        return Span(0, len(self.items.chunks[index].text)).shift(self.items.starts[index])

    def entry_at(self, offset: int) -> Entry | None:
        index = max(bisect_right(self.items.starts, offset) - 1, 0)
        entries = self._entries_of[self.items.chunks[index]]
        begun = [entry for entry in entries if entry.node and entry.node.start <= offset - self.items.starts[index]]
        return begun[-1] if begun else next(iter(entries), None)

    def root_of(self, name: OperatorName) -> str:
        return view_root(intended_base(name.base), self.release)

    def possible_roots(self, entry: Entry) -> set[str]:
        """The roots that a broken entry may have been meant to have, judged by the words in its text."""
        words = {first or second for first, second in _POSSIBLE_NAME.findall(entry.chunk.text)}
        words |= {word.removesuffix("_out").removesuffix("_functional_") for word in words}
        roots = {self.root_of(OperatorName(word)) for word in words}
        if not (entry.schema and entry.schema.name.base.isidentifier()):
            index = self.entries.index(entry)
            neighbours = self.entries[max(index - 1, 0) : index + 2]
            roots |= {self.root_of(each.schema.name) for each in neighbours if each.schema}
        return roots

    @cached_property
    def _by_base(self) -> dict[str, list[Entry]]:
        by_base: dict[str, list[Entry]] = {}
        for entry in self.entries:
            if entry.schema:
                by_base.setdefault(entry.schema.name.base, []).append(entry)
        return by_base

    @cached_property
    def _misfiled(self) -> list[Entry]:
        """The entries that may not be listed under the name that they were meant to have."""
        return [
            each
            for each in self.entries
            if not each.schema or each.problems or each.schema.problems or not each.schema.name.base.isidentifier()
        ]

    def names(self) -> set[str]:
        """The written names, without overloads."""
        return {entry.schema.name.name for entry in self.entries if entry.schema}

    def bases(self) -> Iterable[str]:
        return self._by_base.keys()

    def groupable(self, base: str) -> list[Entry]:
        """The entries of a base name that can be sorted into families."""
        return [each for each in self._by_base.get(base, []) if each.schema and _can_be_grouped(each.schema)]

    def kin_of(self, name: OperatorName) -> NameGroup:
        """The readable entries that share this name's base, in their families."""
        return NameGroup(self.groupable(name.base), self.release)

    def overloads(self, name: OperatorName) -> list[Operator]:
        """Every readable operator of this name, whatever its overload, generated ones included."""
        return [operator for operator in self.kin_of(name).operators if operator.schema.name.name == name.name]

    def family_of(self, operator: Operator) -> Family | None:
        for family in self.kin_of(operator.schema.name).families:
            if any(member.entry is operator.entry for member in family.written):
                return family
        return None

    def may_hide(self, name: OperatorName) -> bool:
        """Whether an entry that cannot be read may be an overload of this name."""
        suspects = [*self._by_base.get(name.base, []), *self._misfiled]
        return any(not each.is_readable() and self.root_of(name) in self.possible_roots(each) for each in suspects)


def _can_be_grouped(schema: Schema) -> bool:
    # An in-place entry without `self` is an error, and nothing can be generated from it.
    return schema.is_complete and (schema.self_argument is not None or not schema.name.is_inplace)
