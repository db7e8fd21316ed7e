"""The rows about whole projects with custom operators."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.client import Client
from benchmarks.measuring import REST_SECONDS, SHAPE_LSP, Row, edits, latencies, side_by_side, take
from tests.support.torch_sources import torch_environment

HOOKS = Path(__file__).resolve().parent.parent / ".pre-commit-hooks.yaml"
#: A real project may have findings.
CHECK = [*SHAPE_LSP, "check", "--exit-zero", "."]
PARSE_ALL = """
import ast, pathlib, warnings
warnings.simplefilter("ignore")
for path in pathlib.Path().rglob("*.py"):
    try:
        ast.parse(path.read_bytes())
    except SyntaxError:
        pass
"""
#: It imports torch and many of vLLM's modules, and has nothing to do with custom operators.
UNRELATED = "vllm/model_executor/models/gpt2.py"
#: Each file with the start of the lines that are edited.
EDITED = {"vllm/_custom_ops.py": "    torch.ops.", "csrc/torch_bindings.cpp": "  ops.impl("}
_INDEXING = "Indexing custom operators"
_MAX_INDEXING_SECONDS = 120
_SECONDS_PER_KEY = 0.2
_PARTS, _MODELS = 100, 8
KERNEL = """#include <torch/library.h>
at::Tensor scale_{n}(const at::Tensor& x, double by) {{ return x * by; }}
TORCH_LIBRARY_FRAGMENT(grown, m) {{ m.def("scale_{n}(Tensor x, float by) -> Tensor"); }}
TORCH_LIBRARY_IMPL(grown, CPU, m) {{ m.impl("scale_{n}", &scale_{n}); }}
"""
WRAPPER = """import torch

@torch.library.register_fake("grown::scale_{n}")
def _(x, by):
    return torch.empty_like(x)

def double_{n}(x):
    return torch.ops.grown.scale_{n}(x, 2.0)
"""
MODEL = """import torch
from grown.part_{n}.wrapper import double_{n}

class Model(torch.nn.Module):
    def forward(self, x):
        return double_{n}(x).relu()
"""


def extension_rows(extension: Path, rounds: int) -> Iterator[Row]:
    python = torch_environment("2.13.0")
    # As for the extension's author, that torch is the installed one.
    ours = ["env", f"PATH={python.parent}{os.pathsep}{os.environ['PATH']}", *CHECK]
    peer = [str(python), "-W", "ignore", "-c", "import torch"]
    yield side_by_side("`check` of extension-cpp, against `import torch`", ours, peer, extension, rounds)


def vllm_rows(vllm: Path, rounds: int) -> Iterator[Row]:
    peer = [sys.executable, "-c", PARSE_ALL]
    yield side_by_side("`check` of vLLM, against `ast.parse` of its Python", CHECK, peer, vllm, max(rounds // 3, 2))
    entry = next(hook["entry"] for hook in yaml.safe_load(HOOKS.read_text()) if hook["id"] == "shape-lsp-changes")
    ours, peer = [*SHAPE_LSP, *shlex.split(entry)[1:], UNRELATED], [sys.executable, "-c", "pass"]
    title = "The hook on an unrelated file in vLLM, against `python -c pass`"
    yield side_by_side(title, ours, peer, vllm, 2 * rounds, inverse=True)
    for name, anchor in EDITED.items():
        yield from _edit_rows(vllm.resolve() / name, anchor, rounds)


def _edit_rows(path: Path, anchor: str, rounds: int) -> Iterator[Row]:
    with Client([*SHAPE_LSP, "server"]) as client:
        start = time.perf_counter()
        client.open_at_once(path)
        # An extra letter misspells a name, so that the file still parses and all rules run.
        own_edits, meanwhile = edits(client, path, anchor, "x"), []
        while not client.has_ended(_INDEXING):
            if time.perf_counter() - start > _MAX_INDEXING_SECONDS:
                sys.exit(f"The server did not report the end of its indexing for {path}.")
            meanwhile.append(next(own_edits))
            time.sleep(_SECONDS_PER_KEY)
        yield f"First index of vLLM, typing in `{path.name}`", f"{time.perf_counter() - start:.1f} s", "", ""
        yield f"Edit of `{path.name}` during that index", latencies(meanwhile), "", ""
        time.sleep(REST_SECONDS)
        yield f"Edit of `{path.name}` after it", latencies(take(20 * rounds, own_edits)), "", ""


def growth_rows(scratch: Path, rounds: int) -> Iterator[Row]:
    small, large = (_write_project(scratch / f"grown-{parts}", parts) for parts in (_PARTS, 10 * _PARTS))
    title = f"`check` of {10 * _PARTS * (_MODELS + 2):,} generated files, against a tenth of them"
    check = [*SHAPE_LSP, "check"]
    yield side_by_side(title, [*check, str(large)], [*check, str(small)], scratch, max(rounds // 3, 2), inverse=True)


def _write_project(root: Path, parts: int) -> Path:
    """Each part has one operator, in C++ and in Python, and some modules that only use it."""
    for n in range(parts):
        folder = root / f"grown/part_{n}"
        folder.mkdir(parents=True)
        models = {f"model_{index}.py": MODEL for index in range(_MODELS)}
        for name, text in {"kernel.cpp": KERNEL, "wrapper.py": WRAPPER, **models}.items():
            (folder / name).write_text(text.format(n=n))
    subprocess.run(["git", "init", "--quiet", root], check=True)
    return root
