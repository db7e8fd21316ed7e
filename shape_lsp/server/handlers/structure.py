"""Outline, workspace symbols, folding and highlights."""

from __future__ import annotations

from lsprotocol import types

from shape_lsp.ide.markdown import visible
from shape_lsp.ide.outline import OutlineItem, alias_highlights, folds, outline, search_symbols
from shape_lsp.model.file import OperatorFile
from shape_lsp.server.capabilities import capability, known_kind
from shape_lsp.server.handlers.sharing import is_shared
from shape_lsp.server.session import Session
from shape_lsp.text import Location
from shape_lsp.workspace.layout import operators_under

_OUTLINE = "text_document.document_symbol"


def register(session: Session) -> None:
    documents = session.documents

    def kind_of(symbol: OutlineItem, request: str) -> types.SymbolKind:
        kind = types.SymbolKind.Operator if symbol.is_operator else types.SymbolKind.Function
        return known_kind(session, f"{request}.symbol_kind", kind, types.SymbolKind.Function)

    def information(symbol: OutlineItem, request: str) -> types.SymbolInformation:
        return types.SymbolInformation(
            name=visible(symbol.name), kind=kind_of(symbol, request), location=documents.location(symbol.name_location)
        )

    @session.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    def on_outline(
        params: types.DocumentSymbolParams,
    ) -> list[types.DocumentSymbol] | list[types.SymbolInformation] | None:
        if is_shared(params.text_document):
            return None
        snapshot = session.snapshot(params.text_document.uri)
        symbols = outline(snapshot) if snapshot and snapshot.file(OperatorFile) else []
        if not capability(session, f"{_OUTLINE}.hierarchical_document_symbol_support"):
            return [information(symbol, _OUTLINE) for symbol in symbols]
        return [
            types.DocumentSymbol(
                visible(each.name),
                kind_of(each, _OUTLINE),
                documents.range(each.location),
                documents.range(each.name_location),
                visible(each.detail),
            )
            for each in symbols
        ]

    @session.feature(types.WORKSPACE_SYMBOL)
    async def on_symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        """Searches the projects of the open files and of the editor's folders."""
        files = session.host.files()
        paths = filter(None, (operators_under(files, folder) for folder in documents.folders))
        uris = [*documents.buffers, *(documents.uri_on_disk(path) for path in paths if path not in files.overlay)]
        snapshots = list(filter(None, map(session.snapshot, uris)))
        snapshots = [await session.indexer.sources.with_sources(each) for each in snapshots]
        return [information(symbol, "workspace.symbol") for symbol in search_symbols(snapshots, params.query)]

    @session.feature(types.TEXT_DOCUMENT_FOLDING_RANGE)
    def on_folding(params: types.FoldingRangeParams) -> list[types.FoldingRange] | None:
        snapshot = session.snapshot(params.text_document.uri)
        # Null, unlike an empty list, leaves the editor to fold by indentation.
        return [types.FoldingRange(first, last) for first, last in folds(snapshot)] or None if snapshot else None

    @session.feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
    def on_highlight(params: types.DocumentHighlightParams) -> list[types.DocumentHighlight] | None:
        if (cursor := session.cursor(params)) and (spans := alias_highlights(*cursor)):
            return [
                types.DocumentHighlight(documents.range(Location(cursor.snapshot.document, span))) for span in spans
            ]
        return None
