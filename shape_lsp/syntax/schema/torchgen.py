"""Parses a valid schema exactly as torchgen does. Nearly every schema is valid, so this is the fast path."""

from __future__ import annotations

from functools import lru_cache

from shape_lsp.syntax.schema.arguments import Role, read_as_torchgen
from shape_lsp.syntax.schema.nodes import Argument, OperatorName, Schema
from shape_lsp.text import Span

ARROW = ") -> "
#: Schemas that share a list are mostly close together.
_CACHE_SIZE = 1024

#: The arguments before the first star, those after it, and where the stars are.
ArgumentList = tuple[list[Argument], list[Argument], list[int]]


def parse_valid_schema(text: str) -> Schema | None:
    """The schema, or None if it has any syntax mistake."""
    opening, arrow = text.find("("), text.rfind(ARROW)
    if not 0 <= opening < arrow or "\n" in text:
        return None
    start, end = arrow + len(ARROW), len(text)
    is_tuple = text.startswith("(", start)
    listed = split_as_torchgen(text[opening + 1 : arrow], opening + 1, "argument")
    results = split_as_torchgen(text[start + is_tuple : end - is_tuple], start + is_tuple, "result")
    if listed is None or results is None or (is_tuple and text[-1] != ")") or text[-1].isspace():
        return None
    (positional, keyword_only, stars), returns = listed, results[0]
    # Parentheses go around any number of returns but one, and one star goes before the keyword-only arguments.
    if is_tuple == (len(returns) == 1) or len(stars) != bool(keyword_only):
        return None
    namespace, name, name_span = read_name(text, 0, opening)
    return Schema(text, namespace, name, name_span, positional, keyword_only, returns, Span(start, end), [], True)


@lru_cache(maxsize=_CACHE_SIZE)
def split_as_torchgen(text: str, start: int, role: Role) -> ArgumentList | None:
    """The arguments or returns in a list at an offset, or None if torchgen fails on one. Schemas share the result."""
    result: ArgumentList = [], [], []
    before, after, stars = result
    for item in text.split(", ") if text else ():
        if argument := read_as_torchgen(item, role):
            (after if stars else before).append(argument.at(start))
        elif item == "*" and role == "argument":
            stars.append(start)
        else:
            return None
        start += len(item) + 2
    return result


def read_name(text: str, start: int, end: int) -> tuple[str, OperatorName, Span]:
    namespace, _, name = text[start:end].rpartition("::")
    return namespace, OperatorName(name), Span(end - len(name), end)
