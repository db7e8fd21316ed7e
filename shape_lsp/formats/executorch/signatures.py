"""The C++ that ExecuTorch's generator declares for the entries of a list."""

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.formats.executorch.file import ExecuTorchFile, reference_in
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile

#: As a kernel in `torch::executor::native` may spell them.
CPP_TYPES = {
    "Tensor": "Tensor",
    "Scalar": "Scalar",
    "int": "int64_t",
    "SymInt": "int64_t",
    "float": "double",
    "bool": "bool",
    "str": "std::string_view",
    "ScalarType": "ScalarType",
    "MemoryFormat": "MemoryFormat",
}


def listed_operators(file: ExecuTorchFile, operators: OperatorFile | None) -> Iterator[tuple[Entry, Operator]]:
    """Each entry that the generator writes C++ for, with the operator that it names or defines."""
    for entry in () if file.only_selects else file.entries:
        if word := reference_in(entry):
            operator = operators.find(word.text) if operators else None
        else:
            operator = Operator(entry, entry.schema) if entry.schema else None
        if operator and operator.entry.is_readable() and not entry.chunk.parsed.problems:
            yield entry, operator
