"""A shape function gets its arguments by position, so a change of its mapping can hand it other ones."""

from __future__ import annotations

from shape_lsp.formats.shape_functions.mappings import Definition, ShapeFunction
from shape_lsp.formats.shape_functions.matching import runtime_type
from shape_lsp.syntax.schema.nodes import Schema


def new_positions(old: Schema, new: Schema) -> list[int | None]:
    """Where each old argument now stands. None for one that is gone."""
    places = {each.name: position for position, each in enumerate(new.arguments)}
    positions = [places.get(each.name) for each in old.arguments]
    # One that has only lost its name is still there. Of several, nobody can tell which is which.
    if positions.count(None) == 1 and len(old.arguments) == len(new.arguments):
        lost = positions.index(None)
        if lost not in positions and runtime_type(old.arguments[lost].type) == runtime_type(new.arguments[lost].type):
            positions[lost] = lost
    return positions


def parameter_names(function: ShapeFunction) -> list[str]:
    parameters = function.node.args
    return [each.arg for each in parameters.posonlyargs + parameters.args + parameters.kwonlyargs]


def still_fits(function: Definition | None, old: Schema, new: Schema) -> bool:
    """Whether each parameter keeps its argument, or is already named after its new one."""
    positions = new_positions(old, new)
    if not isinstance(function, ShapeFunction):  # It may take them all.
        return positions == list(range(len(positions)))
    names = [each.name for each in new.arguments]
    return all(
        positions[position : position + 1] == [position] or names[position : position + 1] == [name]
        for position, name in enumerate(parameter_names(function))
    )
