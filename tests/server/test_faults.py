"""The server against a client that misbehaves, spoken to byte by byte."""

import json
import subprocess
import sys

from tests.support.checking import YAML

INITIALIZE = {"id": 1, "method": "initialize", "params": {"processId": None, "rootUri": None, "capabilities": {}}}
FAILING_RULE = """
from shape_lsp.cli.main import run
from shape_lsp.formats.native_functions.rules.schemas import out_suffix
out_suffix.function = lambda entry: 1 / 0
run()
"""


class Wire:
    def __init__(self, *python_arguments):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [sys.executable, *python_arguments, "server"], stdin=pipe, stdout=pipe, stderr=pipe
        )

    def send(self, message):
        body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self, key):
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            while self.process.stdout.readline().strip():
                pass
            if key in json.dumps(message := json.loads(self.process.stdout.read(length))):
                return message

    def ask(self, message):
        self.send(message)
        return self.receive(f'"id": {message["id"]}')

    def hang_up(self):
        """What the server logged. It has to exit by itself."""
        return self.process.communicate(timeout=60)[1].decode()


def test_every_request_gets_an_answer_and_the_server_exits_with_its_client():
    wire = Wire("-m", "shape_lsp")
    hover = {
        "method": "textDocument/hover",
        "params": {"textDocument": {"uri": "file:///gone/" + YAML}, "position": {"line": 9, "character": 9}},
    }
    assert wire.ask({**hover, "id": 2})["error"]["code"] == -32002
    assert "capabilities" in wire.ask(INITIALIZE)["result"]
    wire.send(b"{not json")
    assert wire.ask({**hover, "id": 3, "params": {"position": "here"}})["error"]["code"] == -32602
    assert wire.ask({**hover, "id": 4})["result"] is None
    wire.ask({"id": 5, "method": "shutdown"})
    assert wire.ask({**hover, "id": 6})["error"]["code"] == -32600
    wire.send({"method": "exit"})
    assert "I/O operation" not in wire.hang_up()
    assert wire.process.returncode == 0


def test_the_server_exits_when_its_client_dies_in_the_middle_of_a_message():
    wire = Wire("-m", "shape_lsp")
    wire.ask(INITIALIZE)
    wire.process.stdout.close()
    wire.send({"id": 2, "method": "workspace/symbol", "params": {"query": ""}})
    wire.process.stdin.write(b"Content-Length: 100\r\n\r\n{")
    wire.hang_up()
    assert wire.process.returncode > 0


def test_a_rule_that_raises_is_logged_and_the_others_report(tmp_path):
    wire = Wire("-c", FAILING_RULE)
    wire.ask(INITIALIZE)
    document = {
        "uri": (tmp_path / YAML).as_uri(),
        "languageId": "yaml",
        "version": 1,
        "text": "- func: f(double x) -> ()\n",
    }
    wire.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
    assert [each["code"] for each in wire.receive("publishDiagnostics")["params"]["diagnostics"]] == ["legacy-type"]
    assert "ZeroDivisionError" in wire.hang_up()


def test_on_the_command_line_a_rule_that_raises_exits_2(tmp_path):
    (tmp_path / YAML).write_text("- func: f() -> ()\n")
    run = subprocess.run([sys.executable, "-c", FAILING_RULE, "check"], cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
