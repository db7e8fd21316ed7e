"""The default of a parameter, as `infer_schema` writes it."""

from __future__ import annotations

import ast
from typing import NamedTuple

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.texts import Text, known_text
from shape_lsp.formats.python_operators.values import Constant, External, Function, Items, Pairs, Value
from shape_lsp.syntax.schema.jit_defaults import DTYPES

#: A dtype is written under its first name.
_DTYPE_ALIASES = {
    **{"half": "float16", "float": "float32", "double": "float64", "bit": "uint1"},
    **{"short": "int16", "int": "int32", "long": "int64"},
    **{"chalf": "complex32", "cfloat": "complex64", "cdouble": "complex128"},
}
_NOT_FINITE = {f"{module}.{name}": name for module in ("math", "torch", "numpy") for name in ("inf", "nan")}
_OTHER_ENUMS = ("strided", "sparse_coo", "contiguous_format", "preserve_format", "channels_last", "channels_last_3d")


class Default(NamedTuple):
    #: None if it is unknown or refused.
    text: str | None
    #: For a message: "a list". Empty for a number, a bool or None, which every release takes.
    kind: str = ""
    is_refused: bool = False


def dtype_of(value: Value) -> str | None:
    name = value.name.removeprefix("torch.") if isinstance(value, External) and value.name.startswith("torch.") else ""
    return _DTYPE_ALIASES.get(name, name if name in DTYPES else None)


def default_of(node: ast.expr, function: Function, evaluator: Evaluator) -> Default:
    def meaning(part: ast.expr) -> Value:
        return evaluator.meaning(part, function.scope, function.time)

    match node:
        case ast.UnaryOp(ast.USub(), operand) if not isinstance(operand, ast.UnaryOp):
            number = default_of(operand, function, evaluator).text
            if number and number.removeprefix("-") in ("inf", "nan"):
                return Default(number)  # The sign changes nothing, since neither is taken.
        case ast.Call(callee, [argument], []) if (text := known_text(meaning(argument))) is not None:
            if meaning(callee) == External("torch.device"):
                return Default(f'"{text}"', "a device")
            if meaning(callee) == External("builtins.float"):
                return _float(text)
    return _written(meaning(node))


def _float(text: str) -> Default:
    try:
        return Default(str(float(text)))
    except ValueError:
        return Default(None)


def _written(value: Value) -> Default:
    match value:
        case Constant(int(number)) if abs(number) >= 10**100:  # Python refuses to print thousands of digits.
            return Default(None)
        case Constant(None | int() | float() as constant):
            return Default(str(constant))
        case Constant(constant):
            return Default(None, f"a value of the type `{type(constant).__name__}`", is_refused=True)
        case Text():
            return Default(f'"{value.value}"' if value.is_known else None, "a string")
        case Items(_, kind):
            return Default(None, f"a {kind.__name__}", is_refused=True)
        case Pairs():
            return Default(None, "a dictionary", is_refused=True)
        case Function(is_wrapped=False):
            return Default(None, "a function", is_refused=True)
        case External(name) if name.startswith("torch.") and name.removeprefix("torch.") in _OTHER_ENUMS:
            return Default(None, "a layout or a memory format", is_refused=True)
        case External(name) if name in _NOT_FINITE:
            return Default(_NOT_FINITE[name])
    dtype = dtype_of(value)
    return Default(dtype, "a dtype") if dtype else Default(None)
