"""Python source to a syntax tree, and its positions to spans."""

from __future__ import annotations

import ast
import re
import sys
import threading
import warnings
from functools import partial
from typing import cast

from shape_lsp.syntax.problem import MERGE_CONFLICT, Fault, Problem, quote
from shape_lsp.syntax.source_string import SourceString
from shape_lsp.text import Document, Position, Span

_STRING_OR_COMMENT = (
    r"""#[^\r\n]*|(?P<prefix>[rRuUfF]{0,2})(?P<quote>'''|\"\"\"|'|")(?P<body>(?:\\.|[^\\])*?)(?P=quote)"""
)
#: Syntax of Python 3.12 and later that changes nothing for us: type parameters, `type X = ...` and lazy imports.
_NEWER_SYNTAX = (
    r"(?m)^[ \t]*+(?:(?:(?:async )?def|class) \w++(?P<parameters>\[(?:[^][]|\[(?:[^][]|\[[^][]*+\])*+\])*+\])"
    r"|(?P<word>type (?=\w++ *+=)|lazy (?=import|from)))"
)
#: A line that may be valid in a later Python: f-strings and t-strings, `except A, B:`, a generic alias, `[*a for`.
_MAYBE_NEWER = r"""\b[rR]?[tT][rR]?["']|^\s*+except\*? [\w.]++,|^\s*+type \w++\[|[\[({]\*.* for """
#: The server parses in two threads. The warnings' filters are global, and so is a counter of `ast.parse` in some
#: releases of Python 3.11 and 3.12, which raises a `SystemError` if a garbage collection lets the other thread in.
_PARSING = threading.Lock()


def _parse(source: str, mode: str) -> ast.AST:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(source, mode=mode)  # noqa: TID251


def parse_expression(source: str) -> ast.expr:
    """Raises what `ast.parse` raises."""
    return cast(ast.Expression, _parse(source, "eval")).body


def parse_python(source: str) -> ast.Module | Exception:
    try:
        # An editor may hand us the BOM. A form feed is as wide in code points, and Python skips it too.
        return cast(ast.Module, _parse(source.replace("\ufeff", "\f", source.startswith("\ufeff")), "exec"))
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return error


def parse_newer_python(source: str) -> ast.Module | Exception:
    """Like `parse_python`, but it also reads some syntax that is newer than the Python which runs us."""
    parsed = parse_python(source)
    if not isinstance(parsed, SyntaxError):
        return parsed

    def older(match: re.Match[str]) -> str:
        if match["word"]:
            return match[0].removesuffix(match["word"]) + "0;   "
        blank = re.sub(r"[^\r\n]", " ", match["parameters"]).replace(" \r", "\\\r").replace(" \n", "\\\n")
        return match[0].removesuffix(match["parameters"]) + blank

    rewritten = re.sub(_NEWER_SYNTAX, older, source)
    return parsed if rewritten == source else parse_python(rewritten)


def may_be_newer_python(document: Document, error: Exception) -> bool:
    """Whether a later Python may accept what this one refuses."""
    if not isinstance(error, SyntaxError) or not error.lineno:
        return False
    start = document.offset(Position(error.lineno - 1, 0))
    line = document.line_span(document.line_of(start)).of(document.text)[:1000]
    has_f_string = "f-string" in error.msg or re.search(r"""\b[rR]?[fF][rR]?["'].*\{""", line)
    return bool((has_f_string and sys.version_info < (3, 12)) or re.search(_MAYBE_NEWER, line))


def syntax_problem(document: Document, error: Exception) -> Problem:
    if not isinstance(error, SyntaxError) or not error.lineno:
        # Python's parser reports a full stack as a lack of memory.
        reason = "it is nested too deeply" if isinstance(error, RecursionError | MemoryError) else error
        return Problem(Fault.SYNTAX, Span(0, 0), f"Python cannot read this file: {reason}.")
    start = document.offset(Position(error.lineno - 1, max((error.offset or 1) - 1, 0)))
    end = document.offset(Position(error.lineno - 1, max((error.end_offset or 1) - 1, 0)))
    span = Span(start, min(max(end, start + 1), len(document.text)))
    if conflict := re.search(r"^<{7}(?=\s)", document.text, re.MULTILINE):
        return Problem(Fault.CONFLICT, Span(*conflict.span()), MERGE_CONFLICT)
    return Problem(Fault.SYNTAX, span, f"This is not valid Python: {error.msg}.")


