"""The schema strings that attach shape functions to operators: calls in Python, and rows of C++ tables."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from shape_lsp.formats.shape_functions.matching import TWIN_FUNCTIONS, reaches, twin_bases
from shape_lsp.limits import MAX_SHAPE_FILE_LENGTH
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.parsed_file import ParsedFile, first_at
from shape_lsp.model.symbols import ArgumentName, Declaration, OperatorId, Reference, Symbol
from shape_lsp.syntax.cpp.directives import Branch
from shape_lsp.syntax.problem import Fault, Problem
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.syntax.source_string import SourceString
from shape_lsp.syntax.yaml.rewriting import changed_part
from shape_lsp.text import Document, Location, Span


@dataclass(slots=True, eq=False)
class Definition:
    """A function, wherever it is written."""

    name: str
    name_location: Location
    #: From `def` to the end of the body.
    source: Location


@dataclass(slots=True, eq=False)
class ShapeFunction(Definition):
    node: ast.FunctionDef


class FunctionUse(NamedTuple):
    """A function as a mapping names it."""

    location: Location
    #: None if the file does not define it.
    function: ShapeFunction | None
    #: Empty if it is given by an expression other than a name.
    name: str = ""


class Mapping(Reference):
    kind = "mapping"

    def __init__(
        self, document: Document, string: SourceString, uses: list[FunctionUse], branches: tuple[Branch, ...] = ()
    ) -> None:
        self.schema = schema = parse_jit_schema(string.value)
        self.id = OperatorId(schema.namespace, schema.name.name, schema.name.overload)
        #: The string literal, with its quotes.
        self.literal = Location(document, string.span)
        #: One function, or the lower and the upper bound.
        self.uses = uses
        #: The `#if` branches around a row of C++.
        self.branches = branches
        self._string = string

    @cached_property
    def location(self) -> Location:  # type: ignore[override]
        return self.locate(self.schema.name_span)

    @property
    def extent(self) -> Location:
        return self.literal

    def refers_to(self, declaration: Declaration) -> bool:
        return reaches(self.schema, declaration.schema, declaration.id.namespace)

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        """PyTorch ignores a mapping's overload name, so one that differs from the operator's stays as it is."""
        name = new if self.id.overload == old.overload else new._replace(overload=self.id.overload)
        return self.rewritten(self.schema.renamed(name.text))

    def locate(self, part: Span) -> Location:
        """Where a part of the string was written, or else the whole literal."""
        return Location(self.literal.document, self._string.locate(part)) if part.start < part.end else self.literal

    def edits(self, part: Span, text: str) -> list[tuple[Location, str]]:
        """The edits that put a text in the place of a part, keeping the literals apart. Empty if there are none."""
        return [(Location(self.literal.document, span), new) for span, new in self._string.edits(part, text)]

    def rewritten(self, schema: str) -> list[tuple[Location, str]]:
        """The edits that give it another schema. If need be, they replace the whole literal."""
        if schema == self.schema.text:
            return []
        whole = self.literal, json.dumps(schema, ensure_ascii=False)
        return self.edits(*changed_part(self.schema.text, schema)) or [whole]


class MappingFile(ParsedFile):
    """A file with mappings and shape functions, in Python or in C++."""

    functions: Sequence[Definition]

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.problems = size_problems(document)
        self.mappings: list[Mapping] = []

    @property
    def references(self) -> list[Mapping]:
        return self.mappings

    @property
    def function_uses(self) -> list[FunctionUse]:
        return [use for mapping in self.mappings for use in mapping.uses]

    def uses_of(self, declaration: Declaration) -> list[Reference]:
        """With the mappings that pass their function on to an in-place twin."""
        passed_on = [
            mapping
            for base in (
                twin_bases(declaration.operator, declaration.file) if isinstance(declaration, NativeDeclaration) else ()
            )
            for mapping in self.mappings
            if reaches(mapping.schema, base.schema, base.namespace)
            and any(use.name in TWIN_FUNCTIONS for use in mapping.uses)
        ]
        return [*self.references_to(declaration), *passed_on]

    def symbol_at(self, offset: int) -> Symbol | None:
        return first_at(offset, self._symbols_near(offset))

    def _symbols_near(self, offset: int) -> Iterator[Symbol]:
        yield from (Symbol(function.name_location.span, function) for function in self.functions)
        yield from (Symbol(use.location.span, use) for use in self.function_uses)
        for mapping in self.mappings:
            if mapping.literal.span.touches(offset):
                named = (each for each in mapping.schema.arguments + mapping.schema.returns if each.name)
                yield from (Symbol(mapping.locate(each.name_span).span, ArgumentName(mapping)) for each in named)
                yield Symbol(mapping.literal.span, mapping)


def size_problems(document: Document) -> list[Problem]:
    """Why a file of shape functions, in Python or C++, is not parsed at all."""
    if len(document.text) <= MAX_SHAPE_FILE_LENGTH:
        return []
    message = f"A shape file of more than {MAX_SHAPE_FILE_LENGTH:,} characters is not checked. Split it."
    return [Problem(Fault.LIMIT, Span(0, 0), message)]
