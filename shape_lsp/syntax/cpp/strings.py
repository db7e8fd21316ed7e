"""The string literals of a C++ text, and the tokens between them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

from shape_lsp.syntax.cpp.directives import Branch, Conditionals, parse_directive
from shape_lsp.syntax.cpp.tokens import COMMENT_STARTS, TOKEN
from shape_lsp.syntax.source_string import SourceString
from shape_lsp.text import Span

_ESCAPE = r"(?s:\\(\r\n|x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.))"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "\r\n": ""}


class Token(NamedTuple):
    #: `string` for a run of adjacent literals, which C++ joins; else the token's own text.
    kind: str
    span: Span
    #: What stands between the quotes of each literal, and whether that literal is raw.
    bodies: tuple[tuple[Span, bool], ...]
    #: The `#if` branches that it stands in, outermost first.
    branches: tuple[Branch, ...]


def tokens_of(text: str) -> Iterator[Token]:
    """The tokens outside directives and `#if 0`, with adjacent literals joined. Macros are not expanded."""
    for (is_string, branches), group in groupby(_single_tokens(text), lambda each: (bool(each.bodies), each.branches)):
        if is_string:
            run = list(group)
            span = Span(run[0].span.start, run[-1].span.end)
            yield Token("string", span, tuple(each.bodies[0] for each in run), branches)
        else:
            yield from group


def cpp_string(text: str, string: Token) -> SourceString:
    """The value of a string token of `text`."""

    def unescaped(match: re.Match[str]) -> str:
        if re.fullmatch(r"x\w+|[0-7]+", code := match[1]):
            return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))
        return _ESCAPES.get(code, code)

    parts = (body.of(text) if is_raw else re.sub(_ESCAPE, unescaped, body.of(text)) for body, is_raw in string.bodies)
    return SourceString("".join(parts), text, string.span, partial(_places, text, string))


def literal_at(text: str, offset: int) -> SourceString:
    """The value of the one string literal that starts at an offset."""
    match = re.compile(TOKEN).match(text, offset)
    assert match
    assert match.lastgroup
    body = Span(*match.span(match.lastgroup)), match.lastgroup == "raw"
    return cpp_string(text, Token("string", Span(*match.span()), (body,), ()))


def _single_tokens(text: str) -> Iterator[Token]:
    conditionals = Conditionals()
    branches: tuple[Branch, ...] = ()
    for match in re.finditer(TOKEN, text):
        word = match[0]
        if word[0] == "#":
            conditionals.read(parse_directive(word, match.start()))
            branches = tuple(conditionals.branches)
        elif not (conditionals.is_dead or word.startswith(COMMENT_STARTS)):
            group = match.lastgroup  # `raw`, `plain` or None.
            bodies = ((Span(*match.span(group)), group == "raw"),) if group else ()
            yield Token(word, Span(*match.span()), bodies, branches)


def _places(text: str, string: Token) -> list[Span]:
    places: list[Span] = []
    for body, is_raw in string.bodies:
        if is_raw or "\\" not in body.of(text):
            places += map(Span._make, pairwise(range(body.start, body.end + 1)))
        else:
            matches = re.compile(_ESCAPE + "|.", re.DOTALL).finditer(text, *body)
            places += [Span(*match.span()) for match in matches if _ESCAPES.get(match[1]) != ""]
    return places
