"""A snapshot is a value, whether it reads the disk, unsaved text or a git revision."""

import subprocess

import pytest

from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.rules.fixing import fixed
from shape_lsp.text import Document
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.git import GitRevision
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import FOLDER, YAML, workspace_of, write_files

HALVE = "- func: halve(Tensor self) -> Tensor\n  dispatch: {CPU: k}\n  autogen: halve.out\n"
DERIVATIVE = "- name: halve(Tensor self) -> Tensor\n  self: grad / 2\n"


def rules_in(snapshot):
    return [each.rule for each in Checker().findings(snapshot)]


def test_later_edits_do_not_reach_a_snapshot(tmp_path):
    write_files(tmp_path, {YAML: HALVE, "derivatives.yaml": DERIVATIVE})
    workspace = Workspace(Settings(), RULES)
    snapshot = workspace.snapshot(tmp_path / YAML)
    workspace.open[tmp_path / "derivatives.yaml"] = Document(tmp_path / "derivatives.yaml", "[]")
    write_files(tmp_path, {YAML: "[]"})
    assert workspace.snapshot(tmp_path / YAML).operators.entries == []
    assert [len(each.derivatives) for each in snapshot.project.files_of(DerivativeFile)] == [1]
    assert rules_in(snapshot.of(tmp_path / "derivatives.yaml")) == []


def test_an_edited_snapshot_is_another_one():
    snapshot = workspace_of({YAML: HALVE, "derivatives.yaml": DERIVATIVE}).snapshot(FOLDER / "derivatives.yaml")
    assert rules_in(snapshot.edited(Document(FOLDER / YAML, "[]"))) == ["unknown-operator"]
    assert rules_in(snapshot) == []


def test_fixing_leaves_the_workspace_alone():
    workspace = workspace_of({YAML: "- func: f(int64_t n) -> Tensor\n"})
    before = dict(workspace.open)
    assert fixed(workspace.snapshot(FOLDER / YAML), Checker(), False).text == "- func: f(int n) -> Tensor\n"
    assert workspace.open == before


def test_a_git_revision_serves_a_whole_project(tmp_path):
    def git(*arguments):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments], cwd=tmp_path, check=True
        )

    native, derivatives = f"a é/aten/src/ATen/native/{YAML}", "a é/tools/autograd/derivatives.yaml"
    write_files(tmp_path, {native: HALVE.replace("self", "input"), derivatives: DERIVATIVE})
    git("init", "-q"), git("add", "."), git("commit", "-qm", "Add halve")
    write_files(tmp_path, {native: HALVE, "a é/aten/src/ATen/native/ts_native_functions.yaml": "backend: Lazy\n"})
    old = Workspace(Settings(), RULES, GitRevision(tmp_path / "a é", "HEAD"))
    assert rules_in(old.snapshot(tmp_path / derivatives)) == ["derivative-mismatch"]
    assert old.snapshot(tmp_path / native).dependents == [tmp_path / derivatives]
    assert rules_in(Workspace(Settings(), RULES).snapshot(tmp_path / derivatives)) == []
    with pytest.raises(UserError, match="no-such-branch"):
        GitRevision(tmp_path, "no-such-branch")
