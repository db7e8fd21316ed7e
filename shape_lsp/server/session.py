"""The state of one editor's connection, which every handler works on."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple, Protocol

from lsprotocol import types
from pygls.exceptions import FeatureRequestError
from pygls.lsp.server import LanguageServer

from shape_lsp import __version__
from shape_lsp.ide.proposals import Change
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.server import protocol
from shape_lsp.server.diagnostics import Publisher
from shape_lsp.server.documents import Documents
from shape_lsp.server.indexing import Indexer
from shape_lsp.text import Location
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.settings import Settings, parse_settings
from shape_lsp.workspace.snapshot import Snapshot
from shape_lsp.workspace.workspace import Workspace


class AtPosition(Protocol):
    text_document: types.TextDocumentIdentifier
    position: types.Position


class Cursor(NamedTuple):
    snapshot: Snapshot
    offset: int


class Session(LanguageServer):
    def __init__(self) -> None:
        super().__init__("shape-lsp", __version__, protocol_cls=protocol.Protocol)
        # pygls has taken the name `workspace`.
        self.host = Workspace(Settings(), RULES)
        self.checker = Checker()
        self.documents = Documents(self.host.open)
        self.indexer = Indexer(self, self.host, on_change=lambda: self.publisher.schedule())
        self.publisher: Publisher = Publisher(self, self.host, self.checker, self.documents, self.indexer)

    def report_server_error(self, error: Exception, source: Any) -> None:
        """The editor already shows the answer to a request that failed."""
        if source is not FeatureRequestError:
            super().report_server_error(error, source)

    @property
    def is_shut_down(self) -> bool:
        """The editor said `shutdown` before it left."""
        return bool(self.protocol._shutdown)

    def configure(self, table: Any) -> None:
        """The editor's settings outrank the files'. An empty value means that a setting is not given."""
        given = {key: value for key, value in table.items() if value} if isinstance(table, dict) else {}
        folder = Path(self.workspace.root_path or ".")
        for key, value in list(given.items()):
            try:
                parse_settings({key: value}, folder, RULES)
            except UserError as error:
                self.publisher.tell(f"editor settings: {error}")
                del given[key]
        self.host.overrides = parse_settings(given, folder, RULES)

    def client_supports(self, capability: str) -> bool:
        """A dotted path into the client's capabilities, any part of which may be absent."""
        found: object = self.client_capabilities
        for name in capability.split("."):
            found = getattr(found, name, None)
        return bool(found)

    def snapshot(self, uri: str) -> Snapshot | None:
        """None for a file that is not ours, or cannot be read."""
        path = self.documents.path_of(uri)
        try:
            snapshot = self.host.snapshot(path) if path else None
        except UserError:
            return None
        return self.indexer.with_kernels(snapshot) if snapshot and snapshot.formats else None

    def cursor(self, params: AtPosition) -> Cursor | None:
        snapshot = self.snapshot(params.text_document.uri)
        return Cursor(snapshot, self.documents.offset(snapshot.document, params.position)) if snapshot else None

    def workspace_edit(self, change: Change) -> types.WorkspaceEdit:
        return types.WorkspaceEdit(
            {
                self.documents.uri_of(document.path): [
                    types.TextEdit(self.documents.range(Location(document, span)), text) for span, text in edits
                ]
                for document, edits in change.edits.items()
            }
        )
