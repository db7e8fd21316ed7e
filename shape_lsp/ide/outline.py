"""The structure of an operator file: its outline, what folds, and one alias set."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.parts import Part, Role, annotation_span
from shape_lsp.model.symbols import without_namespace
from shape_lsp.text import Location, Span
from shape_lsp.workspace.snapshot import Snapshot

_MAX_SYMBOLS = 300


class OutlineItem(NamedTuple):
    name: str
    detail: str
    name_location: Location
    location: Location
    is_operator: bool = True


def outline(snapshot: Snapshot, containing: str = "") -> list[OutlineItem]:
    """The project's entries. It is flat, because editors are slow to draw thousands of nested rows."""
    file = snapshot.operators
    if file is None:
        return []
    symbols = []
    for entry in file.entries:
        schema = entry.schema
        if entry.node and schema and schema.name.text.strip() and containing in schema.name.text.lower():
            detail = schema.text[schema.name_span.end :]
            whole = file.locate(entry.at(entry.node))
            symbols.append(OutlineItem(schema.name.text, detail, file.locate(entry.at_name()), whole))
    return symbols


def search_symbols(snapshots: list[Snapshot], query: str) -> list[OutlineItem]:
    """Operators and shape functions whose names contain the query; those that equal it come first."""
    query = query.strip().lower()
    found: dict[Location, OutlineItem] = {}
    for snapshot in snapshots:
        if snapshot.file(CustomFile):
            found |= {symbol.name_location: symbol for symbol in _custom_operators(snapshot, query)}
            if snapshot.project.tree is None or not snapshot.document.path.is_relative_to(snapshot.project.tree):
                continue  # The installed torch is no part of an extension.
        functions = [
            OutlineItem(each.name, "shape function", each.name_location, each.source, is_operator=False)
            for file in snapshot.project.files_of(ShapeFile)
            for each in file.functions
            if query in each.name.lower()
        ]
        found |= {symbol.name_location: symbol for symbol in outline(snapshot, query) + functions}

    def rank(symbol: OutlineItem) -> tuple[bool, int]:
        return query not in _plain_names(symbol), len(symbol.name)

    return sorted(found.values(), key=rank)[:_MAX_SYMBOLS]


def _custom_operators(snapshot: Snapshot, containing: str) -> list[OutlineItem]:
    return [
        OutlineItem(each.id.qualified, each.schema.after_name, each.location, each.location)
        for each in snapshot.project.custom_operators.declarations
        if containing in each.id.qualified.lower()
    ]


def _plain_names(symbol: OutlineItem) -> tuple[str, str]:
    """Without its overload, and without its namespace too."""
    name = symbol.name.lower().partition(".")[0]
    return name, without_namespace(name)


def folds(snapshot: Snapshot) -> list[tuple[int, int]]:
    """The first and last line of each entry that has several."""
    document, file = snapshot.document, snapshot.file(OperatorFile)
    if file is None:
        return []
    spans = [file.locate(entry.at(entry.node)).span for entry in file.entries if entry.node]
    lines = [(document.line_of(span.start), document.line_of(max(span.end - 1, span.start))) for span in spans]
    return [(first, last) for first, last in lines if last > first]


def alias_highlights(snapshot: Snapshot, offset: int) -> list[Span]:
    """Every annotation of the schema that shares a letter with the one under the cursor."""
    symbol = snapshot.symbol_at(offset)
    part = symbol and symbol.subject
    if not (isinstance(part, Part) and part.role is Role.ANNOTATION and part.entry.schema and snapshot.operators):
        return []
    letters = set(filter(str.isalpha, part.text))
    arguments = part.entry.schema.arguments + part.entry.schema.returns
    sharing = [each for each in arguments if each.annotation and letters.intersection(each.annotation.text)]
    return [snapshot.operators.locate(part.entry.in_schema(annotation_span(each))).span for each in sharing]
