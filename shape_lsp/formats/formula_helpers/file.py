"""The functions and other names that FunctionsManual.h declares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.syntax.cpp.functions import Function, defined_function, opened_namespaces
from shape_lsp.syntax.cpp.sources import Source, SourceToken
from shape_lsp.syntax.cpp.tokens import COMMENT_STARTS, TOKEN, without_comments
from shape_lsp.syntax.cpp.types import top_level
from shape_lsp.text import Location, Span

#: Stands for any number of arguments.
_MANY = 1000


class Helper(NamedTuple):
    name: str
    #: Where its name stands.
    location: Location
    #: Its declaration, without a body.
    head: Location
    #: How many arguments it can be called with.
    counts: range

    @property
    def signature(self) -> str:
        text = " ".join(without_comments(self.head.text).split())
        return text.replace("( ", "(").removeprefix("TORCH_API ")


class HelperFile(ParsedFile):
    @cached_property
    def helpers(self) -> dict[str, list[Helper]]:
        """The overloads of each name."""
        found: dict[str, list[Helper]] = {}
        for head in self._heads:
            if function := defined_function(head, [token.text for token in head], ()):
                whole = self.at(Span(head[0].start, head[-1].locate().end))
                helper = Helper(function.name.text, self.at(function.name.locate()), whole, _counts(function))
                found.setdefault(helper.name, []).append(helper)
        return found

    @cached_property
    def other_names(self) -> set[str]:
        """Every word outside brackets and in directives. Its constants, types and macros are among them."""
        words = {word for head in self._heads for _, word in top_level([token.text for token in head])}
        return (words | set(re.findall(r"#\s*define\s+(\w+)", self.document.text))) - self.helpers.keys()

    @cached_property
    def _heads(self) -> list[list[SourceToken]]:
        return list(_declarations(Source(self.document.text)))


def _declarations(source: Source) -> Iterator[list[SourceToken]]:
    """The tokens of each declaration in a namespace, up to its `;` or its body."""
    head: list[SourceToken] = []
    braces = parentheses = 0
    for match in re.finditer(TOKEN, source.text):
        text = match[0]
        if braces:
            braces += (text == "{") - (text == "}")
        elif text in ("{", "}", ";") and (parentheses <= 0 or text == ";"):
            braces = int(text == "{" and opened_namespaces([token.text for token in head]) is None)
            if head:
                yield head
            head, parentheses = [], 0
        elif not text.startswith((*COMMENT_STARTS, "#")):
            parentheses += (text == "(") - (text == ")")
            head.append(SourceToken(text, match.start(), source))


def _counts(function: Function) -> range:
    words = [token.text for token in function.listed]
    if words in ([], ["void"]):
        return range(1)
    if (".", ".") in pairwise(words):
        return range(_MANY)
    marks = [word for _, word in top_level(words)]
    most = marks.count(",") + 1
    return range(most - marks.count("="), most + 1)
