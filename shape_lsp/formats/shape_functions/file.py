"""A parsed file of shape functions."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property

from shape_lsp.formats.shape_functions import MAPPING_CALLS
from shape_lsp.formats.shape_functions.mappings import FunctionUse, Mapping, MappingFile, ShapeFunction
from shape_lsp.syntax.python import parse_python, python_string, span_of, syntax_problem
from shape_lsp.text import Document, Location, Span


class ShapeFile(MappingFile):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.functions: list[ShapeFunction] = []
        #: The mapping calls that are given other arguments than they take, with the parameters that they have.
        self.wrong_calls: list[tuple[Location, tuple[str, ...]]] = []
        #: The other functions that the top level calls by a bare name.
        self.other_calls: list[tuple[Location, str]] = []
        self.statements: list[ast.stmt] = []
        if self.problems:
            return
        module = parse_python(document.text)
        if isinstance(module, ast.Module):
            self.statements = module.body
            self._read(module.body)
        else:
            self.problems.append(syntax_problem(document, module))

    @cached_property
    def computed_mappings(self) -> list[Location]:
        """The mapping calls that cannot be read without running the file, as in a loop."""
        mentions = re.findall(rf"(?<!def )(?:{'|'.join(MAPPING_CALLS)})", self.document.text)
        if len(mentions) == len(self.mappings):  # The usual file, which needs no walk over its tree.
            return []
        calls = [
            self._locate(node)
            for statement in self.statements
            for node in ast.walk(statement)
            if isinstance(node, ast.Call) and _name_called(node) in MAPPING_CALLS
        ]
        return [call for call in calls if not any(call.span.overlaps(each.literal.span) for each in self.mappings)]

    @cached_property
    def mapped_functions(self) -> set[ShapeFunction]:
        return {use.function for mapping in self.mappings for use in mapping.uses if use.function}

    def function_named(self, name: str) -> ShapeFunction | None:
        return next((function for function in reversed(self.functions) if function.name == name), None)

    def item_at(self, offset: int) -> Span | None:
        """The innermost statement on the line."""
        if self.problems:
            return None
        statement = self._statement_by_line.get(self.document.line_of(offset) + 1)
        return span_of(self.document, statement) if statement else Span(offset, offset)

    @cached_property
    def _statement_by_line(self) -> dict[int, ast.stmt]:
        """Of those that take in a line, the one that starts last; of several on one line, the first."""
        statements = [node for top in self.statements for node in ast.walk(top) if isinstance(node, ast.stmt)]
        ordered = sorted(statements, key=lambda node: (node.lineno, -node.col_offset))
        return {row: node for node in ordered for row in range(node.lineno, _last_line(node) + 1)}

    def _locate(self, node: ast.stmt | ast.expr) -> Location:
        return Location(self.document, span_of(self.document, node))

    def _read(self, statements: list[ast.stmt]) -> None:
        """In the order of execution, so that a mapping gets the latest definition above it."""
        for statement in _flattened(statements):
            match statement:
                case ast.FunctionDef(name=name):
                    source = self._locate(statement)
                    start = self.document.text.find(name, source.span.start + len("def"))
                    name_location = Location(self.document, Span(start, start + len(name))) if start > 0 else source
                    self.functions.append(ShapeFunction(name, name_location, source, statement))
                case ast.Expr(value=ast.Call() as call):
                    name = _name_called(call)
                    if name in MAPPING_CALLS:
                        self._read_mapping(call, MAPPING_CALLS[name])
                    elif isinstance(call.func, ast.Name):
                        self.other_calls.append((self._locate(call.func), name))

    def _is_no_function(self, node: ast.expr | None) -> bool:
        """A literal, a lambda, or a shape function that is called rather than named."""
        match node:
            case ast.Call(func=ast.Name(id=name), args=[], keywords=[]):
                function = self.function_named(name)
                return function is not None and len(function.node.args.args) > len(function.node.args.defaults)
        return isinstance(node, ast.Constant | ast.Lambda)

    def _read_mapping(self, call: ast.Call, parameters: tuple[str, ...]) -> None:
        given = dict(zip(parameters, call.args, strict=False)) | {each.arg or "": each.value for each in call.keywords}
        literal = given.get(parameters[0])
        if any(self._is_no_function(given.get(parameter)) for parameter in parameters[1:]):
            self.wrong_calls.append((self._locate(call.func), parameters))
        elif isinstance(literal, ast.Constant) and isinstance(literal.value, str):
            uses = [self._use(given[parameter]) for parameter in parameters[1:] if parameter in given]
            string = python_string(self.document.text, span_of(self.document, literal), literal.value)
            self.mappings.append(Mapping(self.document, string, uses))
            is_unpacked = "" in given or any(isinstance(each, ast.Starred) for each in call.args)
            fits = len(call.args) + len(call.keywords) == len(parameters) and given.keys() == set(parameters)
            if not (fits or is_unpacked):
                self.wrong_calls.append((self._locate(call.func), parameters))

    def _use(self, node: ast.expr) -> FunctionUse:
        name = node.id if isinstance(node, ast.Name) else ""
        return FunctionUse(self._locate(node), self.function_named(name), name)


def _last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def _name_called(call: ast.Call) -> str:
    """The `f` of `f()` and of `module.f()`."""
    match call.func:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
    return ""


def _flattened(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """With the blocks of `if`, `try` and `with` opened. Not recursive, since each `elif` nests once more."""
    pending = statements[::-1]
    while pending:
        match statement := pending.pop():
            case ast.If() | ast.Try():
                pending += reversed(statement.body + statement.orelse)
            case ast.With():
                pending += reversed(statement.body)
            case _:
                yield statement
