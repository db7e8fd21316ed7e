"""What the sibling files have in common: they name operators."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from shape_lsp.model.release import Release
from shape_lsp.syntax.problem import Fault, Problem
from shape_lsp.syntax.yaml.chunks import YamlList
from shape_lsp.text import Document, Location, Span


class Mention(NamedTuple):
    """One place where a file names an operator that is defined elsewhere."""

    #: `add.Tensor`
    name: str
    location: Location
    #: The key that it stands under: `name`, `op`, `supported` and so on.
    key: str


class SiblingFile(ABC):
    def __init__(self, document: Document, release: Release) -> None:
        self.document = document
        self.release = release
        #: What is wrong with it as YAML.
        self.problems: list[Problem] = []

    @property
    @abstractmethod
    def title(self) -> str:
        """Whose file it is."""

    @property
    @abstractmethod
    def entry_starts(self) -> list[int]:
        """Where each stretch begins that an ignore comment can apply to."""

    @abstractmethod
    def _find_mentions(self) -> Iterator[Mention]: ...

    @cached_property
    def mentions(self) -> list[Mention]:
        return list(self._find_mentions())

    def mentions_of(self, name: str) -> list[Mention]:
        return [mention for mention in self.mentions if mention.name == name]

    def mention_at(self, offset: int) -> Mention | None:
        return next((mention for mention in self.mentions if mention.location.span.touches(offset)), None)

    def at(self, span: Span) -> Location:
        return Location(self.document, span)


def problems_of(items: YamlList) -> list[Problem]:
    """Those of each item and of the whole list, with spans that start at the top of the file."""
    in_items = [
        problem.shift(start)._replace(first=problem.first and problem.first.shift(start))
        for chunk, start in zip(items.chunks, items.starts, strict=True)
        for problem in chunk.parsed.problems
    ]
    return in_items + items.problems


def says_empty(problem: Problem) -> bool:
    """Whether it is the complaint about a list without any entry."""
    return problem.fault is Fault.NOT_A_LIST and not problem.span.end
