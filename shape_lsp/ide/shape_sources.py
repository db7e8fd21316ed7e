"""Everywhere that an operator's result shapes are computed, as plain data."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple

from shape_lsp.formats.shape_functions.mappings import Definition
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.text import Location
from shape_lsp.workspace.project import Project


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
    #: The function's name where it is defined, or else where it is registered.
    location: Location
    #: The mapping string, the row of C++, or the operator in the decorator.
    registered_at: Location
    #: A TorchScript function, unless it is imported or in a file that is not at hand.
    definition: Definition | None = None
    #: For an in-place operator that gets its function from another's mapping, the name of that operator.
    twin_of: str | None = None
    #: The `#if` lines under which it is registered.
    conditions: tuple[str, ...] = ()


def shape_sources(project: Project, declaration: NativeDeclaration) -> list[ShapeSource]:
    """The sources in force, in the order of `SourceKind`."""
    uses = project.index.uses_of(declaration)
    return torchscript_sources(project, declaration) + [
        ShapeSource(kind, each.function.text, each.function, each.location)
        for kind in SourceKind
        for each in uses
        if each.kind == kind and each.function
    ]


def torchscript_sources(project: Project, declaration: NativeDeclaration) -> list[ShapeSource]:
    found = []
    for mapping, functions, twin_of in Registry(project).bindings_of(declaration.operator, declaration.file):
        kinds = TORCHSCRIPT_KINDS[:1] if len(functions) == 1 else TORCHSCRIPT_KINDS[1:]
        conditions = tuple(branch.directive for branch in mapping.branches)
        base = twin_of.name if twin_of else None
        for kind, (name, definition), use in zip(kinds, functions, mapping.uses, strict=True):
            shown = name or use.location.text
            location = definition.name_location if definition else mapping.literal
            found.append(ShapeSource(kind, shown, location, mapping.literal, definition, base, conditions))
    return found


def other_means(operator: Operator) -> str | None:
    """A sentence on how the entry itself provides for its shapes, if it does."""
    if operator.is_implicit:
        return "It is CompositeImplicitAutograd, so its shapes follow from the operators that it calls."
    if operator.is_structured:
        return "It is structured, so a meta function in C++ computes its shapes."
    if "Meta" in operator.dispatch_keys:
        return "Its `Meta` kernel in C++ computes its shapes."
    return None
