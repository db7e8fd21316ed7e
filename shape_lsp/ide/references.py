"""Every place that names or implements an operator, for the editor and for `shape-lsp references`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shape_lsp.formats.decorators.file import DECOMPOSITION
from shape_lsp.formats.mlir.file import MlirFile
from shape_lsp.formats.shape_functions.mappings import Definition
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.ide.cursor import declarations_of, symbol_at
from shape_lsp.ide.kernels import kernels_of, meta_definitions
from shape_lsp.ide.registrations import definitions_of, registrations_of
from shape_lsp.model.custom_operators import CALL, CustomFile, Registration
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.symbols import ATEN, Declaration, Reference
from shape_lsp.text import Location, Span
from shape_lsp.workspace.mentions import mentions
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

#: These may name an operator without serving it.
_NAMING_KINDS = ("formula", "deprecated", DECOMPOSITION)


class Use(NamedTuple):
    #: "declaration", "variant", "kernel", "function" (a fake or a gradient), "string", or the `kind` of a reference.
    kind: str
    location: Location


def references(snapshot: Snapshot, offset: int, with_declaration: bool) -> list[Location]:
    """All but the strings. An operator's entry counts as a reference when the question comes from elsewhere."""
    symbol = symbol_at(snapshot, offset)
    subject = symbol and symbol.subject
    if isinstance(subject, Definition):
        return list(dict.fromkeys([subject.name_location] * with_declaration + _users_of(snapshot.project, subject)))
    own = subject.location if isinstance(subject, Declaration) and not with_declaration else None
    return [each.location for each in uses_of(snapshot, declarations_of(snapshot, subject)) if each.location != own]


def operators_at(snapshot: Snapshot, offset: int) -> list[Declaration]:
    symbol = symbol_at(snapshot, offset)
    return declarations_of(snapshot, symbol and symbol.subject)


def uses_of(snapshot: Snapshot, declarations: Sequence[Declaration]) -> list[Use]:
    """The declarations themselves, and what the indexes know of them."""
    found = [Use("declaration", each.location) for each in declarations]
    found += [use for each in declarations for use in _uses_of_one(snapshot, each)]
    # Each look-up of a kernel reads its file anew, so equal places are not equal objects.
    firsts: dict[tuple[Path, Span], Use] = {}
    for use in found:
        firsts.setdefault((use.location.document.path, use.location.span), use)
    return list(firsts.values())


def registered_uses(project: Project, declarations: Sequence[Declaration]) -> list[Use]:
    """The places in the project's C++ and Python that name the operators, and the functions registered there."""
    named = [each for declaration in declarations for each in project.custom_operators.references_to(declaration)]
    registered = {each.location for each in named if isinstance(each, Registration)}
    named = [each for each in named if not (each.kind == CALL and _is_operand(each, registered))]
    functions = (
        Use("kernel" if each.kind == Registration.kind else "function", place)
        for each in registrations_of(project, declarations)
        for place in definitions_of(project, each)
    )
    return [*(Use(each.kind, each.extent) for each in named), *dict.fromkeys(functions)]


def _is_operand(use: Reference, registered: set[Location]) -> bool:
    """In `op.register_fake` and `register_fake(op)`, `op` is a part of the registration, and no call."""
    document, whole = use.expression
    return any(each.document is document and each.span.overlaps(whole) for each in registered)


def strings_naming(project: Project, declarations: Sequence[Declaration], known: list[Location]) -> list[Use]:
    """The `"aten::name"` strings outside the known places. This reads every source of the tree."""
    names = {each.id.text for each in declarations if each.id.namespace == ATEN}
    return [
        Use("string", place)
        for place in (mentions(project.files, project.tree, names) if project.tree and names else ())
        if not any(each.document.path == place.document.path and each.span.overlaps(place.span) for each in known)
    ]


def _uses_of_one(snapshot: Snapshot, declaration: Declaration) -> Iterator[Use]:
    project = snapshot.project
    native = declaration if isinstance(declaration, NativeDeclaration) and project.is_modern else None
    if native:
        others = (each for each in native.file.relatives_of(native.operator) if each is not native.operator)
        yield from (Use("variant", native.file.locate(each.at_name())) for each in others)
    if snapshot.file(CustomFile):
        yield from registered_uses(project, [declaration])
    named = project.index.references_to(declaration)
    yield from (Use(each.kind, each.extent) for each in project.index.uses_of(declaration))
    yield from (Use(each.kind, each.extent) for each in named if each.kind in _NAMING_KINDS)
    if native and (index := snapshot.kernels):
        family = native.file.family_of(native.operator)
        yield from (Use("kernel", each) for each in (meta_definitions(family, index) if family else ()))
        for use in kernels_of(native.file, native.operator):
            yield from (Use("kernel", each) for each in use.definitions(index)[:1])


def _users_of(project: Project, function: Definition) -> list[Location]:
    """A shape function's operators. One that is not in the YAML is shown by its mapping string."""
    registry = Registry(project)
    # The generated copy of a function stands for its source.
    is_copy = any(function in table.functions for table in registry.tables)
    source = registry.function_named(function.name) if is_copy else None
    found = []
    for mapping in registry.mappings_to(source or function):
        found += [each.location for each in project.index.resolve(mapping)] or [mapping.literal]
    for file in project.files_of(MlirFile):
        found += [file.at(span) for span in file.upstream_uses if span.of(file.document.text) == function.name]
    return found
