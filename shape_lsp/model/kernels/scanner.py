"""Walks a C++ file: token by token between definitions, and from brace to brace inside them.

Every branch of an `#if` is read, since any of them may be the one that is built.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from shape_lsp.limits import MAX_DEPTH
from shape_lsp.model.kernels.found import UNKNOWN, Definition, Found, Registration
from shape_lsp.model.kernels.heads import defined_function, opened_namespaces
from shape_lsp.model.kernels.lexing import COMMENT, DIRECTIVE, LITERAL, NAME
from shape_lsp.model.kernels.macros import Macro, Macros
from shape_lsp.text import Span

_TOKEN = re.compile(rf"{NAME}|::|[{{}}();,<>=:&*\]]|{COMMENT}|{LITERAL}|{DIRECTIVE}|\d\w*")
_BODY_MARK = re.compile(rf"\{{|\}}|{COMMENT}|{LITERAL}|{DIRECTIVE}")
_KEYWORD = re.compile(r"#\s*(\w*)\s*(\w*)")
_REGISTRATION = re.compile(rf"(?:ALSO_)?REGISTER_(?:(\w+)_)?DISPATCH\s*\(\s*(?:\w*::)*({NAME})\s*,")
# A method call or `at::f(...)` goes through the dispatcher, so neither leads to a stub of this kernel.
_CALL = re.compile(rf"{COMMENT}|{LITERAL}|(?:\.|->|at::|std::)\w++(?!::)|(?P<name>\w++)(?:(?<=_stub)|(?=\s*[(<]))|\w+")
_MAX_MACRO_DEPTH = 32
#: A head is cut to this many tokens, so that a long list without a `;` costs no more than a short one.
_MAX_HEAD = 2000
_STEPS_PER_PAUSE = 200


class _Origin(NamedTuple):
    text: str
    span: Span


class _Source(NamedTuple):
    """The file's text, or an expansion of a macro in it."""

    text: str
    #: For an expansion: the outermost macro's name and arguments, as they stand in the file.
    origins: tuple[_Origin, ...] = ()
    #: The macros being expanded. As in C++, none is expanded inside itself.
    active: tuple[str, ...] = ()

    def locate(self, name: str, span: Span) -> Span:
        """A pasted name stands where its longest part does, or else where the macro is used."""
        if not self.origins:
            return span
        macro, *arguments = self.origins
        parts = [each for each in arguments if each.text and each.text in name]
        return max(parts, key=lambda part: len(part.text), default=macro).span


class _Token(NamedTuple):
    text: str
    start: int
    source: _Source


@dataclass(slots=True)
class _State:
    #: The names that each open namespace brace adds.
    namespaces: tuple[tuple[str, ...], ...] = ()
    #: The tokens since the last declaration ended.
    head: list[_Token] = field(default_factory=list)
    open_parentheses: int = 0
    #: The braces that are open other than those of namespaces.
    depth: int = 0
    #: The function whose body is open, and its brace.
    function: tuple[Definition, _Token] | None = None
    #: Inside `#if 0`.
    is_dead: bool = False

    def copy(self) -> _State:
        return replace(self, head=self.head.copy())

    def end_declaration(self) -> None:
        self.head, self.open_parentheses = [], 0


@dataclass(slots=True)
class _Conditional:
    before: _State
    #: How the first live branch ended. The text after `#endif` continues from there.
    after: _State | None = None


def scan(text: str, found: Found) -> Iterator[None]:
    """Fills `found`. Yields often, so that the caller can do other work in between."""
    return _Scanner(found).walk(_Source(text))


