"""Everywhere that an operator's result shapes are computed, as plain data."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from shape_lsp.formats.decorators.file import Table
from shape_lsp.formats.shape_functions.file import Definition
from shape_lsp.formats.shape_functions.matching import namespace_of
from shape_lsp.model.families import Operator
from shape_lsp.text import Location
from shape_lsp.workspace.shape_sources import ShapeSources
from shape_lsp.workspace.workspace import Snapshot


class SourceKind(StrEnum):
    SHAPE_FUNCTION = "shape-function"
    LOWER_BOUND = "lower-bound"
    UPPER_BOUND = "upper-bound"
    META = "meta-function"
    DECOMPOSITION = "decomposition"
    MLIR = "torch-mlir"

    @property
    def label(self) -> str:
        return self.value if self is SourceKind.MLIR else self.value.replace("-", " ").capitalize()


TORCHSCRIPT_KINDS = (SourceKind.SHAPE_FUNCTION, SourceKind.LOWER_BOUND, SourceKind.UPPER_BOUND)


class ShapeSource(NamedTuple):
    kind: SourceKind
    #: The function's name.
    name: str
    #: None if the function is imported, or in a file that is not at hand.
    definition: Definition | None
    #: The mapping string, the row of C++, or the operator in the decorator.
    registered_at: Location
    #: For an in-place operator that gets its function from another's mapping, the name of that operator.
    twin_of: str | None = None
    #: The `#if` lines under which it is registered.
    conditions: tuple[str, ...] = ()

    @property
    def location(self) -> Location:
        """The function's name where it is defined, or else where it is registered."""
        return self.definition.name_location if self.definition else self.registered_at


def shape_sources(snapshot: Snapshot, operator: Operator) -> list[ShapeSource]:
    """The sources in force, in the order of `SourceKind`."""
    sources = snapshot.sources
    if sources is None:
        return []
    return [*torchscript_sources(snapshot, operator), *_decorated(sources, operator), *_mlir(sources, operator)]


def torchscript_sources(snapshot: Snapshot, operator: Operator) -> list[ShapeSource]:
    if not (snapshot.sources and snapshot.operators):
        return []
    found = []
    for mapping, functions, twin_of in snapshot.sources.registry.bindings_of(operator, snapshot.operators):
        kinds = TORCHSCRIPT_KINDS[:1] if len(functions) == 1 else TORCHSCRIPT_KINDS[1:]
        conditions = tuple(branch.directive for branch in mapping.branches)
        base = twin_of.name if twin_of else None
        for kind, (name, definition), use in zip(kinds, functions, mapping.uses, strict=True):
            shown = name or use.location.span.of(use.location.document.text)
            found.append(ShapeSource(kind, shown, definition, mapping.literal, base, conditions))
    return found


def _decorated(sources: ShapeSources, operator: Operator) -> list[ShapeSource]:
    name = operator.schema.name
    found = []
    for table, kind in ((Table.META, SourceKind.META), (Table.DECOMPOSITION, SourceKind.DECOMPOSITION)):
        for file in sources.decorated if namespace_of(operator) == "aten" else ():
            for each in file.by_name.get(name.name, ()):
                if each.table is table and each.covers(name.overload):
                    definition = file.definition_of(each)
                    found.append(ShapeSource(kind, definition.name, definition, Location(file.document, each.span)))
    return found


def _mlir(sources: ShapeSources, operator: Operator) -> list[ShapeSource]:
    functions = (file.function_for(namespace_of(operator), operator.name, "shape") for file in sources.mlir)
    return [ShapeSource(SourceKind.MLIR, each.name, each, each.name_location) for each in functions if each]


def other_means(operator: Operator) -> str | None:
    """A sentence on how the entry itself provides for its shapes, if it does."""
    if operator.is_implicit:
        return "It decomposes implicitly, so its shapes follow from the operators that it calls."
    if operator.is_structured:
        return "It is structured, so a meta function in C++ computes its shapes."
    if "Meta" in operator.dispatch_keys:
        return "Its `Meta` kernel in C++ computes its shapes."
    return None
