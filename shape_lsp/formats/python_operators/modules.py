"""A Python file with its syntax tree."""

from __future__ import annotations

import ast
import re
from functools import cached_property
from pathlib import Path

from shape_lsp.syntax.python import offset_of, parse_newer_python, span_of
from shape_lsp.text import Document, Location, Span
from shape_lsp.workspace.sources import Sources

_WORD = re.compile(r"\w+")


class Module:
    def __init__(self, document: Document) -> None:
        self.document = document
        parsed = parse_newer_python(document.text)
        self.error = parsed if isinstance(parsed, Exception) else None
        #: Empty if there is an error.
        self.tree = ast.Module([], []) if isinstance(parsed, Exception) else parsed

    @cached_property
    def postpones_annotations(self) -> bool:
        """It has `from __future__ import annotations`."""
        futures = (each for each in self.tree.body if isinstance(each, ast.ImportFrom) and each.module == "__future__")
        return any(alias.name == "annotations" for each in futures for alias in each.names)

    @cached_property
    def changed_globals(self) -> frozenset[str]:
        """The names that some function declares `global`."""
        return frozenset(_WORD.findall(" ".join(re.findall(r"global ([\w, ]++)(?=[\r\n;#])", self.document.text))))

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
        document = self.document
        last = node.end_lineno or node.lineno
        start, end = document.line_span(node.lineno - 1)
        if last > node.lineno:
            end = document.line_span(last - 1).end
        elif end - start > 500:  # Many statements may share such a line.
            start, end = (offset_of(document, last, each or 0) for each in (node.col_offset, node.end_col_offset))
        return _WORD.findall(document.text, start, end)


def module_at(sources: Sources, path: Path) -> Module | None:
    """For `Sources.remembered`."""
    document = sources.read(path)
    return Module(document) if document else None
