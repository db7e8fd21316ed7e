"""Start-up, settings and text synchronisation."""

from __future__ import annotations

from typing import Any, cast

from lsprotocol import types

from shape_lsp.server.session import Session
from shape_lsp.text import Encoding

_SECTION = "shape-lsp"


def register(session: Session) -> None:
    documents, publisher = session.documents, session.publisher

    @session.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        encoding = session.workspace.position_encoding or documents.encoding
        documents.encoding = cast(Encoding, getattr(encoding, "value", encoding))
        session.configure(params.initialization_options)
        publisher.watch_disk()

    @session.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def did_change_configuration(params: types.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and _SECTION in params.settings:
            session.configure(params.settings[_SECTION])
            publisher.schedule()

    @session.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def did_change_watched_files(params: types.DidChangeWatchedFilesParams) -> None:
        session.indexer.hurry()
        publisher.schedule()

    @session.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        documents.open(params.text_document)
        publisher.schedule(documents.path_of(params.text_document.uri))

    @session.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        documents.change(params)
        publisher.schedule(documents.path_of(params.text_document.uri))

    @session.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        documents.close(params.text_document.uri)
        publisher.schedule()

    @session.feature("shape-lsp/release")
    def release(params: Any) -> dict[str, str] | None:
        uri = getattr(getattr(params, "textDocument", None), "uri", None)
        snapshot = session.snapshot(uri) if isinstance(uri, str) else None
        return {"name": snapshot.operators.release.name} if snapshot and snapshot.operators else None
