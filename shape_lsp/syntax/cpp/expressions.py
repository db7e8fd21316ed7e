"""The names that a C++ expression uses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.syntax.cpp.tokens import COMMENT, LITERAL
from shape_lsp.text import Span

# All but the last alternative are matched only so that the words in them are passed over.
_WORD = (
    rf"{COMMENT}|{LITERAL}"
    r"|(?:\.|->|::)\s*\w+|\w++(?=\s*::)"  # Members and qualified names.
    r"|\d[\w.]*"
    r"|(?P<word>\w+)(?P<call>\s*\()?"
)


class Word(NamedTuple):
    text: str
    span: Span
    is_called: bool


def free_words(expression: str) -> Iterator[Word]:
    """The variables in an expression, and the functions that it calls without a namespace."""
    for match in re.finditer(_WORD, expression):
        if match["word"]:
            yield Word(match["word"], Span(*match.span("word")), bool(match["call"]))
