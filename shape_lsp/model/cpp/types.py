"""The one table from schema types and defaults to C++."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from shape_lsp.model.cpp.spellings import Spellings, spellings_of
from shape_lsp.model.families import Operator
from shape_lsp.syntax.schema.nodes import Argument, Type

#: The types that are passed by value.
_VALUES = {
    "int": "int64_t",
    "float": "double",
    "bool": "bool",
    "str": "c10::string_view",
    "SymInt": "c10::SymInt",
    "SymBool": "c10::SymBool",
    "Device": "at::Device",
    "DeviceIndex": "at::DeviceIndex",
    "Dimname": "at::Dimname",
    "DimVector": "at::DimVector",
    "Generator": "at::Generator",
    "Layout": "at::Layout",
    "MemoryFormat": "at::MemoryFormat",
    "QScheme": "at::QScheme",
    "ScalarType": "at::ScalarType",
    "Storage": "at::Storage",
    "Stream": "at::Stream",
}
#: The types that have a spelling of their own, by their schema text without list sizes.
_ARGUMENTS = {
    "Tensor": "const at::Tensor &",
    "Tensor?": "const {optional}<at::Tensor> &",
    "Tensor[]": "at::TensorList",
    "Tensor?[]": "const c10::List<{optional}<at::Tensor>> &",
    "Scalar": "const at::Scalar &",
    "Scalar?": "const {optional}<at::Scalar> &",
    "Scalar[]": "at::ArrayRef<at::Scalar>",
    "int[]": "at::IntArrayRef",
    "int[]?": "at::OptionalIntArrayRef",
    "SymInt[]": "c10::SymIntArrayRef",
    "SymInt[]?": "at::OptionalSymIntArrayRef",
    "Dimname[]": "at::DimnameList",
}
_ANY_TENSOR_LIST = "const at::ITensorListRef &"
#: The same for the `meta` and `impl` functions of a structured kernel.
_STRUCTURED_ARGUMENTS = {
    "Tensor": "const at::Tensor &",
    "Tensor?": "at::OptionalTensorRef",
    "Tensor[]": _ANY_TENSOR_LIST,
    "Tensor?[]": "at::IOptTensorListRef",
    "Scalar": "const at::Scalar &",
    "Scalar?": "at::OptionalScalarRef",
    "int[]": "at::IntArrayRef",
    "int[]?": "at::OptionalIntArrayRef",
    "Dimname[]": "at::DimnameList",
}
_DEFAULTS = {"True": "true", "False": "false", "[]": "{}", "Mean": "at::Reduction::Mean", "long": "at::kLong"}


class NoCppForm(Exception):
    """Raised for what torchgen cannot write in C++ either."""


class CppTypes(NamedTuple):
    """Writes the types of one signature."""

    spellings: Spellings
    #: `SymInt` is kept rather than written `int64_t`.
    symint: bool
    #: `use_const_ref_for_mutable_tensors`
    const_mutables: bool
    in_structured_family: bool

    @staticmethod
    def of(operator: Operator, symint: bool = False) -> CppTypes:
        entry = operator.entry
        const_mutables = bool(entry.flag("use_const_ref_for_mutable_tensors"))
        return CppTypes(spellings_of(entry.release.name), symint, const_mutables, operator.is_structured)

    def argument(self, type_: Type, is_write: bool = False) -> str:
        """The C++ type of an argument of an `at::` function or a method."""
        if is_write and not self.const_mutables and type_.text in ("Tensor", "Tensor?"):
            return "at::Tensor &"
        if self.in_structured_family and _without_sizes(type_) == "Tensor[]":
            return _ANY_TENSOR_LIST
        return self._spell(self._concrete(type_), _ARGUMENTS)

    def kernel_argument(self, type_: Type, is_write: bool) -> str:
        if is_write and not self.const_mutables and type_.text == "Tensor?":
            return f"{self.spellings.optional}<at::Tensor> &"
        return self.argument(type_, is_write)

    def structured_argument(self, type_: Type) -> str:
        if type_.base == "SymInt" and type_.suffixes not in ((), ("?",)):
            # The generator knows the short names only for a list that is written with `int`.
            return self._wrap(type_, self.structured_argument(type_.element))
        return self._spell(self._concrete(type_), _STRUCTURED_ARGUMENTS)

    def result(self, type_: Type, is_write: bool = False) -> str:
        if not type_.suffixes and type_.base in ("Tensor", "Scalar"):
            if is_write and type_.base == "Tensor":
                return "const at::Tensor &" if self.const_mutables else "at::Tensor &"
            return f"at::{type_.base}"
        if type_.suffixes[-1:] == ("[]",) and not is_write and type_.text != "bool[]":
            return f"::std::vector<{self.result(type_.element)}>"
        if type_.text == "Tensor?":
            return self._wrap(type_, self.result(type_.element, is_write))
        is_value = type_.base == "bool" or all(suffix == "?" for suffix in type_.suffixes)
        if not is_value:
            raise NoCppForm
        return self._spell(type_ if self.spellings.always_returns_symint else self._concrete(type_), {})

    def results(self, returns: Sequence[Argument]) -> str:
        types = [self.result(each.type, each.is_write) for each in returns]
        if len(types) > 1:
            return f"::std::tuple<{','.join(types)}>"
        return types[0] if types else "void"

    def default(self, argument: Argument) -> str | None:
        text, type_ = argument.default, argument.type
        if text is None:
            return None
        if text == "None":
            return "{}" if type_.text == "Tensor?" else self.spellings.nullopt
        if text == "contiguous_format":
            return self.spellings.contiguous_format
        if type_.text.rstrip("?") == "str" and len(text) > 1 and text[0] == text[-1] == "'":
            return _double_quoted(text[1:-1])
        if "[" in type_.text and text[0] + text[-1] == "[]":
            return "{" + text[1:-1] + "}"
        if "[" in type_.text and self.symint and type_.base == "SymInt" and text.isdigit():
            return self.spellings.repeated_symint.format(text)
        return _DEFAULTS.get(text, text)

    def _concrete(self, type_: Type) -> Type:
        if type_.base == "SymInt" and not self.symint:
            return Type("int" + "".join(type_.suffixes), "int", type_.suffixes)
        return type_

    def _spell(self, type_: Type, table: dict[str, str]) -> str:
        if spelling := table.get(_without_sizes(type_)):
            return spelling.format(optional=self.spellings.optional)
        if type_.suffixes:
            return self._wrap(type_, self._spell(type_.element, table))
        if type_.base not in _VALUES:
            raise NoCppForm
        return _VALUES[type_.base]

    def _wrap(self, type_: Type, element: str) -> str:
        """The optional or the list around an element that is already in C++."""
        suffix = type_.suffixes[-1]
        if suffix == "?":
            return f"{self.spellings.optional}<{element}>"
        if element != "bool":
            return f"at::ArrayRef<{element}>"
        if suffix == "[]":
            raise NoCppForm
        return f"::std::array<bool,{suffix[1:-1]}>"


def _without_sizes(type_: Type) -> str:
    return type_.base + "".join(suffix if suffix == "?" else "[]" for suffix in type_.suffixes)


def _double_quoted(content: str) -> str:
    requoted = {'"': '\\"', "\\'": "'"}
    return '"' + re.sub(r'\\.|"', lambda match: requoted.get(match[0], match[0]), content) + '"'
