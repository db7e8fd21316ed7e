"""The C++ functions that the entries of native_functions.yaml ask for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from shape_lsp.model.cpp.equality import aten_type_names
from shape_lsp.model.cpp.names import function_name, is_structured_kernel, meta_name
from shape_lsp.model.cpp.parameters import Parameter, impl_parameters, kernel_parameters, meta_parameters
from shape_lsp.model.cpp.types import CppTypes, NoCppForm
from shape_lsp.model.entry import IMPLICIT, Entry, Place
from shape_lsp.model.families import Family, NameGroup, Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.kernels.found import Role
from shape_lsp.model.kernels.wanted import Wanted
from shape_lsp.model.symbols import without_namespace
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.syntax.yaml.nodes import items_of


class Expected(NamedTuple):
    #: As the entry writes it. A meta function's is that of its class, without `structured_`.
    name: str
    role: Role
    wanted: Wanted
    operator: Operator
    family: Family
    #: The kernel's name in the entry, or else the operator's.
    place: Place
    dispatch_keys: tuple[str, ...]

    @property
    def bare_name(self) -> str:
        return without_namespace(self.name)

    @property
    def namespace(self) -> tuple[str, ...]:
        return (*(self.name.split("::")[:-1] or ["at"]), "meta" if self.role is Role.META else "native")

    @property
    def is_precomputed(self) -> bool:
        out = self.family.members.get(Kind.OUT)
        return bool(out and items_of(out.entry.values.get("precomputed")))

    @property
    def opening(self) -> str:
        """What its definition has before the parameters."""
        if self.role is Role.PLAIN:
            return f"{self.wanted.result} {self.bare_name}"
        if self.role is Role.IMPL:
            return f"TORCH_IMPL_FUNC({self.bare_name})"
        macro, name = f"TORCH_{'PRECOMPUTE_' * self.is_precomputed}META_FUNC", self.operator.schema.name
        return f"{macro}2({name.name}, {name.overload})" if name.overload else f"{macro}({name.name})"


class ExpectedKernels:
    """Files the entries by the bare names of their functions. An edit costs what it changes."""

    def __init__(self) -> None:
        self._file: OperatorFile | None = None
        self._entries: dict[str, dict[Entry, None]] = {}
        self._known: dict[Entry, tuple[NameGroup, list[Expected]]] = {}

    def update(self, file: OperatorFile) -> None:
        if file is self._file:
            return
        removed, added = file.yaml.changes_since(self._file.yaml if self._file else None)
        self._file = file
        for entry in removed:
            self._known.pop(entry, None)
            for name in names_in(entry):
                del self._entries[name][entry]
                if not self._entries[name]:
                    del self._entries[name]
        for entry in added:
            for name in names_in(entry):
                self._entries.setdefault(name, {})[entry] = None

    def names(self) -> list[str]:
        return list(self._entries)

    def entries(self, name: str) -> list[Entry]:
        """Those that may ask for a function of this name, even if they cannot be read."""
        return sorted(self._entries.get(name, ()), key=self._file.position_of) if self._file else []

    def named(self, name: str) -> list[Expected]:
        return [each for entry in self.entries(name) for each in self._of(entry) if each.bare_name == name]

    def _of(self, entry: Entry) -> list[Expected]:
        if not (self._file and entry.schema):
            return []
        group = self._file.group(entry.schema.name.base)
        if entry not in self._known or self._known[entry][0] is not group:
            operator = self._file.operator_of(entry)
            family = operator and self._file.family_of(operator)
            self._known[entry] = group, list(_expected(operator, family)) if operator and family else []
        return self._known[entry][1]


def names_in(entry: Entry) -> set[str]:
    names = {without_namespace(name.value) for _, name in entry.table_lines}
    if entry.schema and entry.is_implicit and not entry.has_table:
        names.add(function_name(entry.schema))
    if entry.schema and entry.delegate is not None:
        names.add(meta_name(entry.schema))
    return names


def _expected(operator: Operator, family: Family) -> Iterator[Expected]:
    entry, schema = operator.entry, operator.schema
    if entry.release.is_legacy or not entry.is_readable() or entry.flag("manual_kernel_registration"):
        return
    type_names = aten_type_names(entry.release.name)

    def expected(name: str, role: Role, place: Place, keys: list[str]) -> Iterator[Expected]:
        with suppress(NoCppForm):
            result = None
            if role is Role.PLAIN:
                types = CppTypes.of(operator, symint="_symint" in name)
                result = _as_written(types.results(schema.returns), name)
                parameters = _with_defaults(operator, types)
            else:
                parameters = impl_parameters(operator) if role is Role.IMPL else meta_parameters(operator)
            written = tuple(Parameter(_as_written(type_, name), *rest) for type_, *rest in parameters)  # type: ignore[arg-type]
            wanted = Wanted(without_namespace(name), result, written, type_names)
            yield Expected(name, role, wanted, operator, family, place, tuple(keys))

    if entry.is_implicit and not entry.has_table:
        yield from expected(function_name(schema), Role.PLAIN, entry.at_name(), [IMPLICIT])
    keys: dict[tuple[str, Role], tuple[Place, list[str]]] = {}
    for key, name in entry.kernels:
        if key.text in entry.release.dispatch_keys and all(map(str.isidentifier, name.value.split("::"))):
            role = Role.IMPL if is_structured_kernel(entry, key.text) else Role.PLAIN
            keys.setdefault((name.value, role), (entry.at(name), []))[1].append(key.text)
    out = family.members.get(Kind.OUT)
    has_structured_out = out is not None and out.entry.is_structured and out.entry.is_readable()
    # A delegate without its out variant is a mistake of its own, and leaves the types of its kernels in doubt.
    if entry.delegate is not None and not has_structured_out:
        return
    for (kernel, role), (place, listed) in keys.items():
        yield from expected(kernel, role, place, listed)
    if entry.delegate is not None and operator is family.members.get(Kind.FUNCTIONAL):
        yield from expected(meta_name(schema), Role.META, entry.at_name(), [IMPLICIT])


def _with_defaults(operator: Operator, types: CppTypes) -> list[Parameter]:
    """The generator declares no default for an out variant, and one for each of the four options."""
    schema = operator.schema
    parameters = kernel_parameters(schema, types)
    if schema.outs:
        return parameters
    defaults = ["{}" if each in schema.options else each.default for each in schema.inputs]
    return [Parameter(each.type, each.name, default) for each, default in zip(parameters, defaults, strict=True)]


def _as_written(type_: str, kernel: str) -> str:
    return _tidied(type_, "::" not in kernel)


@lru_cache(maxsize=1024)
def _tidied(type_: str, is_in_at: bool) -> str:
    """As people write it: `const Tensor&` for the generator's `const at::Tensor &`."""
    type_ = re.sub(r",(?! )", ", ", type_.replace("::std::", "std::").replace(" &", "&"))
    return type_.replace("at::", "") if is_in_at else type_
