"""Completion of an operator's name in YAML. It goes by the line, because half-typed YAML is often broken."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from shape_lsp.model.completion import Completion
from shape_lsp.model.families import Operator
from shape_lsp.model.symbols import Reference
from shape_lsp.text import Document, Span

_TYPED = r"(?P<quote>['\"]?)(?:aten::)?(?P<typed>[\w.]*)"


class TypedName(NamedTuple):
    span: Span
    #: The quotation mark before it, if any.
    quote: str
    #: The line from the cursor on.
    rest: str


def typed_name(document: Document, offset: int, lead: str) -> TypedName | None:
    """The name at the cursor, if all before it on its line matches the pattern `lead`."""
    line = document.line_span(document.line_of(offset))
    before, rest = document.text[line.start : offset].lstrip("\ufeff"), document.text[offset : line.end]
    match = re.fullmatch(f"(?:{lead}){_TYPED}", before)
    end = offset + len(re.split(r"[^\w.]", rest)[0])
    return TypedName(Span(offset - len(match["typed"]), end), match["quote"], rest) if match else None


def name_completions(typed: TypedName, operators: Iterable[Operator], listed: Iterable[Reference]) -> list[Completion]:
    """One for each operator that is not listed yet."""
    taken = {each.id.text for each in listed if not each.location.span.touches(typed.span.end)}
    free = (each for each in operators if each.name not in taken)
    return [Completion(each.name, typed.span, each.name, "operator", each.schema.text) for each in free]
