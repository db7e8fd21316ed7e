"""PyTorch's own files, taken from its wheels without installing them."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

RELEASES = (
    "1.13.1 2.0.1 2.1.2 2.2.2 2.3.1 2.4.1 2.5.1 2.6.0 2.7.1 2.8.0 2.9.1 2.10.0 2.11.0 2.12.1 2.13.0 2.14.1".split()
)
OPERATORS = "torchgen/packaged/ATen/native/native_functions.yaml"
SHAPES = "torch/jit/_shape_functions.py"
_WANTED = ("torchgen/", SHAPES, "torch/version.py", "torch/_meta_registrations.py", "torch/_decomp/", "torch/_refs/")
_CACHE = Path(__file__).parents[2] / ".cache/torch"


def torch_tree(version):
    tree = _CACHE / version
    if not tree.exists():
        with _locked(version):
            if not tree.exists():
                _download(version)
    return tree


def torch_environment(version):
    """The Python of an environment with torch installed, which is made once and kept."""
    folder = _CACHE.parent / f"torch-{version}-environment"
    python, finished = folder / "bin/python", folder / "finished"
    with _locked(folder.name):
        if not finished.exists():
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", f"torch=={version}"], check=True)
            finished.touch()
    return python


@contextmanager
def _locked(name):
    """Parallel workers wait for one download. SQLite's file lock works on every system, and ends with its process."""
    _CACHE.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(_CACHE / f"{name}.lock", timeout=3600)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _download(version):
    with tempfile.TemporaryDirectory(dir=_CACHE) as scratch:
        # The macOS wheels are the smallest, and pip takes those for older macOS versions too.
        target = [
            "--platform",
            "macosx_14_0_arm64",
            "--python-version",
            "3.9" if version.startswith("1.") else "3.11",
        ]
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
        subprocess.run([*download, *target, "-d", scratch, f"torch=={version}"], check=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            wheel.extractall(Path(scratch, "tree"), [name for name in wheel.namelist() if name.startswith(_WANTED)])
        Path(scratch, "tree").rename(_CACHE / version)


def run_with_torchgen(tree, *arguments, stdin=""):
    """Runs Python in a process of its own, where this tree's torchgen can be imported."""
    environment = {**os.environ, "PYTHONPATH": str(tree)}
    run = subprocess.run(
        [sys.executable, *map(str, arguments)], input=stdin, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return run.stdout


def torchgen_verdicts(tree, texts):
    """For each text, None if the whole generator accepts it, else its complaint."""
    lines = "".join(json.dumps(text) + "\n" for text in texts)
    output = run_with_torchgen(tree, Path(__file__).with_name("oracle.py"), stdin=lines)
    return [json.loads(line) for line in output.splitlines()]


def registration_declarations(tree):
    """For each operator's name, the fields of its comment in RegistrationDeclarations.h, and its `tags`."""
    lines = json.loads(run_with_torchgen(tree, Path(__file__).with_name("registration_declarations.py")))
    records = [{**json.loads(line.partition("; // ")[2]), "tags": tags} for line, tags in lines]
    return {each["schema"].removeprefix("aten::").partition("(")[0]: each for each in records}
