"""How well the parameters of a C++ function fit an operator's schema."""

from __future__ import annotations

import re
from functools import lru_cache

from shape_lsp.model.cpp.spellings import Spellings
from shape_lsp.model.cpp.types import CppTypes, NoCppForm
from shape_lsp.syntax.schema.nodes import Argument, Schema

_ALIASES = {
    "IntArrayRef": "ArrayRef<int64_t>",
    "SymIntArrayRef": "ArrayRef<SymInt>",
    "OptionalIntArrayRef": "OptionalArrayRef<int64_t>",
    "OptionalSymIntArrayRef": "OptionalArrayRef<SymInt>",
    "DimnameList": "ArrayRef<Dimname>",
    "TensorList": "ArrayRef<Tensor>",
    # A different type, but which of the two a kernel takes depends on its family, not on its schema.
    "ITensorListRef": "ArrayRef<Tensor>",
}


def kernel_types(schema: Schema, kernel: str, is_structured: bool) -> list[str]:
    """The types that a kernel should take, as far as its schema and its name tell."""
    types = CppTypes(Spellings(), "_symint" in kernel, const_mutables=False, in_structured_family=False)

    def spelled(argument: Argument) -> str:
        try:
            if is_structured:
                return types.structured_argument(argument.type)
            return types.kernel_argument(argument.type, argument.is_write)
        except NoCppForm:  # The oldest releases write C++ types in their schemas.
            return argument.type.text

    return [spelled(each) for each in schema.inputs + schema.outs]


def differences(written: tuple[str, ...], wanted: list[str]) -> tuple[bool, int, int]:
    """Whether the counts differ, how many types differ in more than how they are passed, and how many differ at all."""
    pairs = [(_resolved(one), _resolved(other)) for one, other in zip(written, wanted, strict=False)]
    unrelated = sum(_value_type(one) != _value_type(other) for one, other in pairs)
    return len(written) != len(wanted), unrelated, sum(one != other for one, other in pairs)


@lru_cache(maxsize=1000)
def _resolved(type_: str) -> str:
    """A type without namespaces, aliases and the spaces around its punctuation."""
    bare = re.sub(r"\b\w++::|::|\B | \B", "", type_.replace("const ::", "const "))
    return re.sub(r"\w+", lambda word: _ALIASES.get(word[0], word[0]), bare)


def _value_type(resolved: str) -> str:
    """What is left of a type without the parts that vary by release, by flag and by mistake."""
    return re.sub(r"const |[&<>]|[oO]ptional", "", resolved).replace("SymInt", "int64_t")
