import sys

import pytest

from tests.clients.neovim import VERSIONS, run_scenario
from tests.clients.programs import ROOT, environment, run


def wheel_from_sdist(folder):
    # Without --wheel, `build` makes the sdist and then builds the wheel from that.
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_checks_and_serves(source, revision, project, tmp_path):
    requirement = wheel_from_sdist(tmp_path) if source == "wheel" else f"git+{ROOT.as_uri()}@{revision}"
    scripts = tmp_path / "venv/bin"
    env = environment(scripts)
    run(sys.executable, "-m", "venv", scripts.parent, cwd=tmp_path)
    run(scripts / "pip", "install", requirement, cwd=tmp_path, env=env)

    assert "legacy-type" in run("shape-lsp", "check", cwd=project, env=env, status=1).stdout
    assert "def framed(" in run_scenario(VERSIONS[-1], project, "hover", scripts=scripts)
