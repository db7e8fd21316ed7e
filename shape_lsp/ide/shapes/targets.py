"""What the cursor is on, and the links between operators and shape functions."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.ide.cursor import operator_at
from shape_lsp.operators.families import Operator
from shape_lsp.shapes.file import Mapping, ShapeFile, ShapeFunction
from shape_lsp.shapes.matching import reached_operator
from shape_lsp.text import Span
from shape_lsp.workspace.workspace import Snapshot


class Target(NamedTuple):
    span: Span
    subject: Operator | Mapping | ShapeFunction


def target_at(snapshot: Snapshot, offset: int) -> Target | None:
    if found := operator_at(snapshot, offset):
        return Target(*found)
    targets = _in_shape_file(snapshot.shape_file) if snapshot.shape_file else []
    return next((target for target in targets if target.span.touches(offset)), None)


def _in_shape_file(file: ShapeFile) -> list[Target]:
    targets = [Target(function.name_location.span, function) for function in file.functions]
    for mapping in file.mappings:
        targets.append(Target(mapping.literal.span, mapping))
        targets += [Target(use.location.span, use.function) for use in mapping.uses if use.function]
    return targets


def operator_of(snapshot: Snapshot, mapping: Mapping) -> Operator | None:
    return reached_operator(mapping.schema, snapshot.operators) if snapshot.operators else None


def mappings_of(snapshot: Snapshot, operator: Operator) -> list[Mapping]:
    """Every mapping that reaches an operator, in the order of the files."""
    name = operator.schema.name.name
    named = (mapping for file in snapshot.shapes for mapping in file.mappings if mapping.schema.name.name == name)
    return [
        mapping
        for mapping in named
        if (reached := operator_of(snapshot, mapping))
        and (reached.entry, reached.name) == (operator.entry, operator.name)
    ]


def shape_functions_of(snapshot: Snapshot, operator: Operator) -> list[tuple[str, ShapeFunction]]:
    """The functions in force, each with its role. As in PyTorch, a later mapping replaces an earlier one."""
    latest = {len(mapping.uses): mapping for mapping in mappings_of(snapshot, operator)}
    roles = {1: ("Shape function",), 2: ("Lower bound", "Upper bound")}
    return [
        (role, use.function)
        for count, names in roles.items()
        if count in latest
        for role, use in zip(names, latest[count].uses, strict=True)
        if use.function
    ]
