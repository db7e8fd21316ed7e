"""Finds the operator that a mapping reaches. As in PyTorch, the signature decides; the overload name plays no part."""

from __future__ import annotations

import re
from functools import lru_cache
from weakref import WeakKeyDictionary

from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.schema.jit_defaults import INTEGERS
from shape_lsp.syntax.schema.nodes import OperatorName, Schema, Type

_SAME_AT_RUN_TIME = dict.fromkeys(INTEGERS, "int") | {"SymBool": "bool", "Dimname": "str"}

#: The type and name of each argument, how many are positional, and the types of the returns.
Key = tuple[tuple[tuple[str, str | None], ...], int, tuple[str, ...]]

_overloads: WeakKeyDictionary[OperatorFile, dict[str, list[Operator]]] = WeakKeyDictionary()


def runtime_base(type_: Type) -> str:
    return _SAME_AT_RUN_TIME.get(type_.base, type_.base)


@lru_cache(maxsize=1024)
def runtime_type(type_: Type) -> str:
    """The type that a value has at run time."""
    return runtime_base(type_) + re.sub(r"\[[^]]+", "[", "".join(type_.suffixes))


def compared_type(type_: Type) -> str:
    """The type as the JIT compares it. Unlike `SymInt`, `SymBool` keeps its own name there."""
    return "SymBool" + runtime_type(type_).removeprefix("bool") if type_.base == "SymBool" else runtime_type(type_)


@lru_cache(maxsize=2048)
def signature_key(schema: Schema) -> Key:
    """What the JIT compares, besides the namespace and the name."""
    returns = tuple(compared_type(result.type) for result in schema.returns)
    arguments = tuple((compared_type(argument.type), argument.name) for argument in schema.arguments)
    return arguments, len(schema.positional), returns


def namespace_of(operator: Operator) -> str:
    return (operator.entry.schema and operator.entry.schema.namespace) or "aten"


def single_quoted(text: str) -> str:
    """PyTorch's generator pastes a mapping between double quotes, without escapes."""
    return text if "'" in text else text.replace('"', "'")


def mapping_string(operator: Operator) -> str:
    """The operator's schema as a mapping writes it."""
    text = single_quoted(operator.schema.text[operator.schema.name_span.start :])
    return f"{namespace_of(operator)}::{text}"


def overloads_in(namespace: str, name: OperatorName, operators: OperatorFile) -> list[Operator]:
    """Every overload of a name. Working out the generated ones takes time, so that is done once for each file."""
    known = _overloads.setdefault(operators, {})
    if name.name not in known:
        known[name.name] = operators.overloads(name)
    return [each for each in known[name.name] if namespace_of(each) == namespace]


def operator_named(namespace: str, name: OperatorName, operators: OperatorFile) -> Operator | None:
    return next((each for each in overloads_in(namespace, name, operators) if each.name == name.text), None)


def candidates(schema: Schema, operators: OperatorFile) -> list[Operator]:
    """The overloads that a mapping's name selects."""
    return overloads_in(schema.namespace or "aten", schema.name, operators)


def same_signature(schema: Schema, overloads: list[Operator]) -> Operator | None:
    key = signature_key(schema)
    return next((operator for operator in overloads if signature_key(operator.schema) == key), None)


def reached_operator(schema: Schema, operators: OperatorFile) -> Operator | None:
    if schema.problems or not schema.namespace:
        return None
    return same_signature(schema, candidates(schema, operators))


def reaches(schema: Schema, operator: Operator) -> bool:
    """A missing `aten::` is overlooked: it is an error of its own, and PyTorch's checked-in table has it."""
    return (
        schema.name.name == operator.schema.name.name
        and (schema.namespace or "aten") == namespace_of(operator)
        and not schema.problems
        and signature_key(schema) == signature_key(operator.schema)
    )
