"""Runs the example, the tests or the benchmark in a virtual environment, which it sets up first.

python3 scripts/run.py example
python3 scripts/run.py tests [PYTEST OPTIONS]    (on all cores; -n0 for one process)
python3 scripts/run.py benchmark
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
#: For each task: its environment, what to install there, and the module to run.
TASKS = {
    "example": (".venv-example", ".", ["shape_lsp", "check", "--exit-zero", "examples"]),
    "tests": (".venv", ".[test,lint]", ["pytest", "--numprocesses=logical"]),
    "benchmark": (".venv", ".[test,lint]", ["benchmarks.run"]),
}


def prepare(folder: Path, requirement: str) -> Path:
    """The environment's Python. It is installed into again only when pyproject.toml has changed."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp, wanted = folder / "installed-from.toml", (ROOT / "pyproject.toml").read_bytes()
    if not (python.exists() and stamp.exists() and stamp.read_bytes() == wanted):
        print(f"Setting up {folder.name} ...", flush=True)
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
        install = [str(python), "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", requirement]
        if subprocess.run(install, cwd=ROOT).returncode:
            sys.exit("pip could not install the project; its message is above.")
        stamp.write_bytes(wanted)
    return python


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what an older Python meets first)
        sys.exit("shape-lsp needs Python 3.11 or newer.")
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    folder, requirement, command = TASKS[sys.argv[1]]
    python = prepare(ROOT / folder, requirement)
    return subprocess.run([str(python), "-m", *command, *sys.argv[2:]], cwd=ROOT).returncode


if __name__ == "__main__":
    sys.exit(main())
