"""The real programs that these tests drive. One that is missing fails the test; it never skips it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
#: Holds this checkout's shape-lsp, and what requirements.txt lists.
SCRIPTS = Path(sys.executable).parent
#: Only a hang should reach this, even on a busy machine.
TIMEOUT_SECONDS = 600
_ADVICE = "Run .ci/install-clients."


def installed(folder: str, name: str) -> Path:
    program = ROOT / ".cache/clients" / folder / "bin" / name
    assert program.exists(), f"{program} is missing. {_ADVICE}"
    return program


def on_path(name: str) -> str:
    program = shutil.which(name)
    assert program, f"{name} is not on PATH. {_ADVICE}"
    return program


def environment(*first_on_path: Path, **variables: str) -> dict[str, str]:
    """Ours, less what would lead a program to this checkout, its repository or an installed torch."""
    leaks = ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
    kept = {name: value for name, value in os.environ.items() if name not in leaks}
    return {**kept, "PATH": os.pathsep.join([*map(str, first_on_path), os.defpath]), **variables}


def run(
    *command: str | Path, cwd: Path, env: Mapping[str, str] | None = None, status: int = 0
) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIMEOUT_SECONDS
    )
    assert done.returncode == status, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def build_vsix() -> Path:
    """With the command that the manual gives."""
    run(on_path("npm"), "--prefix", "vscode-client", "run", "package", cwd=ROOT)
    return ROOT / "vscode-client/shape-lsp.vsix"
