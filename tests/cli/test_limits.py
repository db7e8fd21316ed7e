"""Hostile and oversized files, under a cap of 1 GB and 10 s of CPU."""

import json
import subprocess
import sys

import pytest

from tests.support.checking import PYTHON, YAML

resource = pytest.importorskip("resource")
MAPPED = '\nadd_shape_compute_mapping("aten::f(Tensor self) -> Tensor", f)\n'
CASES = {
    "nested brackets": (YAML, lambda: "- func: " + "[" * 200_000, "limit-exceeded"),
    "alias bomb": (
        YAML,
        lambda: "- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
        "limit-exceeded",
    ),
    "many aliases": (YAML, lambda: "- &a {func: f() -> ()}\n" + "- *a\n" * 40_000, "limit-exceeded"),
    "long type": (YAML, lambda: "- func: f(int" + "[]" * 100_000 + " x) -> ()\n", "limit-exceeded"),
    "many entries": (YAML, lambda: "- a\n" * 1_000_000, "limit-exceeded"),
    "many findings": (
        YAML,
        lambda: "".join(f"- func: f{n}(Tenser x) -> ()\n" for n in range(40_000)),
        "limit-exceeded",
    ),
    "many overloads": (
        YAML,
        lambda: "".join(f"- func: f.o{n}(int x{n}) -> ()\n" for n in range(20_000)),
        "limit-exceeded",
    ),
    "many open quotes": (YAML, lambda: "- func: f() -> ()\n  tags: [x\n" * 20_000, "yaml-syntax"),
    "many nameless entries": (
        YAML,
        lambda: "- func: (int x) -> ()\n" * 4_000 + "- func: f() -> ()\n" * 400,
        "invalid-operator-name",
    ),
    "deep Python": (PYTHON, lambda: "def f(self: list[int]):\n    return " + "[" * 100_000 + MAPPED, "python-syntax"),
    "long Python": (
        PYTHON,
        lambda: "def f(self: list[int]):\n    return [" + "1+" * 100_000 + "1]" + MAPPED,
        "python-syntax",
    ),
    "long mapping": (
        PYTHON,
        lambda: 'from x import f\nadd_shape_compute_mapping("aten::f(int' + "[]" * 100_000 + ' x) -> ()", f)',
        None,
    ),
}


def capped_check(path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    command = [sys.executable, "-m", "shape_lsp", "check", "--output-format", "json", str(path)]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)


@pytest.mark.parametrize("case", CASES)
def test_it_gets_a_finding(tmp_path, case):
    name, make_text, rule = CASES[case]
    (tmp_path / YAML).write_text("- func: f(Tensor self) -> Tensor\n")
    (tmp_path / name).write_text(make_text())
    run = capped_check(tmp_path / name)
    assert (run.returncode, run.stderr) == (1, "")
    assert rule is None or rule in {finding["rule"] for finding in json.loads(run.stdout)}


@pytest.mark.parametrize(
    ("size", "data", "says"), [(200_000_000, b"- a\n", "larger than"), (256, bytes(range(256)), "not UTF-8")]
)
def test_it_is_refused_in_one_line(tmp_path, size, data, says):
    with (tmp_path / YAML).open("wb") as stream:
        stream.write(data)
        stream.truncate(size)
    run = capped_check(tmp_path / YAML)
    assert (run.returncode, run.stderr.count("\n"), says in run.stderr) == (2, 1, True)
