"""Kernels, fakes and gradients in Python, against their schemas."""

import json

import pytest

from tests.support.checking import brief, findings_in, shape_lsp, write_files
from tests.support.python_functions import FAKES, GRADIENTS, KERNELS, KEYWORD, NEW, ONE, kernel, module
from tests.support.python_operators import IMPORTS

CPP = 'TORCH_LIBRARY(mylib, m) {\n  m.def("op(Tensor x, int n) -> Tensor");\n}\n'


def findings(text, **options):
    return findings_in(text, name="ops.py", **options)


def fixed(text):
    (finding,) = findings(text)
    after = finding.location.document.edited(finding.fix.edits).text
    assert brief(findings(after)) == []
    return after, finding.fix.is_safe


@pytest.mark.parametrize(("rule", "text"), FAKES + KERNELS + GRADIENTS)
def test_one_mistake_gives_one_warning(rule, text):
    assert [each[:2] for each in brief(findings(text))] == ([("warning", rule)] if rule else [])


@pytest.mark.parametrize(
    ("schema", "before", "after", "is_safe"),
    [
        (ONE, "x, count", "x, count=2", True),
        (ONE, "x: Tensor, n: int", "x: Tensor, n: int = 2", True),
        (ONE, "x: Tensor", "x: Tensor, n: int = 2", False),
        (ONE, "ctx, x, n=2", "x, n=2", False),
        (ONE, "x, *, n=2", "x, n=2", False),
        (ONE, "x, n=2, *, stream", "x, n=2", False),
        (ONE, "x, **others", "x, n=2, **others", False),
        (KEYWORD, "x", "x, *, n", False),
        (KEYWORD, "x, *, count: int", "x, *, n: int", False),
        ("(Tensor x, int n) -> Tensor", "n: int, x", "x, n: int", False),
        ("(Tensor x, int a, int b) -> Tensor", "x, b", "x, a, b", False),
        ("(Tensor x, int[2] k=1, str m='é') -> Tensor", "x, k, m", 'x, k=(1, 1), m="é"', True),
        ("(Tensor x, ScalarType t=long) -> Tensor", "x, t", "x, t=torch.long", True),
        (ONE, "\n    x: Tensor,  # (a, b)\n", "\n    x: Tensor,  # (a, b)\n    n: int = 2,\n", False),
        (ONE, "\n    x  # rows\n", "\n    x,  # rows\n    n=2\n", False),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_fix_brings_the_parameters_into_line(schema, before, after, is_safe, line_end):
    text, wanted = (module(schema, each, NEW).replace("\n", line_end) for each in (before, after))
    assert fixed(text) == (wanted, is_safe)


def test_a_renamed_keyword_is_renamed_in_the_body():
    text = module(KEYWORD, "x, *, count", "return x.new_empty(count)")
    assert fixed(text)[0] == text.replace("count", "n")


@pytest.mark.parametrize(
    "text",
    [
        module(ONE, "x, n=2, *, stream", "return x.new_empty(stream)"),
        module(ONE, "x", "return x.new_empty(n)"),
        module("(Tensor x, int n) -> Tensor", "\n    n,  # a count\n    x,\n", NEW),
    ],
)
def test_no_fix_loses_a_name_or_moves_a_comment(text):
    assert [each.fix for each in findings(text)] == [None]


def test_the_fixes_of_a_body():
    assert "return x[0].clone()" in fixed(kernel(ONE, "x, n=2", "return x[0]"))[0]
    assert "torch.empty((n, 1), device=x.device)" in fixed(module(ONE, "x, n=2", "return torch.empty((n, 1))"))[0]


@pytest.mark.parametrize(
    ("keys", "result", "shape", "is_reported"),
    [
        (["CPU"], "decode(x)", "2", False),
        (["CPU", "SparseCPU", "Autograd"], "decode(x)", "2", False),
        (["BackendSelect"], "decode(x)", "2", False),
        (["CUDA"], "torch.zeros(x.shape)", "x.shape", False),
        (["CPU"], "decode(x)", "x.shape", True),
        (["CPU", "CUDA"], "decode(x)", "2", True),
        (["CompositeExplicitAutograd"], "decode(x)", "2", True),
    ],
)
def test_whether_a_fake_needs_a_device_depends_on_the_kernels(keys, result, shape, is_reported):
    text = module("(Tensor x) -> Tensor", "x", f"return torch.empty({shape})")
    text += "".join(f'torch.library.impl("mylib::op", "{key}", lambda x: {result})\n' for key in keys)
    assert [each.rule for each in findings(text)] == ["fake-device"] * is_reported


def test_an_unknown_decorator_hides_the_function():
    assert findings("from other import wrap\n" + module(ONE, "x", "pass").replace("def op", "@wrap\ndef op")) == []


def test_a_kernel_may_take_the_key_set():
    text = f'{IMPORTS}lib = torch.library.Library("mylib", "DEF")\nlib.define("op{ONE}")\n'
    text += 'lib.impl("op", lambda keys, x, n=2: x * n, "CompositeExplicitAutograd", with_keyset=True)\n'
    assert findings(text) == []
    assert [each.rule for each in findings(text.replace("=True", "=False"))] == ["kernel-parameter-order"]


@pytest.mark.parametrize(("wrapper", "rules"), [("@out_wrapper()\n", []), ("", ["function-parameters"])])
def test_a_packet_has_every_overload(wrapper, rules):
    text = f"""{IMPORTS}from torch._meta_registrations import register_meta
from torch._prims_common.wrappers import out_wrapper
torch.library.define("mylib::op", "(Tensor x) -> Tensor")
torch.library.define("mylib::op.out", "(Tensor x, *, Tensor(a!) out) -> Tensor(a!)")
@register_meta(torch.ops.mylib.op)
{wrapper}def op(x):
    {NEW}
"""
    assert [each.rule for each in findings(text)] == rules


def test_surplus_gradients_are_refused_by_a_later_release():
    text = GRADIENTS[0][1].replace("grad, None", "grad, None, None")
    assert findings(text, release="2.13") == []
    assert [each.rule for each in findings(text, release="2.14")] == ["function-result"]


@pytest.mark.parametrize("target", [".", "ops.py"])
def test_a_function_in_another_file_of_an_operator_in_cpp_is_reported_once(tmp_path, target):
    files = {
        "ops.cpp": CPP,
        "shapes.py": f"import torch\ndef fake(x):\n    {NEW}\n",
        "ops.py": 'import torch\nfrom shapes import fake\ntorch.library.register_fake("mylib::op", fake)\n',
        "shape-lsp.toml": "",
    }
    run = shape_lsp("check", "--output-format", "json", target, cwd=write_files(tmp_path, files))
    found = [(each["path"], each["rule"]) for each in json.loads(run.stdout)]
    assert found == [("shapes.py" if target == "." else "ops.py", "function-parameters")]


@pytest.mark.parametrize(
    "body",
    [
        "return " + " + ".join(["x"] * 900),
        "if n == 0:\n    pass\n" + "elif n:\n    pass\n" * 500 + NEW,
        "".join(f"if n:\n    v{index} = n\n" for index in range(2000)) + NEW,
    ],
    ids=["sum", "branches", "variables"],
)
def test_a_huge_body_is_left_alone(body):
    assert findings(module(ONE, "x, n=2", body)) == []
