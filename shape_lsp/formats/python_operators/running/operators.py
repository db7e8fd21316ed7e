"""Calls a fake or a kernel as the dispatcher does, and reads the shapes off its result."""

from __future__ import annotations

import ast
from typing import Any

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.running.factories import device_of, sizes_of
from shape_lsp.formats.python_operators.running.frame import PythonFrame
from shape_lsp.formats.python_operators.running.names import decorator_names
from shape_lsp.formats.python_operators.running.paths import Outcome, Path, on_every_path
from shape_lsp.formats.python_operators.running.values import (
    CONSTANTS,
    DTYPES,
    Closure,
    Depends,
    DynamicSize,
    Opaque,
    Tensor,
    Unknown,
)
from shape_lsp.formats.python_operators.values import Function, Scope
from shape_lsp.formats.shape_functions.interpreter.arguments import DTYPE_CODES, TypedShape, is_default
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Raised, Stop
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Schema, Type

#: By type: the words for the integers that the JIT passes.
_ENUMS = {
    "ScalarType": {code: name for name, code in DTYPE_CODES.items()},
    "Layout": dict(enumerate(("strided", "sparse_coo", "sparse_csr"))),
    "MemoryFormat": dict(enumerate(("contiguous_format", "preserve_format", "channels_last", "channels_last_3d"))),
}


class _Dynamic:
    def __repr__(self) -> str:
        return "?"


#: Stands in a result for a size that only the data decides.
DYNAMIC = _Dynamic()


def run_operator(
    evaluator: Evaluator, budget: Budget, function: Function, schema: Schema, values: list[Any]
) -> Outcome:
    """One shape for each result, given the values from `bind`. Raises `Stop` if there are none."""
    return on_every_path(evaluator, budget, lambda path: _shapes(results_of(path, function, schema, values)))


def run_expression(evaluator: Evaluator, budget: Budget, scope: Scope, expression: ast.expr) -> Outcome:
    """The value of an expression outside a module's functions, with shapes for its tensors."""

    def run(path: Path) -> Any:
        value = PythonFrame(path, scope, 0, is_example=True).value(expression)
        budget.weigh(value)
        return _shapes(value)

    return on_every_path(evaluator, budget, run)


def results_of(path: Path, function: Function, schema: Schema, values: list[Any]) -> list[Any]:
    given = dict(zip(schema.arguments, values, strict=True))
    positional = list(schema.positional)
    # The dispatcher leaves out what equals its default, so that the function's own default counts.
    while positional and is_default(positional[-1], given[positional[-1]]):
        positional.pop()
    # `out_wrapper` takes the out arguments, and resizes them to the function's results.
    outs = schema.outs if "out_wrapper" in decorator_names(function) else []
    named = [each for each in schema.keyword_only if each not in outs and not is_default(each, given[each])]
    try:
        arguments = [_as_value(given[each], each.type, each.name or "") for each in positional]
        keywords = {each.name or "": _as_value(given[each], each.type, each.name or "") for each in named}
    except RuntimeError as error:
        raise Raised(f"RuntimeError: {error}") from None
    try:
        answer = PythonFrame(path, function.scope, 0).call(Closure(function), arguments, keywords)
        path.budget.weigh(answer)
        return _checked(answer, function, schema)
    except Stop as stop:
        stop.traceback = stop.traceback or [function.location]
        raise


def _as_value(value: Any, type_: Type, name: str) -> Any:
    """What a function gets for a value that fits the type."""
    if value is None or isinstance(value, Unknown):
        return value
    if type_.suffixes:
        is_optional = type_.suffixes[-1] == "?"
        return (
            _as_value(value, type_.element, name)
            if is_optional
            else [_as_value(each, type_.element, name) for each in value]
        )
    if type_.base == "Tensor":
        unknown = Unknown(f"the dtype of {quote(name)}, which can be given as in `float32[2, 3]`", is_never_none=True)
        dtype = DTYPES.get(value.dtype, unknown) if isinstance(value, TypedShape) else unknown
        return Tensor(sizes_of(value), dtype, Unknown(f"the device of {quote(name)}", is_never_none=True))
    if type_.base in _ENUMS:
        word = _ENUMS[type_.base].get(value, "")
        return CONSTANTS.get(word) or Unknown(f"the meaning of {value} for {quote(name)}", is_never_none=True)
    if type_.base == "Device":
        return device_of(value)
    is_plain = type_.base.removeprefix("Sym").lower() in (
        "int",
        "float",
        "bool",
        "str",
        "scalar",
        "complex",
        "deviceindex",
    )
    return value if is_plain else Unknown(f"the value of {quote(name)}", is_never_none=True)


def _checked(answer: Any, function: Function, schema: Schema) -> list[Any]:
    wanted = len(schema.returns)
    if wanted != 1 and isinstance(answer, Unknown):
        raise Depends(answer, "The result")
    results = [answer] if wanted == 1 else () if answer is None else answer
    is_whole = isinstance(results, list | tuple) and len(results) == wanted and (wanted > 0 or answer is None)
    # Among several results, None stands for a tensor that is not computed.
    if is_whole and all(
        (wanted > 1 and value is None) or _fits(value, each.type)
        for value, each in zip(results, schema.returns, strict=True)
    ):
        return list(results)
    returns = quote(schema.returns_span.of(schema.text))
    raise Raised(f"{quote(function.name)} returned {quote(repr(answer))}, which is not {returns}.")


def _fits(value: Any, type_: Type) -> bool:
    if isinstance(value, Unknown):
        return True
    if not type_.suffixes:
        return isinstance(value, Tensor) == (type_.base == "Tensor") and not isinstance(value, list | tuple | None)
    if type_.suffixes[-1] == "?":
        return value is None or _fits(value, type_.element)
    return isinstance(value, list | tuple) and all(each is None or _fits(each, type_.element) for each in value)


def _shapes(value: Any) -> Any:
    if isinstance(value, Tensor):
        value = value.shape
    if isinstance(value, list | tuple):
        return [_shapes(each) for each in value]
    if isinstance(value, DynamicSize):
        return DYNAMIC
    if isinstance(value, Opaque):
        raise Depends(value.as_unknown(), "The result")
    return value if isinstance(value, int | float | str | None) else repr(value)
