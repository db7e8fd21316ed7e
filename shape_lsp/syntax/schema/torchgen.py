"""Cuts a flawless schema exactly as torchgen does. Nearly every schema is one, so this is the short way."""

from __future__ import annotations

from functools import lru_cache

from shape_lsp.syntax.schema.arguments import Role, read_as_torchgen
from shape_lsp.syntax.schema.nodes import Argument, OperatorName, Schema
from shape_lsp.text import Span

ARROW = ") -> "
#: Schemas that share a list mostly stand close together.
_LISTS_REMEMBERED = 1024

#: The pieces before the first star, those after it, and where the stars are.
ArgumentList = tuple[list[Argument], list[Argument], list[int]]


def parse_valid_schema(text: str) -> Schema | None:
    """None at the first flaw."""
    opening, arrow = text.find("("), text.rfind(ARROW)
    if not 0 <= opening < arrow or "\n" in text:
        return None
    start, end = arrow + len(ARROW), len(text)
    is_tuple = text.startswith("(", start)
    listed = cut_as_torchgen(text[opening + 1 : arrow], opening + 1, "argument")
    results = cut_as_torchgen(text[start + is_tuple : end - is_tuple], start + is_tuple, "result")
    if listed is None or results is None or (is_tuple and text[-1] != ")") or text[-1].isspace():
        return None
    (positional, keyword_only, stars), returns = listed, results[0]
    # Parentheses stand around any number of returns but one, and one star before the keyword-only arguments.
    if is_tuple == (len(returns) == 1) or len(stars) != bool(keyword_only):
        return None
    namespace, name, name_span = read_name(text, 0, opening)
    return Schema(text, namespace, name, name_span, positional, keyword_only, returns, Span(start, end), [], True)


@lru_cache(maxsize=_LISTS_REMEMBERED)
def cut_as_torchgen(text: str, start: int, role: Role) -> ArgumentList | None:
    """A comma-separated list at an offset, or None if torchgen fails on a piece. Schemas share the result."""
    pieces: ArgumentList = [], [], []
    before, after, stars = pieces
    for piece in text.split(", ") if text else ():
        if argument := read_as_torchgen(piece, role):
            (after if stars else before).append(argument.at(start))
        elif piece == "*" and role == "argument":
            stars.append(start)
        else:
            return None
        start += len(piece) + 2
    return pieces


def read_name(text: str, start: int, end: int) -> tuple[str, OperatorName, Span]:
    namespace, _, name = text[start:end].rpartition("::")
    return namespace, OperatorName(name), Span(end - len(name), end)
