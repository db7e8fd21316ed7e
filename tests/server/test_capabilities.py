"""A client gets only what it has said that it understands."""

import json

import pytest

from tests.support.checking import PYTHON, YAML, write_files
from tests.support.editor import CAPABILITIES
from tests.support.wire import connect

ENTRY = "- func: f(Tensor self, int dim) -> Tensor\n"
SHAPES = 'def shape(self: list[int]):\n    # `a` \x1b[2J\n    return [2 ** 3]\nadd_shape_compute_mapping("aten::f(Tensor self, int dim) -> Tensor", shape)\n'
MISTAKES = "- func: a(double x) -> ()\n- func: b(int64_t n) -> ()\n"


def test_a_client_without_capabilities_gets_the_first_version_of_the_protocol(tmp_path):
    uri = (write_files(tmp_path, {YAML: ENTRY, PYTHON: SHAPES}) / YAML).as_uri()
    with connect({}) as wire:
        assert wire.capabilities["codeActionProvider"] is wire.capabilities["renameProvider"] is True
        wire.open(uri, ENTRY)
        contents = wire.request("textDocument/hover", **wire.at(uri, "f("))["contents"]
        assert contents["kind"] == "plaintext"
        assert f"Shape function shape, {PYTHON}:1; mapped at {PYTHON}:4\n\ndef shape(" in contents["value"]
        assert contents["value"].endswith("# `a` \ufffd[2J\n    return [2 ** 3]")
        assert [each["kind"] for each in wire.request("textDocument/documentSymbol", textDocument={"uri": uri})] == [12]
        assert [each["kind"] for each in wire.request("workspace/symbol", query="f")] == [12]
        assert list(wire.request("textDocument/rename", **wire.at(uri, "dim"), newName="axis")) == ["changes"]
        wire.change(uri, ENTRY + ENTRY + MISTAKES + "  structured_delegate: f", 2)
        assert "duplicate-operator" in json.dumps(found := wire.diagnostics(uri, 2))
        assert "relatedInformation" not in json.dumps(found)
        assert wire.actions(uri, "double") == []
        shapes = (tmp_path / PYTHON).as_uri()
        wire.open(shapes, SHAPES)
        assert {
            each["kind"] for each in wire.request("textDocument/completion", **wire.at(shapes, "::f", 3))["items"]
        } == {3}


def test_kinds_and_formats_that_we_do_not_know_do_no_harm(tmp_path):
    uri = (tmp_path / YAML).as_uri()
    text_document = {
        "hover": {"contentFormat": ["html", "plaintext", "markdown"]},
        "documentSymbol": {"symbolKind": {"valueSet": [*range(1, 40)]}},
        "completion": {"completionItemKind": {"valueSet": [*range(1, 40)]}},
    }
    with connect({"textDocument": text_document, "general": {"positionEncodings": ["utf-7", "utf-8"]}}) as wire:
        assert wire.capabilities["positionEncoding"] == "utf-8"
        wire.open(uri, ENTRY)
        assert wire.request("textDocument/hover", **wire.at(uri, "f("))["contents"]["kind"] == "plaintext"
        assert wire.request("textDocument/documentSymbol", textDocument={"uri": uri})[0]["kind"] == 25


def test_edits_carry_the_version_of_each_open_file(tmp_path):
    uri = (write_files(tmp_path, {YAML: ENTRY, PYTHON: SHAPES}) / YAML).as_uri()
    with connect({"workspace": {"workspaceEdit": {"documentChanges": True}}}) as wire:
        wire.open(uri, ENTRY, version=7)
        edit = wire.request("textDocument/rename", **wire.at(uri, "f("), newName="g")
        assert list(edit) == ["documentChanges"]
        versions = {each["textDocument"]["uri"]: each["textDocument"]["version"] for each in edit["documentChanges"]}
        assert versions == {uri: 7, (tmp_path / PYTHON).as_uri(): None}


