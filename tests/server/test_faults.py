"""The server against a client that misbehaves, spoken to byte by byte."""

import subprocess
import sys

import pytest

from tests.support.checking import YAML
from tests.support.wire import Wire, connect

INITIALIZE = {"id": 1, "method": "initialize", "params": {"processId": None, "rootUri": None, "capabilities": {}}}
FAILING_RULE = """
from shape_lsp.cli.main import run
from shape_lsp.formats.native_functions.rules.schemas import out_suffix
out_suffix.function = lambda entry: 1 / 0
run()
"""


def test_every_request_gets_an_answer_and_the_server_exits_with_its_client():
    wire = Wire("-m", "shape_lsp")
    hover = {
        "method": "textDocument/hover",
        "params": {"textDocument": {"uri": "file:///gone/" + YAML}, "position": {"line": 9, "character": 9}},
    }
    assert wire.ask({**hover, "id": 2})["error"]["code"] == -32002
    assert "capabilities" in wire.ask(INITIALIZE)["result"]
    assert wire.ask({**INITIALIZE, "id": 7})["error"]["code"] == -32600
    for body, code in ((b"{not json", -32700), (b'"\xff"', -32700), (b"[]", -32600), (b"null", -32600)):
        wire.send(body)
        assert wire.receive('"id": null')["error"]["code"] == code
    wire.send(b'{"id": 8, "method": "shutdown"}')
    assert wire.receive('"id": 8')["error"]["code"] == -32600
    for method in ("unknown", "$/unknown"):
        assert wire.ask({"id": 9, "method": method})["error"]["code"] == -32601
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


def test_a_notification_before_initialize_is_dropped(tmp_path):
    wire = Wire("-m", "shape_lsp")
    document = {"uri": (tmp_path / YAML).as_uri(), "languageId": "yaml", "version": 1, "text": "- func: f() -> ()\n"}
    wire.notify("textDocument/didOpen", textDocument=document)
    wire.ask(INITIALIZE)
    assert wire.request("workspace/symbol", query="") == []
    assert not wire.hang_up()


def test_the_server_exits_with_the_editors_process_unless_it_never_saw_it():
    editor = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with connect({}, processId=editor.pid) as watching:
        editor.communicate(b"\n")
        assert watching.process.wait(60) == 1
    # To this server the editor is as one outside its container.
    with connect({}, processId=editor.pid) as blind:
        with pytest.raises(subprocess.TimeoutExpired):
            blind.process.wait(1.5)
        assert blind.request("workspace/symbol", query="") == []
