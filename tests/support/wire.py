"""A client that speaks plain JSON to a real server process, for tests of what exactly is sent."""

import contextlib
import json
import subprocess
import sys

from shape_lsp.text import Document


class Wire:
    def __init__(self, *python_arguments):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [sys.executable, *python_arguments, "server"], stdin=pipe, stdout=pipe, stderr=pipe
        )
        #: All that the server has sent and we have read.
        self.received = []
        self.texts = {}

    def send(self, message):
        body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self, key):
        """The next message whose JSON contains this text."""
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            while self.process.stdout.readline().strip():
                pass
            self.received.append(message := json.loads(self.process.stdout.read(length)))
            if key in json.dumps(message):
                return message

    def ask(self, message):
        self.send(message)
        return self.receive(f'"id": {json.dumps(message["id"])}')

    def request(self, method, **params):
        return self.ask({"id": method, "method": method, "params": params})["result"]

    def notify(self, method, **params):
        self.send({"method": method, "params": params})

    def sent(self, method):
        return [each["params"] for each in self.received if each.get("method") == method]

    def open(self, uri, text, version=1):
        """Returns the diagnostics."""
        self.texts[uri] = text
        item = {"uri": uri, "languageId": "", "version": version, "text": text}
        self.notify("textDocument/didOpen", textDocument=item)
        return self.diagnostics(uri, version)

    def change(self, uri, text, version):
        self.texts[uri] = text
        document = {"uri": uri, "version": version}
        self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])

    def diagnostics(self, uri, version):
        return self.receive(json.dumps({"uri": uri, "version": version})[:-1])["params"]["diagnostics"]

    def at(self, uri, word, skip=0):
        line, column = Document(None, self.texts[uri]).position(self.texts[uri].index(word) + skip, "utf-16")
        return {"textDocument": {"uri": uri}, "position": {"line": line, "character": column}}

    def actions(self, uri, word, **context):
        where = self.at(uri, word)
        return self.request(
            "textDocument/codeAction",
            textDocument=where["textDocument"],
            range={"start": where["position"], "end": where["position"]},
            context={"diagnostics": [], **context},
        )

    def execute(self, command):
        """Does not wait, because the server may have a request of its own first."""
        params = {"command": command["command"], "arguments": command["arguments"]}
        self.send({"id": "command", "method": "workspace/executeCommand", "params": params})

    def hang_up(self):
        """What the server logged. It has to exit by itself."""
        return self.process.communicate(timeout=60)[1].decode()


@contextlib.contextmanager
def connect(capabilities, **params):
    wire = Wire("-m", "shape_lsp")
    try:
        params = {"processId": None, "rootUri": None, "capabilities": capabilities, **params}
        wire.capabilities = wire.request("initialize", **params)["capabilities"]
        wire.notify("initialized")
        yield wire
    finally:
        log = wire.hang_up()
    assert not log
