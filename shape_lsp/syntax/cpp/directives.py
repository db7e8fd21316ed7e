"""Preprocessor lines, and the `#if` branches that they open and close."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.syntax.cpp.tokens import without_comments

IF_KEYWORDS = ("if", "ifdef", "ifndef")
ELSE_KEYWORDS = ("elif", "elifdef", "elifndef", "else")
_NEVER = r"[\s(]*(?:0|false)\b\s*\)*\s*(?:$|&&)"
_ALWAYS = r"[\s(]*(?:1|true)[\s)]*$"


class Directive(NamedTuple):
    keyword: str
    #: What follows the keyword, without comments.
    rest: str
    start: int

    def __str__(self) -> str:
        return " ".join(f"#{self.keyword}{self.rest}".split())


class Branch(NamedTuple):
    #: Where its `#if` stands.
    group: int
    #: 0 after `#if`, and one more after each `#elif` or `#else`.
    number: int
    #: The line that opens it.
    directive: str
    #: It is that of an `#if 0`, follows an `#if 1`, or is inside such a one. Any other may be built, and is read.
    is_dead: bool


def parse_directive(token: str, start: int) -> Directive:
    _, keyword, rest = re.split(r"^#\s*(\w*)", without_comments(token), maxsplit=1)
    return Directive(keyword, rest, start)


class Conditionals:
    """Follows the directives of a file, in order."""

    def __init__(self) -> None:
        #: The branches that are open, outermost first.
        self.branches: list[Branch] = []
        self.is_dead = False
        #: The groups with an `#if 1`.
        self._settled: set[int] = set()

    def read(self, directive: Directive) -> None:
        keyword, branches = directive.keyword, self.branches
        is_false = keyword in ("if", "elif") and bool(re.match(_NEVER, directive.rest)) and "||" not in directive.rest
        if keyword in IF_KEYWORDS:
            if keyword == "if" and re.match(_ALWAYS, directive.rest):
                self._settled.add(directive.start)
            branches.append(Branch(directive.start, 0, str(directive), self.is_dead or is_false))
        elif keyword in ELSE_KEYWORDS and branches:
            last = branches.pop()
            # Cut short, so that a long condition is not copied for each of many `#else` lines.
            text = f"#else of {last.directive[:1000]}" if keyword == "else" else str(directive)
            is_dead = is_false or last.group in self._settled or (bool(branches) and branches[-1].is_dead)
            branches.append(Branch(last.group, last.number + 1, text, is_dead))
        elif keyword == "endif" and branches:
            branches.pop()
        self.is_dead = bool(branches) and branches[-1].is_dead


def exclude_each_other(one: tuple[Branch, ...], other: tuple[Branch, ...]) -> bool:
    """Whether no build has both."""
    return any(a.group == b.group and a.number != b.number for a in one for b in other)


def is_within(inner: tuple[Branch, ...], outer: tuple[Branch, ...]) -> bool:
    """Whether every build with the first has the second."""
    return inner[: len(outer)] == outer
