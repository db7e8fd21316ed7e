"""Go to definition and find references."""

from __future__ import annotations

from shape_lsp.formats.decorators.file import Registration
from shape_lsp.formats.mlir.file import MlirFunction
from shape_lsp.formats.shape_functions.file import Definition, Mapping
from shape_lsp.ide.shapes.sources import shape_sources
from shape_lsp.ide.shapes.targets import operators_named_by, target_at
from shape_lsp.model.families import Operator
from shape_lsp.text import Location
from shape_lsp.workspace.workspace import Snapshot


def definitions(snapshot: Snapshot, offset: int) -> list[Location]:
    target = target_at(snapshot, offset)
    match target and target.subject:
        case Operator() as operator:
            return list(dict.fromkeys(source.location for source in shape_sources(snapshot, operator)))
        case Mapping() | Registration() | MlirFunction() as subject:
            return _entries_of(snapshot, subject)
        case Definition() as function:
            return [function.name_location]
    return []


def references(snapshot: Snapshot, offset: int, with_declaration: bool) -> list[Location]:
    """For a shape function, its operators; one that is not in the YAML is shown by its mapping string."""
    target = target_at(snapshot, offset)
    match target and target.subject:
        case MlirFunction() as function:
            declaration, found = function.name_location, _entries_of(snapshot, function)
        case Definition() as function:
            declaration, found = function.name_location, _users_of(snapshot, function)
        case Operator() as operator if snapshot.operators and snapshot.sources:
            declaration = snapshot.operators.locate(operator.at_name())
            found = [mapping.literal for mapping in snapshot.sources.registry.mappings_of(operator)]
            found += [source.registered_at for source in shape_sources(snapshot, operator)]
        case _:
            return []
    return list(dict.fromkeys([declaration, *found] if with_declaration else found))


def _users_of(snapshot: Snapshot, function: Definition) -> list[Location]:
    sources = snapshot.sources
    assert sources
    # The generated copy of a function stands for its source.
    is_copy = sources.own_table is not None and function in sources.own_table.functions
    source = sources.registry.function_named(function.name) if is_copy else None
    found = []
    for mapping in sources.registry.mappings_to(source or function):
        found += _entries_of(snapshot, mapping) or [mapping.literal]
    for file in sources.mlir:
        calls = (span for span in file.upstream_uses if span.of(file.document.text) == function.name)
        found += [Location(file.document, span) for span in calls]
    return found


def _entries_of(snapshot: Snapshot, subject: Mapping | Registration | MlirFunction) -> list[Location]:
    file = snapshot.operators
    return [file.locate(operator.at_name()) for operator in operators_named_by(snapshot, subject)] if file else []
