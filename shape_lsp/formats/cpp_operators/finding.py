"""Finds the stretches of a source that may register operators. Only those are split into tokens and expanded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.formats.cpp_operators.headers import VisibleMacros
from shape_lsp.limits import MAX_BLOCK_TOKENS, MAX_DEPTH
from shape_lsp.syntax.cpp.directives import ELSE_KEYWORDS, IF_KEYWORDS, Branch, Conditionals, parse_directive
from shape_lsp.syntax.cpp.expansion import Expander, PlacedToken
from shape_lsp.syntax.cpp.functions import ANONYMOUS, opened_namespaces
from shape_lsp.syntax.cpp.tokens import COMMENT, COMMENT_STARTS, DIRECTIVE, LITERAL, TOKEN, without_comments
from shape_lsp.syntax.problem import Fault, Problem
from shape_lsp.text import Span

BLOCK_WORD = "TORCH_LIBRARY"
OPENER = rf"(STABLE_)?{BLOCK_WORD}(?:_(FRAGMENT|IMPL))?"
#: Stands in a stretch for an `#include`, which may bring in any code.
INCLUDED = "{#include}"
_MARK = rf"\{{|\}}|{COMMENT}|{LITERAL}|{DIRECTIVE}"
_INNER_MARK = f"{_MARK}|{BLOCK_WORD}"
_OUTER_MARK = (
    rf"{_MARK}|\b(?:inline\s++)?namespace\b(?:{COMMENT}|[^;{{}}=#]){{0,200}}+\{{|\bextern\s*+\"C\"\s*+\{{"
    r"|\b(?P<helper>\w++)\s*+\((?=\s*+(?:::)?(?:torch::)?Library\s*+&)"
    r"|\bconst(?:expr)?\s[\w\s:*&]{0,60}?\b(?P<constant>\w++)\s*+(?:\[\]\s*+)?[={(]\s*+(?=R?\")"
    r"|\b(?P<macro>[A-Z_][A-Z0-9_]++)\b"
)
_LONGEST_NAME = 100
_Nesting = tuple[tuple[tuple[str, ...], ...], int]


class Stretch(NamedTuple):
    """A block, the use of a macro that makes blocks, a function that takes a library, or a string constant."""

    tokens: list[PlacedToken]
    #: The C++ namespaces around it, outermost first, without the unnamed ones.
    scope: tuple[str, ...]
    end: int


class Finder:
    def __init__(self, text: str, macros: VisibleMacros) -> None:
        self._text = text
        self._macros = macros
        #: Otherwise a bare `Library` is some other class.
        self._knows_library = "torch::Library" in text or "namespace torch" in text
        self._offset = 0
        self._conditionals = Conditionals()
        self._branches: tuple[Branch, ...] = ()
        self._scopes: tuple[tuple[str, ...], ...] = ()
        #: The braces that are open other than those of namespaces.
        self._depth = 0
        #: For each open `#if`: those two before it, and after its first live branch, from which the rest continues.
        self._saved: list[tuple[_Nesting, _Nesting | None]] = []
        self._expander = Expander(iter(self._next_token, None), macros.find)
        self._makes_blocks: dict[str, bool] = {}
        self._tokens_left = MAX_BLOCK_TOKENS
        self._cut_at: Span | None = None

    def problems(self) -> Iterator[Problem]:
        """What the limits have kept out of the stretches so far."""
        if span := self._expander.stopped_at:
            message = "This macro is too large or too deep to expand, so what it registers is not checked. Simplify it."
            yield Problem(Fault.LIMIT, span, message)
        if self._cut_at:
            message = f"The check stops here, after {MAX_BLOCK_TOKENS:,} tokens of registrations. Split the file."
            yield Problem(Fault.LIMIT, self._cut_at, message)

    def stretches(self) -> Iterator[Stretch]:
        inner, outer = re.compile(_INNER_MARK).search, re.compile(_OUTER_MARK).search
        while not self._cut_at and (match := (inner if self._depth else outer)(self._text, self._offset)):
            word, self._offset = match[0], match.end()
            if word[0] == "#":
                self._directive(match)
            elif self._conditionals.is_dead:
                continue
            elif word == "{":
                self._depth += 1
            elif word == "}":
                self._scopes, self._depth = self._scopes[: None if self._depth else -1], max(self._depth - 1, 0)
            elif word == BLOCK_WORD and self._depth:  # A brace above is not closed, or a macro closes it.
                before = self._text[max(match.start() - _LONGEST_NAME, 0) : match.start()]
                start = match.start() - len(re.split(r"\W", before)[-1])
                if name := re.compile(r"\w+").match(self._text, start):
                    self._offset = max(name.end(), self._offset)
                    yield from self._stretch_if_block(name)
            elif word.startswith(("inline", "namespace", "extern")) and word[-1] == "{":
                names = opened_namespaces(re.findall(r"\w+|\S", without_comments(word[:-1]))) or ()
                self._scopes = (*self._scopes[:MAX_DEPTH], tuple(each for each in names if each != ANONYMOUS))
            elif match.lastgroup == "constant" or (match.lastgroup == "helper" and self._knows_library):
                yield self._stretch(match.start(match.lastgroup))
            elif match.lastgroup == "macro":
                yield from self._stretch_if_block(match)

    def _stretch_if_block(self, name: re.Match[str]) -> Iterator[Stretch]:
        word = name[0]
        if word not in self._makes_blocks:
            token = PlacedToken(word, Span(*name.span()), True, self._branches)
            self._makes_blocks[word] = f"_{BLOCK_WORD}" in f"_{word}" or self._macros.leads_to(token, BLOCK_WORD)
        if self._makes_blocks[word]:
            yield self._stretch(name.start())

    def _stretch(self, start: int) -> Stretch:
        self._offset = start
        scope = tuple(name for names in self._scopes for name in names)
        if self._text.endswith("::", 0, start):  # `void Ops::add(torch::Library& m)`
            before = re.split(r"[^\w:]", self._text[max(start - _LONGEST_NAME, 0) : start])[-1]
            scope += tuple(re.findall(r"\w+", before))
        state = self._scopes, self._depth
        tokens: list[PlacedToken] = []
        depth = 0
        for token in self._expander:
            self._tokens_left -= 1
            if self._tokens_left < 0:
                self._cut_at = token.span
                break
            tokens.append(token)
            # A block that is still being typed, or whose head stands in several branches, ends at the next head.
            is_head = BLOCK_WORD in token.text and re.fullmatch(OPENER, token.text)
            depth = 0 if is_head else depth + (token.text == "{") - (token.text == "}")
            if depth <= 0 and token.text in ("}", ";") and not self._expander.pending:
                break
        self._scopes, self._depth = state
        return Stretch(tokens, scope, self._offset)

    def _next_token(self) -> PlacedToken | None:
        while match := re.compile(TOKEN).search(self._text, self._offset):
            word, follows_space, self._offset = match[0], match.start() > self._offset, match.end()
            if word[0] == "#":
                if self._directive(match) == "include" and not self._conditionals.is_dead:
                    return PlacedToken(INCLUDED, Span(*match.span()), False, self._branches, is_known=False)
            elif not (self._conditionals.is_dead or word.startswith(COMMENT_STARTS)):
                return PlacedToken(word, Span(*match.span()), True, self._branches, follows_space)
        self._offset = len(self._text)
        return None

    def _directive(self, match: re.Match[str]) -> str:
        directive = parse_directive(match[0], match.start())
        was_dead, state = self._conditionals.is_dead, (self._scopes, self._depth)
        self._conditionals.read(directive)
        self._branches = tuple(self._conditionals.branches[:MAX_DEPTH])
        if directive.keyword in IF_KEYWORDS:
            self._saved.append((state, None))
        elif directive.keyword in (*ELSE_KEYWORDS, "endif") and self._saved:
            before, after = self._saved.pop()
            after = after or (None if was_dead else state)
            if directive.keyword == "endif":
                self._scopes, self._depth = after or before
            else:
                self._saved.append((before, after))
                self._scopes, self._depth = before
        elif directive.keyword in ("define", "undef") and not self._conditionals.is_dead:
            self._macros.read(directive, match[0], self._branches)
            self._makes_blocks.clear()
        return directive.keyword
