"""A mapping's string, read as the JIT's schema parser reads it.

The JIT takes more types than the YAML does, and fewer defaults, so it has its own parser here. The lenient parser
of the YAML gets a string only after this one has refused it, to explain the mistake.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, NoReturn, TypeVar

from shape_lsp.syntax.problem import Fault, Problem, quote
from shape_lsp.syntax.schema.jit_defaults import default_error
from shape_lsp.syntax.schema.nodes import Annotation, Argument, Layout, OperatorName, Schema, Type
from shape_lsp.syntax.schema.parser import parse_with_free_spacing
from shape_lsp.text import Span

Item = TypeVar("Item")

_TOKEN = r"""\#[^\n]*|\\\n
    |(?P<word>[A-Za-z_][A-Za-z0-9_]*)
    |(?P<number>0[xX][0-9a-fA-F]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?j?)
    |(?P<string>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')
    |->|\.\.\.|[^ \t\r\f\v]"""
_KEYWORDS = frozenset(
    "False None NoneType True Ellipsis and as assert break class continue def del elif else for global if import in is "  # noqa: SIM905
    "not or pass raise return while with".split()
)
#: The types that take others in parentheses.
_CONTAINERS = ("Dict", "Union", "Future", "Await", "RRef")
_MAX_DEPTH = 20


class _Token(NamedTuple):
    #: `word`, `number`, `string`, `end`, or else the token's own text.
    kind: str
    text: str
    start: int
    end: int


class _RefusedError(Exception):
    def __init__(self, span: Span, message: str, is_explained: bool) -> None:
        self.problem = Problem(Fault.SYNTAX, span, message)
        #: The message names the cause, rather than only the token that was expected.
        self.is_explained = is_explained


@lru_cache(maxsize=1024)
def parse_jit_schema(text: str) -> Schema:
    """The schema, with one problem if the JIT refuses it. Unknown type names are left to the rules."""
    try:
        return _Parser(text).schema()
    except _RefusedError as refusal:
        meant = parse_with_free_spacing(text)
        meant.problems = [refusal.problem] if refusal.is_explained or not meant.problems else meant.problems[:1]
        return meant


def _tokens(text: str) -> list[_Token]:
    tokens: list[_Token] = []
    depth = 0
    for match in re.finditer(_TOKEN, text, re.VERBOSE | re.DOTALL):
        written = match[0]
        depth += (written in ("(", "[")) - (written in (")", "]"))
        is_blank = written[0] == "#" or written == "\\\n" or (written == "\n" and (depth > 0 or not tokens))
        if not is_blank:
            kind = written if written in _KEYWORDS else match.lastgroup or written
            tokens.append(_Token(kind, written, *match.span()))
    while tokens and tokens[-1].kind == "\n":
        tokens.pop()
    return [*tokens, *[_Token("end", "", len(text), len(text))] * 2]


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = _tokens(text)
        self.index = 0
        self.positional: list[Argument] = []
        self.keyword_only: list[Argument] = []
        self.has_star = False

    def schema(self) -> Schema:
        namespace, name, name_span = self._name()
        self._list(self._argument_or_marker)
        self._expect("->", "`->` and the returns")
        start = self._next.start
        if self._next.kind == "(":
            results = self._list(lambda: None if self._dots() else self._argument_or_return(is_argument=False))
        else:
            results = [None if self._take("...") else self._argument_or_return(is_argument=False)]
        returns_span = Span(start, self._end)
        self._expect("end", "the end of the schema")
        self._check_order_of_defaults()
        returns = [result for result in results if result]
        return Schema(
            self.text, namespace, name, name_span, self.positional, self.keyword_only, returns, returns_span, [], True
        )

    @property
    def _next(self) -> _Token:
        return self.tokens[self.index]

    @property
    def _end(self) -> int:
        """The end of the last token taken."""
        return self.tokens[self.index - 1].end

    def _take(self, kind: str) -> _Token | None:
        token = self.tokens[self.index]
        if token.kind != kind:
            return None
        self.index += 1
        return token

    def _expect(self, kind: str, wanted: str | None = None) -> _Token:
        if token := self._take(kind):
            return token
        found = self._next
        span = Span(found.start, found.end)
        if kind == "word" and found.kind in _KEYWORDS:
            self._refuse(span, f"{quote(found.text)} is a keyword to the JIT. Choose another name.")
        what = f"has {quote(found.text)}" if found.text else "ends"
        raise _RefusedError(span, f"The schema {what} where the JIT expects {wanted or quote(kind)}.", False)

    def _refuse(self, span: Span, message: str) -> NoReturn:
        raise _RefusedError(span, message, True)

    def _list(self, item: Callable[[], Item]) -> list[Item]:
        self._expect("(")
        items = []
        if self._next.kind != ")":
            items.append(item())
            while self._take(","):
                items.append(item())
        self._expect(")", "`,` or `)`")
        return items

    def _name(self) -> tuple[str, OperatorName, Span]:
        namespace, name = "", self._expect("word", "the operator's name")
        if colon := self._take(":"):
            if not self._take(":"):
                self._refuse(Span(colon.start, colon.end), "A namespace is followed by two colons. Write `::`.")
            namespace, name = name.text, self._expect("word", "the operator's name")
        text = name.text
        if self._take("."):
            overload = self._expect("word", "an overload name")
            if overload.text == "default" or overload.text.startswith("__"):
                message = f"The JIT refuses the overload name {quote(overload.text)}. Leave it out, with its dot."
                self._refuse(Span(name.end, overload.end), message)
            text += "." + overload.text
        return namespace, OperatorName(text), Span(name.start, self._end)

    def _dots(self) -> bool:
        dots = self._take("...")
        if dots and self._next.kind != ")":
            self._refuse(Span(dots.start, dots.end), "`...` comes last in its list. Move it there.")
        return dots is not None

    def _argument_or_marker(self) -> None:
        if self._take("*"):
            self.has_star = True
        elif not self._dots():
            (self.keyword_only if self.has_star else self.positional).append(self._argument_or_return(is_argument=True))
        elif given := next((each for each in self.positional + self.keyword_only if each.default), None):
            self._refuse(given.default_span, "A schema with `...` takes no defaults. Remove this one.")

    def _argument_or_return(self, is_argument: bool) -> Argument:
        start = self._next.start
        base, base_end, annotation = self._base(0)
        suffixes, annotation = self._suffixes(annotation)
        if self._take("["):
            suffixes.append(f"[{self._expect('number', 'a size or `]`').text}]")
            self._expect("]")
            annotation = self._annotation() or annotation
            suffixes += ["?"] if self._take("?") else []
        type_ = Type(base + "".join(suffixes), base, tuple(suffixes))
        type_end = self._end
        name = self._expect("word", "the argument's name") if is_argument else self._take("word")
        default = self._default(type_) if is_argument and self._take("=") else None

        nothing = Span(self._end, self._end)
        name_span = Span(name.start, name.end) if name else nothing
        spans = (Span(start, base_end), Span(start, type_end), name_span, default or nothing)
        return Argument(
            self.text[start : self._end],
            type_,
            annotation,
            annotation is not None and annotation.is_write,
            name.text if name else None,
            default.of(self.text) if default else None,
            Layout(*(span.shift(-start) for span in spans)),
            start,
        )

    def _base(self, depth: int) -> tuple[str, int, Annotation | None]:
        """A type without its suffixes, where it ends, and its annotation."""
        first = self._next
        if depth > _MAX_DEPTH:
            self._refuse(Span(first.start, first.end), "This type is nested too deeply. Write the operator's own.")
        if first.kind == "(" or first.text in _CONTAINERS:
            name = self._take("word")
            inner = ", ".join(self._list(lambda: self._inner_type(depth + 1)))
            end = self._end
            return f"{name.text if name else ''}({inner})", end, self._annotation() if name else None
        if not (self._take("None") or self._take("NoneType")):
            self._expect("word", "a type")
        while self._take("."):
            self._expect("word", "the name of a class")
        return self.text[first.start : self._end], self._end, self._annotation()

    def _inner_type(self, depth: int) -> str:
        base, _, annotation = self._base(depth)
        return base + "".join(self._suffixes(annotation)[0])

    def _suffixes(self, annotation: Annotation | None) -> tuple[list[str], Annotation | None]:
        suffixes: list[str] = []
        while True:
            if self._next.kind == "[" and self.tokens[self.index + 1].kind == "]":
                self.index += 2
                suffixes.append("[]")
                annotation = self._annotation() or annotation
            elif not self._take("?"):
                return suffixes, annotation
            elif suffixes[-1:] != ["?"]:
                suffixes.append("?")

    def _annotation(self) -> Annotation | None:
        if self._take("!"):
            return Annotation("!", (), True)
        opening = self._take("(")
        if not opening:
            return None
        before = self._aliases()
        is_write = self._take("!") is not None
        after = self._aliases() if self._take("->") else ()
        closing = self._expect(")")
        return Annotation(self.text[opening.end : closing.start], before, is_write, after)

    def _aliases(self) -> tuple[str, ...]:
        aliases: list[str] = []
        while not aliases or self._take("|"):
            aliases.append((self._take("*") or self._expect("word", "an alias set, such as `a`")).text)
        return tuple(aliases)

    def _default(self, type_: Type) -> Span:
        start = self._next.start
        value: str | list[str]
        if self._take("["):
            value = [] if self._next.kind == "]" else [self._constant()]
            while self._take(","):
                value.append(self._constant())
            self._expect("]", "`,` or `]`")
        else:
            value = self._constant()
        span = Span(start, self._end)
        if error := default_error(type_, value):
            self._refuse(span, error)
        return span

    def _constant(self) -> str:
        if self._take("-"):
            return "-" + self._expect("number", "a number").text
        tokens = (self._take(kind) for kind in ("word", "string", "True", "False", "None"))
        return (next(filter(None, tokens), None) or self._expect("number", "a default")).text

    def _check_order_of_defaults(self) -> None:
        first = None
        for argument in self.positional:
            is_list = argument.type.text.endswith("]")
            if argument.default:
                first = first or argument
            elif first and not is_list:
                message = (
                    f"{quote(argument.name or '')} has no default, but follows {quote(first.name or '')}, "
                    "which has one. Give it a default too."
                )
                self._refuse(argument.span, message)
