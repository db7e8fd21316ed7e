"""The open documents, and conversion between our positions and the protocol's."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from lsprotocol import types
from pygls.uris import to_fs_path

from shape_lsp.text import Document, Encoding, Location, Position, Span
from shape_lsp.workspace.files import resolve


class _Buffer(NamedTuple):
    uri: str
    version: int


class Documents:
    def __init__(self, texts: dict[Path, Document]) -> None:
        self.encoding: Encoding = "utf-16"
        self._texts = texts
        self._buffers: dict[Path, _Buffer] = {}
        self._paths: dict[str, Path] = {}

    def path_of(self, uri: str) -> Path | None:
        """None for a document that is not a file."""
        if uri in self._paths:
            return self._paths[uri]
        path = to_fs_path(uri)
        return resolve(Path(path)) if path and "\0" not in path else None

    def uri_of(self, path: Path) -> str:
        """An open file keeps the editor's own spelling, links and all."""
        return self._buffers[path].uri if path in self._buffers else path.as_uri()

    def version_of(self, path: Path) -> int | None:
        return self._buffers[path].version if path in self._buffers else None

    def open(self, item: types.TextDocumentItem) -> None:
        if path := self.path_of(item.uri):
            self._paths[item.uri] = path
            self._buffers[path] = _Buffer(item.uri, item.version)
            self._texts[path] = Document(path, item.text)

    def change(self, params: types.DidChangeTextDocumentParams) -> None:
        path = self._paths.get(params.text_document.uri)
        if path is None or path not in self._texts:
            return
        document = self._texts[path]
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                document = document.replaced(self.span(document, change.range), change.text)
            else:
                document = Document(path, change.text)
        self._texts[path] = document
        self._buffers[path] = _Buffer(params.text_document.uri, params.text_document.version)

    def close(self, uri: str) -> None:
        path = self._paths.pop(uri, None)
        if path and path not in self._paths.values():
            del self._buffers[path], self._texts[path]

    def offset(self, document: Document, position: types.Position) -> int:
        return document.offset(Position(position.line, position.character), self.encoding)

    def span(self, document: Document, range_: types.Range) -> Span:
        return Span(*sorted((self.offset(document, range_.start), self.offset(document, range_.end))))

    def range(self, location: Location) -> types.Range:
        start, end = (types.Position(*location.document.position(offset, self.encoding)) for offset in location.span)
        return types.Range(start, end)

    def location(self, location: Location) -> types.Location:
        return types.Location(self.uri_of(location.document.path), self.range(location))

    def locations(self, locations: list[Location]) -> list[types.Location]:
        return [self.location(location) for location in locations]
