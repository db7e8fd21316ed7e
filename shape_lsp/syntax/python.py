"""Python source to a syntax tree, and its positions to spans."""

from __future__ import annotations

import ast
import re
import warnings

from shape_lsp.syntax.problem import Fault, Problem
from shape_lsp.text import Document, Position, Span

_STRING_OR_COMMENT = re.compile(
    r"""#[^\r\n]*|(?P<prefix>[rRuU]?)(?P<quote>'''|\"\"\"|'|")(?P<body>(?:\\.|[^\\])*?)(?P=quote)""", re.DOTALL
)


def parse_python(source: str) -> ast.Module | Exception:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return error


def syntax_problem(document: Document, error: Exception) -> Problem:
    if not isinstance(error, SyntaxError) or not error.lineno:
        return Problem(Fault.SYNTAX, Span(0, 0), f"Python cannot read this file: {error or 'it is nested too deeply'}.")
    start = document.offset(Position(error.lineno - 1, max((error.offset or 1) - 1, 0)))
    end = document.offset(Position(error.lineno - 1, max((error.end_offset or 1) - 1, 0)))
    span = Span(start, min(max(end, start + 1), len(document.text)))
    if conflict := re.search(r"^<{7}(?=\s)", document.text, re.MULTILINE):
        message = "A merge conflict is unresolved here. Keep one side and remove the marker lines."
        return Problem(Fault.CONFLICT, Span(*conflict.span()), message)
    return Problem(Fault.SYNTAX, span, f"This is not valid Python: {error.msg}.")


def span_of(document: Document, node: ast.stmt | ast.expr) -> Span:
    start = Position(node.lineno - 1, node.col_offset)
    end = Position((node.end_lineno or node.lineno) - 1, node.end_col_offset or 0)
    return Span(document.offset(start, "utf-8"), document.offset(end, "utf-8"))


def locate_in_string(document: Document, literal: Span, value: str, part: Span) -> Span:
    """Where a part of a string's value was written. With escapes in it, that is the whole literal."""
    tokens = _STRING_OR_COMMENT.finditer(document.text, literal.start, literal.end)
    offsets = [offset for token in tokens if token["quote"] for offset in range(*token.span("body"))]
    if len(offsets) != len(value) or part.start >= min(part.end, len(value) + 1) or part.end > len(value):
        return literal
    return Span(offsets[part.start], offsets[part.end - 1] + 1)
