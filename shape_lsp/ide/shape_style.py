"""How a file of shape functions spells things, so that what is added to it looks the same."""

from __future__ import annotations

import ast
import json
import keyword
import re
from collections.abc import Container

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.matching import runtime_base
from shape_lsp.formats.shape_functions.module import Module
from shape_lsp.syntax.python import span_of
from shape_lsp.syntax.schema.nodes import Argument, Type
from shape_lsp.text import Edit, Span

_SAME_IN_PYTHON = ("int", "float", "bool", "str")


class Style:
    def __init__(self, file: ShapeFile) -> None:
        self._file = file
        self.module = Module(file)
        annotations = (each.annotation for function in file.functions for each in function.node.args.args)
        self._written = " ".join(span_of(file.document, each).of(file.document.text) for each in annotations if each)
        #: The names from `typing` that `annotation` has used, and that the file does not import yet.
        self._missing: set[str] = set()

    @property
    def indent(self) -> str:
        found = re.search(r":\r?\n([ \t]+)\S", self._file.document.text)
        return found[1] if found else "    "

    def string(self, value: str) -> str:
        literal = json.dumps(value, ensure_ascii=False)
        quotes = [each.literal.text[-1] for each in self._file.mappings]
        is_single = quotes.count("'") > quotes.count('"') and "'" not in value
        return f"'{literal[1:-1]}'" if is_single else literal

    def annotation(self, type_: Type) -> str:
        """The type of the parameter that takes an argument."""
        base = runtime_base(type_)
        if type_.base == "SymBool" or base not in ("Tensor", *_SAME_IN_PYTHON):
            return self._from_typing("Any")
        text = self._list_of("int") if base == "Tensor" else base
        for suffix in type_.suffixes:
            text = self._optional(text) if suffix == "?" else self._list_of(text)
        return text

    def imports(self) -> list[Edit]:
        """The edit that imports what the annotations so far need."""
        if not self._missing:
            return []
        document, names = self._file.document, ", ".join(sorted(self._missing))
        header = self._header()
        for node in header:
            if isinstance(node, ast.ImportFrom) and node.module == "typing" and _can_be_extended(node):
                first, last = span_of(document, node.names[0]), span_of(document, node.names[-1])
                listed = {*self._missing, *(span_of(document, each).of(document.text) for each in node.names)}
                return [Edit(Span(first.start, last.end), ", ".join(sorted(listed)))]
        line = f"from typing import {names}"
        if header:
            end = document.line_span((header[-1].end_lineno or 1) - 1).end
            return [Edit(Span(end, end), document.line_end + line)]
        start = self._start_of_code()
        return [Edit(Span(start, start), line + document.line_end * 3)]

    def _header(self) -> list[ast.stmt]:
        """The docstring and the imports that the file starts with."""
        header: list[ast.stmt] = []
        for node in self._file.statements:
            is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            if not (is_docstring or isinstance(node, ast.Import | ast.ImportFrom)):
                break
            header.append(node)
        return header

    def _start_of_code(self) -> int:
        """Behind a BOM, and the comments that must come first."""
        found = re.match(r"\ufeff?(?:#(?:!|.*coding[:=]).*\n)*", self._file.document.text)
        return found.end() if found else 0

    def _list_of(self, item: str) -> str:
        old, new = self._written.count("List["), self._written.count("list[")
        is_old = old > new or (not new and self.module.imports("typing.List"))
        return f"{self._from_typing('List') if is_old else 'list'}[{item}]"

    def _optional(self, item: str) -> str:
        if self._written.count("| None") > self._written.count("Optional["):
            return f"{item} | None"
        return f"{self._from_typing('Optional')}[{item}]"

    def _from_typing(self, name: str) -> str:
        if prefix := re.search(r"\w+\.(?=List\[|Optional\[|Any\b)", self._written):
            return prefix[0] + name
        imports = (node for node in self._header() if isinstance(node, ast.ImportFrom) and node.module == "typing")
        if not any(each.name in (name, "*") and not each.asname for node in imports for each in node.names):
            self._missing.add(name)
        return name


def _can_be_extended(node: ast.ImportFrom) -> bool:
    return node.lineno == node.end_lineno and node.names[0].name != "*"


def parameter_name(argument: Argument, taken: Container[str]) -> str:
    name = argument.name or "_"
    while keyword.iskeyword(name) or name in taken:
        name += "_"
    return name
