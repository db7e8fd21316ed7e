import os
import re
import sys

import pytest
import yaml

from shape_lsp.workspace.formats import CONTENT_FORMATS, SOURCE_SUFFIXES
from tests.clients.programs import ROOT, SCRIPTS, environment, run
from tests.clients.samples import BACKEND, KNOWN_NAMES, MENDED_OPERATORS, OPERATORS, UNRELATED_CPP, UNRELATED_NAMES
from tests.support.checking import write_files

# These tests run on one worker. They share pre-commit's environment.
pytestmark = pytest.mark.xdist_group("pre_commit")


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    """No shape-lsp is on its PATH, so the hooks run the one that pre-commit installs."""
    return environment(PRE_COMMIT_HOME=str(tmp_path_factory.mktemp("pre-commit")))


@pytest.fixture
def install_hook(project, revision, env):
    def install_hook(name):
        config = {"repos": [{"repo": str(ROOT), "rev": revision, "hooks": [{"id": name}]}]}
        (project / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
        run(SCRIPTS / "pre-commit", "install", cwd=project, env=env)

    return install_hook


@pytest.fixture
def commit(project, env):
    def commit(status):
        run("git", "add", ".", cwd=project)
        return run("git", "commit", "-m", "Change", cwd=project, env=env, status=status).stderr

    return commit


def test_a_commit_is_refused_until_it_is_fixed(project, install_hook, commit):
    install_hook("shape-lsp")
    assert "legacy-type" in commit(status=1)
    (project / "native_functions.yaml").write_text(MENDED_OPERATORS, "utf-8")
    assert "Passed" in commit(status=0)


def test_a_change_to_the_yaml_alone_is_refused_if_it_breaks_a_mapping(project, install_hook, commit):
    install_hook("shape-lsp")
    (project / "native_functions.yaml").write_text(MENDED_OPERATORS, "utf-8")
    commit(status=0)
    (project / "native_functions.yaml").write_text(MENDED_OPERATORS.replace("int hop", "int step"), "utf-8")
    output = commit(status=1)
    assert "mapping-mismatch" in output
    assert "_shape_functions.py:8" in output


def test_the_fix_hook_fixes_the_file_for_the_next_try(project, install_hook, commit):
    install_hook("shape-lsp-fix")
    assert "files were modified by this hook" in commit(status=1)
    assert (project / "native_functions.yaml").read_text("utf-8") == MENDED_OPERATORS
    assert "Passed" in commit(status=0)


def test_the_changes_hook_refuses_only_a_new_mistake(project, install_hook, commit):
    install_hook("shape-lsp-changes")
    assert "legacy-type" in commit(status=1)  # In a first commit, all is new.
    run("git", "commit", "--no-verify", "-m", "Start", cwd=project)
    (project / "native_functions.yaml").write_text("# Harmless\n" + OPERATORS, "utf-8")
    assert "Passed" in commit(status=0)
    (project / "native_functions.yaml").write_text(OPERATORS + "- func: f(Tensor self, int64_t a) -> Tensor\n", "utf-8")
    output = commit(status=1)
    assert re.findall(r"\.yaml:(\d+)", output) == ["8"]
    assert len(output.splitlines()) <= 12


def test_the_changes_hook_sees_a_commit_that_only_deletes(project, install_hook, commit):
    (project / "xla_native_functions.yaml").write_text(BACKEND)
    commit(status=0)
    install_hook("shape-lsp-changes")
    (project / "native_functions.yaml").unlink()
    assert "xla_native_functions.yaml" in commit(status=1)


@pytest.mark.parametrize("hook", ["shape-lsp", "shape-lsp-changes"])
def test_an_extension_is_checked_across_its_files_and_other_cpp_passes(extension, install_hook, commit, hook):
    commit(status=0)
    install_hook(hook)
    (extension / "main.cpp").write_text(UNRELATED_CPP)
    assert "Passed" in commit(status=0)
    for file in (extension / "kernels.h", extension / "kernels.cpp"):
        file.write_text(file.read_text().replace("int64_t delay", "bool delay"))
    assert "delay" in commit(status=1)


def test_a_namesake_passes(project, install_hook, commit):
    install_hook("shape-lsp")
    (project / "native_functions.yaml").unlink()
    (project / "_shape_functions.py").unlink()
    (project / "functions.yaml").write_text("resize:\n  handler: images.resize\n")
    assert "Passed" in commit(status=0)


def test_the_hooks_match_the_known_names_and_the_sources():
    sources = tuple(
        suffix for each in CONTENT_FORMATS for suffix in SOURCE_SUFFIXES if re.search(each.language.suffix, suffix)
    )
    wanted = KNOWN_NAMES + [name for name in UNRELATED_NAMES if name.endswith(sources)]
    assert "main.cpp" in wanted
    for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()):
        for folder in ("", "aten/native/"):
            matched = [name for name in KNOWN_NAMES + UNRELATED_NAMES if re.search(hook["files"], folder + name)]
            assert matched == wanted


def test_the_hook_finds_the_torch_of_the_active_environment(project, install_hook, commit, env, tmp_path, monkeypatch):
    install_hook("shape-lsp")
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv, cwd=tmp_path)
    (project / "_shape_functions.py").unlink()
    (project / "native_functions.yaml").unlink()
    (project / "xla_native_functions.yaml").write_text("backend: XLA\ncpp_namespace: x\nsupported:\n  - no_such_op\n")
    assert "--root" in commit(status=1)
    [site] = venv.glob("lib/python3*/site-packages")
    write_files(site, {"torchgen/packaged/ATen/native/native_functions.yaml": MENDED_OPERATORS})
    monkeypatch.setitem(env, "VIRTUAL_ENV", str(venv))
    monkeypatch.setitem(env, "PATH", f"{venv / 'bin'}{os.pathsep}{env['PATH']}")
    assert "unknown-operator" in commit(status=1)
