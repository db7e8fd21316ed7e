"""Hover, the go-to requests and inlay hints."""

from __future__ import annotations

import asyncio

from lsprotocol import types

from shape_lsp.formats.custom_features import features_in
from shape_lsp.ide.cursor import symbol_at
from shape_lsp.ide.hover import hover
from shape_lsp.ide.inlay_hints import inlay_hints
from shape_lsp.ide.markdown import as_plain_text, with_uris
from shape_lsp.ide.navigation import definitions, implementations, leads_to_cpp
from shape_lsp.ide.references import operators_at, references, strings_naming
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.server.capabilities import capability
from shape_lsp.server.handlers.sharing import or_null
from shape_lsp.server.session import AtPosition, Cursor, Session
from shape_lsp.text import Location, Span

_FORMATS = list(types.MarkupKind)


def register(session: Session) -> None:
    documents = session.documents

    def parsable_cursor(params: AtPosition) -> Cursor | None:
        cursor = session.cursor(params)
        return cursor and cursor._replace(snapshot=features_in(cursor.snapshot).parsable(*cursor))

    async def with_sources(cursor: Cursor | None) -> Cursor | None:
        """Only our own tokens wait for the project to be read: the editor holds up other servers' answers for ours."""
        if cursor and symbol_at(*cursor):
            return cursor._replace(snapshot=await session.indexer.sources.with_sources(cursor.snapshot))
        return cursor

    async def indexed_cursor(params: AtPosition) -> Cursor | None:
        """The snapshot is taken first, so that edits which arrive during the wait do not move the position."""
        cursor = await with_sources(parsable_cursor(params))
        if cursor and leads_to_cpp(*cursor):
            await session.indexer.wait_for(cursor.snapshot.project.tree)
        return cursor

    @session.feature(types.TEXT_DOCUMENT_HOVER)
    async def on_hover(params: types.HoverParams) -> types.Hover | None:
        if (cursor := await with_sources(parsable_cursor(params))) and (found := hover(*cursor)):
            # The formats come in the order that the client prefers.
            formats = [
                each for each in capability(session, "text_document.hover.content_format") or () if each in _FORMATS
            ]
            if formats[:1] == [types.MarkupKind.Markdown]:
                contents = types.MarkupContent(types.MarkupKind.Markdown, with_uris(found.markdown, documents.respelt))
            else:
                contents = types.MarkupContent(types.MarkupKind.PlainText, as_plain_text(found.markdown))
            return types.Hover(contents, documents.range(Location(cursor.snapshot.document, found.span)))
        return None

    @session.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def on_definition(params: types.DefinitionParams) -> list[types.Location] | None:
        cursor = await indexed_cursor(params)
        return or_null(params.text_document, documents.locations(definitions(*cursor)) if cursor else [])

    @session.feature(types.TEXT_DOCUMENT_IMPLEMENTATION)
    async def on_implementation(params: types.ImplementationParams) -> list[types.Location] | None:
        cursor = await indexed_cursor(params)
        return or_null(params.text_document, documents.locations(implementations(*cursor)) if cursor else [])

    @session.feature(types.TEXT_DOCUMENT_REFERENCES)
    async def on_references(params: types.ReferenceParams) -> list[types.Location] | None:
        if (cursor := await with_sources(parsable_cursor(params))) is None:
            return or_null(params.text_document, [])
        snapshot, operators = cursor.snapshot, operators_at(*cursor)
        if any(isinstance(each, NativeDeclaration) for each in operators):
            snapshot = await session.indexer.with_all_kernels(snapshot)
        found = references(snapshot, cursor.offset, params.context.include_declaration)
        strings = await asyncio.to_thread(strings_naming, snapshot.project, operators, found)
        return or_null(params.text_document, documents.locations(found + [each.location for each in strings]))

    @session.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def on_inlay_hint(params: types.InlayHintParams) -> list[types.InlayHint] | None:
        snapshot = session.snapshot(params.text_document.uri)
        if snapshot is None:
            return or_null(params.text_document, [])
        document = snapshot.document
        if document.count(">>>"):  # The schema of a fake may stand in another file.
            snapshot = await session.indexer.sources.with_sources(snapshot)
        hints = [
            types.InlayHint(documents.range(Location(document, Span(offset, offset))).start, label, padding_left=True)
            for offset, label in inlay_hints(snapshot, documents.span(document, params.range))
        ]
        return or_null(params.text_document, hints)
