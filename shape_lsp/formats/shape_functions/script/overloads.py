"""The operators, functions and methods that TorchScript has for plain values, and how it picks an overload.

A signature reads `int list[t]>list[t]`, where `t` is any one type. The first that fits wins.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from shape_lsp.formats.shape_functions.script.types import NUMBER, UNKNOWN, Type, list_of, unify, union_of
from shape_lsp.formats.shape_functions.script.values import Value, converted

_T = Type("t")
_MIXED = "float float>float, int float>float, float int>float"
_ARITHMETIC = f"int int>int, {_MIXED}, number number>number"
_TO_FLOAT = "number number>float"
_TENSOR_FIRST = "Tensor Tensor>Tensor, Tensor number>Tensor, Tensor bool>unknown"
_TENSORS = f"{_TENSOR_FIRST}, number Tensor>unknown, bool Tensor>unknown"
_ORDER = f"{_TENSORS}, number number>bool, str str>bool"
_COMPARABLE = ("int", "float", "bool", "str", "Tensor")
_EQUALITY = f"{_ORDER}, bool bool>bool, " + ", ".join(f"list[{each}] list[{each}]>bool" for each in _COMPARABLE)
_BITS = f"{_TENSORS}, bool bool>bool, int int>int"
_EXTREME = f"{_ARITHMETIC}, " + ", ".join(
    f"list[{each}] list[{each}]>list[{each}], list[{each}]>{each}" for each in ("int", "float", "bool")
)
_SIGN = "int>int, float>float, number>number"
_TRUTH = "list[int]>bool, list[float]>bool, list[bool]>bool"
_ROUNDING = "int>int, float>int, number>number"
_REAL = "int>float, float>float, number>number"

OPERATORS = {
    "+": f"{_TENSORS}, list[t] list[t]>list[t], str str>str, {_ARITHMETIC}",
    "-": f"{_TENSORS}, {_ARITHMETIC}",
    "*": f"{_TENSORS}, list[t] int>list[t], int list[t]>list[t], {_ARITHMETIC}",
    "/": f"{_TENSORS}, {_TO_FLOAT}",
    "//": f"{_TENSOR_FIRST}, {_ARITHMETIC}",
    "%": f"{_TENSORS}, {_ARITHMETIC}",
    "**": f"{_TENSORS}, {_TO_FLOAT}",
    "@": "Tensor Tensor>Tensor",
    **dict.fromkeys(("&", "|", "^"), _BITS),
    **dict.fromkeys(("<<", ">>"), f"{_TENSOR_FIRST}, int int>int"),
    **dict.fromkeys(("<", "<=", ">", ">="), _ORDER),
    **dict.fromkeys(("==", "!="), _EQUALITY),
    # The container comes first.
    "in": "list[int] int>bool, list[str] str>bool, list[float] float>bool, str str>bool",
    "negative": f"Tensor>Tensor, {_SIGN}",
    "~": "Tensor>Tensor",
}
#: What `x += y` and its like do, where that is not `x = x + y`. `%=` is C's `fmod`.
AUGMENTED_ON_LISTS = {"+": "list[t] list[t]>list[t]", "*": "list[t] int>list[t]"}
AUGMENTED = OPERATORS | {"%": f"{_TENSORS}, {_TO_FLOAT}"}

#: The built-in functions. They take precedence over a function of the same name in the file.
FUNCTIONS = {
    "len": "list[t]>int, str>int",
    "min": _EXTREME,
    "max": _EXTREME,
    "abs": _SIGN,
    "sum": "list[int]>int, list[float]>float, list[bool]>int",
    "any": f"list[str]>bool, {_TRUTH}",
    "all": _TRUTH,
    "sorted": ", ".join(f"list[{each}]>list[{each}]" for each in ("int", "float", "bool", "str", "t")),
    "round": "int>float, float>float, number>number",
    "pow": _TO_FLOAT,
    "int": "number>int, bool>int, str>int",
    "float": "number>float, bool>float, str>float",
    "str": "t>str",
    "ord": "str>int",
    **dict.fromkeys(("chr", "hex", "oct", "bin"), "int>str"),
}

MATH = {
    "ceil": _ROUNDING,
    "floor": _ROUNDING,
    "gcd": "int int>int",
    "factorial": "int>int",
    "pow": _TO_FLOAT,
    "log": f"{_REAL}, {_TO_FLOAT}",
    **dict.fromkeys(("sqrt", "exp", "fabs", "log10"), _REAL),
}

LIST_METHODS = {
    "append": "list[t] t>list[t]",
    "insert": "list[t] int t>None",
    "extend": "list[t] list[t]>None",
    "pop": "list[t]>t, list[t] int>t",
    "copy": "list[t]>list[t]",
    "clear": "list[t]>None",
    "reverse": "list[t]>None",
    "sort": "list[t]>None, list[t] bool>None",
    "index": ", ".join(f"list[{each}] {each}>int" for each in _COMPARABLE),
    "count": ", ".join(f"list[{each}] {each}>int" for each in _COMPARABLE),
    "remove": ", ".join(f"list[{each}] {each}>None" for each in _COMPARABLE),
}
CHANGING_METHODS = ("append", "insert", "extend", "pop", "clear", "reverse", "sort", "remove")

STORE_ITEM = "list[t] int t>None"


def _type(text: str) -> Type:
    if text.startswith("list["):
        return list_of(_type(text[len("list[") : -1]))
    return NUMBER if text == "number" else Type(text)


@cache
def _parse(signatures: str) -> list[tuple[list[Type], Type]]:
    halves = (signature.split(">") for signature in signatures.split(", "))
    return [([_type(each) for each in parameters.split()], _type(result)) for parameters, result in halves]


def result_of(signatures: str, arguments: Sequence[Value]) -> Type | None:
    """The type of a call, or None if no overload takes these arguments."""
    if any(argument.type == UNKNOWN for argument in arguments):
        return UNKNOWN
    for implicitly in (False, True):
        for parameters, result in _parse(signatures):
            if fitted := _fit(parameters, result, arguments, implicitly):
                return fitted
    return None


def fills_list(arguments: Sequence[Value], parameter: Type) -> bool:
    """Whether the arguments are the elements of a last list parameter, as in `torch.zeros(1, 2)`."""
    return (
        parameter.name == "list"
        and bool(arguments)
        and arguments[0].type.name != "list"
        and all(converted(argument, *parameter.members) for argument in arguments)
    )


def _fit(parameters: list[Type], result: Type, arguments: Sequence[Value], implicitly: bool) -> Type | None:
    if len(arguments) < len(parameters):
        return None
    bound: Type | None = None
    for position, (parameter, argument) in enumerate(zip(parameters, arguments, strict=False)):
        if parameter == _T or _T in parameter.members:
            actual = argument.type if parameter == _T else _element_of(argument.type)
            if actual is None or (bound and not unify(bound, actual)):
                return None
            bound = bound or actual
            parameter = _with(parameter, bound)
        elif implicitly and position == len(parameters) - 1 and fills_list(arguments[position:], parameter):
            return _with(result, bound)
        if not converted(argument, parameter, implicitly=implicitly):
            return None
    return _with(result, bound) if len(arguments) == len(parameters) else None


def _element_of(type_: Type) -> Type | None:
    return union_of(type_.members) if type_.name in ("list", "tuple") and type_.members else None


def _with(type_: Type, bound: Type | None) -> Type:
    if bound and _T in type_.members:
        return list_of(bound)
    return bound if bound and type_ == _T else type_
