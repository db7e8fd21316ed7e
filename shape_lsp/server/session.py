"""The state of one editor's connection, which every handler works on."""

from __future__ import annotations

from json import JSONDecodeError
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from lsprotocol import types
from pygls.exceptions import FeatureRequestError, JsonRpcException
from pygls.lsp.server import LanguageServer

from shape_lsp import __version__
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.server import protocol
from shape_lsp.server.diagnostics import Publisher
from shape_lsp.server.documents import Documents
from shape_lsp.server.indexing import Indexer
from shape_lsp.server.messages import advice_first, tell
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.heads import Heads
from shape_lsp.workspace.settings import Settings, parse_settings
from shape_lsp.workspace.snapshot import Snapshot
from shape_lsp.workspace.workspace import Workspace

#: A misspelt name costs such a list only that name.
_RULE_LISTS = ("select", "extend-select", "ignore")


class AtPosition(Protocol):
    text_document: types.TextDocumentIdentifier
    position: types.Position


class Cursor(NamedTuple):
    snapshot: Snapshot
    offset: int


class Session(LanguageServer):
    def __init__(self) -> None:
        super().__init__("shape-lsp", __version__, protocol_cls=protocol.Protocol)
        self.heads = Heads()
        # pygls has taken the name `workspace`.
        self.host = Workspace(Settings(), RULES, base_of=self.heads.base_of)
        self.checker = Checker()
        self.documents = Documents(self.host)
        self.indexer = Indexer(self, self.host, on_change=lambda: self.publisher.schedule())
        self.publisher: Publisher = Publisher(self, self.host, self.checker, self.documents, self.indexer)

    def report_server_error(self, error: Exception, source: Any) -> None:
        """The editor already shows the answer to a request that failed."""
        if isinstance(error, JSONDecodeError | UnicodeDecodeError) and source is JsonRpcException:
            cast(protocol.Protocol, self.protocol).send_error(None, types.ErrorCodes.ParseError, "This is not JSON.")
        elif source is not FeatureRequestError:
            super().report_server_error(error, source)

    @property
    def is_shut_down(self) -> bool:
        """The editor said `shutdown` before it left."""
        return bool(self.protocol._shutdown)

    def configure(self, table: Any) -> None:
        """The editor's settings outrank the files'. An empty value means that a setting is not given."""
        given = {key: value for key, value in table.items() if value} if isinstance(table, dict) else {}
        folder = next(iter(self.documents.folders), Path())

        def is_valid(key: str, value: object) -> bool:
            try:
                parse_settings({key: value}, folder, RULES)
            except UserError as error:
                tell(self, f"{advice_first(str(error))} (editor settings)")
                return False
            return True

        valid = {}
        for key, value in given.items():
            if key in _RULE_LISTS and isinstance(value, list):
                value = [name for name in value if is_valid(key, [name])]
            if value and is_valid(key, value):
                valid[key] = value
        self.host.overrides = parse_settings(valid, folder, RULES)

    def snapshot(self, uri: str) -> Snapshot | None:
        """None for a file that is not ours, or cannot be read."""
        try:
            snapshot = self.documents.snapshot(uri)
        except UserError:
            return None
        return self.indexer.with_kernels(snapshot) if snapshot and snapshot.formats else None

    def cursor(self, params: AtPosition) -> Cursor | None:
        snapshot = self.snapshot(params.text_document.uri)
        return Cursor(snapshot, self.documents.offset(snapshot.document, params.position)) if snapshot else None