class _Scanner:
    def __init__(self, found: Found) -> None:
        self._found = found
        self._macros = Macros()
        self._state = _State()
        self._conditionals: list[_Conditional] = []

    def walk(self, source: _Source) -> Iterator[None]:
        text, offset, steps = source.text, 0, 0
        while match := (_BODY_MARK if self._state.depth else _TOKEN).search(text, offset):
            word, offset = match[0], match.end()
            if steps % _STEPS_PER_PAUSE == 0:
                yield
            steps += 1
            if word[0] in "/\"'":
                continue
            if word[0] == "#":
                self._directive(word)
            elif word == "{":
                self._open(_Token(word, match.start(), source))
            elif word == "}":
                self._close(source, offset)
                yield
            elif word in self._macros.known and word not in source.active and len(source.active) < _MAX_MACRO_DEPTH:
                offset, expansion = self._expand(_Token(word, match.start(), source))
                yield from expansion
            else:
                self._add(_Token(word, match.start(), source))

    def _add(self, token: _Token) -> None:
        state = self._state
        if token.text == ";" or len(state.head) > _MAX_HEAD:
            state.end_declaration()
            return
        state.head.append(token)
        if token.text == "(":
            state.open_parentheses += 1
        elif token.text == ")":
            state.open_parentheses = max(state.open_parentheses - 1, 0)
        elif token.text.endswith("_DISPATCH") and not state.is_dead:
            source = token.source
            if match := _REGISTRATION.match(source.text, token.start):
                span = source.locate(match[2], Span(*match.span(2)))
                self._found.registrations.append(Registration(match[2], span, match[1] or ""))

    def _open(self, brace: _Token) -> None:
        state = self._state
        if state.depth or state.open_parentheses:  # The second is a default value, or a lambda given to a macro.
            state.depth += 1
            return
        words = [token.text for token in state.head]
        names = opened_namespaces(words)
        if names is not None and len(state.namespaces) < MAX_DEPTH:
            state.namespaces += (names,)
        else:
            state.depth = 1
            function = defined_function(words, sum(state.namespaces, ()))
            if function and not state.is_dead:
                word, start, source = state.head[function.position]
                span = source.locate(function.name, Span(start, start + len(word)))
                definition = Definition(function.name, function.role, span, function.parameters)
                self._found.definitions.append(definition)
                state.function = definition, brace
        state.end_declaration()

    def _close(self, source: _Source, end: int) -> None:
        state = self._state
        if not state.depth:
            state.namespaces = state.namespaces[:-1]
            state.end_declaration()
            return
        state.depth -= 1
        if state.function and not state.depth:
            (definition, brace), state.function = state.function, None
            if brace.source is source:
                names = (match["name"] for match in _CALL.finditer(source.text, brace.start, end))
                definition.calls = tuple(dict.fromkeys(sys.intern(name) for name in names if name))
                definition.body_length = end - brace.start

    def _expand(self, token: _Token) -> tuple[int, Iterator[None]]:
        """Where the use of a macro ends, and the walk through its expansion."""
        name, start, source = token
        macro, end = self._macros.known[name], start + len(name)
        use = self._macros.use_at(macro, source.text, end)
        arguments = [_Origin(span.of(source.text), span) for span in use.arguments] if use else []
        origins = source.origins or (_Origin(name, Span(start, end)), *arguments)
        inner = _Source("", origins, (*source.active, name))
        if use:
            expansion = self._macros.expand(macro, [each.text for each in arguments])
            return use.end, self.walk(inner._replace(text=expansion))
        return end, self._walk_callback(macro, inner) if self._state.open_parentheses else iter(())

    def _walk_callback(self, macro: Macro, source: _Source) -> Iterator[None]:
        """In `FOR_ALL_TYPES(DEFINE_CAST)`, a macro of another file uses one of ours, with arguments unknown."""
        outer, self._state = self._state, _State(self._state.namespaces, is_dead=self._state.is_dead)
        expansion = self._macros.expand(macro, [UNKNOWN] * len(macro.parameters or []))
        yield from self.walk(source._replace(text=expansion))
        self._state = outer

    def _directive(self, text: str) -> None:
        match = _KEYWORD.match(text)
        assert match
        keyword, operand = match.groups()
        if keyword in ("if", "ifdef", "ifndef"):
            self._conditionals.append(_Conditional(self._state.copy()))
            self._state.is_dead |= (keyword, operand) == ("if", "0") and "||" not in text
        elif keyword in ("elif", "else", "endif") and self._conditionals:
            conditional = self._conditionals[-1]
            if conditional.after is None and not self._state.is_dead:
                conditional.after = self._state
            if keyword == "endif":
                self._conditionals.pop()
                self._state = conditional.after or conditional.before
            else:
                self._state = conditional.before.copy()
        elif keyword == "define" and not self._state.is_dead:
            self._macros.define(text)
        elif keyword == "undef":
            self._macros.known.pop(operand, None)
