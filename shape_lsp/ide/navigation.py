"""Go to definition, go to implementation, and find references."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.formats.derivatives.file import DerivativeName
from shape_lsp.formats.mlir.file import MlirFile
from shape_lsp.formats.shape_functions.mappings import Definition
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.ide.cursor import declarations_of, symbol_at
from shape_lsp.ide.kernels import KernelUse, kernels_at, kernels_of, meta_definitions
from shape_lsp.ide.shape_sources import shape_sources
from shape_lsp.model.entry import IMPLICIT
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.parts import Part, Role
from shape_lsp.model.symbols import Declaration, Reference
from shape_lsp.model.vocabulary import read_tags
from shape_lsp.text import Location
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot


def definitions(snapshot: Snapshot, offset: int) -> list[Location]:
    symbol, tags, kernels = symbol_at(snapshot, offset), snapshot.project.tags, snapshot.kernels
    match symbol and symbol.subject:
        case NativeDeclaration() as declaration:
            return _code_of(snapshot, declaration)
        case Reference() as reference:
            return [each.location for each in declarations_of(snapshot, reference)]
        case Definition() as function:
            return [function.name_location]
        case Part(Role.TAG, name) if tags and (tag := (read_tags(tags.text) or {}).get(name)):
            return [Location(tags, tag.span)]
        case Part(Role.KERNEL) if kernels:
            return _distinct(use.definitions(kernels) for use in _kernels_at(snapshot, offset))
    return []


def implementations(snapshot: Snapshot, offset: int) -> list[Location]:
    """Past a kernel to where its stub is registered. A kernel without a stub is its own implementation."""
    index = snapshot.kernels
    if index is None:
        return []
    return _distinct(use.implementations(index) or use.definitions(index)[:1] for use in _kernels_at(snapshot, offset))


def leads_to_cpp(snapshot: Snapshot, offset: int) -> bool:
    """Whether the answer at this place needs the index of kernels."""
    symbol = snapshot.symbol_at(offset)
    match symbol and symbol.subject:
        case NativeDeclaration() | Part(Role.KERNEL):
            return True
    return False


def references(snapshot: Snapshot, offset: int, with_declaration: bool) -> list[Location]:
    """An operator's entry counts as a reference when the question comes from elsewhere."""
    symbol = symbol_at(snapshot, offset)
    subject = symbol and symbol.subject
    if isinstance(subject, Definition):
        found = [subject.name_location] * with_declaration + _users_of(snapshot.project, subject)
    else:
        declarations = declarations_of(snapshot, subject)
        found = [each.location for each in declarations if with_declaration or each is not subject]
        found += [location for each in declarations for location in _places_of(snapshot.project, each)]
    return list(dict.fromkeys(found))


def _code_of(snapshot: Snapshot, declaration: NativeDeclaration) -> list[Location]:
    """Its shape functions, then its C++, then its derivative."""
    project, file, operator = snapshot.project, declaration.file, declaration.operator
    found = list(dict.fromkeys(source.location for source in shape_sources(project, declaration)))
    if (index := snapshot.kernels) and (family := file.family_of(operator)):
        unlisted = [use for use in kernels_of(file, operator) if use.dispatch_key == IMPLICIT or use.ufuncs]
        found += meta_definitions(family, index) + _distinct(use.definitions(index)[:1] for use in unlisted)
    return found + [each.location for each in project.index.uses_of(declaration) if isinstance(each, DerivativeName)]


def _kernels_at(snapshot: Snapshot, offset: int) -> list[KernelUse]:
    symbol = snapshot.symbol_at(offset)
    match symbol and symbol.subject:
        case NativeDeclaration(file=file, operator=operator):
            return kernels_of(file, operator)
        case Part(Role.KERNEL) as part if snapshot.operators:
            return kernels_at(snapshot.operators, part)
    return []


def _places_of(project: Project, declaration: Declaration) -> list[Location]:
    """Its other variants, and the places that serve it."""
    found = []
    if isinstance(declaration, NativeDeclaration) and project.is_modern:
        file, operator = declaration.file, declaration.operator
        found = [file.locate(each.at_name()) for each in file.relatives_of(operator) if each is not operator]
    return found + [each.extent for each in project.index.uses_of(declaration)]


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


def _distinct(found: Iterable[list[Location]]) -> list[Location]:
    """Each look-up reads its files anew, so equal places are not equal objects."""
    return list({(each.document.path, each.span): each for locations in found for each in locations}.values())
