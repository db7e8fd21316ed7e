"""Go to definition and find references."""

from __future__ import annotations

from shape_lsp.ide.shapes.targets import mappings_of, operator_of, shape_functions_of, target_at
from shape_lsp.operators.families import Operator
from shape_lsp.shapes.file import Mapping, ShapeFunction
from shape_lsp.text import Location
from shape_lsp.workspace.workspace import Snapshot


def definitions(snapshot: Snapshot, offset: int) -> list[Location]:
    target = target_at(snapshot, offset)
    match target and target.subject:
        case Operator() as operator:
            return [function.name_location for _, function in shape_functions_of(snapshot, operator)]
        case Mapping() as mapping if entry := _entry_of(snapshot, mapping):
            return [entry]
        case ShapeFunction() as function:
            return [function.name_location]
    return []


def references(snapshot: Snapshot, offset: int, with_declaration: bool) -> list[Location]:
    """For a shape function, its operators; one that is not in the YAML is shown by its mapping string."""
    target = target_at(snapshot, offset)
    match target and target.subject:
        case ShapeFunction() as function if snapshot.shape_file:
            declaration = function.name_location
            mappings = (
                each for each in snapshot.shape_file.mappings if any(use.function is function for use in each.uses)
            )
            found = [_entry_of(snapshot, mapping) or mapping.literal for mapping in mappings]
        case Operator() as operator if snapshot.operators:
            declaration = snapshot.operators.locate(operator.at_name())
            found = [mapping.literal for mapping in mappings_of(snapshot, operator)]
        case _:
            return []
    return list(dict.fromkeys([declaration] * with_declaration + found))


def _entry_of(snapshot: Snapshot, mapping: Mapping) -> Location | None:
    operator = operator_of(snapshot, mapping)
    return snapshot.operators.locate(operator.at_name()) if operator and snapshot.operators else None
