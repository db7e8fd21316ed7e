"""Start-up, settings and text synchronisation."""

from __future__ import annotations

from typing import Any, cast

from lsprotocol import types

from shape_lsp.server.capabilities import capability
from shape_lsp.server.client_process import exit_with
from shape_lsp.server.handlers import highlighting
from shape_lsp.server.handlers.actions import LITERALS
from shape_lsp.server.session import Session
from shape_lsp.text import Encoding

_SECTION = "shape-lsp"


def register(session: Session) -> None:
    documents, publisher = session.documents, session.publisher

    @session.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        encoding = session.workspace.position_encoding or documents.encoding
        documents.encoding = cast(Encoding, getattr(encoding, "value", encoding))
        if not capability(session, LITERALS):
            # The kinds of code action may be announced only to a client that knows of kinds.
            del session.protocol.fm.feature_options[types.TEXT_DOCUMENT_CODE_ACTION]
        highlighting.offer_to(params.client_info, session)
        note_folders()
        session.configure(params.initialization_options)
        publisher.watch_disk(session.heads)
        exit_with(params.process_id)

    @session.feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
    def note_folders(params: types.DidChangeWorkspaceFoldersParams | None = None) -> None:
        documents.set_folders([session.workspace.root_uri or "", *session.workspace.folders])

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
        publisher.schedule(documents.open(params.text_document))

    @session.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        publisher.schedule(documents.change(params))

    @session.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        documents.close(params.text_document.uri)
        session.indexer.sources.hurry()
        publisher.schedule()

    @session.feature("shape-lsp/release")
    def release(params: Any) -> dict[str, str] | None:
        uri = getattr(getattr(params, "textDocument", None), "uri", None)
        snapshot = session.snapshot(uri) if isinstance(uri, str) else None
        return {"name": name} if snapshot and (name := snapshot.release_name) else None
