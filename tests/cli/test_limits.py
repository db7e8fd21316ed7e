"""Hostile and oversized files, under a cap of 1 GB and 10 s of CPU."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.checking import PYTHON, YAML, write_files

resource = pytest.importorskip("resource")
MAPPED = '\nadd_shape_compute_mapping("aten::f(Tensor self) -> Tensor", f)\n'
TABLE, MLIR = "symbolic_shape_registry_util.cpp", "abstract_interp_lib_gen.py"
DERIVATIVE = "- name: f(Tensor self) -> Tensor\n"
#: How each kind of derivative or backend file starts, and the indent of its next key.
OTHER_YAML = {
    "derivatives.yaml": (DERIVATIVE, "  "),
    "xla_native_functions.yaml": ("backend: XLA\ncpp_namespace: x\n", ""),
    "functions.yaml": ("- op: f.out\n", "  "),
}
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
        lambda: "".join(f"- func: f{n}(Tenser x) -> ()\n" for n in range(10_000)),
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
    "long word": (YAML, lambda: "- func: f() -> ()\n" + "x" * 100_000, "yaml-syntax"),
    "long gap": (
        YAML,
        lambda: ("- func: f() -> ()\n  structured: True\n  precomputed:\n  - a" + " " * 49_000 + "b\n") * 20,
        "invalid-precomputed",
    ),
    "many header names": (
        YAML,
        lambda: "- func: f(double x) -> ()\n" + "".join(f"- func: g{n}_ops() -> ()\n" for n in range(20_000)),
        "legacy-type",
    ),
    "long ignore comment": (
        YAML,
        lambda: "- func: f(double x) -> ()  # shape-lsp: ignore[" + "x " * 500_000 + "]",
        None,
    ),
    "many keys": (
        YAML,
        lambda: "- func: f() -> ()\n" + "".join(f"  k{n}: x\n" for n in range(200_000)),
        "limit-exceeded",
    ),
    "many keys in a backend file": (
        "xla_native_functions.yaml",
        lambda: "backend: XLA\ncpp_namespace: x\n" + "".join(f"k{n}: x\n" for n in range(200_000)),
        "limit-exceeded",
    ),
    "many tags": (
        YAML,
        lambda: "- func: f() -> ()\n  tags:\n" + "".join(f"  - t{n}\n" for n in range(200_000)),
        "limit-exceeded",
    ),
    "one finding many times": (
        YAML,
        lambda: "- func: f(Tensor self) -> Tensor\n  dispatch:\n    ? CPU" + "," * 6_000 + "CUDA\n    : f\n",
        "limit-exceeded",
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
        "limit-exceeded",
    ),
    "large Python": (PYTHON, lambda: "x=[1,2]\n" * 1_100_000 + MAPPED, "limit-exceeded"),
    "large torch-mlir file": (MLIR, lambda: "x=[1,2]\n" * 1_100_000, "limit-exceeded"),
    "large table": (TABLE, lambda: "{" * 9_000_000, "limit-exceeded"),
    "open conditionals in a table": (TABLE, lambda: "#if A\n" * 50_000, "limit-exceeded"),
    "deep torch-mlir file": (MLIR, lambda: "x = " + "[" * 200_000, "python-syntax"),
}


def capped_check(path, *options):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    command = [sys.executable, "-m", "shape_lsp", "check", "--output-format", "json", *options, str(path)]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)


@pytest.mark.parametrize("case", CASES)
def test_it_gets_a_finding(tmp_path, case):
    name, make_text, rule = CASES[case]
    (tmp_path / YAML).write_text("- func: f(Tensor self) -> Tensor\n")
    (tmp_path / name).write_text(make_text())
    run = capped_check(tmp_path / name)
    assert (run.returncode, run.stderr) == (1, "")
    assert rule is None or rule in {finding["rule"] for finding in json.loads(run.stdout)}


@pytest.mark.parametrize("name", OTHER_YAML)
@pytest.mark.parametrize(
    "lines",
    [["k: " + "[" * 200_000], ["k: &a0 [x, x]", *(f"k{n}: &a{n + 1} [*a{n}, *a{n}]" for n in range(40))]],
    ids=["nested brackets", "alias bomb"],
)
def test_a_other_file_file_has_the_same_limits(tmp_path, name, lines):
    start, indent = OTHER_YAML[name]
    (tmp_path / YAML).write_text("- func: f(Tensor self) -> Tensor\n")
    (tmp_path / name).write_text(start + "".join(f"{indent}{line}\n" for line in lines))
    run = capped_check(tmp_path / name)
    assert (run.returncode, run.stderr) == (1, "")
    assert "limit-exceeded" in {finding["rule"] for finding in json.loads(run.stdout)}


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("#define A A A\n#define B(x) B(B(x)) C(x)\n#define C(x) B(x) B(x)\nA B(1)\n", None),
        ("#if A\n" * 50_000, None),
        ("{" * 200_000, None),
        ("int x;\n", 2_000_000_000),
    ],
    ids=["self-referring macros", "open conditionals", "nested braces", "huge"],
)
def test_a_hostile_source_file_does_not_stop_the_search_for_kernels(tmp_path, text, size):
    operators = "- func: f(Tensor self) -> Tensor\n  dispatch:\n    CPU: found\n"
    operators += "- func: g(Tensor self) -> Tensor\n  dispatch:\n    CPU: absent\n"
    valid = "namespace at::native { Tensor found(const Tensor& self) {} }"
    native = write_files(tmp_path / "aten/src/ATen/native", {YAML: operators, "Hostile.cpp": text, "Sound.cpp": valid})
    if size:
        os.truncate(native / "Hostile.cpp", size)
    run = capped_check(native / YAML, "--extend-select", "missing-kernel")
    assert (run.returncode, run.stderr) == (0, "")
    assert [(each["rule"], each["line"]) for each in json.loads(run.stdout)] == [("missing-kernel", 6)]


@pytest.mark.parametrize("name", [YAML, PYTHON, TABLE, *OTHER_YAML])
@pytest.mark.parametrize(
    ("size", "data", "says"), [(200_000_000, b"- a\n", "larger than"), (256, bytes(range(256)), "not UTF-8")]
)
def test_it_is_refused_in_one_line(tmp_path, name, size, data, says):
    with (tmp_path / name).open("wb") as stream:
        stream.write(data)
        stream.truncate(size)
    run = capped_check(tmp_path / name)
    assert (run.returncode, run.stderr.count("\n"), says in run.stderr) == (2, 1, True)
