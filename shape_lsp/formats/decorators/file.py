"""The functions that `register_meta` and `register_decomposition` attach to operators.

These files have some 30,000 lines, so they are searched as text, and only the decorators are looked at.
"""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

from shape_lsp.formats.shape_functions.file import Definition
from shape_lsp.syntax.python import end_of_brackets, end_of_function
from shape_lsp.text import Document, Location, Span


class Table(Enum):
    META = "register_meta"
    DECOMPOSITION = "register_decomposition"


class Registration(NamedTuple):
    table: Table
    #: `add`
    name: str
    #: None stands for every overload.
    overload: str | None
    #: Where the operator is named.
    span: Span
    #: The name in the `def` line of the function, or of the helper that makes one.
    function: Span

    def covers(self, overload: str) -> bool:
        return self.overload is None or self.overload == overload


_OPERATOR = r"#[^\r\n]*|\baten\.(\w+)(?:\.(\w+))?"
_DEF = r"[\r\n][ \t]*def[ \t]+(\w+)"
#: Decorators of `torch/_refs` that register a function under its own name, unless they are told another.
_ELEMENTWISE = r"@_make_elementwise_(?:unary|binary)_reference\("
#: Helpers that register a variant of the function that they are given, with the ending of its name.
_VARIANT_MAKERS = {
    "_make_inplace": (Table.DECOMPOSITION, "_"),
    "_make_copy_from_view": (Table.DECOMPOSITION, "_copy"),
    "_register_inplace_meta": (Table.META, "_"),
}


class DecoratedFile:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.by_name: dict[str, list[Registration]] = {}
        self._text = document.text
        for match in re.finditer(r"@(register_meta|register_decomposition)\(", self._text):
            self._read_decorator(match)
        for match in re.finditer(_ELEMENTWISE, self._text):
            self._read_elementwise(match)
        for maker, (table, ending) in _VARIANT_MAKERS.items():
            for match in re.finditer(rf"= {maker}\(\s*(?:aten\.)?(\w+)", self._text):
                self._read_variant(match, table, ending)

    def definition_of(self, registration: Registration) -> Definition:
        name = registration.function
        line = self.document.line_span(self.document.line_of(name.start))
        start = line.end - len(line.of(self._text).lstrip())
        source = Span(start, end_of_function(self._text, start, len(self._text)))
        return Definition(name.of(self._text), Location(self.document, name), Location(self.document, source))

    def _read_decorator(self, match: re.Match[str]) -> None:
        if found := self._decorated(match):
            arguments, function = found
            table = Table(match[1])
            self._add_named(table, arguments, function)
            if arguments.of(self._text).isidentifier():
                self._read_helper_calls(table, arguments.of(self._text), match.start())

    def _read_helper_calls(self, table: Table, parameter: str, offset: int) -> None:
        """A helper whose inner function is registered for its first parameter: `helper(aten.x)`."""
        start = self._text.rfind("\ndef ", 0, offset)
        helper = re.compile(rf"\ndef (\w+)\(\s*{parameter}\b").match(self._text, max(start, 0))
        if helper:
            for call in re.finditer(rf"\n{helper[1]}\(\s*([\w.]+)", self._text):
                self._add_named(table, Span(*call.span(1)), Span(*helper.span(1)))

    def _read_elementwise(self, match: re.Match[str]) -> None:
        if found := self._decorated(match):
            arguments, function = found
            written = arguments.of(self._text)
            if re.search(r"should_register_decomposition\s*=\s*False", written):
                return
            if "aten_op" in written:
                self._add_named(Table.DECOMPOSITION, arguments, function)
            else:
                # `entr` in `_refs/special` is `special_entr`.
                parts = self.document.path.with_suffix("").parts
                package = parts[parts.index("_refs") + 1 :] if "_refs" in parts else ()
                name = "_".join([*(part for part in package if part != "__init__"), function.of(self._text)])
                self._add(Registration(Table.DECOMPOSITION, name, None, function, function))

    def _read_variant(self, match: re.Match[str], table: Table, ending: str) -> None:
        """`abs_ = _make_inplace(abs)`"""
        line_start = self._text.rfind("\n", 0, match.start()) + 1
        if variable := re.compile(r"(\w+) ").fullmatch(self._text, line_start, match.start()):
            span = Span(*variable.span(1))
            self._add(Registration(table, match[1] + ending, None, span, span))

    def _decorated(self, decorator: re.Match[str]) -> tuple[Span, Span] | None:
        """A decorator's arguments, and the name of the function under it. None in a comment or a quoted example."""
        text = self._text
        line_start = text.rfind("\n", 0, decorator.start()) + 1
        indent = text[line_start : decorator.start()].rpartition("\r")[2]
        end = end_of_brackets(text, decorator.end() - 1)
        if end is None or indent.strip(" \t\ufeff"):
            return None
        function = re.compile(_DEF).search(text, end)
        return (Span(decorator.end(), end - 1), Span(*function.span(1))) if function else None

    def _add_named(self, table: Table, arguments: Span, function: Span) -> None:
        for match in re.compile(_OPERATOR).finditer(self._text, *arguments):
            if match[1]:
                overload = "" if match[2] == "default" else match[2]
                self._add(Registration(table, match[1], overload, Span(*match.span()), function))

    def _add(self, registration: Registration) -> None:
        self.by_name.setdefault(registration.name, []).append(registration)
