"""Expands macros token by token, for code whose literals and names have to be traced back to the file."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from shape_lsp.limits import EXPANSION_BUDGET, MAX_MACRO_DEPTH
from shape_lsp.syntax.cpp.directives import Branch
from shape_lsp.syntax.cpp.macros import Macro
from shape_lsp.syntax.cpp.tokens import TOKEN, is_name
from shape_lsp.text import Span

#: Stands for a macro that differs between builds.
UNDECIDED = Macro(None, "")
_TOKEN_COST = 4


class PlacedToken(NamedTuple):
    #: A part that only the build knows stands in braces: `{TORCH_EXTENSION_NAME}_cache`.
    text: str
    #: Where it is written in the file, or else the name of the macro that it comes from.
    span: Span
    #: The file has its text at `span`. For a literal that `#` made, that is the text between its quotes.
    is_written: bool
    #: The `#if` branches that it stands in, outermost first.
    branches: tuple[Branch, ...] = ()
    follows_space: bool = False
    is_known: bool = True
    #: The macros that it comes from. As in C++, none is expanded inside itself.
    macros: frozenset[str] = frozenset()
    #: It would have been replaced by now, if it were a macro that we cannot see.
    is_scanned: bool = False
    #: For a literal from a macro without parameters: its place in the `#define`, if that is in the same file.
    defined_at: Span | None = None


def looks_like_macro(name: str) -> bool:
    return re.fullmatch(r"_*[A-Z][A-Z0-9_]{3,}", name) is not None


def extent(tokens: Iterable[PlacedToken]) -> Span:
    """From the first to the last of some tokens. Those that are written in the file count, if there are any."""
    tokens = list(tokens)
    spans = [each.span for each in tokens if each.is_written] or [each.span for each in tokens]
    return Span(min(spans).start, max(each.end for each in spans))


class Expander:
    """Iterates over what some tokens expand to. It reads ahead only for the arguments of a macro."""

    def __init__(self, tokens: Iterator[PlacedToken], find: Callable[[PlacedToken], Macro | None]) -> None:
        self._tokens = tokens
        self._find = find
        #: The tokens that come before the next of `_tokens`, last first.
        self.pending: list[PlacedToken] = []
        self.budget = EXPANSION_BUDGET
        #: The first use of a macro that a limit left unexpanded.
        self.stopped_at: Span | None = None
        self._depth = 0

    def __iter__(self) -> Iterator[PlacedToken]:
        while token := self._take():
            macro = self._find(token) if is_name(token.text) and token.text not in token.macros else None
            if macro is None:
                yield token
            elif macro is UNDECIDED:
                yield _unknown(token)
            elif self.budget < 0 or max(self._depth, len(token.macros)) > MAX_MACRO_DEPTH:
                yield self._given_up(token)
            elif (arguments := [] if macro.parameters is None else self._arguments()) is None:
                yield token
            else:
                self.pending += reversed(self._substituted(token, macro, arguments))

    def _given_up(self, use: PlacedToken) -> PlacedToken:
        self.stopped_at = self.stopped_at or use.span
        return _unknown(use)

    def _take(self) -> PlacedToken | None:
        return self.pending.pop() if self.pending else next(self._tokens, None)

    def _arguments(self) -> list[list[PlacedToken]] | None:
        """Each but the first starts with its comma. None if the name is not followed by a whole list."""
        taken: list[PlacedToken] = []
        arguments: list[list[PlacedToken]] = [[]]
        depth = 0
        while token := self._take():
            taken.append(token)
            self.budget -= 1
            depth += (token.text == "(") - (token.text == ")")
            if depth <= 0:
                if len(taken) > 1:
                    return arguments
                break
            if depth == 1 and token.text == ",":
                arguments.append([])
            if len(taken) > 1:
                arguments[-1].append(token)
        self.pending += reversed(taken)
        return None

    def _substituted(self, use: PlacedToken, macro: Macro, arguments: list[list[PlacedToken]]) -> list[PlacedToken]:
        values = _values(macro.parameters or [], arguments)
        macros = use.macros | {use.text}
        body = _body(macro.body)
        literals = iter(macro.literals)
        result: list[PlacedToken] = []
        part: list[PlacedToken] = []
        for index, (word, follows_space) in enumerate(body):
            before = body[index - 1][0] if index else ""
            if word in ("#", "##") or self.budget < 0:
                continue
            has_left_side = bool(part)
            if word not in values:
                place = next(literals, None) if word.startswith(('"', 'R"')) else None
                part = [PlacedToken(word, use.span, False, use.branches, defined_at=place)]
            elif before == "#":
                part = [_stringified(values[word], use)]
            elif before == "##" or (index + 1 < len(body) and body[index + 1][0] == "##"):
                part = [*values[word]]
            else:
                part = self._expanded(values[word])
            self.budget -= _TOKEN_COST + sum(len(each.text) + _TOKEN_COST for each in part)
            if before == "##" and has_left_side and result[-1].text == ",":  # `, ## __VA_ARGS__`
                del result[len(result) - (not part) :]
            elif before == "##" and has_left_side:
                part[:1] = [_pasted(result.pop(), part[0], use)] if part else [result.pop()]
            elif part:
                part[0] = part[0]._replace(follows_space=follows_space if index else use.follows_space)
            result += part
        if self.budget < 0:
            return [self._given_up(use)]
        return [each._replace(macros=each.macros | macros if each.macros else macros) for each in result]

    def _expanded(self, argument: list[PlacedToken]) -> list[PlacedToken]:
        inner = Expander(iter(argument), self._find)
        inner.budget, inner._depth = self.budget, self._depth + 1
        tokens = [each._replace(is_scanned=self._find(each) is None) for each in inner]
        self.budget, self.stopped_at = inner.budget, self.stopped_at or inner.stopped_at
        return tokens


@lru_cache(maxsize=1024)
def _body(text: str) -> list[tuple[str, bool]]:
    """Each token, and whether a space comes before it."""
    return [(match[0], text[match.start() - 1].isspace()) for match in re.finditer(f"##?|{TOKEN}", text)]


def _values(parameters: list[str], arguments: list[list[PlacedToken]]) -> dict[str, list[PlacedToken]]:
    values = {}
    for index, name in enumerate(parameters):
        given = arguments[index:] if name.endswith("...") else arguments[index : index + 1]
        tokens = [token for each in given for token in each]
        values[name.removesuffix("...").strip() or "__VA_ARGS__"] = tokens[bool(index) :]
    return values


def _unknown(token: PlacedToken) -> PlacedToken:
    return token._replace(text=f"{{{token.text}}}", is_known=False)


def _in_doubt(token: PlacedToken) -> PlacedToken:
    """A name in capitals may be a macro that a compiler flag sets, unless `#` or `##` got it as it was written."""
    return _unknown(token) if token.is_scanned and looks_like_macro(token.text) else token


def _pasted(left: PlacedToken, right: PlacedToken, use: PlacedToken) -> PlacedToken:
    left, right = _in_doubt(left), _in_doubt(right)
    written = [each.span for each in (left, right) if each.is_written]
    span = max(written, key=lambda each: each.end - each.start, default=use.span)
    is_known = left.is_known and right.is_known
    return PlacedToken(left.text + right.text, span, False, use.branches, left.follows_space, is_known)


def _stringified(argument: list[PlacedToken], use: PlacedToken) -> PlacedToken:
    tokens = [_in_doubt(each) for each in argument]
    text = "".join(" " * each.follows_space + each.text for each in tokens).strip()
    literal = '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    span = extent(tokens) if tokens else use.span
    is_known = all(each.is_known for each in tokens)
    is_written = len(tokens) == 1 and tokens[0].is_written and is_known and literal[1:-1] == text
    return PlacedToken(literal, span, is_written, use.branches, is_known=is_known)
