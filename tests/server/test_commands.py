"""What a user has in the editor, who may have no command line."""

import pytest

from shape_lsp.rules.all_rules import RULES
from shape_lsp.server.messages import advice_first
from shape_lsp.workspace.formats import REGISTRY_NAME, SHAPES_NAME
from tests.support.checking import YAML, shape_lsp, write_files
from tests.support.editor import CAPABILITIES
from tests.support.wire import connect

ENTRY = "- func: f(Tensor self) -> Tensor\n"
SHAPES = (
    'def shape(self: list[int]):\n    return [1]\nadd_shape_compute_mapping("aten::f(Tensor self) -> Tensor", shape)\n'
)
MORE_SHAPES = SHAPES + 'add_shape_compute_mapping("prim::Copy(Tensor self) -> Tensor", shape)\n'
MISTAKES = "- func: a(double x) -> ()\n- func: b(int64_t n) -> ()\n"


@pytest.mark.parametrize("only", [[], ["quickfix"]])
def test_fixing_everything_is_a_quick_fix_too(tmp_path, only):
    uri = (tmp_path / YAML).as_uri()
    with connect(CAPABILITIES) as wire:
        wire.open(uri, MISTAKES)
        (action,) = [each for each in wire.actions(uri, "double", only=only) if each["title"] == "Apply all safe fixes"]
        assert (action["kind"], action.get("isPreferred")) == ("quickfix", None)
        assert [each["newText"] for each in action["edit"]["changes"][uri]] == [
            "- func: a(float x) -> ()\n- func: b(int n) -> ()\n"
        ]
        assert [each["kind"] for each in wire.actions(uri, "func", only=["source.fixAll"])] == [
            "source.fixAll.shape-lsp"
        ]


@pytest.mark.parametrize(
    ("settings", "codes"),
    [
        ({"ignore": ["legacy-typo", "legacy-type"]}, ["duplicate-operator"]),
        ({"select": ["legacy-typo", "legacy-type"]}, ["legacy-type"]),
        ({"select": ["legacy-typo"]}, ["legacy-type", "duplicate-operator"]),
    ],
)
def test_a_misspelt_rule_drops_only_itself(tmp_path, settings, codes):
    with connect({}, initializationOptions=settings) as wire:
        found = wire.open((tmp_path / YAML).as_uri(), "- func: a(double x) -> ()\n" + ENTRY + ENTRY)
        assert [each["code"] for each in found] == codes
        (notice,) = wire.sent("window/showMessage")
        assert notice["message"].startswith("shape-lsp: Did you mean `legacy-type`?")


@pytest.mark.parametrize(("level", "codes"), [("", ["legacy-type", "legacy-default"]), ("error", ["legacy-type"])])
def test_the_editor_can_hide_less_severe_findings(tmp_path, level, codes):
    with connect({}, initializationOptions={"min-severity": level}) as wire:
        found = wire.open((tmp_path / YAML).as_uri(), "- func: a(double x) -> ()\n- func: b(bool b=true) -> Tensor\n")
        assert [each["code"] for each in found] == codes
        assert wire.sent("window/showMessage") == []


@pytest.mark.parametrize(
    ("error", "notice"),
    [
        ("/a b/x.py: line 2 is not UTF-8. Save it.", "Save it. Line 2 is not UTF-8. (/a b/x.py)"),
        (
            r"C:\x.toml: there is no setting `a. B`. Use 2.1 or `c`.",
            r"Use 2.1 or `c`. There is no setting `a. B`. (C:\x.toml)",
        ),
        ("root: write a string.", "root: write a string."),
    ],
)
def test_a_notice_starts_with_its_advice(error, notice):
    assert advice_first(error) == notice


