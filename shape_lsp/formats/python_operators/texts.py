"""Strings that are put together from literals, and the way back to each literal."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from shape_lsp.formats.python_operators.modules import Module
from shape_lsp.formats.python_operators.values import UNKNOWN_VALUE, Constant, Given, Items, Unknown, Value
from shape_lsp.model.custom_operators import UNKNOWN
from shape_lsp.syntax.python import literal_string
from shape_lsp.syntax.source_string import SourceString
from shape_lsp.text import Location, Span

#: Past these a string counts as unknown, so that doubling it in a loop ends.
_MAX_LENGTH = 50_000
_MAX_PIECES = 500
_PURE_METHODS = frozenset(
    "split rsplit partition rpartition splitlines strip lstrip rstrip removeprefix removesuffix "  # noqa: SIM905
    "lower upper islower isupper isidentifier startswith endswith find count".split()
)


class Piece(NamedTuple):
    text: str
    #: The literal or f-string that it is from, or the function whose `__name__` it is.
    node: ast.expr | ast.stmt | None = None
    module: Module | None = None
    #: Where it starts in the text of that literal.
    start: int = 0
    #: Set if `text` is only `{?}`.
    unknown: Unknown | None = None
    #: For the result of `infer_schema`, the arguments of that call.
    inferred_from: Mapping[str, Given] | None = None

    @property
    def string(self) -> SourceString | None:
        """None if no literal spells it."""
        if not (self.module and isinstance(self.node, ast.Constant | ast.JoinedStr)):
            return None
        return literal_string(self.module.document, self.node).part(Span(self.start, self.start + len(self.text)))

    @property
    def location(self) -> Location | None:
        if not (self.module and self.node):
            return None
        if string := self.string:
            return Location(self.module.document, string.locate(Span(0, len(self.text))))
        return self.module.locate_name(self.node)


@dataclass(frozen=True, eq=False)
class Text(Value):
    pieces: tuple[Piece, ...]

    @cached_property
    def value(self) -> str:
        """With `{?}` for each unknown part."""
        return "".join(each.text for each in self.pieces)

    @property
    def is_known(self) -> bool:
        return not any(each.unknown or each.inferred_from for each in self.pieces)

    @property
    def from_parameter(self) -> bool:
        return any(each.unknown and each.unknown.from_parameter for each in self.pieces)

    def part(self, start: int, end: int | None = None) -> Text:
        pieces, at = [], 0
        for each in self.pieces:
            first = max(start - at, 0)
            if text := each.text[first : None if end is None else max(end - at, 0)]:
                pieces.append(each._replace(text=text, start=each.start + first))
            at += len(each.text)
        return Text(tuple(pieces))

    def string_in(self, fallback: Location) -> SourceString:
        """As it is written in the file of `fallback`, which stands for the parts that are not written there."""
        document, span = fallback
        strings = [
            (each.module and each.module.document is document and each.string)
            or SourceString.standing_for(each.text, document.text, span)
            for each in self.pieces
        ]
        return SourceString.joined(strings or [SourceString.standing_for("", document.text, span)])


def plain(text: str) -> Text:
    return Text((Piece(text),))


def known_text(value: Value | None) -> str | None:
    return value.value if isinstance(value, Text) and value.is_known else None


def as_text(value: Value) -> Text:
    """What `str` makes of it."""
    if isinstance(value, Text):
        return value
    if isinstance(value, Constant) and isinstance(value.value, int | None) and abs(value.value or 0) < 2**64:
        return plain(str(value.value))
    return Text((Piece(UNKNOWN, unknown=value if isinstance(value, Unknown) else UNKNOWN_VALUE),))


def joined(values: Iterable[Value]) -> Text:
    text = Text(tuple(piece for each in values for piece in as_text(each).pieces))
    return text if len(text.pieces) <= _MAX_PIECES and len(text.value) <= _MAX_LENGTH else as_text(UNKNOWN_VALUE)


def formatted(template: Text, field: str, positional: Sequence[Value], keywords: Mapping[str, Value]) -> Text:
    """`field` matches what `format` or `%` replaces. Its first group is a doubled sign, its second the field's name."""
    parts: list[Value] = []
    at, unnamed = 0, iter(positional)
    numbered = {str(index): each for index, each in enumerate(positional)}
    for match in re.finditer(field, template.value):
        parts.append(template.part(at, match.start() + bool(match[1])))
        if match[2]:
            parts.append(keywords.get(match[2]) or numbered.get(match[2], UNKNOWN_VALUE))
        elif not match[1]:
            value = next(unnamed, UNKNOWN_VALUE)
            parts.append(value if match[0] in ("{}", "%s", "%d") else UNKNOWN_VALUE)
        at = match.end()
    return joined([*parts, template.part(at)])


def call_method(text: Text, name: str, positional: Sequence[Value], keywords: Mapping[str, Value]) -> Value:
    first = positional[0] if positional else None
    if name == "format":
        return formatted(text, r"(\{\{|\}\})|\{([^{}]*+)\}", positional, keywords)
    if name == "replace" and len(positional) == 2 and known_text(first) and text.is_known:
        text, name, first = as_text(positional[1]), "join", call_method(text, "split", positional[:1], {})
    if name == "join" and isinstance(first, Items):
        return joined([part for each in first.items for part in (text, each)][1:])
    arguments = [each.value if isinstance(each, Constant) else known_text(each) for each in positional]
    if name not in _PURE_METHODS or keywords or None in arguments or not text.is_known:
        return Unknown(text.from_parameter)
    try:
        result = getattr(text.value, name)(*arguments)
    except (TypeError, ValueError, OverflowError):
        return UNKNOWN_VALUE
    if isinstance(result, int):
        return Constant(result)
    parts, at = [], 0
    for each in [result] if isinstance(result, str) else result:
        start = text.value.find(each, at)
        parts.append(plain(each) if start < 0 else text.part(start, at := start + len(each)))
    return parts[0] if isinstance(result, str) else Items(tuple(parts), type(result))
