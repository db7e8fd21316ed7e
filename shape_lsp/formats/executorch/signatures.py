"""The C++ that ExecuTorch's generator declares for the entries of a list."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from shape_lsp.formats.executorch.file import ExecuTorchFile, reference_in
from shape_lsp.model.cpp.equality import TypeNames
from shape_lsp.model.cpp.parameters import Parameter
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.kernels.wanted import Wanted
from shape_lsp.syntax.schema.nodes import Type
from shape_lsp.syntax.yaml.nodes import items_of, string_of, value_under
from shape_lsp.text import Location

CPP_TYPES = {
    "Tensor": "torch::executor::Tensor",
    "Scalar": "torch::executor::Scalar",
    "int": "int64_t",
    "SymInt": "int64_t",
    "float": "double",
    "bool": "bool",
    "str": "std::string_view",
    "ScalarType": "torch::executor::ScalarType",
    "MemoryFormat": "torch::executor::MemoryFormat",
}
_CONTEXT = Parameter("torch::executor::KernelRuntimeContext&", "context")
_TYPE_NAMES = TypeNames(
    ("torch", "executor", "executorch", "aten", "runtime", "etensor", "exec_aten"),
    ("ArrayRef", "KernelRuntimeContext", "MemoryFormat", "Scalar", "ScalarType", "Tensor"),
    {
        "IntArrayRef": "ArrayRef<int64_t>",
        "OptionalIntArrayRef": "optional<ArrayRef<int64_t>>",
        "RuntimeContext": "KernelRuntimeContext",
        "TensorList": "ArrayRef<Tensor>",
    },
)


def listed_operators(file: ExecuTorchFile, operators: OperatorFile | None) -> Iterator[tuple[Entry, Operator]]:
    """Each entry that the generator writes C++ for, with the operator that it names or defines."""
    for entry in () if file.only_selects else file.entries:
        if word := reference_in(entry):
            operator = operators.find(word.text) if operators else None
        else:
            operator = Operator(entry, entry.schema) if entry.schema else None
        if operator and operator.entry.is_readable() and not entry.chunk.parsed.problems:
            yield entry, operator


class Kernel(NamedTuple):
    """A function that the generated code calls."""

    #: The value of `kernel_name`.
    place: Location
    scope: tuple[str, ...]
    #: It is for an ATen operator, for which ExecuTorch's own libraries have kernels too.
    is_aten: bool
    wanted: Wanted


#: Each source of a project asks for the same lists.
_known: WeakKeyDictionary[ExecuTorchFile, tuple[OperatorFile | None, list[Kernel]]] = WeakKeyDictionary()


def kernels_of(file: ExecuTorchFile, operators: OperatorFile | None) -> list[Kernel]:
    if file not in _known or _known[file][0] is not operators:
        _known[file] = operators, list(_kernels(file, operators))
    return _known[file][1]


def _kernels(file: ExecuTorchFile, operators: OperatorFile | None) -> Iterator[Kernel]:
    for entry, operator in listed_operators(file, operators):
        schema, is_const = operator.schema, bool(entry.flag("use_const_ref_for_mutable_tensors"))
        if any(each.type.base not in CPP_TYPES for each in schema.arguments + schema.returns):
            continue
        arguments = [
            Parameter(_argument(each.type, each.is_write and not is_const), each.name or "")
            for each in schema.inputs + schema.outs
        ]
        results = [_result(each.type, each.is_write, is_const) for each in schema.returns]
        result = f"std::tuple<{', '.join(results)}>" if len(results) > 1 else results[0] if results else "void"
        for item in items_of(entry.values.get("kernels")):
            node = value_under(item, "kernel_name")
            if node and (written := string_of(node)):
                *namespaces, name = written.split("::")
                wanted = Wanted(name, result, (_CONTEXT, *arguments), _TYPE_NAMES)
                scope = (*(namespaces or ["at"]), "native")
                yield Kernel(file.locate(entry.at(node)), scope, operator.entry is not entry, wanted)


def _argument(type_: Type, is_mutable: bool) -> str:
    if type_.base in ("Tensor", "Scalar") and type_.suffixes in ((), ("?",)):
        return f"{CPP_TYPES['Tensor']}&" if is_mutable and type_.base == "Tensor" else f"const {_value(type_)}&"
    return _value(type_)


def _value(type_: Type) -> str:
    if not type_.suffixes:
        return CPP_TYPES[type_.base]
    return f"{'std::optional' if type_.suffixes[-1] == '?' else 'torch::executor::ArrayRef'}<{_value(type_.element)}>"


def _result(type_: Type, is_write: bool, is_const: bool) -> str:
    if is_write:
        return "const " * is_const + _value(type_) + "&"
    return f"std::vector<{_value(type_.element)}>" if type_.suffixes[-1:] == ("[]",) else _value(type_)
