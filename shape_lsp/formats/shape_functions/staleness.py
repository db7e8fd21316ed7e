"""Compares the tables of the generated C++ registry with the Python mappings that they are made from.

Function text is not compared: two generators print the same function differently.
"""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import FunctionUse, Mapping
from shape_lsp.formats.shape_functions.matching import signature_key
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Location


class Staleness(NamedTuple):
    """One operator on which the two disagree."""

    #: None if only the registry has it.
    mapping: Mapping | None
    #: None if only the Python file has it.
    row: Mapping | None
    #: One sentence.
    message: str

    @property
    def location(self) -> Location:
        """The mapping if there is one, else the row."""
        entry = self.mapping or self.row
        assert entry
        return entry.locate(entry.schema.name_span)


def stale_entries(shapes: ShapeFile, registry: TableFile) -> list[Staleness]:
    """Empty if regenerating would register the same function names for the same operators.

    Spelling that the runtime ignores makes no difference, nor does a missing `aten::`, which is an error of its own.
    """
    if shapes.problems:
        return []
    wanted, present = _in_force(shapes.mappings), _in_force(registry.mappings)
    found = []
    for key, mapping in wanted.items():
        row, name = present.get(key), quote(mapping.schema.name.text)
        if row is None:
            found.append(Staleness(mapping, None, f"The registry has no row for this schema of {name}."))
        elif not all(map(_is_same_function, mapping.uses, row.uses)):
            message = f"The registry maps {name} to {_functions(row)}, not to {_functions(mapping)}."
            found.append(Staleness(mapping, row, message))
    for key, row in present.items():
        if key not in wanted and not shapes.computed_mappings:
            _add_leftover(found, row)
    return found


def _add_leftover(found: list[Staleness], row: Mapping) -> None:
    """A row without a mapping and a mapping of its name without a row are one difference: the schema has changed."""
    name = row.schema.name.text
    for index, (mapping, paired, _) in enumerate(found):
        if mapping and not paired and mapping.schema.name.text == name:
            found[index] = Staleness(mapping, row, f"The registry has another schema for {quote(name)}.")
            return
    found.append(Staleness(None, row, f"The registry still has a row for {quote(name)}, which is not mapped."))


def generated_rows(mappings: list[Mapping]) -> list[Mapping]:
    """As in PyTorch's generator, a string that is mapped twice keeps its first place and its last function."""
    return list({(mapping.schema.text, len(mapping.uses)): mapping for mapping in mappings}.values())


def identity_of(mapping: Mapping) -> tuple[object, ...]:
    """Equal for two mappings if the later replaces the earlier."""
    schema = mapping.schema
    signature = schema.text if schema.problems else signature_key(schema)
    return schema.namespace or "aten", schema.name.name, signature, len(mapping.uses)


def _in_force(mappings: list[Mapping]) -> dict[tuple[object, ...], Mapping]:
    return {identity_of(mapping): mapping for mapping in generated_rows(mappings)}


def _is_same_function(use: FunctionUse, generated: FunctionUse) -> bool:
    """The name of a function that the file does not define may be an alias, so it proves nothing."""
    return use.function is None or use.name == generated.name


def _functions(mapping: Mapping) -> str:
    return " and ".join(quote(use.name) for use in mapping.uses)
