"""Runs a shape function for an operator, and checks its result against the operator's returns."""

from __future__ import annotations

from typing import Any

from shape_lsp.formats.shape_functions.interpreter.arguments import WrongCall, convert
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Raised
from shape_lsp.formats.shape_functions.interpreter.program import Program
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Schema


def shapes_from(
    program: Program, function: ShapeFunction, schema: Schema, arguments: list[Any], budget: Budget | None = None
) -> list[Any]:
    """One shape for each result, given a value for each argument of the schema. Raises `Stop` if there are none."""
    budget, parameters = budget or Budget(), function.node.args
    arguments = [_without_dtypes(each) for each in arguments]
    # As in PyTorch, parameters match by position, even after a `*`, and trailing ones may be left off.
    count = len(parameters.posonlyargs) + len(parameters.args)
    keywords = dict(zip((each.arg for each in parameters.kwonlyargs), arguments[count:], strict=False))
    answer = program.call(function, arguments[:count], keywords, budget)
    budget.weigh(answer)

    wanted = len(schema.returns)
    results = [answer] if wanted == 1 else answer or ()
    if wanted == 1 or (isinstance(results, tuple) and len(results) == wanted):
        try:
            return [convert(value, result.type) for value, result in zip(results, schema.returns, strict=True)]
        except WrongCall:
            pass
    returns = quote(schema.returns_span.of(schema.text))
    stop = Raised(f"{quote(function.name)} returned {quote(repr(answer))}, which is not the shape of {returns}.")
    stop.traceback.append(function.name_location)
    raise stop


def _without_dtypes(value: Any) -> Any:
    return [_without_dtypes(each) for each in value] if isinstance(value, list) else value
