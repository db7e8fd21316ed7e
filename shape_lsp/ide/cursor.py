"""The operator that the cursor is on in an operator file."""

from __future__ import annotations

from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.text import Span
from shape_lsp.workspace.kinds import FileKind
from shape_lsp.workspace.workspace import Snapshot


def entry_at(snapshot: Snapshot, offset: int) -> Entry | None:
    return snapshot.operators.entry_at(offset) if snapshot.kind is FileKind.OPERATORS and snapshot.operators else None


def operator_at(snapshot: Snapshot, offset: int) -> tuple[Span, Operator] | None:
    """The name in a schema, or a name under `autogen`."""
    file, entry = snapshot.operators, entry_at(snapshot, offset)
    if not (file and entry and entry.schema):
        return None
    if (span := file.locate(entry.at_name()).span).touches(offset):
        return span, Operator(entry, entry.schema)
    for word in entry.autogen:
        if (span := file.locate(entry.at(word)).span).touches(offset):
            operator = operator_named(file, word.text)
            return (span, operator) if operator else None
    return None


def operator_named(file: OperatorFile, name: str) -> Operator | None:
    return next((each for each in file.overloads(OperatorName(name)) if each.name == name), None)
