"""Type-checks every function that a file's mappings reach, callees first."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.module import Module, line_of_mappings
from shape_lsp.formats.shape_functions.script.annotations import type_of
from shape_lsp.formats.shape_functions.script.function import Facts, check_function
from shape_lsp.formats.shape_functions.script.refusal import Node, Refused, Region, Unsure
from shape_lsp.formats.shape_functions.script.survey import Survey, survey_of
from shape_lsp.formats.shape_functions.script.types import UNKNOWN
from shape_lsp.formats.shape_functions.script.values import Global, Meaning
from shape_lsp.syntax.python import offset_of
from shape_lsp.syntax.spelling import closest
from shape_lsp.text import Location, Span

_OTHER, _UNDEFINED = Global(Meaning.OTHER), Global(Meaning.UNDEFINED)
_LITERAL_NODES = (ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp)
#: Other decorators may replace a function, or tell TorchScript to leave it alone.
_COMPILING_DECORATORS = ("script", "script_if_tracing")


class Compiled(NamedTuple):
    function: ShapeFunction
    facts: Facts
    #: The line of the mapping that has it compiled.
    line: int

    def locate(self, place: Node | Region | None) -> Location:
        """The current location of a node or region of `facts`. None stands for the function's name."""
        if place is None:
            return self.function.name_location
        line, column, end_line, end_column = place if isinstance(place, Region) else Region.of(place)
        document = self.function.source.document
        shift = self.function.node.lineno - self.facts.survey.node.lineno
        start = offset_of(document, line + shift, column)
        return Location(document, Span(start, offset_of(document, end_line + shift, end_column)))


@lru_cache(maxsize=1)
def program_of(file: ShapeFile) -> Program:
    """The checked functions of a file. Cached, since the rules all ask for one file before the next."""
    return Program(file)


@lru_cache(maxsize=1024)
def _facts(survey: Survey, outside: tuple[tuple[str, Global], ...], evaluates_annotations: bool) -> Facts:
    """Checks a function. Cached, so an edit rechecks only that function, and its callers if its signature changed."""
    return check_function(survey, dict(outside), evaluates_annotations)


class Program:
    def __init__(self, file: ShapeFile) -> None:
        self.module = Module(file)
        self._evaluates_annotations = not self.module.imports("__future__.annotations")
        self._checked: dict[ShapeFunction, Compiled] = {}
        self._waiting: set[ShapeFunction] = set()
        self._aliases: dict[ast.expr, Global] = {}
        lines = line_of_mappings(file)
        for function, line in lines.items():
            self._check_from(function, line)
        #: The functions that TorchScript compiles.
        self.compiled = self._used_by(lines)

    def _check_from(self, root: ShapeFunction, line: int) -> None:
        # Not recursive, since a chain of calls may be longer than Python's stack.
        pending = [root]
        while pending:
            function = pending[-1]
            if function in self._checked or _is_wrapped(function):
                pending.pop()
                continue
            survey = survey_of(function)
            if function not in self._waiting:
                self._waiting.add(function)
                callees = (self.module.function_at(name, line) for name in sorted(survey.outer_names))
                pending += [callee for callee in callees if callee and callee not in self._waiting]
                continue
            outer = survey.outer_names
            outside = tuple((name, self._meaning(name, line, is_local=name not in outer)) for name in survey.read)
            self._checked[function] = Compiled(function, _facts(survey, outside, self._evaluates_annotations), line)
            self._waiting.remove(function)

    def _used_by(self, mapped: Iterable[ShapeFunction]) -> dict[ShapeFunction, Compiled]:
        """The mapped functions and their callees, except those called only in a branch that TorchScript skips."""
        used: dict[ShapeFunction, Compiled] = {}
        pending = list(mapped)
        while pending:
            function = pending.pop()
            if function not in used and (compiled := self._checked.get(function)):
                used[function] = compiled
                callees = (self.module.function_at(name, compiled.line) for name in compiled.facts.callees)
                pending += filter(None, callees)
        return used

    def _meaning(self, name: str, line: int, is_local: bool) -> Global:
        """A name's top-level meaning. A local gets no signature or suggestion, to keep those out of the cache key."""
        binding = self.module.binding(name, line)
        if binding is None:
            if self.module.has_star_import and not hasattr(builtins, name):
                return _OTHER
            if is_local or (hasattr(builtins, name) and not self.module.binds(name)):
                return _UNDEFINED
            if self.module.binds(name):
                return Global(Meaning.TOO_LATE)
            return Global(Meaning.UNDEFINED, similar=closest(name, self.module.functions))
        if (name, binding.line) in self.module.type_statements:
            return Global(Meaning.TYPE_STATEMENT)
        match binding.target:
            case ShapeFunction() if is_local:
                return Global(Meaning.FUNCTION)
            case ShapeFunction() as function:
                if function in self._waiting:
                    return Global(Meaning.CALLER)
                checked = self._checked.get(function)
                return Global(Meaning.FUNCTION, signature=checked.facts.signature) if checked else _OTHER
            case str(path):
                return Global(Meaning.IMPORT, path)
            case ast.expr() as assigned:
                return self._assigned(assigned, binding.line)
        return _OTHER

    def _assigned(self, value: ast.expr, line: int) -> Global:
        operand = value
        while isinstance(operand, ast.BinOp | ast.UnaryOp):
            operand = operand.left if isinstance(operand, ast.BinOp) else operand.operand
        is_none = isinstance(operand, ast.Constant) and operand.value is None
        if isinstance(operand, _LITERAL_NODES) and not is_none:
            return Global(Meaning.CONSTANT)
        if value not in self._aliases:
            try:
                type_ = type_of(value, lambda name: self._meaning(name, line, is_local=True))
            except (Refused, Unsure, RecursionError):
                type_ = UNKNOWN
            self._aliases[value] = _OTHER if type_ == UNKNOWN else Global(Meaning.TYPE, type=type_)
        return self._aliases[value]


def _is_wrapped(function: ShapeFunction) -> bool:
    return any(
        not (isinstance(each, ast.Attribute) and each.attr in _COMPILING_DECORATORS)
        for each in function.node.decorator_list
    )
