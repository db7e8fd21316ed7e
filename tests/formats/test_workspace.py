"""How derivative or backend files are recognised and found."""

import json

import pytest

from shape_lsp.rules.all_rules import RULES
from shape_lsp.text import Document
from shape_lsp.workspace.formats import formats_of
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import FOLDER, shape_lsp, write_files

OPERATORS = "- func: halve(Tensor self) -> Tensor\n  dispatch:\n    CPU: halve\n  autogen: halve.out\n"
DERIVATIVE = "- name: halve(Tensor self) -> Tensor\n  self: grad / 2\n"
BACKEND = "backend: XLA\ncpp_namespace: demo\nsupported:\n  - havle\n"
NATIVE = "aten/src/ATen/native/native_functions.yaml"
CHECKOUT = {
    NATIVE: OPERATORS,
    "aten/src/ATen/native/ts_native_functions.yaml": BACKEND,
    "tools/autograd/derivatives.yaml": DERIVATIVE,
    "torch/jit/_shape_functions.py": "",
    "torchgen/packaged/autograd/derivatives.yaml": DERIVATIVE,
}


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("anything.yaml", DERIVATIVE, ["Derivatives"]),
        ("native_functions.yaml", BACKEND, ["Backends"]),
        ("mine.yml", "- op: add.out\n", ["ExecuTorch"]),
        ("MINE.YAML", BACKEND, ["Backends"]),
        ("functions.yaml", "- op: relu\n", ["ExecuTorch"]),
        ("deprecated.yaml", "- name: add(Tensor a, Tensor b) -> Tensor\n  aten: add(a, b)\n", ["Deprecated calls"]),
        ("deprecated.yaml", "- name: old-flag\n  since: 3\n", []),
        ("derivatives.yaml", "- name: swap\n  price: 3\n", []),
        ("derivatives.yaml", "- name: halve\n  self: grad\n", ["Derivatives"]),
        ("patch.yaml", "- op: add\n  path: /spec\n", []),
        ("ltc.yaml", "skip:\n- a\nsupported:\n- b\nnon_native:\n  - func: cast(Tensor x) -> Tensor\n", []),
        ("storage.yaml", "backend: s3\n", []),
        ("playbook.yaml", "- name: install (as root)\n", []),
    ],
)
def test_the_content_tells_the_kind(name, text, kind):
    assert [each.title for each in formats_of(Document(FOLDER / name, text))] == kind


def test_dependents_are_the_files_that_people_edit(tmp_path):
    write_files(tmp_path, CHECKOUT)
    workspace = Workspace(Settings(), RULES)
    dependents = workspace.snapshot(tmp_path / NATIVE).dependents
    assert {path.relative_to(tmp_path).as_posix() for path in dependents} == set(list(CHECKOUT)[1:4])


def test_an_open_file_belongs_to_the_operators_that_its_settings_name(tmp_path):
    write_files(tmp_path / "pytorch", CHECKOUT)
    write_files(tmp_path, {"xla/shape-lsp.toml": 'root = "../pytorch"'})
    workspace = Workspace(Settings(), RULES)
    for path in (tmp_path / "xla/ops.yaml", tmp_path / "other/ops.yaml"):
        workspace.open[path] = Document(path, BACKEND)
    dependents = workspace.snapshot(tmp_path / "pytorch" / NATIVE).dependents
    assert [path.parent.name for path in dependents if path.name == "ops.yaml"] == ["xla"]


def test_a_check_of_the_operators_reads_no_other_file(tmp_path):
    write_files(tmp_path, {**CHECKOUT, "tools/autograd/derivatives.yaml": b"\xff"})
    run = shape_lsp("check", tmp_path / NATIVE)
    assert (run.returncode, "derivatives" in run.stderr) == (0, False)


def test_an_edit_of_the_operators_parses_no_other_file_again(tmp_path):
    write_files(tmp_path, CHECKOUT)
    workspace, path = Workspace(Settings(), RULES), tmp_path / NATIVE
    before = workspace.snapshot(path).project.all_files()[:-1]
    workspace.parses.retain([path])
    workspace.open[path] = Document(path, OPERATORS + "- func: third(Tensor self) -> Tensor\n")
    assert len(before) == 3
    assert workspace.snapshot(path).project.all_files()[:-1] == before


def test_operators_come_from_the_root_or_else_the_installed_torch(tmp_path, monkeypatch):
    site = "env/lib/python3.11/site-packages"
    write_files(tmp_path, {"xla/xla_native_functions.yaml": BACKEND})
    write_files(tmp_path, {f"{site}/torchgen/packaged/ATen/native/native_functions.yaml": OPERATORS})

    def rules(*options):
        run = shape_lsp("check", "--output-format", "json", *options, tmp_path / "xla")
        return [finding["rule"] for finding in json.loads(run.stdout)]

    assert rules() == ["operators-not-found"]
    assert rules("--root", tmp_path / site) == ["unknown-operator"]
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
    assert rules() == ["unknown-operator"]


def test_the_derivatives_of_2019_are_not_held_to_later_rules(tmp_path):
    write_files(tmp_path, {"native_functions.yaml": "- func: halve(Tensor self) -> Tensor\n"})
    write_files(tmp_path, {"derivatives.yaml": "- name: halve(Tensor self)\n  self: grad\n"})
    run = shape_lsp("check", "--output-format", "json", "--torch-version", "legacy", tmp_path / "derivatives.yaml")
    assert json.loads(run.stdout) == []
