"""The operators, built-in functions and methods that a shape function may use, each within the limits.

Values are plain Python data. Only what is listed here is ever called on them, so a file can reach nothing else.
"""

from __future__ import annotations

import ast
import math
import operator
import re
from collections.abc import Callable
from string import Formatter
from typing import Any

from shape_lsp.formats.shape_functions.interpreter.limits import (
    MAX_INTEGER_BITS,
    Budget,
    Unsupported,
    check_bits,
    check_length,
    check_size,
)
from shape_lsp.formats.shape_functions.intrinsics import MATH_FUNCTIONS
from shape_lsp.syntax.problem import quote

Function = Callable[..., Any]

CLASSES: dict[str, type] = {each.__name__: each for each in (int, float, bool, complex, str, list, tuple, dict)}

UNARY: dict[type[ast.unaryop], Function] = {
    ast.Not: operator.not_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
}
_BINARY: dict[type[ast.operator], Function] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.MatMult: operator.matmul,
}
_COMPARISONS: dict[type[ast.cmpop], Function] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_METHODS: dict[type, tuple[str, ...]] = {
    list: ("append", "insert", "extend", "pop", "remove", "clear", "copy", "reverse", "sort", "index", "count"),
    tuple: ("index", "count"),
    dict: ("get", "keys", "values", "items", "pop", "setdefault", "update", "copy", "clear"),
    str: ("format", "join", "lower", "upper", "strip", "split", "startswith", "endswith", "find", "count"),
}
_SEQUENCES = (list, tuple, str)


def _check_power(base: Any, exponent: Any) -> None:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1:
        check_bits(exponent)


def _power(base: Any, exponent: Any) -> Any:
    _check_power(base, exponent)
    return base**exponent


def _factorial(number: int) -> int:
    check_bits(number)
    return math.factorial(number)


def _round(number: Any, digits: int | None = None) -> Any:
    # Python computes 10**-digits on the way.
    return round(number) if digits is None else round(number, max(digits, -MAX_INTEGER_BITS))


def _sum(items: Any, start: Any = 0) -> Any:
    # Adding to a number first refuses lists, which Python would copy once per item.
    return sum(items) + start


_FUNCTIONS: dict[str, Function] = {
    **CLASSES,
    **{each.__name__: each for each in (abs, all, any, bin, chr, divmod, hex, len, max, min, oct, ord, range, sorted)},
    **{f"math.{name}": getattr(math, name) for name in MATH_FUNCTIONS},
    "math.factorial": _factorial,
    "pow": _power,
    "round": _round,
    "sum": _sum,
    "enumerate": lambda items, start=0: list(enumerate(items, start)),
    "zip": lambda *lists, strict=False: list(zip(*lists, strict=strict)),
}


def binary(budget: Budget, kind: type[ast.operator], left: Any, right: Any) -> Any:
    """The result of a binary operator. One that could be huge is refused before it is computed."""
    if kind is ast.Pow:
        _check_power(left, right)
    elif kind is ast.LShift and left and isinstance(right, int):
        check_bits(right)
    elif kind is ast.Mult:
        for items, times in ((left, right), (right, left)):
            if isinstance(items, _SEQUENCES) and isinstance(times, int):
                check_length(len(items) * times)
    elif kind is ast.Mod and isinstance(left, str):
        if re.search("%[^sdif]", left.replace("%%", "")):
            raise Unsupported("A `%` format with a width or a precision cannot be run. Write `%s`.")
        budget.weigh([left, right])
    elif isinstance(left, dict):
        budget.weigh([left, right])
    result = check_size(_BINARY[kind](left, right))
    if isinstance(result, _SEQUENCES):
        budget.spend(len(result))
    return result


def compare(budget: Budget, kind: type[ast.cmpop], left: Any, right: Any) -> bool:
    if not isinstance(right, int) and right is not None:
        budget.weigh([left, right])
    return bool(_COMPARISONS[kind](left, right))


def text_of(budget: Budget, value: Any) -> str:
    budget.weigh(value)
    return str(value)


def print_values(budget: Budget, values: list[Any], keywords: dict[str, Any]) -> None:
    separator = keywords.get("sep")
    texts = [text_of(budget, each) for each in values]
    separator = separator if isinstance(separator, str) else " "
    check_length(sum(map(len, texts)) + len(separator) * len(texts))
    budget.print(separator.join(texts))


def library_function(name: str) -> Function | None:
    if name.startswith("torch."):  # The loader's spellings: `torch.ceil`, but `torch.mathremainder`.
        name = "math." + name.removeprefix("torch.").removeprefix("math")
    return _FUNCTIONS.get(name)


def call_library(budget: Budget, function: Function, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    if function is not len:
        budget.weigh([*arguments, *keywords.values()])
    return check_size(function(*arguments, **keywords))


def call_method(budget: Budget, receiver: Any, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    if name not in _METHODS.get(type(receiver), ()):
        raise Unsupported(f"The method {quote(name)} of a {quote(type(receiver).__name__)} cannot be run.")
    if name == "format":
        return _format(budget, receiver, arguments)
    if name != "append":
        budget.weigh(receiver)
    if name == "join" and arguments:
        check_length(len(receiver) * len(arguments[0]))
    result = call_library(budget, getattr(receiver, name), arguments, keywords)
    check_size(receiver)
    return list(result) if name in ("keys", "values", "items") else result


def _format(budget: Budget, template: str, arguments: list[Any]) -> Any:
    """`str.format` with only `{}`, as in TorchScript. Other fields can read attributes, and pad to any width."""
    budget.spend(len(template) // 4)
    if any(field or spec or conversion for _, field, spec, conversion in Formatter().parse(template)):
        raise Unsupported("`format` fills only empty fields. Write `{}`.")
    budget.weigh(arguments)
    return check_size(template.format(*arguments))
