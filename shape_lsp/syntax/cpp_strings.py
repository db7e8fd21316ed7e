"""The string literals of a C++ file, and the braces and commas between them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.text import Span

_RAW = r"""R"(?P<delimiter>[^\s()\\"]{0,16})\((?P<raw>(?:[^)]++|\)(?!(?P=delimiter)"))*+)(?:\)(?P=delimiter)")?"""
_PLAIN = r""""(?P<plain>(?:\\\r\n|\\.|[^"\\\r\n]++)*+)"?"""
_TOKEN = (
    rf"(?P<string>{_RAW}|{_PLAIN})"
    r"|(?P<comment>//[^\r\n]*|/\*.*?(?:\*/|\Z))"
    r"|(?P<directive>#(?:\\\r\n|\\.|[^\r\n/]|/(?![*/]))*+)"
    r"|'(?:\\.|[^'\\\r\n])'|\w+|\S"
)
_ESCAPE = r"\\(\r\n|.)"
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": "", "\r\n": ""}


class Token(NamedTuple):
    #: `string` for a run of adjacent literals, which C++ joins; else the token's own text.
    kind: str
    span: Span
    #: What stands between the quotes of each literal, and whether that literal is raw.
    bodies: tuple[tuple[Span, bool], ...] = ()
    #: The `#if` branches that it stands in, outermost first.
    branches: tuple[Branch, ...] = ()


class Branch(NamedTuple):
    #: Where its `#if` stands.
    group: int
    #: 0 after `#if`, and one more after each `#elif` or `#else`.
    number: int
    #: The line that opens it.
    directive: str


def tokens_of(text: str) -> Iterator[Token]:
    """Every branch of a conditional is read, since any may be built, except that of `#if 0`."""
    branches: tuple[Branch, ...] = ()
    run: Token | None = None
    for match in re.finditer(_TOKEN, text, re.DOTALL):
        if match["comment"]:
            continue
        if match["directive"]:
            branches = _after_directive(branches, " ".join(match[0][1:].split()), match.start())
        elif any(branch.directive == "#if 0" for branch in branches):
            continue
        elif match["string"]:
            is_raw = match["raw"] is not None
            body = (Span(*match.span("raw" if is_raw else "plain")), is_raw)
            if run and run.branches == branches:
                run = run._replace(span=Span(run.span.start, match.end()), bodies=(*run.bodies, body))
                continue
            if run:
                yield run
            run = Token("string", Span(*match.span()), (body,), branches)
        else:
            if run:
                yield run
                run = None
            yield Token(match[0], Span(*match.span()), (), branches)
    if run:
        yield run


def _after_directive(branches: tuple[Branch, ...], words: str, offset: int) -> tuple[Branch, ...]:
    if words.startswith("if"):
        return (*branches, Branch(offset, 0, f"#{words}"))
    if words.startswith(("elif", "else")) and branches:
        last = branches[-1]
        directive = f"#else of {last.directive}" if words.startswith("else") else f"#{words}"
        return (*branches[:-1], Branch(last.group, last.number + 1, directive))
    return branches[:-1] if words.startswith("endif") else branches


def exclude_each_other(one: tuple[Branch, ...], other: tuple[Branch, ...]) -> bool:
    """Whether no build has both."""
    return any(a.group == b.group and a.number != b.number for a in one for b in other)


def value_of(text: str, string: Token) -> str:
    def unescaped(match: re.Match[str]) -> str:
        return _ESCAPES.get(match[1], match[1])

    parts = (
        body.of(text) if is_raw else re.sub(_ESCAPE, unescaped, body.of(text), flags=re.DOTALL)
        for body, is_raw in string.bodies
    )
    return "".join(parts)


def places_of(text: str, string: Token) -> list[Span]:
    """Where each character of a string's value was written."""
    places = []
    for body, is_raw in string.bodies:
        matches = re.compile("." if is_raw else _ESCAPE + "|.", re.DOTALL).finditer(text, *body)
        places += [Span(*match.span()) for match in matches if is_raw or _ESCAPES.get(match[1]) != ""]
    return places
