"""A Python file with its syntax tree."""

from __future__ import annotations

import ast
import re
from array import array
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, islice
from pathlib import Path

from shape_lsp.formats.python_operators.alterations import Alterations
from shape_lsp.syntax.python import parse_newer_python, span_of
from shape_lsp.syntax.python_folding import fold_functions
from shape_lsp.text import Document, Location, Span, with_plain_line_ends
from shape_lsp.workspace.sources import Sources

_WORD = re.compile(r"\w+")
#: A table for ASCII, which is all that parts the words of code. It is quicker than `_WORD`.
_BLANK_OUTSIDE_WORDS = re.sub(r"\W", " ", "".join(map(chr, range(128))))
_LONG_LINE = 500
_SMALL_FILE = 10_000
#: A function with one of these is kept parsed. A wrong guess only costs time.
_LIKELY_READ = re.compile(r"ops\.|regist|empty|lib\.")


class Module:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.alterations = Alterations(document.text)
        parsed = parse_newer_python(document.text)
        self.error = parsed if isinstance(parsed, Exception) else None
        #: Empty if there is an error.
        self.tree = ast.Module([], []) if isinstance(parsed, Exception) else parsed
        if len(document.text) > _SMALL_FILE:
            fold_functions(self.tree.body, document, _LIKELY_READ)

    @cached_property
    def postpones_annotations(self) -> bool:
        """It has `from __future__ import annotations`."""
        futures = (each for each in self.tree.body if isinstance(each, ast.ImportFrom) and each.module == "__future__")
        return any(alias.name == "annotations" for each in futures for alias in each.names)

    def locate(self, node: ast.stmt | ast.expr | ast.arg | ast.keyword) -> Location:
        return Location(self.document, span_of(self.document, node))

    def locate_name(self, node: ast.stmt | ast.expr) -> Location:
        """The name in a `def`, the last name of `a.b.c`, the word `lambda`, or else all of a node."""
        start, end = span_of(self.document, node)
        if isinstance(node, ast.Attribute):
            start = end - len(node.attr)
        elif isinstance(node, ast.Lambda):
            end = start + len("lambda")
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            name = re.compile(r"(?:def|class)[\s\\]++(\w++)").search(self.document.text, start, end)
            start, end = name.span(1) if name else (start, end)
        return Location(self.document, Span(start, end))

    def words_in(self, node: ast.stmt | ast.expr) -> list[str]:
        """Those in comments and strings too."""
        start, end = self._lines_of(node)
        return self.document.text[start:end].translate(_BLANK_OUTSIDE_WORDS).split()

    def text_of(self, node: ast.stmt) -> str:
        """All of its lines."""
        return self.document.text[slice(*self._lines_of(node))]

    def has_in(self, node: ast.stmt | ast.expr, pattern: re.Pattern[str]) -> bool:
        """Whether the lines of a node have a match."""
        return pattern.search(self.document.text, *self._lines_of(node)) is not None

    def first_words(self, node: ast.stmt, count: int) -> list[str]:
        """A statement may be a table of thousands of lines."""
        return [each[0] for each in islice(_WORD.finditer(self.document.text, *self._lines_of(node)), count)]

    def _lines_of(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        first, last = node.lineno, node.end_lineno or node.lineno
        start, end = self._line_starts[first - 1], self._line_starts[last]
        if first == last and end - start > _LONG_LINE:  # Many statements may share it.
            start, end = span_of(self.document, node)
        return start, end

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        """Quicker to ask than the document. The end of the text comes last."""
        lines = with_plain_line_ends(self.document.text.replace("\r\n", " \n")).split("\n")
        return array("q", accumulate((len(each) + 1 for each in lines), initial=0))


def module_at(sources: Sources, path: Path) -> Module | None:
    """For `Sources.remembered`."""
    document = sources.read(path)
    return Module(document) if document else None
