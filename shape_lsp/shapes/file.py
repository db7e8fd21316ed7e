"""A parsed file of shape functions."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import NamedTuple

from shape_lsp.syntax.problem import Problem
from shape_lsp.syntax.python import locate_in_string, parse_python, span_of, syntax_problem
from shape_lsp.syntax.schema import Schema
from shape_lsp.syntax.schema_parser import parse_jit_schema
from shape_lsp.text import Document, Location, Span

#: The calls that attach functions to an operator, with their parameters.
MAPPING_CALLS = {
    "add_shape_compute_mapping": ("operator_schema", "func"),
    "add_bounded_compute_mapping": ("operator_schema", "lower_bound_func", "upper_bound_func"),
}


@dataclass(slots=True, eq=False)
class ShapeFunction:
    name: str
    name_location: Location
    #: From `def` to the end of the body.
    source: Location
    node: ast.FunctionDef


class FunctionUse(NamedTuple):
    """A function as a mapping names it."""

    location: Location
    #: None if the file does not define it.
    function: ShapeFunction | None


@dataclass(slots=True, eq=False)
class Mapping:
    schema: Schema
    #: The string literal, with its quotes.
    literal: Location
    #: One function, or the lower and the upper bound.
    uses: list[FunctionUse]

    def locate(self, part: Span) -> Location:
        document, literal = self.literal
        return Location(document, locate_in_string(document, literal, self.schema.text, part))


class ShapeFile:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.problems: list[Problem] = []
        self.functions: list[ShapeFunction] = []
        self.mappings: list[Mapping] = []
        self.statements: list[ast.stmt] = []
        # An editor may hand us the BOM. A form feed is as wide in code points, and Python skips it too.
        module = parse_python(document.text.replace("\ufeff", "\f", document.text.startswith("\ufeff")))
        if isinstance(module, ast.Module):
            self.statements = module.body
            self._read(module.body)
        else:
            self.problems.append(syntax_problem(document, module))

    def function_named(self, name: str) -> ShapeFunction | None:
        return next((function for function in reversed(self.functions) if function.name == name), None)

    def _locate(self, node: ast.stmt | ast.expr) -> Location:
        return Location(self.document, span_of(self.document, node))

    def _read(self, statements: list[ast.stmt]) -> None:
        """In the order of execution, so that a mapping gets the latest definition above it."""
        for statement in statements:
            match statement:
                case ast.FunctionDef(name=name):
                    source = self._locate(statement)
                    start = self.document.text.find(name, source.span.start + len("def"))
                    name_location = Location(self.document, Span(start, start + len(name))) if start > 0 else source
                    self.functions.append(ShapeFunction(name, name_location, source, statement))
                case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) as call):
                    if name in MAPPING_CALLS:
                        self._read_mapping(call, MAPPING_CALLS[name])
                case ast.If() | ast.Try():
                    self._read(statement.body + statement.orelse)
                case ast.With():
                    self._read(statement.body)

    def _read_mapping(self, call: ast.Call, parameters: tuple[str, ...]) -> None:
        given = dict(zip(parameters, call.args, strict=False)) | {each.arg or "": each.value for each in call.keywords}
        literal = given.get(parameters[0])
        if isinstance(literal, ast.Constant) and isinstance(literal.value, str):
            named = [given[parameter] for parameter in parameters[1:] if parameter in given]
            uses = [
                FunctionUse(self._locate(node), self.function_named(node.id) if isinstance(node, ast.Name) else None)
                for node in named
            ]
            self.mappings.append(Mapping(parse_jit_schema(literal.value), self._locate(literal), uses))
