"""The open documents, and conversion between our positions and the protocol's."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from lsprotocol import types
from pygls.uris import to_fs_path

from shape_lsp.text import Document, Encoding, Location, Position, Span
from shape_lsp.workspace.files import resolve
from shape_lsp.workspace.project import Inputs
from shape_lsp.workspace.snapshot import ALONE, Extent, Snapshot
from shape_lsp.workspace.workspace import Workspace


class Buffer(NamedTuple):
    uri: str
    version: int
    document: Document


def written_path(uri: str) -> Path | None:
    """The path with its links as they are. None for a document that is not a file."""
    try:
        path = to_fs_path(uri.replace("file://localhost/", "file:///", 1))
    except ValueError:
        return None
    return Path(path) if path and "\0" not in path else None


class Documents:
    """Through links, one file can be open under several URIs. Each has its own text, and other files see the newest."""

    def __init__(self, workspace: Workspace) -> None:
        self.encoding: Encoding = "utf-16"
        #: By URI, with the one that was changed last at the end.
        self.buffers: dict[str, Buffer] = {}
        #: The editor's folders, each with its URI.
        self.folders: dict[Path, str] = {}
        self._workspace = workspace

    def set_folders(self, uris: Iterable[str]) -> None:
        self.folders = {resolve(path): uri for uri in uris if (path := written_path(uri))}
        self._workspace.folders = list(self.folders)

    def buffer(self, uri: str) -> Buffer | None:
        """A client may spell one URI in several ways, such as with `C:` and with `c%3A`."""
        if uri in self.buffers:
            return self.buffers[uri]
        path = written_path(uri)
        return next((each for each in self.buffers.values() if written_path(each.uri) == path), None)

    def snapshot(self, uri: str, inputs: Inputs | None = None, extent: Extent = ALONE) -> Snapshot | None:
        """None for a document that is not a file. Raises UserError if the file cannot be read."""
        inputs = inputs or self._workspace.inputs()
        if buffer := self.buffer(uri):
            snapshot = Snapshot(inputs, buffer.document.path, extent)
            return snapshot if snapshot.document is buffer.document else snapshot.edited(buffer.document)
        path = written_path(uri)
        return Snapshot(inputs, resolve(path), extent) if path else None

    def uri_of(self, document: Document) -> str:
        buffer = self._holder(document)
        return buffer.uri if buffer else self.uri_on_disk(document.path)

    def uri_on_disk(self, path: Path) -> str:
        """Below the editor's own spelling of its folder, links and all, or it would open the file a second time."""
        for folder, uri in self.folders.items():
            if path.is_relative_to(folder):
                return f"{uri.removesuffix('/')}/{quote(path.relative_to(folder).as_posix(), errors='surrogateescape')}"
        return path.as_uri()

    def respelt(self, uri: str) -> str:
        """The editor's own URI for a file that is named with its links resolved."""
        path = written_path(uri)
        if path is None:
            return uri
        document = self._workspace.open.get(path)
        return self.uri_of(document) if document else self.uri_on_disk(path)

    def identifier(self, document: Document) -> types.OptionalVersionedTextDocumentIdentifier:
        buffer = self._holder(document)
        return types.OptionalVersionedTextDocumentIdentifier(self.uri_of(document), buffer.version if buffer else None)

    def _holder(self, document: Document) -> Buffer | None:
        """The buffer with this very text, or else the newest of its file."""
        buffers = self._buffers_of(document.path)
        return next((each for each in buffers if each.document is document), buffers[-1] if buffers else None)

    def _buffers_of(self, path: Path) -> list[Buffer]:
        return [each for each in self.buffers.values() if each.document.path == path]

    def open(self, item: types.TextDocumentItem) -> Buffer | None:
        path = written_path(item.uri)
        return self._keep(Buffer(item.uri, item.version, Document(resolve(path), item.text))) if path else None

    def change(self, params: types.DidChangeTextDocumentParams) -> Buffer | None:
        buffer = self.buffer(params.text_document.uri)
        if buffer is None:
            return None
        document = buffer.document
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                document = document.replaced(self.span(document, change.range), change.text)
            else:
                document = Document(document.path, change.text)
        return self._keep(Buffer(buffer.uri, params.text_document.version, document))

    def close(self, uri: str) -> None:
        if buffer := self.buffer(uri):
            path = buffer.document.path
            del self.buffers[buffer.uri], self._workspace.open[path]
            if others := self._buffers_of(path):
                self._workspace.open[path] = others[-1].document

    def _keep(self, buffer: Buffer) -> Buffer:
        if (old := self.buffers.get(buffer.uri)) and old.document.path != buffer.document.path:
            self.close(buffer.uri)  # It is opened anew, and its link leads elsewhere by now.
        self.buffers.pop(buffer.uri, None)
        self.buffers[buffer.uri] = buffer
        self._workspace.open[buffer.document.path] = buffer.document
        return buffer

    def offset(self, document: Document, position: types.Position) -> int:
        return document.offset(Position(position.line, position.character), self.encoding)

    def span(self, document: Document, range_: types.Range) -> Span:
        return Span(*sorted((self.offset(document, range_.start), self.offset(document, range_.end))))

    def range(self, location: Location) -> types.Range:
        start, end = (types.Position(*location.document.position(offset, self.encoding)) for offset in location.span)
        return types.Range(start, end)

    def location(self, location: Location) -> types.Location:
        return types.Location(self.uri_of(location.document), self.range(location))

    def locations(self, locations: list[Location]) -> list[types.Location]:
        return [self.location(location) for location in locations]
