"""A file is told by what it holds, however that is spelt."""

import json
import textwrap

import pytest
import yaml

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.text import Document
from shape_lsp.workspace.formats import formats_of
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import FOLDER, YAML, shape_lsp, write_files

OPERATORS = "- func: halve(Tensor self) -> Tensor\n  dispatch:\n    CPU: halve\n  autogen: halve.out\n"
KERNELS = [{"arg_meta": None, "kernel_name": "k"}]
#: Each has one mistake.
CONTENTS = {
    "Backends": ({"supported": ["halve", "absent"], "backend": "XLA", "cpp_namespace": "x"}, "unknown-operator"),
    "ExecuTorch": ([{"op": name, "kernels": KERNELS} for name in ("halve.out", "absent.out")], "unknown-operator"),
    "Derivatives": (
        [{"self": "grad", "name": f"{name}(Tensor self) -> Tensor"} for name in ("halve", "absent")],
        "unknown-operator",
    ),
    "Operators": (
        [{"variants": "method", "func": f"f{kind}(Tensor self, {kind} a) -> Tensor"} for kind in ("int", "double")],
        "legacy-type",
    ),
}


def block(content, **options):
    return yaml.dump(json.loads(json.dumps(content)), **{"sort_keys": False, **options})


SPELLINGS = {
    "plain": block,
    "sorted": lambda content: block(content, sort_keys=True),
    "JSON": lambda content: json.dumps(content, indent=2),
    "JSON on one line": lambda content: json.dumps(content, separators=(",", ":")),
    "flow": lambda content: block(content, default_flow_style=True),
    "quoted": lambda content: block(content, default_style='"'),
    "indented": lambda content: textwrap.indent(block(content), "   "),
    "wide dashes": lambda content: block(content, indent=4),
    "folded": lambda content: block(content, width=12),
    "header": lambda content: "%YAML 1.1\n# A list\n---\n" + block(content),
    "BOM and CRLF": lambda content: "\ufeff" + block(content).replace("\n", "\r\n"),
    "BOM and indented": lambda content: "\ufeff" + textwrap.indent(block(content), "  "),
}


def titles(name, text):
    return [each.title for each in formats_of(Document(FOLDER / name, text))]


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("title", CONTENTS)
def test_every_spelling_gives_the_same_findings(tmp_path, title, spelling):
    content, rule = CONTENTS[title]
    workspace, path = Workspace(Settings(), RULES), write_files(tmp_path, {YAML: OPERATORS}) / "mine.yaml"
    workspace.open[path] = Document(path, SPELLINGS[spelling](content))
    snapshot = workspace.snapshot(path)
    assert [each.title for each in snapshot.formats] == [title]
    assert [each.rule for each in Checker().findings(snapshot) if each.severity == "error"] == [rule]


@pytest.mark.parametrize("spelling", ["plain", "JSON", "indented"])
@pytest.mark.parametrize("title", CONTENTS)
def test_one_stray_character_does_not_change_the_format(title, spelling):
    text = SPELLINGS[spelling](CONTENTS[title][0])
    edited = [text[:at] + stray + text[at:] for at in range(len(text)) for stray in "\"'[{:\t"]
    assert [each for each in edited if is_broken(each) and titles("mine.yaml", each) != [title]] == []


def is_broken(text):
    try:
        yaml.load(text, yaml.CBaseLoader)
    except yaml.YAMLError:
        return True
    return False


def test_the_keys_after_a_long_list_count():
    content = {"supported": [f"f{index}" for index in range(5000)], "cpp_namespace": "x"}
    assert titles("mine.yaml", block(content)) == titles("mine.yaml", json.dumps(content)) == ["Backends"]


@pytest.mark.parametrize("name", ["functions_dsp.yaml", "operators.yaml"])
def test_a_search_finds_executorch_lists_under_their_other_names(tmp_path, name):
    write_files(tmp_path, {YAML: OPERATORS, name: block(CONTENTS["ExecuTorch"][0]), f"x/{name}": "- name: a\n"})
    assert "Found 1 error in 2 files." in shape_lsp("check", tmp_path).stdout


DERIVATIVE = "- name: halve(Tensor self) -> Tensor\n  self: grad\n"
VERSIONED = DERIVATIVE + "  version: [v2.1, newest]\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("derivatives.yaml", "releases: [v2.1]\nbackward:\n" + VERSIONED),
        ("derivatives.yaml", "backward:\n" + VERSIONED),
        ("derivatives.yaml", VERSIONED * 3),
        ("derivatives.yaml", json.dumps({"backward": yaml.safe_load(VERSIONED)})),
        ("derivatives.yaml", "releases: [v2.1\nbackward:\n" + VERSIONED),
        ("chip_functions.yaml", "official:\n  - func: halve(Tensor self) -> Tensor\n    api: new\nautograd:\n"),
        ("chip_functions.yaml", "aten:\n  - func: halve(Tensor self, int64_t a) -> Tensor\n"),
    ],
)
def test_another_generators_file_gets_one_note_and_is_left_alone(tmp_path, name, text):
    write_files(tmp_path, {YAML: OPERATORS, name: text})
    run = shape_lsp("check", "--fix", "--unsafe-fixes", tmp_path)
    assert (run.returncode, run.stdout) == (0, "Found nothing in 1 file.\n")
    [note] = run.stderr.splitlines()
    assert "another generator" in note
    assert (tmp_path / name).read_text() == text
    # Rename and the other features edit only a project's files.
    project = Workspace(Settings(), RULES).snapshot(tmp_path / YAML).project
    assert [each.document.path.name for each in project.all_files()] == [YAML]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("derivatives.yaml", "backward:\n" + DERIVATIVE),
        ("derivatives.yaml", VERSIONED),
        ("derivatives.yaml", DERIVATIVE[2:]),
        ("tools/autograd/derivatives.yaml", "releases: [v2.1]\nbackward:\n" + VERSIONED),
        (YAML, "functions:\n" + OPERATORS),
    ],
)
def test_a_mistake_in_pytorchs_dialect_is_still_an_error(tmp_path, name, text):
    write_files(tmp_path, {YAML: OPERATORS, name: text})
    assert shape_lsp("check", "--root", tmp_path, tmp_path / name).returncode == 1