@pytest.mark.parametrize("is_versioned", [False, True])
def test_without_literals_a_fix_is_a_command_that_expires_with_the_text(tmp_path, is_versioned):
    uri = (tmp_path / YAML).as_uri()
    with connect({"workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": is_versioned}}}) as wire:
        wire.open(uri, MISTAKES)
        fix, *_ = offered = wire.actions(uri, "double")
        assert all(set(each) == {"title", "command", "arguments"} for each in offered)
        assert fix["command"] in wire.capabilities["executeCommandProvider"]["commands"]
        wire.execute(fix)
        request = wire.receive('"id"')
        edit = request["params"]["edit"]
        (change,) = edit["documentChanges"][0]["edits"] if is_versioned else edit["changes"][uri]
        assert (request["method"], change["newText"]) == ("workspace/applyEdit", "float")
        wire.send({"id": request["id"], "result": {"applied": True}})
        assert wire.receive('"id": "command"')["result"] is None
        wire.change(uri, "\n" + MISTAKES, 2)
        wire.execute(fix)
        assert wire.receive('"id"')["id"] == "command"
        assert "text has changed" in wire.sent("window/showMessage")[0]["message"]


@pytest.mark.parametrize(("has_offsets", "label"), [(False, "int n"), (True, [23, 28])])
def test_signature_help_has_no_null(tmp_path, has_offsets, label):
    uri = (tmp_path / YAML).as_uri()
    support = {"signatureInformation": {"parameterInformation": {"labelOffsetSupport": has_offsets}}}
    with connect({"textDocument": {"signatureHelp": support}}) as wire:
        wire.open(uri, "- func: f(int num, str s='😀', int n) -> ()\n- func: f.out(int num, \n")
        found = wire.request("textDocument/signatureHelp", **wire.at(uri, ", \n", 2))
        assert "null" not in json.dumps(found)
        assert found["activeParameter"] == 1
        assert found["signatures"][0]["parameters"][2] == {"label": label}


def test_no_shown_text_has_a_control_character(tmp_path):
    text = "- func: f\x9b(str s='\u202e\x7f') -> ()\n- func: \"g\\e(str s='\\e[2J') -> ()\"\n- func: \"h(str s='\\e') -> ()\"\n"
    uri = (tmp_path / YAML).as_uri()
    capabilities = json.loads(json.dumps(CAPABILITIES))
    capabilities["textDocument"]["documentSymbol"] = {"hierarchicalDocumentSymbolSupport": True}
    with connect(capabilities, initializationOptions={"root": "no\x1b[2Jwhere"}) as wire:
        wire.open(uri, text + "- func: h.out(\n")
        assert wire.request("textDocument/hover", **wire.at(uri, "h("))
        assert wire.request("textDocument/signatureHelp", **wire.at(uri, "out(", 4))
        assert wire.request("textDocument/documentSymbol", textDocument={"uri": uri})
        assert wire.request("workspace/symbol", query="")
        assert wire.sent("window/showMessage")
        assert not [
            each
            for each in ("001b", "009b", "202e", "007f")
            if f"\\u{each}" in json.dumps(wire.received).replace("\\\\", "")
        ]


@pytest.mark.parametrize("answer", [{"result": None}, {"error": {"code": -32603, "message": "No."}}])
def test_progress_is_sent_only_once_its_token_is_accepted(tmp_path, answer):
    native = tmp_path / "aten/src/ATen/native"
    kernels = {f"K{n}.cpp": f"namespace at::native {{\nTensor f{n}(const Tensor& self) {{}}\n}}\n" for n in range(80)}
    uri = (write_files(native, {YAML: ENTRY, **kernels}) / YAML).as_uri()
    with connect({"window": {"workDoneProgress": True}}) as wire:
        wire.open(uri, ENTRY)
        request = wire.receive("workDoneProgress/create")
        # This waits for the index.
        wire.request("textDocument/definition", **wire.at(uri, "f("))
        assert not wire.sent("$/progress")
        wire.send({"id": request["id"], **answer})
        wire.request("workspace/symbol", query="")
        kinds = [each["value"]["kind"] for each in wire.sent("$/progress")]
        assert kinds == (["begin", "end"] if "result" in answer else [])