def span_of(document: Document, node: ast.stmt | ast.expr | ast.arg | ast.alias | ast.keyword) -> Span:
    start = offset_of(document, node.lineno, node.col_offset)
    return Span(start, offset_of(document, node.end_lineno or node.lineno, node.end_col_offset or 0))


def offset_of(document: Document, line: int, column: int) -> int:
    """For a place as `ast` counts it: lines from 1, columns in bytes."""
    span = document.line_span(line - 1)
    text = span.of(document.text)
    if text.isascii():  # The usual line, which needs no search.
        return min(span.start + column, span.end)
    if line == 1 and text.startswith("\ufeff"):
        column += 2  # The BOM has three bytes, and the form feed that was parsed in its place has one.
    return document.offset(Position(line - 1, column), "utf-8")


def shown(node: ast.AST) -> str:
    """The first line of some code, for a message."""
    try:
        return quote(ast.unparse(node).partition("\n")[0])
    except ValueError:  # Python does not print every tree: not an integer of 5,000 digits, for one.
        return quote("...")


def root_name(node: ast.expr) -> str | None:
    """The `a` of `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def python_string(text: str, literal: Span, value: str) -> SourceString:
    """The string that Python reads as `value` from the adjacent literals in a span of `text`."""
    return SourceString(value, text, literal, partial(_places_in_string, text, literal, value))


def literal_string(document: Document, node: ast.Constant | ast.JoinedStr) -> SourceString:
    """Of an f-string, the text without its fields."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    value = "".join(str(each.value) for each in parts if isinstance(each, ast.Constant))
    return python_string(document.text, span_of(document, node), value)


def _places_in_string(text: str, literal: Span, value: str) -> list[Span]:
    """Where each character of a string's value was written. Empty if an escape leaves that unclear."""
    start, end = literal
    if text[start + 1 : end - 1] == value:
        return [*map(Span, range(start + 1, end - 1), range(start + 2, end))]
    places = []
    for token in re.compile(_STRING_OR_COMMENT, re.DOTALL).finditer(text, *literal):
        if token["quote"]:
            character = r"\r\n|." if "r" in token["prefix"].lower() else r"""(\\\r?\n)|\\[\\'"nt]|\r\n|."""
            if "f" in token["prefix"].lower():
                character = r"\{\{|\}\}|(\{[^{}]*+\})|" + character
            matches = re.compile(character, re.DOTALL).finditer(text, *token.span("body"))
            places += [Span(*match.span()) for match in matches if not match.lastindex]
    return places if len(places) == len(value) else []


def end_of_brackets(text: str, start: int, limit: int | None = None) -> int | None:
    """The offset behind the bracket that closes the first one from `start` on."""
    depth = 0
    pattern = re.compile(r"""[][(){}]|#[^\r\n]*|"(?:\\.|[^"\\\r\n])*"|'(?:\\.|[^'\\\r\n])*'""")
    for match in pattern.finditer(text, start, len(text) if limit is None else limit):
        if match[0] in ("(", "[", "{"):
            depth += 1
        elif match[0] in (")", "]", "}"):
            depth -= 1
            if depth <= 0:
                return match.end()
    return None


def end_of_function(text: str, start: int, limit: int) -> int:
    """Where the statement that begins at `start` ends, judged by indentation, for text that is not parsed."""
    line_start = start
    while line_start and text[line_start - 1] in " \t":
        line_start -= 1
    # A line that starts with a closing bracket still belongs to the statement.
    outdented = re.compile(rf"[\r\n][ \t]{{0,{start - line_start}}}[^\s#)\]]").search(text, start, limit)
    lines = text[start : outdented.start() if outdented else limit].splitlines(keepends=True)
    while len(lines) > 1 and lines[-1].lstrip()[:1] in ("", "#"):
        lines.pop()
    return start + len("".join(lines).rstrip())


def is_none(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None
