"""Links, folders and the spellings of a URI."""

import pytest

from tests.support.checking import PYTHON, YAML, write_files
from tests.support.editor import CAPABILITIES
from tests.support.wire import connect

ENTRY = "- func: f(Tensor self, int dim) -> Tensor\n"
SHAPES = 'def shape(self: list[int]):\n    return [1]\nadd_shape_compute_mapping("aten::f(Tensor self, int dim) -> Tensor", shape)\n'


def codes(diagnostics):
    return [each["code"] for each in diagnostics]


def test_one_file_under_two_uris_has_two_buffers(tmp_path):
    write_files(tmp_path / "real", {YAML: ENTRY})
    (tmp_path / "link").symlink_to(tmp_path / "real")
    real, link = ((tmp_path / name / YAML).as_uri() for name in ("real", "link"))
    with connect({"workspace": {"workspaceEdit": {"documentChanges": True}}}) as wire:
        assert wire.open(real, ENTRY, version=3) == []
        assert codes(wire.open(link, "- func: g(double x) -> ()\n" + ENTRY, version=9)) == ["legacy-type"]
        for uri, version, line in ((real, 3, 0), (link, 9, 1)):
            assert wire.request("textDocument/hover", **wire.at(uri, "f("))["contents"]["value"].startswith("f(")
            (edit,) = wire.request("textDocument/rename", **wire.at(uri, "f("), newName="h")["documentChanges"]
            assert edit["textDocument"] == {"uri": uri, "version": version}
            assert [each["range"]["start"]["line"] for each in edit["edits"]] == [line]
        start = wire.at(real, "f(")["position"]
        change = {"range": {"start": start, "end": start}, "text": "of"}
        wire.notify("textDocument/didChange", textDocument={"uri": real, "version": 4}, contentChanges=[change])
        assert wire.diagnostics(real, 4) == []
        wire.notify("textDocument/didClose", textDocument={"uri": real})
        assert [each["name"] for each in wire.request("workspace/symbol", query="")] == ["g", "f"]
        wire.notify("textDocument/didClose", textDocument={"uri": link})
        assert wire.receive(f'"uri": "{link}", "diagnostics"')["params"]["diagnostics"] == []


def test_a_file_that_is_not_open_is_named_below_the_editors_folder(tmp_path):
    write_files(tmp_path / "real", {YAML: ENTRY, PYTHON: SHAPES})
    link = tmp_path / "mes opérateurs"
    link.symlink_to(tmp_path / "real")
    uri = (link / YAML).as_uri()
    with connect(CAPABILITIES, rootUri=link.as_uri() + "/") as wire:
        wire.open(uri, ENTRY)
        (found,) = wire.request("textDocument/definition", **wire.at(uri, "f("))
        assert found["uri"] == (link / PYTHON).as_uri()
        assert f"]({found['uri']}#L1)" in wire.request("textDocument/hover", **wire.at(uri, "f("))["contents"]["value"]
        wire.change(uri, ENTRY.replace("dim", "axis"), 2)
        assert wire.receive("mapping-mismatch")["params"]["uri"] == found["uri"]


def test_a_relative_root_starts_from_the_first_workspace_folder(tmp_path):
    write_files(tmp_path, {f"torch/aten/src/ATen/native/{YAML}": ENTRY.replace("dim", "axis")})
    folders = [{"uri": tmp_path.as_uri(), "name": "work"}]
    with connect({}, workspaceFolders=folders, initializationOptions={"root": "torch"}) as wire:
        assert codes(wire.open((tmp_path / "mine" / PYTHON).as_uri(), SHAPES)) == ["mapping-mismatch"]
        assert not wire.sent("window/showMessage")


@pytest.mark.parametrize(
    ("opened", "other"),
    [
        ("file:///c%3A/My%20Work/", "file:///C:/My%20Work/"),
        ("file:///C:/work/", "file:///c%3a/work/"),
        ("file://host/share/c%24/", "file://host/share/c$/"),
        ("file://localhost/work/", "file:///work/"),
    ],
)
def test_every_spelling_of_a_uri_reaches_its_buffer(opened, other):
    opened, other = opened + YAML, other + YAML
    with connect(CAPABILITIES) as wire:
        wire.open(opened, ENTRY)
        wire.change(other, "\n" + ENTRY, 2)
        assert wire.diagnostics(opened, 2) == []
        edit = wire.request("textDocument/rename", **wire.at(other, "f("), newName="g")
        assert [each["range"]["start"]["line"] for each in edit["changes"][opened]] == [1]
        wire.notify("textDocument/didClose", textDocument={"uri": other})
        assert wire.request("textDocument/hover", **wire.at(other, "f(")) is None


def test_what_is_not_a_file_is_left_alone():
    with connect({}) as wire:
        for uri in ("untitled:Untitled-1", f"git:/work/{YAML}?ref", f"file://[host/{YAML}", f"file:///%00/{YAML}"):
            wire.notify(
                "textDocument/didOpen", textDocument={"uri": uri, "languageId": "", "version": 1, "text": ENTRY}
            )
            assert wire.request("textDocument/documentSymbol", textDocument={"uri": uri}) == []


def test_a_place_in_a_hover_is_a_link_whatever_its_folder_is_called(tmp_path):
    folder = write_files(tmp_path / "a) [b](c `d` #e", {YAML: ENTRY, PYTHON: SHAPES})
    uri = (folder / YAML).as_uri()
    with connect(CAPABILITIES) as wire:
        wire.open(uri, ENTRY)
        shown = wire.request("textDocument/hover", **wire.at(uri, "f("))["contents"]["value"]
        assert f"[`{PYTHON}:3`]({tmp_path.as_uri()}/a%29%20%5Bb%5D%28c%20%60d%60%20%23e/{PYTHON}#L3)" in shown
