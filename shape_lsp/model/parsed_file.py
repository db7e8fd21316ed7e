"""What every kind of file offers once it is parsed."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import ClassVar, Self

from shape_lsp.model.entry import Place
from shape_lsp.model.release import Release
from shape_lsp.model.symbols import Declaration, Reference, Symbol
from shape_lsp.syntax.problem import Problem
from shape_lsp.syntax.yaml.chunks import Chunk
from shape_lsp.text import Document, Location, Span


class ParsedFile:
    """A parser never raises. It keeps what it understood, and lists the rest under `problems`."""

    #: A generated file only repeats one of this kind, which therefore takes its place in the index.
    generated_from: ClassVar[type[ParsedFile] | None] = None
    is_generated = False

    def __init__(self, document: Document) -> None:
        self.document = document
        self.problems: list[Problem] = []

    @classmethod
    def parse(cls, document: Document, release: Release, previous: Self | None) -> Self:
        """`previous` is an earlier version under the same release, from which unchanged parts may be taken over."""
        return cls(document)

    def declarations_named(self, name: str) -> Sequence[Declaration]:
        """Every overload of a name that this file defines, in any namespace."""
        return ()

    @property
    def references(self) -> Sequence[Reference]:
        return ()

    def references_named(self, name: str) -> list[Reference]:
        return self._references_by_name.get(name, [])

    def references_to(self, declaration: Declaration) -> list[Reference]:
        return [each for each in self.references_named(declaration.id.name) if each.refers_to(declaration)]

    def uses_of(self, declaration: Declaration) -> list[Reference]:
        """The references that serve an operator. One that is written for another variant may do so too."""
        return self.references_to(declaration)

    def symbol_at(self, offset: int) -> Symbol | None:
        return first_at(offset, (Symbol(each.extent.span, each) for each in self.references))

    def item_at(self, offset: int) -> Span | None:
        """The entry, statement or row that an ignore comment applies to: empty if there is none, None if unknown."""
        return None

    def first_on_line(self, offset: int, items: Sequence[Span]) -> Span:
        """For `item_at`: the first of some items, which are in order, that meets the line of an offset."""
        line = self.document.line_span(self.document.line_of(offset))
        index = bisect_right(items, line.start, key=lambda item: item.end)
        return items[index] if index < len(items) and items[index].overlaps(line) else Span(offset, offset)

    def start_of(self, chunk: Chunk) -> int | None:
        """Where a chunk of YAML starts. None if it is not from this file."""
        return None

    def locate(self, place: Place) -> Location:
        start = self.start_of(place.entry.chunk)
        assert start is not None
        return self.at(place.span.shift(start))

    def at(self, span: Span) -> Location:
        return Location(self.document, span)

    @cached_property
    def _references_by_name(self) -> dict[str, list[Reference]]:
        by_name: dict[str, list[Reference]] = {}
        for reference in self.references:
            by_name.setdefault(reference.id.name, []).append(reference)
        return by_name


def first_at(offset: int, symbols: Iterable[Symbol]) -> Symbol | None:
    return next((symbol for symbol in symbols if symbol.span.touches(offset)), None)
