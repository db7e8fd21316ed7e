"""The C++ functions behind an operator."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.model.cpp.names import is_structured_kernel, kernel_name
from shape_lsp.model.cpp.signatures import kernel_signature
from shape_lsp.model.entry import IMPLICIT, UFUNC_BACKENDS, Entry
from shape_lsp.model.families import Family, Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.kernels.ufuncs import loops_of
from shape_lsp.model.parts import Part
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.text import Location
from shape_lsp.workspace.kernel_index import KernelIndex


class KernelUse(NamedTuple):
    """A function that somebody writes, and a key under which it serves an operator."""

    dispatch_key: str
    name: str
    #: The operator whose entry names it: for a delegating one, its out variant.
    owner: Operator
    family: Family
    #: If torchgen makes it from the loops of a ufunc, the functions that those name.
    ufuncs: tuple[str, ...] = ()

    @property
    def signature(self) -> str:
        if self.ufuncs:
            parameters = ", ".join(f"T {each.name}" for each in self.owner.schema.inputs)
            return f"template <typename T> T ufunc::{self.ufuncs[0]}({parameters})"
        return kernel_signature(self.owner, self.family, self.dispatch_key)

    @property
    def is_structured(self) -> bool:
        return is_structured_kernel(self.owner.entry, self.dispatch_key)

    def definitions(self, index: KernelIndex) -> list[Location]:
        if self.ufuncs:
            return [location for name in self.ufuncs for location in index.ufunc_definitions(name)]
        return index.definitions(self.name, self.dispatch_key, self.is_structured, self.owner.schema)

    def implementations(self, index: KernelIndex) -> list[Location]:
        return index.implementations(self.name, self.dispatch_key, self.is_structured, self.owner.schema)


def kernels_of(file: OperatorFile, operator: Operator) -> list[KernelUse]:
    family = file.family_of(operator)
    if family is None or operator.is_generated:
        return []
    entry, out = operator.entry, family.members.get(Kind.OUT)
    owners = dict.fromkeys(_keys_of(entry), operator)
    if entry.is_implicit:
        owners[IMPLICIT] = operator
    if entry.delegate and out and not out.is_generated:
        owners = {key: out for key in _keys_of(out.entry) if is_structured_kernel(out.entry, key)} | owners
    return [
        KernelUse(key, name, owner, family, _ufuncs(owner.entry, key))
        for key, owner in owners.items()
        if (name := kernel_name(owner, key))
    ]


def _keys_of(entry: Entry) -> list[str]:
    return [*(UFUNC_BACKENDS if entry.ufunc_loops() else ()), *(kernel.key.text for kernel in entry.kernels)]


def _ufuncs(entry: Entry, key: str) -> tuple[str, ...]:
    names = (loop.function for loop in loops_of(entry) if key in loop.dispatch_keys)
    return () if entry.kernel(key) else tuple(dict.fromkeys(names))


def kernels_at(file: OperatorFile, part: Part) -> list[KernelUse]:
    """The uses of the kernel name under the cursor, one for each of its keys."""
    operator = file.operator_of(part.entry)
    uses = kernels_of(file, operator) if operator else []
    return [
        use._replace(ufuncs=(part.text,)) if use.ufuncs else use
        for use in uses
        if use.dispatch_key in part.dispatch_keys and use.owner.entry is part.entry
    ]


def meta_definitions(family: Family, index: KernelIndex) -> list[Location]:
    functional = family.members.get(Kind.FUNCTIONAL)
    return index.meta_definitions(functional.schema) if functional and functional.is_structured else []
