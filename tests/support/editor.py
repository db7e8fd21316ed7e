"""A small editor that talks to a real server process."""

import asyncio
import contextlib
import sys

import attrs
from lsprotocol import types
from lsprotocol.converters import get_converter
from pytest_lsp import ClientServerConfig

from shape_lsp.text import Document

#: What a present-day editor says of itself, but for versioned edits.
CAPABILITIES = {
    "textDocument": {
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "publishDiagnostics": {"relatedInformation": True, "versionSupport": True},
        "codeAction": {
            "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "refactor", "source"]}},
            "isPreferredSupport": True,
        },
    },
    "workspace": {"applyEdit": True},
}


class Editor:
    def __init__(self, client, encoding):
        self.client = client
        self.encoding = encoding
        self.texts = {}
        self.versions = {}

    def position(self, path, offset):
        return types.Position(*Document(path, self.text(path)).position(offset, self.encoding))

    def text(self, path):
        return self.texts.get(path) or path.read_bytes().decode()

    def at(self, path, word, skip=0):
        """The parameters of a request on the first occurrence of a word."""
        position = self.position(path, self.text(path).index(word) + skip)
        return {"text_document": types.TextDocumentIdentifier(path.as_uri()), "position": position}

    def open(self, path, text=None):
        self.texts[path] = self.text(path) if text is None else text
        self.versions[path] = 1
        item = types.TextDocumentItem(path.as_uri(), "python" if path.suffix == ".py" else "yaml", 1, self.texts[path])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def close(self, path):
        del self.texts[path]
        self.client.text_document_did_close(
            types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(path.as_uri()))
        )

    def replace(self, path, old, new, after=""):
        text = self.texts[path]
        start = text.index(old, text.index(after))
        span = types.Range(self.position(path, start), self.position(path, start + len(old)))
        self.texts[path] = text[:start] + new + text[start + len(old) :]
        self.versions[path] += 1
        identifier = types.VersionedTextDocumentIdentifier(version=self.versions[path], uri=path.as_uri())
        change = types.TextDocumentContentChangePartial(range=span, text=new)
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(text_document=identifier, content_changes=[change])
        )

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not (result := condition()):
                await asyncio.sleep(0.01)
        return result

    async def diagnostics(self, path, codes, severity=None):
        """Waits until a file's diagnostics, or those of one severity, have exactly these codes."""

        def current():
            return [
                each for each in self.client.diagnostics.get(path.as_uri(), ()) if severity in (None, each.severity)
            ]

        with contextlib.suppress(TimeoutError):
            await self.until(
                lambda: path.as_uri() in self.client.diagnostics and [each.code for each in current()] == codes
            )
        assert path.as_uri() in self.client.diagnostics
        assert [each.code for each in current()] == codes
        return current()

    async def hover(self, path, word, skip=0):
        result = await self.client.text_document_hover_async(types.HoverParams(**self.at(path, word, skip)))
        return result and result.contents.value

    async def definition(self, path, word, skip=0):
        return list(
            await self.client.text_document_definition_async(types.DefinitionParams(**self.at(path, word, skip)))
        )


@contextlib.asynccontextmanager
async def start_editor(encoding="utf-16", options=None, **capabilities):
    client = await ClientServerConfig(server_command=[sys.executable, "-m", "shape_lsp", "server", "--stdio"]).start()
    capabilities = attrs.evolve(
        get_converter().structure(CAPABILITIES, types.ClientCapabilities),
        general=types.GeneralClientCapabilities(position_encodings=[encoding]),
        **capabilities,
    )
    await client.initialize_session(types.InitializeParams(capabilities=capabilities, initialization_options=options))
    try:
        yield Editor(client, encoding)
    finally:
        await client.shutdown_session()
        await client.stop()
