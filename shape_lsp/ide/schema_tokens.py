"""The parts of the schemas in a source's string literals, for an editor to colour."""

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.text import Span
from shape_lsp.workspace.snapshot import Snapshot

#: The protocol's names, which colour schemes know.
TOKEN_TYPES = ("function", "type", "modifier", "parameter", "number")


def schema_tokens(snapshot: Snapshot) -> list[tuple[Span, str]]:
    """In the order of the text. None overlaps another, or goes past the end of its line."""
    file, text = snapshot.file(CustomFile), snapshot.document.text
    found = {}
    for declaration in file.declarations if file else ():
        if declaration.string is None or declaration.location.document.path != snapshot.document.path:
            continue
        for part, token_type in _parts(declaration.schema):
            span, written = declaration.string.locate(part), declaration.schema.text[part.start : part.end]
            # They differ where a macro stands for the part, or two literals share it.
            if written and "\n" not in written and text[span.start : span.end] == written:
                found[span] = token_type
    tokens: list[tuple[Span, str]] = []
    for span in sorted(found):
        if not tokens or tokens[-1][0].end <= span.start:
            tokens.append((span, found[span]))
    return tokens


def _parts(schema: Schema) -> Iterator[tuple[Span, str]]:
    yield schema.name_span, "function"
    for each in schema.arguments + schema.returns:
        yield each.base_span, "type"
        yield Span(each.base_span.end, each.type_span.end), "modifier" if each.annotation else "type"
        yield each.name_span, "parameter"
        yield each.default_span, "number"
