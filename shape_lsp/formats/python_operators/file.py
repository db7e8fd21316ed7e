"""A Python module that defines, registers or calls operators."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from functools import cached_property

from shape_lsp.formats.python_operators.modules import Module
from shape_lsp.formats.python_operators.registered import (
    LibraryCall,
    OperatorUse,
    PythonDeclaration,
    PythonRegistration,
)
from shape_lsp.formats.python_operators.values import Scope
from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.model.parsed_file import first_at
from shape_lsp.model.symbols import Symbol
from shape_lsp.syntax.python import offset_of, span_of
from shape_lsp.text import Document, Span


class PythonFile(CustomFile):
    def __init__(self, document: Document, module: Module | None = None) -> None:
        super().__init__(document)
        self.module = module or Module(document)
        #: The module's names, for `Evaluator.meaning`.
        self.scope = Scope(self.module)
        #: Every call of `torch.library` that belongs to this file, in order.
        self.calls: list[LibraryCall] = []
        #: The same as `declarations`, and also those whose names are unknown or refused, which the index leaves out.
        self.definitions: list[PythonDeclaration] = []
        self.registrations: list[PythonRegistration] = []
        self.uses: list[OperatorUse] = []
        #: The calls that make a library, each with its statement, and its function if it stands in one.
        self.library_statements: list[tuple[LibraryCall, ast.stmt, ast.FunctionDef | None]] = []

    @cached_property
    def references(self) -> Sequence[PythonRegistration | OperatorUse]:
        return [*self.registrations, *self.uses]

    def symbol_at(self, offset: int) -> Symbol | None:
        overloads = (Symbol(each.overload_location.span, each) for each in self.uses if each.overload_location)
        return super().symbol_at(offset) or first_at(offset, overloads)

    def item_at(self, offset: int) -> Span | None:
        """A simple statement, or the head of a compound one with its decorators."""
        return self.first_on_line(offset, self._items)

    @cached_property
    def _items(self) -> list[Span]:
        items = []
        for node in ast.walk(self.module.tree):
            if isinstance(node, ast.stmt):
                start, end = span_of(self.document, node)
                if decorators := getattr(node, "decorator_list", None):
                    start = offset_of(self.document, decorators[0].lineno, 0)
                if body := getattr(node, "body", None):
                    first = min([body[0], *getattr(body[0], "decorator_list", ())], key=lambda each: each.lineno)
                    end = self._end_of_head(node.lineno, first.lineno)
                elif isinstance(node, ast.Match):
                    end = span_of(self.document, node.subject).end
                items.append(Span(start, end))
        return sorted(items)

    def _end_of_head(self, first_line: int, body_line: int) -> int:
        """Comments between the head and the body belong to the body."""
        lines = (self.document.line_span(line - 1) for line in range(body_line - 1, first_line, -1))
        code = (each for each in lines if each.of(self.document.text).strip()[:1] not in ("", "#"))
        return next(code, self.document.line_span(first_line - 1)).end
