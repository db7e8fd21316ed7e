"""What the checker knows of a value, of a function and of a name outside the function."""

from __future__ import annotations

import ast
from enum import Enum, auto
from typing import NamedTuple

from shape_lsp.formats.shape_functions.script.types import (
    BOOL,
    COMPLEX,
    FLOAT,
    INT,
    NONE,
    NUMBER,
    TENSOR,
    UNKNOWN,
    Type,
    compound,
    is_optional,
    is_subtype,
    without_none,
)


class Value(NamedTuple):
    type: Type
    #: The positions of the parameters that it may be, or be a part of.
    inputs: frozenset[int] = frozenset()
    #: It is that one parameter on every path.
    is_input: bool = False
    #: The members of a tuple, where they are known.
    parts: tuple[Value, ...] = ()
    #: The code that gave it a type which its author may not expect, such as `out = []` or `a / b`.
    origin: ast.AST | None = None
    #: A `[]` that has not been stored yet, and so can still become any list.
    is_empty_literal: bool = False

    def members(self) -> tuple[Value, ...]:
        """The members of a tuple."""
        return self.parts or tuple(Value(member, self.inputs) for member in self.type.members)

    def element(self, type_: Type) -> Value:
        """The value that indexing or iterating it gives."""
        return Value(type_, self.inputs if type_.members else frozenset(), origin=self.origin)


UNKNOWN_VALUE = Value(UNKNOWN)


def tuple_value(parts: list[Value]) -> Value:
    type_ = compound("tuple", *(part.type for part in parts))
    return UNKNOWN_VALUE if type_ == UNKNOWN else Value(type_, parts=tuple(parts))


def either(first: Value, second: Value, type_: Type) -> Value:
    """The value that may be either of two, as after an `if`."""
    parts: tuple[Value, ...] = ()
    if type_.name == first.type.name == second.type.name == "tuple":
        parts = tuple(map(either, first.members(), second.members(), type_.members))
    is_input = first.is_input and second.is_input and first.inputs == second.inputs
    return Value(type_, first.inputs | second.inputs, is_input, parts, first.origin or second.origin)


def converted(value: Value, target: Type, *, implicitly: bool = True) -> Type | None:
    """The type that a value takes where `target` is wanted, or None if it does not fit.

    `implicitly` allows the conversions between numbers, which TorchScript tries last among overloads.
    """
    actual = value.type
    if UNKNOWN in (actual, target):
        return UNKNOWN
    if is_subtype(actual, target):
        return actual
    if is_optional(target) and actual != NONE and not is_optional(actual):
        return converted(value, without_none(target), implicitly=implicitly)
    if target.name == "list":
        is_uniform_tuple = actual.name == "tuple" and all(is_subtype(each, *target.members) for each in actual.members)
        return target if value.is_empty_literal or is_uniform_tuple else None
    if actual.name == target.name == "tuple" and len(actual.members) == len(target.members):
        pairs = zip(value.members(), target.members, strict=True)
        return target if all(converted(part, wanted, implicitly=implicitly) for part, wanted in pairs) else None
    if implicitly and actual in (TENSOR, NUMBER, BOOL) and target in (INT, FLOAT, COMPLEX, NUMBER):
        return INT if (actual, target) == (BOOL, NUMBER) else target
    return None


class Parameter(NamedTuple):
    name: str
    type: Type
    has_default: bool = False
    is_keyword_only: bool = False


class Signature(NamedTuple):
    """The parameters and result of a function. It holds no syntax, so most edits of the body leave it equal."""

    parameters: tuple[Parameter, ...]
    result: Value
    #: The positions of the parameters that a call may change.
    changes: frozenset[int] = frozenset()


class Meaning(Enum):
    FUNCTION = auto()
    #: A function that is being compiled when its name comes up.
    CALLER = auto()
    IMPORT = auto()
    TYPE = auto()
    #: The `X` of `type X = ...`.
    TYPE_STATEMENT = auto()
    CONSTANT = auto()
    #: Defined only below the mapping that has the function compiled.
    TOO_LATE = auto()
    UNDEFINED = auto()
    OTHER = auto()


class Global(NamedTuple):
    """What a name means at the top level of the file."""

    meaning: Meaning
    #: For an import, its dotted name: `math.ceil`.
    path: str = ""
    type: Type = UNKNOWN
    #: For a function that has no error, its signature.
    signature: Signature | None = None
    #: For an undefined name, a function of the file that may be meant.
    similar: str | None = None
