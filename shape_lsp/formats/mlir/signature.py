"""The `def` line that torch-mlir demands for an operator."""

from __future__ import annotations

import re
from functools import lru_cache

from shape_lsp.formats.shape_functions.matching import runtime_base
from shape_lsp.syntax.schema.jit_defaults import NAMED_INTEGERS
from shape_lsp.syntax.schema.nodes import Argument, Schema, Type

_ANY_NUMBER = "Union[int, float, complex]"
#: What a tensor and a scalar are in each kind of function.
_STAND_INS = {
    "shape": {"Tensor": "List[int]", "Scalar": "float"},
    "dtype": {"Tensor": "Tuple[int, int]", "Scalar": _ANY_NUMBER},
    "decomposition": {"Scalar": _ANY_NUMBER},
}


@lru_cache(maxsize=2048)
def expected_header(name: str, kind: str, schema: Schema) -> str:
    if kind not in _STAND_INS:
        return f"def {name}() -> None:"
    parameters = ", ".join(_parameter(argument, kind) for argument in schema.arguments)
    results = [
        "int" if kind == "dtype" and result.type.text in ("Tensor", "Scalar") else _python_type(result.type, kind)
        for result in schema.returns
    ]
    returned = f"Tuple[{', '.join(results)}]" if len(results) > 1 else "".join(results) or "None"
    return f"def {name}({parameters}) -> {returned}:"


def _parameter(argument: Argument, kind: str) -> str:
    name = "from_" if argument.name == "from" else argument.name
    ending = "_rank_dtype" if kind == "dtype" and argument.type.base == "Tensor" else ""
    default = f" = {_default(argument.default, argument.type)}" if argument.default else ""
    return f"{name}{ending}: {_python_type(argument.type, kind)}{default}"


def _python_type(type_: Type, kind: str) -> str:
    if type_.text in ("Generator", "Generator?"):
        return "Any"
    base = runtime_base(type_)
    written = "device" if base == "Device" else _STAND_INS[kind].get(base, base)
    for suffix in type_.suffixes:
        written = f"Optional[{written}]" if suffix == "?" else f"List[{written}]"
    return written


def _default(default: str, type_: Type) -> str:
    """As C++ prints the value, with a list turned into a tuple."""
    if default.startswith("["):
        items = [item.strip() for item in default[1:-1].split(",") if item.strip()]
    elif size := re.fullmatch(r"\[([0-9]{1,3})\]", "".join(type_.suffixes)):
        items = [default] * int(size[1])
    else:
        return _constant(default, type_)
    return f"({', '.join(_constant(item, type_) for item in items)},)" if items else "()"


def _constant(constant: str, type_: Type) -> str:
    if constant[0] in "'\"":
        return f'"{constant[1:-1]}"' if type_.text == "str" else constant[1:-1]
    is_float = type_.text.startswith("float") and type_.text != "float?"
    if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", constant) and (is_float or not constant.lstrip("-").isdigit()):
        value = float(constant)
        return f"{value:.0f}." if abs(value) < 1e10 and value.is_integer() else f"{value:.17g}"
    return str(NAMED_INTEGERS.get(constant, constant))
