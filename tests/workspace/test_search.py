"""Which files a search finds, and where the installed torch is."""

import os
import subprocess

import pytest

from shape_lsp.rules.all_rules import RULES
from shape_lsp.workspace.files import Disk, Files
from shape_lsp.workspace.installed import installed_torch
from shape_lsp.workspace.search import find_files
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import YAML, write_files

ENTRY = "- func: halve(Tensor self) -> Tensor\n"
SITE = "lib/python3.11/site-packages"
PACKAGED = f"torchgen/packaged/ATen/native/{YAML}"


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def folders_found(folder):
    return [each.parent.name for each in find_files(folder)]


@pytest.fixture
def repository(tmp_path):
    write_files(tmp_path / "repo", {f"{name}/{YAML}": ENTRY for name in ("a", "b", "c", "d/e")})
    git(tmp_path / "repo", "init")
    return tmp_path / "repo"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bad", ["[z-a]", "\\", "!", "a[", "[[:nothing:]]"])
@pytest.mark.parametrize("has_git", [True, False])
def test_a_bad_pattern_leaves_the_others_in_force(repository, monkeypatch, bad, has_git):
    write_files(repository, {".gitignore": f"/b\n{bad}\nd/\n"})
    if not has_git:
        monkeypatch.setenv("PATH", "")
    assert folders_found(repository) == ["a", "c"]
    assert folders_found(repository / "d") == folders_found(repository / "d/e") == ["e"]


def test_a_tracked_file_is_never_ignored(repository, tmp_path, monkeypatch):
    write_files(repository, {".gitignore": "a/\nd/\n*.yaml\n"})
    git(repository, "add", "--force", "d", "b")
    assert folders_found(repository) == ["b", "e"]
    git(tmp_path, "init", "other")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "other/.git"))
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/absent")
    assert folders_found(repository) == ["b", "e"]


def test_the_users_and_the_clones_own_excludes_count(repository, tmp_path, monkeypatch):
    write_files(tmp_path, {"config/git/ignore": "a/\n", "repo/.git/info/exclude": "b/\n"})
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    assert folders_found(repository) == ["c", "e"]


def test_a_repositorys_file_monitor_is_not_started(repository, tmp_path):
    git(repository, "add", "a")
    git(repository, "config", "core.fsmonitor", f"touch '{tmp_path}/started'; false")
    assert len(find_files(repository)) == 4
    assert not (tmp_path / "started").exists()


def test_a_new_file_beside_the_operators_is_a_change(tmp_path):
    workspace = Workspace(Settings(), RULES)
    assert workspace.snapshot(write_files(tmp_path, {YAML: ENTRY}) / YAML).dependents == []
    write_files(tmp_path, {"notes.txt": ""})
    assert not workspace.storage.has_changed()
    write_files(tmp_path, {"xla_native_functions.yaml": "backend: XLA\n"})
    assert [workspace.storage.has_changed(), workspace.storage.has_changed()] == [True, False]


@pytest.mark.skipif(os.name == "nt", reason="A program is told by its mode.")
def test_a_hooks_own_environment_does_not_hide_the_users(tmp_path, monkeypatch):
    write_files(tmp_path, {f"{name}/{SITE}/{PACKAGED}": ENTRY for name in ("base", "user")})
    write_files(tmp_path, {"base/bin/python": ""})
    (tmp_path / "base/bin/python").chmod(0o755)
    for name in ("hook", "user"):
        write_files(tmp_path / name, {"pyvenv.cfg": "", "bin/activate": ""})
        (tmp_path / name / "bin/python").symlink_to(tmp_path / "base/bin/python")
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "hook"))
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "base"))
    monkeypatch.setenv("PATH", os.pathsep.join(str(tmp_path / name / "bin") for name in ("hook", "user", "base")))
    assert installed_torch(Files(Disk(), {})) == tmp_path / "user" / SITE


@pytest.mark.parametrize("assignment", ["MAPPING =", "MAPPING: dict[str, str] ="])
def test_the_table_of_an_editable_install_is_read_and_not_run(tmp_path, monkeypatch, assignment):
    table = {name: str(tmp_path / "pytorch" / name) for name in ("functorch", "torch")}
    finders = {"__editable___a_1_finder.py": "MAPPING = {oops}", "__editable___b_1_finder.py": b"\xff"}
    finders["__editable___torch_2_finder.py"] = f"raise SystemExit\n{assignment} {table!r}\nNAMESPACES = {{}}\n"
    write_files(tmp_path / "venv" / SITE, finders)
    write_files(tmp_path, {f"pytorch/aten/src/ATen/native/{YAML}": ENTRY})
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "venv"))
    assert installed_torch(Files(Disk(), {})) == tmp_path / "pytorch"
