"""Oversized C++ and Python with custom operators: checked to the end, or with a finding that says why not."""

import json

import pytest

from tests.cli.test_limits import capped_check

MISTAKE = '"last(Tenser x) -> ()"'
LIMIT, REACHED = "limit-exceeded", "unknown-type"


def numbered(line, count):
    return "".join(line.replace("@next", str(n + 1)).replace("@", str(n)) for n in range(count))


def cpp(body, above=""):
    return "ops.cpp", f"{above}TORCH_LIBRARY(a, m) {{\n{body}\nm.def({MISTAKE});\n}}\n"


def python(body):
    return "ops.py", f'import torch\nlib = torch.library.Library("a", "DEF")\n{body}\nlib.define({MISTAKE})\n'


CASES = {
    "long type in C++": (cpp(f'm.def("f((int, int){"[]" * 100_000} x) -> ()");'), LIMIT),
    "long type in Python": (python(f'lib.define("f(int{"[]" * 100_000} x) -> ()")'), LIMIT),
    "macro bomb": (cpp("M40", "#define M0 x;\n" + numbered("#define M@next M@ M@\n", 40)), LIMIT),
    "chain of macros": (cpp("M40", "#define M0 x;\n" + numbered("#define M@next M@\n", 40)), LIMIT),
    "chain of macros around a block": (
        cpp("", "#define M0 TORCH_LIBRARY(b, m) {}\n" + numbered("#define M@next M@\n", 100) + "M100\n"),
        LIMIT,
    ),
    "long block": (cpp(";" * 5_000_000), LIMIT),
    "nested braces": (cpp("{" * 10_000 + "}" * 10_000), REACHED),
    "many overloads": (cpp(numbered('m.def("f.o@() -> ()"); m.impl("f.p@", &f);\n', 2_000)), LIMIT),
    "many kernels for nothing": (cpp(numbered('m.impl("f@", &f);\n', 600)), LIMIT),
    "many calls of nothing": (python(numbered("torch.ops.a.f@()\n", 600)), LIMIT),
    "long function": (python("def f():\n" + numbered('    lib.define("f@() -> ()")\n', 2_000)), LIMIT),
    "long function without operators": (
        python("def f(ops):\n    ops\n" + "    pass;pass;pass;pass\n" * 26_000),
        REACHED,
    ),
    "chain of wrappers": (
        python("def f0(s): lib.define(s)\n" + numbered("def f@next(s): f@(s)\n", 30) + 'f30("f() -> ()")'),
        LIMIT,
    ),
    "list that doubles": (
        python(
            "from torch._meta_registrations import register_meta\na = [torch.ops.a.f]\n"
            + "a = [a, a]\n" * 40
            + "@register_meta(a)\ndef f(x): ..."
        ),
        REACHED,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_does_not_pass_for_clean(tmp_path, case):
    (name, text), rule = CASES[case]
    (tmp_path / name).write_text(text)
    run = capped_check(tmp_path / name)
    assert run.returncode == 1
    assert all(": note: " in line for line in run.stderr.splitlines())
    assert {each["rule"] for each in json.loads(run.stdout)} & {LIMIT, rule} == {rule}
