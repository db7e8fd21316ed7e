import json
from pathlib import Path

from tests.clients.programs import ROOT, SCRIPTS, environment, installed, run

VERSIONS = ["0.11", "0.12"]


def run_scenario(version, project, *arguments, scripts=SCRIPTS):
    """Runs a scenario of neovim.lua, with this repository as the only plugin and the shape-lsp in `scripts`."""
    command = [
        installed(f"nvim-{version}", "nvim"),
        "--clean",
        "--headless",
        "-n",
        "-l",
        Path(__file__).with_suffix(".lua"),
    ]
    env = environment(scripts, XDG_STATE_HOME=str(project.parent), XDG_CACHE_HOME=str(project.parent))
    return json.loads(run(*command, ROOT, *arguments, cwd=project, env=env).stdout)
