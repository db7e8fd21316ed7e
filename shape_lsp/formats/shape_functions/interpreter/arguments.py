"""Binds the values of a call to an operator's schema. A tensor is the list of its sizes."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeVar

from shape_lsp.formats.shape_functions.interpreter.limits import MAX_LENGTH
from shape_lsp.formats.shape_functions.matching import runtime_type
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import parse_expression, shown
from shape_lsp.syntax.schema.jit_defaults import NAMED_INTEGERS
from shape_lsp.syntax.schema.nodes import Argument, Schema, Type

#: By run-time type: the Python classes that it takes, and how to say so.
_PLAIN_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "int": ((int,), "an integer"),
    "float": ((float, int), "a number"),
    "Scalar": ((int, float, bool, complex), "a number"),
    "bool": ((bool,), "True or False"),
    "str": ((str,), "a string in quotes"),
}
_NO_LITERAL = "is not a Python literal, such as `[2, 3]`, `1.5`, `True` or `None`."
_DTYPES_IN_ORDER = """uint8 int8 int16=short int32=int int64=long float16=half float32=float float64=double
    complex32=chalf complex64=cfloat complex128=cdouble bool qint8 quint8 qint32 bfloat16 quint4x2 quint2x4 bits1x8
    bits2x4 bits4x2 bits8 bits16 float8_e5m2 float8_e4m3fn float8_e5m2fnuz float8_e4m3fnuz uint16 uint32 uint64"""
#: The integer that the JIT passes for each dtype. Above, a name's aliases follow it after `=`.
DTYPE_CODES = {name: code for code, names in enumerate(_DTYPES_IN_ORDER.split()) for name in names.split("=")}
DTYPE_CODES |= {"float8_e8m0fnu": 44, "float4_e2m1fn_x2": 45}


class WrongCall(Exception):
    """The values do not fit the schema."""


class TypedShape(list[int]):
    """A tensor that is written with its dtype: `float16[2, 3]`."""

    def __init__(self, sizes: Iterable[int], dtype: str) -> None:
        super().__init__(sizes)
        self.dtype = dtype


class DtypeName(str):
    """`float16` or `torch.float16`"""


class HasSchema(Protocol):
    @property
    def schema(self) -> Schema: ...


Choice = TypeVar("Choice", bound=HasSchema)


def read_literal(text: str) -> Any:
    try:
        return literal_of(parse_expression(text.strip()))
    except (SyntaxError, ValueError, RecursionError, MemoryError, WrongCall):
        raise WrongCall(f"{quote(text)} {_NO_LITERAL}") from None


def literal_of(node: ast.expr) -> Any:
    """A Python literal, in which a dtype may stand too: alone, or before a tensor's sizes."""
    match node:
        case ast.Name(name) | ast.Attribute(ast.Name("torch"), name) if name in DTYPE_CODES:
            return DtypeName(name)
        case ast.Subscript(dtype, sizes) if isinstance(name := literal_of(dtype), DtypeName):
            given = literal_of(sizes)
            return TypedShape(given if isinstance(given, tuple) else [given], name)
        case ast.List(items):
            return [literal_of(each) for each in items]
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        raise WrongCall(f"{shown(node)} {_NO_LITERAL}") from None


def first_that_fits(choices: Sequence[Choice], positional: list[Any], named: dict[str, Any]) -> Choice:
    """Raises WrongCall if none does."""
    complaints = []
    for choice in choices:
        try:
            bind(choice.schema, positional, named)
        except WrongCall as error:
            complaints.append(f"{choice.schema.name.text}: {error}")
        else:
            return choice
    raise WrongCall(" ".join(complaints))


def bind(schema: Schema, positional: list[Any], named: dict[str, Any]) -> list[Any]:
    """One new value for each argument of the schema. Keyword-only arguments may be given by position too."""
    names = [argument.name or "" for argument in schema.arguments]
    if len(positional) > len(names):
        raise WrongCall(f"{len(positional)} arguments are too many: it takes {len(names)}.")
    given = dict(zip(names, positional, strict=False))
    for name in named:
        if name not in names:
            raise WrongCall(f"there is no argument {quote(name)}.")
        if name in given:
            raise WrongCall(f"{quote(name)} is given twice.")
    given |= named
    return [
        _argument_value(argument, given[name] if name in given else _default_of(argument))
        for name, argument in zip(names, schema.arguments, strict=True)
    ]


def _default_of(argument: Argument) -> Any:
    if argument.default is None:
        raise WrongCall(f"{quote(argument.name or '')} is missing.")
    return NAMED_INTEGERS[argument.default] if argument.default in NAMED_INTEGERS else read_literal(argument.default)


def is_default(argument: Argument, value: Any) -> bool:
    return argument.default is not None and bool(value == default_value(argument))


def default_value(argument: Argument) -> Any:
    return _argument_value(argument, _default_of(argument))


def _argument_value(argument: Argument, value: Any) -> Any:
    if value is None and argument.default == "None":  # Even a plain `Tensor` may have this default.
        return None
    try:
        return convert(value, argument.type)
    except WrongCall as error:
        raise WrongCall(f"{quote(argument.name or '')} is of type {quote(argument.type.text)}: {error}") from None


def convert(value: Any, type_: Type) -> Any:
    """A copy of the value as a shape function would see it for this type."""
    if not type_.suffixes:
        if type_.base == "ScalarType" and isinstance(value, DtypeName):
            return DTYPE_CODES[value]
        return _plain(value, runtime_type(type_))
    inner, suffix = type_.element, type_.suffixes[-1]
    if suffix == "?":
        return None if value is None else convert(value, inner)
    size = suffix[1:-1]
    if size.isdecimal() and int(size) <= MAX_LENGTH and type(value) in (int, float):
        value = [value] * int(size)
    if not isinstance(value, (list, tuple)):
        raise WrongCall("it takes a list.")
    return [convert(item, inner) for item in value]


def _plain(value: Any, type_name: str) -> Any:
    if type_name == "Tensor":
        if not isinstance(value, (list, tuple)) or any(type(size) is not int for size in value):
            raise WrongCall("a tensor is written as the list of its sizes, such as `[2, 3]`.")
        sizes = [_plain(size, "int") for size in value]
        return TypedShape(sizes, value.dtype) if isinstance(value, TypedShape) else sizes
    if type_name not in _PLAIN_TYPES:  # A device or a generator, which shape functions take as `Any`.
        return value
    classes, wanted = _PLAIN_TYPES[type_name]
    if type(value) not in classes:
        raise WrongCall(f"it takes {wanted}.")
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise WrongCall("an integer has to fit in 64 bits.")
    return float(value) if type_name == "float" else value
