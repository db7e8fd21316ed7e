"""A hook that is given nothing of ours ends before the rules are imported."""

import subprocess
import sys

import pytest

from tests.support.checking import shape_lsp

SINCE = ("--since", "HEAD", "--no-default-path")
DEFINITION = 'import torch\nlib = torch.library.Library("mine", "DEF")\nlib.define("f(Tensor x) -> Tensor")\n'
FAKE = 'import torch\n@torch.library.register_fake("mine::f")\ndef _(x):\n    return torch.empty_like(x)\n'


@pytest.fixture
def repository(tmp_path):
    for name, text in {"ops.py": DEFINITION, "fakes.py": FAKE, "model.py": "import torch\n", "old.py": ""}.items():
        (tmp_path / name).write_text(text)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run([*git, *arguments], cwd=tmp_path, check=True, capture_output=True)
    return tmp_path


def loads_rules(folder, *arguments):
    command = [sys.executable, "-X", "importtime", "-m", "shape_lsp", "check", *arguments]
    return "shape_lsp.rules" in subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr


@pytest.mark.parametrize("options", [SINCE, ("--with-related",)])
def test_an_unrelated_change_loads_no_rules(repository, options):
    (repository / "old.py").unlink()
    assert not loads_rules(repository, *options, "model.py")
    assert loads_rules(repository, *options, "model.py", "fakes.py")


def test_a_file_that_was_ours_still_counts(repository):
    (repository / "ops.py").write_text("import torch\n")
    assert loads_rules(repository, *SINCE, "ops.py")
    (repository / "ops.py").unlink()
    assert loads_rules(repository, *SINCE, "model.py")


@pytest.mark.parametrize("options", [("--since", "no-such-revision"), (*SINCE, "--select", "no-such-rule")])
def test_a_wrong_option_is_still_told(repository, options):
    run = shape_lsp("check", *options, "model.py", cwd=repository)
    assert (run.returncode, "no-such-r" in run.stderr) == (2, True)
