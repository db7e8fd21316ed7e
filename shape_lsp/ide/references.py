"""Find references."""

from __future__ import annotations

from shape_lsp.formats.mlir.file import MlirFile
from shape_lsp.formats.shape_functions.mappings import Definition
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.ide.cursor import declarations_of, symbol_at
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.symbols import Declaration
from shape_lsp.text import Location
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot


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
