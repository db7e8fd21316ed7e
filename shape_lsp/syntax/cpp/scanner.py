"""Walks a C++ file: token by token between definitions, and from brace to brace inside them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from shape_lsp.limits import EXPANSION_BUDGET, MAX_DEPTH, MAX_MACRO_DEPTH
from shape_lsp.syntax.cpp import tokens
from shape_lsp.syntax.cpp.aliases import Alias, declared_alias
from shape_lsp.syntax.cpp.directives import ELSE_KEYWORDS, IF_KEYWORDS, Branch, Conditionals, Directive, parse_directive
from shape_lsp.syntax.cpp.functions import Function, declared_type, defined_function, opened_namespaces
from shape_lsp.syntax.cpp.macros import Macro, Macros
from shape_lsp.syntax.cpp.sources import Origin, Source, SourceToken
from shape_lsp.text import Span

_BODY_MARK = rf"\{{|\}}|{tokens.COMMENT}|{tokens.LITERAL}|{tokens.DIRECTIVE}"
_SKIPPED = tokens.COMMENT_STARTS + tokens.LITERAL_STARTS
_SKIPPED_FIRST = frozenset(start[0] for start in _SKIPPED)
#: Makes a token in half the time that its class takes.
_token = partial(tuple.__new__, SourceToken)
#: How many arguments of a macro are traced into its expansion.
_MAX_ARGUMENTS = 32
#: A head is cut to this many tokens, so that a long list without a `;` costs no more than a short one.
_MAX_HEAD = 2000
#: Every function repeats the name of its namespace, so one with more characters than this is passed over.
_MAX_SCOPE_LENGTH = 500
#: Reading a token of a head takes about as long as reading this many characters of a body.
_TOKEN_COST = 10
_STEPS_PER_PAUSE = 200


class Body(NamedTuple):
    """The braces of a function. It comes again if several `#if` branches close it."""

    #: How many functions the scan had yielded before this one.
    function_index: int
    source: Source
    span: Span


class UnknownMacro(NamedTuple):
    """A name in capitals, outside all functions and classes, that the file does not define."""

    name: SourceToken
    #: It stands among a function's parameters or another macro's arguments.
    is_in_parentheses: bool = False


class Statement(NamedTuple):
    """What stands before a `;` outside all functions, or before the brace of a class or an enum."""

    tokens: list[SourceToken]
    #: The namespaces and classes around it.
    scope: tuple[str, ...]
    branches: tuple[Branch, ...]


#: None is a pause, in which the caller can do other work.
Event = Function | Body | UnknownMacro | Alias | None


def scan(text: str, predefined: Iterable[Directive] = ()) -> Iterator[Event]:
    """What a file defines, in order. `predefined` stands in for the `#define` lines of its headers."""
    scanner = _Scanner(len(text))
    for directive in predefined:
        scanner.macros.read(directive)
    return scanner.walk(Source(text))


def scan_with_statements(text: str) -> Iterator[Event | Statement]:
    """Like `scan`, but it also enters classes, and yields what is only declared. That takes longer."""
    scanner = _Scanner(len(text), statements=[])
    yield from scanner.walk(Source(text))
    yield from scanner.statements or ()


class _State:
    """Where the walk is. Each branch of an `#if` starts from a copy."""

    __slots__ = ("depth", "function", "head", "open_parentheses", "scopes")

    def __init__(self, scopes: tuple[tuple[str, ...], ...] = ((),)) -> None:
        #: The full name of each open namespace, after that of the global one.
        self.scopes = scopes
        #: The tokens since the last declaration ended.
        self.head: list[SourceToken] = []
        self.open_parentheses = 0
        #: The braces that are open other than those of namespaces.
        self.depth = 0
        #: The index of the function whose body is open, and its brace.
        self.function: tuple[int, SourceToken] | None = None

    def end_declaration(self) -> None:
        self.head, self.open_parentheses = [], 0


class _Scanner:
    def __init__(self, length: int, statements: list[Statement] | None = None) -> None:
        #: None if they are not wanted.
        self.statements = statements
        self.macros = Macros()
        self._conditionals = Conditionals()
        self._state = _State()
        #: For each open `#if`: the state before it, and after its first live branch, from which the rest continues.
        self._saved: list[tuple[_State, _State | None]] = []
        self._function_count = 0
        #: Every branch may repeat one long head or close one long body. This keeps the time for that linear.
        self._budget = 2 * length + EXPANSION_BUDGET

    def walk(self, source: Source) -> Iterator[Event]:
        text, offset, steps = source.text, 0, 0
        next_token, next_body_mark = re.compile(tokens.TOKEN).search, re.compile(_BODY_MARK).search
        macros = self.macros.known
        while match := (next_body_mark if (state := self._state).depth else next_token)(text, offset):
            word, (start, offset) = match[0], match.span()
            if not steps % _STEPS_PER_PAUSE:
                yield None
            steps += 1
            if word == "{":
                if function := self._open(_token((word, start, source))):
                    yield function
            elif word == "}":
                if body := self._close(source, offset):
                    yield body
            elif word[0] == "#":
                self._directive(parse_directive(word, start))
            elif word[0] in _SKIPPED_FIRST and word.startswith(_SKIPPED):
                continue
            elif word == ";" or len(state.head) > _MAX_HEAD:
                if not self._conditionals.is_dead and (alias := declared_alias([each[0] for each in state.head])):
                    yield alias
                if self.statements is not None:
                    self._keep_statement(state.head)
                state.end_declaration()
            elif word in macros and word not in source.active and len(source.active) < MAX_MACRO_DEPTH:
                offset, expansion = self._expand(SourceToken(word, start, source))
                yield from expansion
            else:
                state.head.append(token := _token((word, start, source)))
                if word == "(":
                    state.open_parentheses += 1
                elif word == ")":
                    state.open_parentheses = max(state.open_parentheses - 1, 0)
                elif word == ":" and self.statements is not None and _is_access_label(state.head):
                    state.end_declaration()
                elif word.isupper() and not self._conditionals.is_dead:
                    yield UnknownMacro(token, state.open_parentheses > 0)

    def _open(self, brace: SourceToken) -> Function | None:
        state = self._state
        if state.depth or state.open_parentheses:  # The second is a default value, or a lambda given to a macro.
            state.depth += 1
            return None
        head, scope = state.head, state.scopes[-1]
        state.end_declaration()
        words = [token.text for token in head]
        names = opened_namespaces(words)
        if names is None and self.statements is not None and (name := declared_type(words)):
            self._keep_statement(head)
            names = None if "enum" in words else (name,)
        if names is not None and len(state.scopes) <= MAX_DEPTH and len("".join(scope + names)) <= _MAX_SCOPE_LENGTH:
            state.scopes += (scope + names,)
            return None
        state.depth = 1
        branches = tuple(self._conditionals.branches[:MAX_DEPTH])
        function = None if self._conditionals.is_dead else defined_function(head, words, scope, branches)
        if function:
            state.function = self._function_count, brace
            self._function_count += 1
        return function

    def _keep_statement(self, head: list[SourceToken]) -> None:
        if head and self.statements is not None and not self._conditionals.is_dead:
            branches = tuple(self._conditionals.branches[:MAX_DEPTH])
            self.statements.append(Statement(head, self._state.scopes[-1], branches))

    def _close(self, source: Source, end: int) -> Body | None:
        state = self._state
        if not state.depth:
            state.scopes = state.scopes[:-1] or state.scopes
            state.end_declaration()
            return None
        state.depth -= 1
        if state.function and not state.depth:
            (index, brace), state.function = state.function, None
            if brace.source is source and self._spend(end - brace.start):
                return Body(index, source, Span(brace.start, end))
        return None

    def _expand(self, token: SourceToken) -> tuple[int, Iterator[Event]]:
        """Where the use of a macro ends, and the walk through its expansion."""
        name, start, source = token
        macro, end = self.macros.known[name], start + len(name)
        use = self.macros.use_at(macro, source.text, end)
        arguments = [Origin(span.of(source.text), span) for span in use.arguments] if use else []
        origins = source.origins or (Origin(name, Span(start, end)), *arguments[:_MAX_ARGUMENTS])
        inner = Source("", origins, (*source.active, name))
        if use:
            expansion = self.macros.expand(macro, [each.text for each in arguments])
            return use.end, self.walk(inner._replace(text=expansion))
        return end, self._walk_callback(macro, inner) if self._state.open_parentheses else iter(())

    def _walk_callback(self, macro: Macro, source: Source) -> Iterator[Event]:
        """In `FOR_ALL_TYPES(DEFINE_CAST)`, a macro of another file uses one of ours, with arguments unknown."""
        outer, self._state = self._state, _State(self._state.scopes)
        expansion = self.macros.expand(macro, [tokens.UNKNOWN] * len((macro.parameters or [])[:_MAX_ARGUMENTS]))
        yield from self.walk(source._replace(text=expansion))
        self._state = outer

    def _directive(self, directive: Directive) -> None:
        keyword, was_dead = directive.keyword, self._conditionals.is_dead
        self._conditionals.read(directive)
        if keyword in IF_KEYWORDS:
            self._saved.append((self._copy(self._state), None))
        elif keyword in (*ELSE_KEYWORDS, "endif") and self._saved:
            before, after = self._saved.pop()
            after = after or (None if was_dead else self._state)
            if keyword == "endif":
                self._state = after or before
            else:
                self._saved.append((before, after))
                self._state = self._copy(before)
        elif not was_dead:
            self.macros.read(directive)

    def _copy(self, state: _State) -> _State:
        copy = _State(state.scopes)
        copy.depth, copy.function = state.depth, state.function
        if self._spend(len(state.head) * _TOKEN_COST):
            copy.head, copy.open_parentheses = state.head.copy(), state.open_parentheses
        return copy

    def _spend(self, cost: int) -> bool:
        """Takes a cost from the budget, and returns whether there was enough."""
        self._budget -= cost
        return self._budget >= 0


def _is_access_label(head: list[SourceToken]) -> bool:
    return len(head) > 1 and head[-2].text in ("public", "protected", "private")
