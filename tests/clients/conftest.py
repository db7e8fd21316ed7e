import shutil

import pytest

from tests.clients.programs import ROOT, run
from tests.clients.samples import OPERATORS, SHAPES


@pytest.fixture
def project(tmp_path):
    """A repository with one mistake, `int64_t`, and nothing committed."""
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "native_functions.yaml").write_text(OPERATORS, "utf-8")
    (folder / "_shape_functions.py").write_text(SHAPES, "utf-8")
    run("git", "init", "--quiet", cwd=folder)
    for key, value in {"user.name": "Test", "user.email": "test@example.invalid", "commit.gpgsign": "false"}.items():
        run("git", "config", key, value, cwd=folder)
    return folder


@pytest.fixture
def extension(project):
    """The same repository, with nothing but the example extension."""
    (project / "native_functions.yaml").unlink()
    (project / "_shape_functions.py").unlink()
    return shutil.copytree(ROOT / "examples/extension", project, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def revision():
    """What is installed from git is the last commit, without any changes since."""
    return run("git", "rev-parse", "HEAD", cwd=ROOT).stdout.strip()
