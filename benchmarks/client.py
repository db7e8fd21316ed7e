"""A bare, blocking LSP client, so that the times are the server's own. Memory is read from Linux's /proc."""

from __future__ import annotations

import json
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]
#: yaml-language-server would otherwise download a catalogue of schemas.
_PEER_SETTINGS = {"validate": True, "schemaStore": {"enable": False}}
_CAPABILITIES = {
    "textDocument": {
        "publishDiagnostics": {"relatedInformation": True, "versionSupport": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
    },
    "window": {"workDoneProgress": True},
}


class Client:
    def __init__(self, command: list[str]) -> None:
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._count = 0
        #: The titles of the progress bars, by token, and those whose work is done.
        self._titles: dict[str, str] = {}
        self._ended: set[str] = set()
        self._request("initialize", {"processId": None, "rootUri": None, "capabilities": _CAPABILITIES})
        self._send({"method": "initialized", "params": {}})
        self._send({"method": "workspace/didChangeConfiguration", "params": {"settings": {"yaml": _PEER_SETTINGS}}})

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.kill()
        self._process.communicate()

    def megabytes(self, field: str) -> float:
        found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self._process.pid}/status").read_text())
        assert found
        return int(found[1]) / 1024

    def has_ended(self, title: str) -> bool:
        """Whether a progress bar has ended, as far as the messages have been read."""
        return title in self._ended

    def open_at_once(self, path: Path) -> None:
        self._count += 1
        language = {".py": "python", ".cpp": "cpp"}.get(path.suffix, "yaml")
        item = {"uri": path.as_uri(), "languageId": language, "version": self._count, "text": path.read_text("utf-8")}
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": item}})
        self._await_diagnostics(path)

    def open(self, path: Path) -> None:
        self.open_at_once(path)
        # Lets the server finish with the files around this one.
        time.sleep(2)
        self.time_request("textDocument/hover", path, 0, 0)

    def edit(self, path: Path, line: int, column: int, length: int, text: str) -> float:
        start = time.perf_counter()
        self._change(path, line, column, length, text)
        self._await_diagnostics(path)
        return time.perf_counter() - start

    def burst(self, path: Path, keys: int) -> float:
        """Types into the comment on the first line without waiting."""
        for _ in range(keys - 1):
            self._change(path, 0, 1, 0, "x")
        return self.edit(path, 0, 1, 0, "x")

    def time_request(self, method: str, path: Path, line: int, column: int) -> float:
        start = time.perf_counter()
        self._request(method, {"textDocument": {"uri": path.as_uri()}, "position": {"line": line, "character": column}})
        return time.perf_counter() - start

    def _change(self, path: Path, line: int, column: int, length: int, text: str) -> None:
        self._count += 1
        span = {"start": {"line": line, "character": column}, "end": {"line": line, "character": column + length}}
        document = {"uri": path.as_uri(), "version": self._count}
        params = {"textDocument": document, "contentChanges": [{"range": span, "text": text}]}
        self._send({"method": "textDocument/didChange", "params": params})

    def _await_diagnostics(self, path: Path) -> None:
        def is_current(message: Message) -> bool:
            params = message["params"] if message.get("method") == "textDocument/publishDiagnostics" else {}
            return bool(params.get("uri") == path.as_uri() and params.get("version", self._count) == self._count)

        self._receive(is_current)

    def _request(self, method: str, params: Message) -> None:
        self._send({"id": method, "method": method, "params": params})
        answer = self._receive(lambda message: message.get("id") == method and "method" not in message)
        assert "error" not in answer, answer

    def _send(self, message: Message) -> None:
        assert self._process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _receive(self, is_wanted: Callable[[Message], bool]) -> Message:
        stream = self._process.stdout
        assert stream
        while True:
            headers = dict(line.split(b":") for line in iter(lambda: stream.readline().strip(), b""))
            message: Message = json.loads(stream.read(int(headers[b"Content-Length"])))
            if is_wanted(message):
                return message
            if message.get("method") == "$/progress":
                token, value = message["params"]["token"], message["params"]["value"]
                if value["kind"] == "begin":
                    self._titles[token] = value["title"]
                elif value["kind"] == "end":
                    self._ended.add(self._titles[token])
            elif message.get("method") == "workspace/configuration":
                sections = [item.get("section") for item in message["params"]["items"]]
                self._send(
                    {"id": message["id"], "result": [_PEER_SETTINGS if each == "yaml" else {} for each in sections]}
                )
            elif "id" in message and "method" in message:
                self._send({"id": message["id"], "result": None})
