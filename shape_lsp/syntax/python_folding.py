"""Keeps a syntax tree small. It takes 35 times the memory of its text, and most functions are never looked into."""

from __future__ import annotations

import ast
import re
from functools import cached_property
from typing import cast

from shape_lsp.syntax.python import parse_newer_python
from shape_lsp.text import Document

_SHORT_FUNCTION = 8


class FunctionDef(ast.FunctionDef):
    """Parses its body again when that is first asked for. `ast`'s visitors go by the name of the class."""

    document: Document

    @cached_property
    def body(self) -> list[ast.stmt]:  # type: ignore[override]
        start = self.document.line_span(self.lineno - 1).start
        end = self.document.line_span((self.end_lineno or self.lineno) - 1).end
        # With these lines before it, every node gets the place that it had.
        before = "\n" * (self.lineno - 2) + "if 1:\n" if self.col_offset else "\n" * (self.lineno - 1)
        tree = parse_newer_python(before + self.document.text[start:end])
        if isinstance(tree, Exception):  # The stack may be deeper now than it was.
            return [ast.copy_location(ast.Pass(), self)]
        outer = cast(ast.FunctionDef | ast.If, tree.body[0])
        return cast(ast.FunctionDef, outer.body[0]).body if self.col_offset else outer.body


def fold_functions(body: list[ast.stmt], document: Document, wanted: re.Pattern[str]) -> None:
    """Drops the bodies of the functions and methods whose text does not match."""
    for index, node in enumerate(body):
        if isinstance(node, ast.ClassDef):
            fold_functions(node.body, document, wanted)
        elif isinstance(node, ast.FunctionDef) and (last := node.end_lineno or 0) - node.lineno > _SHORT_FUNCTION:
            start, end = document.line_span(node.lineno - 1).start, document.line_span(last - 1).end
            if not wanted.search(document.text, start, end):
                folded = body[index] = FunctionDef.__new__(FunctionDef)
                vars(folded).update(vars(node), document=document)
                del vars(folded)["body"]
