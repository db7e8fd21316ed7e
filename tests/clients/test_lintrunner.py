import json
import re

import pytest

from tests.clients.programs import ROOT, SCRIPTS, environment, run
from tests.clients.samples import MENDED_OPERATORS, OPERATORS, UNRELATED_CPP

#: The snippet of the manual.
CONFIG = re.search(r"\[\[linter\]\][^`]*", (ROOT / "docs/linting.md").read_text("utf-8"))[0]


@pytest.fixture
def lintrunner(project, tmp_path):
    (project / ".lintrunner.toml").write_text(CONFIG)
    run("git", "add", ".", cwd=project)
    run("git", "commit", "-m", "Start", cwd=project)

    def lintrunner(*arguments, status):
        command = [SCRIPTS / "lintrunner", "--output=json", f"--data-path={tmp_path / 'data'}", *arguments]
        return run(*command, cwd=project, env=environment(SCRIPTS), status=status).stdout

    return lintrunner


def test_a_finding_is_reported_until_it_is_fixed(project, lintrunner):
    found = json.loads(lintrunner("--all-files", status=1))
    assert (found["name"], found["severity"], found["line"], found["char"]) == ("legacy-type", "error", 5, 47)
    assert found["path"].endswith("native_functions.yaml")
    (project / "native_functions.yaml").write_text(MENDED_OPERATORS, "utf-8")
    assert lintrunner("--all-files", status=0) == ""


def test_linting_the_yaml_alone_reports_the_mapping_that_it_breaks(project, lintrunner):
    (project / "native_functions.yaml").write_text(MENDED_OPERATORS.replace("int hop", "int step"), "utf-8")
    found = json.loads(lintrunner("native_functions.yaml", status=1))
    assert found["name"] == "mapping-mismatch"
    assert found["path"].endswith("_shape_functions.py")


def test_patches_are_applied(project, lintrunner):
    lintrunner("--all-files", "--apply-patches", status=0)
    assert (project / "native_functions.yaml").read_text("utf-8") == MENDED_OPERATORS


def test_after_the_patches_exactly_what_is_left_is_shown(project, lintrunner):
    guess, safe = (
        "- func: f(Tensor self) -> Tensor\n  varaints: method\n",
        "- func: g(Tensor self, double a) -> Tensor\n",
    )
    (project / "native_functions.yaml").write_text(guess + OPERATORS + safe, "utf-8")
    shown = [line for line in lintrunner("--all-files", "--apply-patches", status=1).splitlines() if line[0] == "{"]
    assert [json.loads(line)["name"] for line in shown] == ["unknown-key"]
    assert (project / "native_functions.yaml").read_text("utf-8") == guess + MENDED_OPERATORS + safe.replace(
        "double", "float"
    )


def test_derivatives_are_linted(project, lintrunner):
    (project / "derivatives.yaml").write_text("- name: absent(Tensor self) -> Tensor\n  self: grad\n")
    assert json.loads(lintrunner("derivatives.yaml", status=1))["name"] == "unknown-operator"


def test_an_extension_is_patched_and_other_cpp_passes(extension, lintrunner):
    (extension / "main.cpp").write_text(UNRELATED_CPP)
    assert lintrunner("main.cpp", status=0) == ""
    lintrunner("--apply-patches", "ops.cpp", status=1)
    assert "downsample(Tensor signal, int factor=2)" in (extension / "ops.cpp").read_text()


def test_with_since_only_a_new_mistake_is_reported_and_patched(project, lintrunner):
    command = re.search(r"command = .*--since.*", (ROOT / "docs/linting.md").read_text("utf-8"))[0]
    (project / ".lintrunner.toml").write_text(re.sub("command = .*", command, CONFIG))
    run("git", "update-ref", "refs/remotes/origin/main", "HEAD", cwd=project)
    assert lintrunner("--all-files", status=0) == ""
    new = "- func: g(Tensor self, double a) -> Tensor\n"
    (project / "native_functions.yaml").write_text(new + OPERATORS, "utf-8")
    assert json.loads(lintrunner("--all-files", status=1))["line"] == 1
    lintrunner("--all-files", "--apply-patches", status=0)
    assert (project / "native_functions.yaml").read_text("utf-8") == new.replace("double", "float") + OPERATORS
