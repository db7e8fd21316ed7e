"""The operator that the cursor is on, in any kind of file, and the places that repeat it."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.formats.backends.file import BackendFile
from shape_lsp.formats.shape_functions.file import Mapping, ShapeFile
from shape_lsp.formats.shape_functions.matching import reached_operator
from shape_lsp.ide.cursor import entry_at, operator_at
from shape_lsp.model.catalog import Catalog
from shape_lsp.model.entry import Entry, Word
from shape_lsp.model.families import Operator
from shape_lsp.syntax.yaml.nodes import Scalar
from shape_lsp.text import Span
from shape_lsp.workspace.workspace import Snapshot


class Target(NamedTuple):
    #: The name as it is written there.
    span: Span
    #: It belongs to the catalog.
    operator: Operator
    catalog: Catalog


def target_at(snapshot: Snapshot, offset: int) -> Target | None:
    catalog = snapshot.siblings.catalog if snapshot.siblings else None
    found = _name_at(snapshot, offset, catalog) if catalog else None
    if not (catalog and found):
        return None
    span, operator = found
    return Target(span, operator, catalog) if operator else None


def _name_at(snapshot: Snapshot, offset: int, catalog: Catalog) -> tuple[Span, Operator | None] | None:
    if found := operator_at(snapshot, offset):
        span, operator = found
        return span, catalog.find(operator.name) if operator.is_generated else catalog.operator_of(operator.entry)
    if entry := entry_at(snapshot, offset):
        delegate = entry.values.get("structured_delegate")
        if entry.delegate and isinstance(delegate, Scalar):
            span = catalog.file.locate(entry.at(Word(entry.delegate, delegate))).span
            return (span, catalog.find(entry.delegate)) if span.touches(offset) else None
    if snapshot.siblings and snapshot.siblings.own and (mention := snapshot.siblings.own.mention_at(offset)):
        return mention.location.span, catalog.find(mention.name)
    mapping = mapping_at(snapshot, offset)
    if mapping and (span := mapping.locate(mapping.schema.name_span).span).touches(offset):
        return span, operator_of(mapping, catalog)
    return None


def own_definition_at(snapshot: Snapshot, offset: int) -> tuple[Span, Entry] | None:
    """A listed name for which the backend's file has a schema of its own, and that schema's entry."""
    file = snapshot.siblings.own if snapshot.siblings else None
    if not isinstance(file, BackendFile):
        return None
    mention = file.mention_at(offset)
    entry = file.definition_of(mention.name) if mention else None
    return (mention.location.span, entry) if mention and entry else None


def mapping_at(snapshot: Snapshot, offset: int) -> Mapping | None:
    mappings = snapshot.shape_file.mappings if snapshot.shape_file else []
    return next((mapping for mapping in mappings if mapping.literal.span.touches(offset)), None)


def operator_of(mapping: Mapping, catalog: Catalog) -> Operator | None:
    reached = reached_operator(mapping.schema, catalog.file)
    return catalog.find(reached.name) if reached else None


def shape_files(snapshot: Snapshot) -> list[ShapeFile]:
    others = snapshot.siblings.shapes if snapshot.siblings and snapshot.operators else ()
    return list({file.document.path: file for file in (*others, *snapshot.shapes)}.values())


def mappings_named(snapshot: Snapshot, operators: list[Operator]) -> list[Mapping]:
    """The mappings that have the name of one of these operators, whichever overload they reach."""
    names = {operator.schema.name.name for operator in operators}
    mappings = [mapping for file in shape_files(snapshot) for mapping in file.mappings]
    tables = snapshot.sources.tables if snapshot.sources else []
    mappings += [row for table in tables if not table.is_generated for row in table.mappings]
    return [mapping for mapping in mappings if mapping.schema.name.name in names]
