"""Finds the operator that a mapping reaches. As in PyTorch, the signature decides; the overload name plays no part."""

from __future__ import annotations

import re
from functools import lru_cache

from shape_lsp.operators.families import Operator
from shape_lsp.operators.file import OperatorFile
from shape_lsp.syntax.schema import Argument, Schema, Type

_INTEGERS = ("SymInt", "ScalarType", "Layout", "MemoryFormat", "DeviceIndex")
_SAME_AT_RUN_TIME = dict.fromkeys(_INTEGERS, "int") | {"SymBool": "bool", "Dimname": "str"}

Key = tuple[tuple[tuple[str, str | None], ...], int, tuple[str, ...]]


@lru_cache(maxsize=1024)
def runtime_type(type_: Type) -> str:
    """The type as the JIT compares it."""
    return _SAME_AT_RUN_TIME.get(type_.base, type_.base) + re.sub(r"\d+", "", "".join(type_.suffixes))


def runtime_parameter(argument: Argument) -> tuple[str, str | None]:
    return runtime_type(argument.type), argument.name


def _key(schema: Schema) -> Key:
    returns = tuple(runtime_type(result.type) for result in schema.returns)
    return tuple(map(runtime_parameter, schema.arguments)), len(schema.positional), returns


def namespace_of(operator: Operator) -> str:
    return (operator.entry.schema and operator.entry.schema.namespace) or "aten"


def candidates(schema: Schema, operators: OperatorFile) -> list[Operator]:
    """The overloads that a mapping's name selects."""
    return [each for each in operators.overloads(schema.name) if namespace_of(each) == (schema.namespace or "aten")]


def same_signature(schema: Schema, overloads: list[Operator]) -> Operator | None:
    key = _key(schema)
    return next((operator for operator in overloads if _key(operator.schema) == key), None)


def reached_operator(schema: Schema, operators: OperatorFile) -> Operator | None:
    if schema.problems or not schema.namespace:
        return None
    return same_signature(schema, candidates(schema, operators))