def test_the_rules_are_listed():
    with connect({}) as wire:
        page = wire.request("workspace/executeCommand", command="shape-lsp.rules")
        assert all(f"\n## {name}\n" in page for name in RULES)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_stale_registry_is_generated_from_the_unsaved_text(tmp_path, line_end):
    shapes, registry = write_files(tmp_path, {YAML: ENTRY, SHAPES_NAME: SHAPES}) / SHAPES_NAME, tmp_path / REGISTRY_NAME
    registry.write_text(shape_lsp("generate", "registry", "--root", tmp_path).stdout, newline=line_end)
    with connect(CAPABILITIES) as wire:
        (stale,) = wire.open(shapes.as_uri(), MORE_SHAPES)
        assert stale["code"] == "stale-registry"
        where = {"textDocument": {"uri": shapes.as_uri()}, "range": stale["range"]}
        action, *_ = wire.request("textDocument/codeAction", **where, context={"diagnostics": [stale]})
        wire.execute(action["command"])
        request = wire.receive("workspace/applyEdit")
        wire.send({"id": request["id"], "result": {"applied": True}})
        assert wire.receive("showMessage")["params"]["message"].startswith(f"shape-lsp: Save {REGISTRY_NAME}")
    (edit,) = request["params"]["edit"]["changes"][registry.as_uri()]
    assert edit["range"]["end"] == {"line": registry.read_text().count("\n"), "character": 0}
    shapes.write_text(MORE_SHAPES)
    assert edit["newText"] == shape_lsp("generate", "registry", "--root", tmp_path).stdout.replace("\n", line_end)


def test_the_command_says_why_it_generates_nothing(tmp_path):
    uri = (write_files(tmp_path, {YAML: ENTRY}) / SHAPES_NAME).as_uri()
    with connect(CAPABILITIES) as wire:
        for version, (text, reason) in enumerate(
            [(SHAPES, f"No {REGISTRY_NAME} belongs"), (SHAPES.replace("[1]", "nothing"), "Fix line 2 of")]
        ):
            wire.open(uri, text, version)
            wire.execute({"command": "shape-lsp.generateRegistry", "arguments": [uri]})
            assert reason in wire.receive("showMessage")["params"]["message"]
        wire.execute({"command": "shape-lsp.generateRegistry", "arguments": ["untitled:1"]})
        assert "no shape functions" in wire.receive("showMessage")["params"]["message"]
        assert not wire.sent("workspace/applyEdit")


def test_a_new_shape_function_is_shown(tmp_path):
    text = ENTRY + "- func: g(Tensor self) -> Tensor\n"
    uri = (write_files(tmp_path, {YAML: text, SHAPES_NAME: SHAPES}) / YAML).as_uri()
    with connect({**CAPABILITIES, "window": {"showDocument": {"support": True}}}) as wire:
        wire.open(uri, text)
        (action,) = [each for each in wire.actions(uri, "g(") if "shape function" in each["title"]]
        wire.execute(action["command"])
        shown = wire.receive("window/showDocument")["params"]
        first, *_ = action["edit"]["changes"][shown["uri"]]
        assert shown["uri"] == (tmp_path / SHAPES_NAME).as_uri()
        assert shown["selection"]["start"]["line"] >= first["range"]["start"]["line"] > 0


def test_the_editor_hears_of_another_release(tmp_path):
    operators = f"aten/src/ATen/native/{YAML}"
    uri = (write_files(tmp_path, {operators: ENTRY, "version.txt": "2.4.0a0\n"}) / operators).as_uri()
    with connect({}) as wire:
        wire.open(uri, ENTRY)
        assert wire.request("shape-lsp/release", textDocument={"uri": uri}) == {"name": "2.4"}
        (tmp_path / "version.txt").write_text("2.6.0a0\n")
        assert wire.receive("shape-lsp/releaseChanged")["params"] == {}
        assert wire.request("shape-lsp/release", textDocument={"uri": uri}) == {"name": "2.6"}


def test_a_long_description_of_a_tag_is_cut_between_words(tmp_path):
    text = ENTRY + "  tags: core\n"
    uri = (
        write_files(tmp_path, {YAML: text, "tags.yaml": f"- tag: core\n  desc: {'decompose ' * 200}\n"}) / YAML
    ).as_uri()
    with connect(CAPABILITIES) as wire:
        wire.open(uri, text)
        shown = wire.request("textDocument/hover", **wire.at(uri, "core"))["contents"]["value"]
        assert set(shown.split()) == {"decompose", "…"}
