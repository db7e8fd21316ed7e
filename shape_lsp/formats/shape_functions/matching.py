"""Finds the operator that a mapping reaches. As in PyTorch, the signature decides; the overload name plays no part."""

from __future__ import annotations

import re
from functools import lru_cache

from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.symbols import ATEN
from shape_lsp.syntax.schema.jit_defaults import INTEGERS
from shape_lsp.syntax.schema.nodes import Argument, OperatorName, Schema, Type

_SAME_AT_RUN_TIME = dict.fromkeys(INTEGERS, "int") | {"SymBool": "bool", "Dimname": "str"}

#: The type and name of each argument, how many are positional, and the types of the returns.
Key = tuple[tuple[tuple[str, str | None], ...], int, tuple[str, ...]]

#: The loader knows these functions by name, and gives an operator's in-place twin the second.
TWIN_FUNCTIONS = {"unary": "unary", "broadcast": "broadcast_inplace"}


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


def single_quoted(text: str) -> str:
    """PyTorch's generator pastes a mapping between double quotes, without escapes."""
    return text if "'" in text else text.replace('"', "'")


def mapping_string(operator: Operator) -> str:
    """The operator's schema as a mapping writes it."""
    text = single_quoted(operator.schema.text[operator.schema.name_span.start :])
    return f"{operator.namespace}::{text}"


def candidates(schema: Schema, operators: OperatorFile) -> list[Operator]:
    """The overloads that a mapping's name selects."""
    return operators.overloads(schema.name, schema.namespace or ATEN)


def same_signature(schema: Schema, overloads: list[Operator]) -> Operator | None:
    key = signature_key(schema)
    return next((operator for operator in overloads if signature_key(operator.schema) == key), None)


def reached_operator(schema: Schema, operators: OperatorFile) -> Operator | None:
    if schema.problems or not schema.namespace:
        return None
    return same_signature(schema, candidates(schema, operators))


def reaches(schema: Schema, declared: Schema, namespace: str) -> bool:
    """A missing `aten::` is overlooked: it is an error of its own, and PyTorch's checked-in table has it."""
    return (
        schema.name.name == declared.name.name
        and (schema.namespace or ATEN) == namespace
        and not schema.problems
        and signature_key(schema) == signature_key(declared)
    )


def _inplace_twin(base: Operator, operators: OperatorFile) -> Operator | None:
    """The first overload of `name_` that takes the same arguments, and writes to its first and returns it."""
    variants = operators.overloads(OperatorName(base.schema.name.name + "_"), base.namespace)
    return next((variant for variant in variants if _is_twin(variant.schema, base.schema)), None)


def twin_bases(operator: Operator, operators: OperatorFile) -> list[Operator]:
    """The operators of which the loader takes this one for the in-place twin."""
    name = operator.schema.name
    if not name.name.endswith("_"):
        return []
    bases = operators.overloads(OperatorName(name.name[:-1]), operator.namespace)
    return [base for base in bases if (twin := _inplace_twin(base, operators)) and twin.name == operator.name]


def _is_twin(twin: Schema, base: Schema) -> bool:
    return (
        len(twin.arguments) == len(base.arguments) > 0
        and len(twin.returns) == len(base.returns) > 0
        and all(map(_fits, base.arguments, twin.arguments))
        and all(map(_fits, twin.returns, base.returns))
        and twin.arguments[0].is_write
        and twin.returns[0].is_write
    )


def _fits(given: Argument, wanted: Argument) -> bool:
    """Whether the first is a subtype of the second, under the same name."""
    own, other = compared_type(given.type), compared_type(wanted.type)
    wider = ("Scalar", "Scalar?") if own in ("int", "float", "complex") else ()
    return given.name == wanted.name and other in (own, own + "?", *wider)
