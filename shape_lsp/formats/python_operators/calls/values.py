"""What the source tells of an argument's value, and whether `torch.ops` converts that to a schema's type."""

from __future__ import annotations

import ast
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from shape_lsp.syntax.schema.nodes import Type

_MAX_DEPTH = 8


class Kind(StrEnum):
    """Each is worded for a message."""

    UNKNOWN = "value"
    NONE = "`None`"
    BOOL = "bool"
    INT = "int"
    FLOAT = "float"
    COMPLEX = "complex number"
    STR = "string"
    LIST = "list"
    TUPLE = "tuple"
    DICT = "dictionary"
    TENSOR = "tensor"
    DTYPE = "dtype"


class Value(NamedTuple):
    kind: Kind
    node: ast.expr
    items: tuple[Value, ...] = ()


_CONSTANTS = {type(None): Kind.NONE, bool: Kind.BOOL, int: Kind.INT, float: Kind.FLOAT, complex: Kind.COMPLEX}
_INTEGERS = {Kind.BOOL, Kind.INT}
_NUMBERS = {*_INTEGERS, Kind.FLOAT, Kind.COMPLEX}
#: What each type takes. A tensor passes for a number if it has one element, and `None` is an undefined tensor.
_TAKES = {
    "Tensor": {Kind.TENSOR, Kind.NONE},
    "int": {*_INTEGERS, Kind.TENSOR, Kind.DTYPE},
    "DeviceIndex": {*_INTEGERS, Kind.TENSOR, Kind.DTYPE},
    "SymInt": {*_INTEGERS, Kind.TENSOR},
    "float": {*_INTEGERS, Kind.FLOAT, Kind.TENSOR},
    "complex": {*_NUMBERS, Kind.TENSOR},
    "bool": {*_NUMBERS, Kind.NONE, Kind.TENSOR},
    "SymBool": {*_NUMBERS, Kind.NONE, Kind.TENSOR},
    "Scalar": {*_NUMBERS, Kind.TENSOR, Kind.DTYPE},
    "str": {Kind.STR},
    "ScalarType": {*_INTEGERS, Kind.TENSOR, Kind.DTYPE},
    "Layout": {*_INTEGERS, Kind.TENSOR},
    "MemoryFormat": {*_INTEGERS, Kind.TENSOR},
    "Device": {Kind.STR},
}


def value_of(node: ast.expr, kind_of: Callable[[ast.expr], Kind], depth: int = 0) -> Value:
    """`kind_of` answers for what is no literal."""
    match node:
        case ast.Constant(str()) | ast.JoinedStr():
            return Value(Kind.STR, node)
        case ast.Constant(value) | ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return Value(_CONSTANTS.get(type(value), Kind.UNKNOWN), node)
        case ast.List(items) | ast.Tuple(items) if depth < _MAX_DEPTH:
            kind = Kind.LIST if isinstance(node, ast.List) else Kind.TUPLE
            return Value(kind, node, tuple(value_of(each, kind_of, depth + 1) for each in items))
        case ast.Dict():
            return Value(Kind.DICT, node)
        case ast.ListComp():
            return Value(Kind.LIST, node)
    return Value(kind_of(node), node)


def refused_part(value: Value, type_: Type, *, numbers_are_tensors: bool = False) -> Value | None:
    """The value, or the item in it, that PyTorch certainly does not convert."""
    if value.kind is Kind.UNKNOWN or type_.base not in _TAKES:
        return None
    if not type_.suffixes:
        is_wrapped = numbers_are_tensors and type_.base == "Tensor" and value.kind in _NUMBERS
        return None if is_wrapped or value.kind in _TAKES[type_.base] else value
    if type_.suffixes[-1] == "?":
        is_none = value.kind is Kind.NONE
        return None if is_none else refused_part(value, type_.element, numbers_are_tensors=numbers_are_tensors)
    return _refused_in_list(value, type_)


def _refused_in_list(value: Value, type_: Type) -> Value | None:
    element = type_.element
    if value.kind in (Kind.LIST, Kind.TUPLE):
        for item in value.items:
            # Unlike a tensor on its own, one in a list cannot be undefined.
            if element.text == "Tensor" and item.kind is Kind.NONE:
                return item
            if refused := refused_part(item, element):
                return refused
        return None
    # Most lists are read by iterating, which a tensor, a dictionary and a string allow too.
    if value.kind in (Kind.TENSOR, Kind.DICT):
        return value if element.text == "Tensor" else None
    if value.kind is Kind.STR:
        is_empty = not (isinstance(value.node, ast.Constant) and value.node.value)
        return None if is_empty or element.base in ("str", "Device") else value
    is_repeated = (element.text, value.kind) in (("int", Kind.INT), ("int", Kind.BOOL), ("float", Kind.FLOAT))
    return None if is_repeated and type_.suffixes[-1] != "[]" else value
