"""A C++ source with kernels."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from shape_lsp.model.kernels.finding import STRUCTURED_MACROS
from shape_lsp.model.kernels.wanted import Head
from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.syntax.cpp.aliases import Alias, remember
from shape_lsp.syntax.cpp.functions import Function
from shape_lsp.syntax.cpp.scanner import UnknownMacro, scan
from shape_lsp.text import Span


class Scanned(NamedTuple):
    functions: list[Function]
    aliases: dict[str, str]
    #: Any of these may define more functions.
    unknown_macros: list[UnknownMacro]


class KernelFile(ParsedFile):
    """It is scanned when first asked. Another row of the table of formats names a subclass of its own."""

    @cached_property
    def scanned(self) -> Scanned:
        scanned = Scanned([], {}, [])
        for event in scan(self.document.text, STRUCTURED_MACROS):
            if isinstance(event, Function):
                scanned.functions.append(event)
            elif isinstance(event, Alias):
                remember(scanned.aliases, event)
            elif isinstance(event, UnknownMacro):
                scanned.unknown_macros.append(event)
        return scanned

    def head_of(self, function: Function) -> Head:
        return Head.of(function, self.scanned.aliases)

    def item_at(self, offset: int) -> Span | None:
        """The head of a function."""
        return self.first_on_line(offset, self._heads)

    @cached_property
    def _heads(self) -> list[Span]:
        return sorted(function.extent() for function in self.scanned.functions)
