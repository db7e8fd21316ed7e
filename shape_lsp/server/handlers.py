"""The protocol's methods. Each only converts and forwards."""

from __future__ import annotations

from pathlib import Path
from typing import Any, cast

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from shape_lsp import __version__
from shape_lsp.ide.hover import hover
from shape_lsp.ide.navigation import definitions, references
from shape_lsp.rules.all_rules import RULES
from shape_lsp.server.diagnostics import Publisher
from shape_lsp.server.documents import Documents
from shape_lsp.server.protocol import Protocol
from shape_lsp.text import Encoding, Location
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.settings import Settings, parse_settings
from shape_lsp.workspace.workspace import Snapshot, Workspace

_SECTION = "shape-lsp"
PositionParams = types.HoverParams | types.DefinitionParams | types.ReferenceParams


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("shape-lsp", __version__, protocol_cls=Protocol)
        # pygls has taken the name `workspace`.
        self.sources = Workspace(Settings(), RULES)
        self.documents = Documents(self.sources.files)
        self.publisher = Publisher(self, self.sources, self.documents)

    def configure(self, table: Any) -> None:
        """The editor's settings outrank the files'. An empty value means that a setting is not given."""
        given = {key: value for key, value in table.items() if value} if isinstance(table, dict) else {}
        folder = Path(self.workspace.root_path or ".")
        for key, value in list(given.items()):
            try:
                parse_settings({key: value}, folder, RULES)
            except UserError as error:
                self.publisher.warn(f"editor settings: {error}")
                del given[key]
        self.sources.overrides = parse_settings(given, folder, RULES)

    def cursor(self, params: PositionParams) -> tuple[Snapshot, int] | None:
        path = self.documents.path_of(params.text_document.uri)
        try:
            snapshot = self.sources.snapshot(path) if path else None
        except UserError:
            return None
        return (snapshot, self.documents.offset(snapshot.document, params.position)) if snapshot else None


def create_server() -> Server:
    server = Server()
    documents, publisher = server.documents, server.publisher

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        encoding = server.workspace.position_encoding or documents.encoding
        documents.encoding = cast(Encoding, getattr(encoding, "value", encoding))
        server.configure(params.initialization_options)
        publisher.watch_disk()

    @server.feature(types.WORKSPACE_DID_CHANGE_CONFIGURATION)
    def did_change_configuration(params: types.DidChangeConfigurationParams) -> None:
        if isinstance(params.settings, dict) and _SECTION in params.settings:
            server.configure(params.settings[_SECTION])
            publisher.schedule()

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def did_change_watched_files(params: types.DidChangeWatchedFilesParams) -> None:
        publisher.schedule()

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        documents.open(params.text_document)
        publisher.schedule(documents.path_of(params.text_document.uri))

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        documents.change(params)
        publisher.schedule(documents.path_of(params.text_document.uri))

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        documents.close(params.text_document.uri)
        publisher.schedule()

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def on_hover(params: types.HoverParams) -> types.Hover | None:
        if (cursor := server.cursor(params)) and (found := hover(*cursor)):
            contents = types.MarkupContent(types.MarkupKind.Markdown, found.markdown)
            return types.Hover(contents, documents.range(Location(cursor[0].document, found.span)))
        return None

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def on_definition(params: types.DefinitionParams) -> list[types.Location]:
        cursor = server.cursor(params)
        return [documents.location(each) for each in definitions(*cursor)] if cursor else []

    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    def on_references(params: types.ReferenceParams) -> list[types.Location]:
        cursor = server.cursor(params)
        found = references(*cursor, params.context.include_declaration) if cursor else []
        return [documents.location(each) for each in found]

    @server.feature("shape-lsp/release")
    def on_release(params: Any) -> dict[str, str] | None:
        path = documents.path_of(params.textDocument.uri)
        operators = server.sources.snapshot(path).operators if path else None
        return {"name": operators.release.name} if operators else None

    return server
