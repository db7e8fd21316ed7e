"""Semantic tokens for the schemas inside string literals."""

from __future__ import annotations

from lsprotocol import types

from shape_lsp.ide.schema_tokens import TOKEN_TYPES, schema_tokens
from shape_lsp.server.session import Session
from shape_lsp.text import Location

#: These draw the tokens of every server. Others take one server's, so ours would displace the language's own.
_MERGING_CLIENTS = ("Neovim",)


def offer_to(client: types.ClientInfo | None, session: Session) -> None:
    """Called while the client waits for the server's capabilities."""
    if client is None or client.name not in _MERGING_CLIENTS:
        return

    @session.feature(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, types.SemanticTokensLegend([*TOKEN_TYPES], []))
    async def on_tokens(params: types.SemanticTokensParams) -> types.SemanticTokens:
        data: list[int] = []
        if snapshot := session.snapshot(params.text_document.uri):
            snapshot = await session.indexer.sources.with_sources(snapshot)
            last = types.Position(0, 0)
            for span, token_type in schema_tokens(snapshot):
                place = session.documents.range(Location(snapshot.document, span))
                start, lines = place.start, place.start.line - last.line
                column = start.character - (0 if lines else last.character)
                data += [lines, column, place.end.character - start.character, TOKEN_TYPES.index(token_type), 0]
                last = start
        return types.SemanticTokens(data)
