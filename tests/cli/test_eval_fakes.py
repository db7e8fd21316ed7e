import json
import textwrap

import pytest

from shape_lsp.cli.main import main
from shape_lsp.ide.inlay_hints import inlay_hints
from shape_lsp.rules.all_rules import RULES
from shape_lsp.text import Span
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace
from tests.support.checking import write_files
from tests.support.torch_sources import torch_tree

CPP = 'TORCH_LIBRARY(mylib, m) { m.def("pool(Tensor x, int size=2, *, ScalarType? dtype=None) -> Tensor"); }\n'
SIZES = "BLOCK = 4 * 8\ndef padded(size, block=BLOCK):\n    return -(-size // block) * block\n"
HEAD = """import torch
import vendor
from sizes import padded
TABLE = {1: 2}
def grow():
    TABLE[1] = 3

@torch.library.register_fake("mylib::pool")
def pool_fake(x, size=2, *, dtype=None):
"""
KERNEL = """import torch
import vendor

@torch.library.custom_op("mylib::scale", mutates_args=())
def scale(x: torch.Tensor, n: int) -> torch.Tensor:
    {}

@scale.register_fake
def _(x, n):
    {}
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(text, *arguments):
        write_files(tmp_path, {"ops.cpp": CPP, "sizes.py": SIZES, "ops.py": text})
        monkeypatch.chdir(tmp_path)
        return main(list(arguments)), *capsys.readouterr()

    return run


def fake(body):
    return HEAD + textwrap.indent(body, "    ") + "\n"


@pytest.mark.parametrize(
    ("body", "arguments", "shown"),
    [
        ("return x.new_empty(padded(x.size(0)), x.shape[1] // size)", "[3,8]", "[32, 4]"),
        ("return x.new_empty(size, dtype.itemsize)", "[3] 5 dtype=torch.float64", "[5, 8]"),
        ("return x.new_empty(x.element_size())", "bfloat16[3]", "[2]"),
        ("return x.new_empty(torch.library.get_ctx().new_dynamic_size() * 2, size)", "[3]", "[?, 2]"),
        ("if x.is_cuda:\n    dtype = torch.half\nreturn torch.empty_like(x, dtype=dtype)", "[3]", "[3]"),
        ("from math import prod\ndef inner():\n    return prod(x.shape)\nreturn x.new_empty(inner())", "[3,2]", "[6]"),
        ("out = x.new_empty(7)\nvendor.kernel[(1,)](x, out)\nreturn out", "[3]", "[7]"),
    ],
)
def test_shapes(run, body, arguments, shown):
    assert run(fake(body), "eval", "mylib::pool", *arguments.split()) == (0, shown + "\n", "")


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("return x.new_empty(vendor.width(x) + 1)", "`vendor.width`"),
        ("return torch.fft.rfft(x).contiguous()", "`torch.fft.rfft`"),
        ("return x.new_empty(2 if x.dtype == torch.half else 4)", "the dtype of `x`"),
        ("return x.new_empty(int(x.item()))", "the data of a tensor"),
        ("return x.new_empty(TABLE[1])", "`TABLE`, which other code may change"),
        ("sizes = [1]\nvendor.extend(sizes)\nreturn x.new_empty(sizes)", "may change what it is given"),
        ("sizes = [1]\nsizes += vendor.more\nreturn x.new_empty(1)", "`vendor.more`"),
        ("out = x.clone()\nout.set_(x)\nreturn out", "`out.set_`"),
        ("while vendor.busy:\n    pass\nreturn x", "`vendor.busy`"),
        ("try:\n    return x\nfinally:\n    pass", "`try:`"),
    ],
)
def test_nothing_is_guessed(run, body, named):
    status, out, err = run(fake(body), "eval", "--output-format", "json", "mylib::pool", "[3]")
    assert (status, out) == (2, "")
    assert named in err


@pytest.mark.parametrize(
    ("body", "answer"),
    [
        ("n = torch.library.get_ctx().new_dynamic_size()\nreturn x.new_empty(n, 1)", {"shapes": [[None, 1]]}),
        ("print('x is', x.shape)\nreturn x", {"shapes": [[3]], "printed": ["x is torch.Size([3])"]}),
        ("assert x.size(0) == size", {"error": "AssertionError (`x.size(0) == size` is false: 3 against 2)"}),
        ("torch._check(size > 2, lambda: f'{size} for {x.dtype}')", {"error": "RuntimeError: 2 for ?"}),
        ("assert not size", {"error": "AssertionError (`not size` is false: size = 2)"}),
        ("return x, x", {"error": "`pool_fake` returned `([3], [3])`, which is not `Tensor`."}),
        ("return pool_fake(x)", {"error": "Stopped at calls that are nested more than 40 deep."}),
    ],
)
def test_json(run, body, answer):
    status, out, _ = run(fake(body), "eval", "--output-format", "json", "torch.ops.mylib.pool", "[3]")
    assert (status, json.loads(out)) == (int("error" in answer), answer)


def test_a_check_that_cannot_be_decided_is_listed(run):
    status, out, err = run(fake("assert x.is_cuda\nreturn x.clone()"), "eval", "pool", "[3]")
    assert (status, out) == (0, "[3]\n")
    assert "assert x.is_cuda" in err


def test_a_triton_op_is_its_own_fake_and_a_custom_op_is_not(run):
    text = "import torch\n@torch.library.{}('mylib::f', mutates_args=())\ndef f(x: torch.Tensor) -> torch.Tensor:\n return x[0] * 2\n"
    assert run(text.format("triton_op"), "eval", "mylib::f", "[3,4]") == (0, "[4]\n", "")
    assert "has no fake" in run(text.format("custom_op"), "eval", "mylib::f", "[3,4]")[2]
    assert "mylib::pool" in run("", "eval", "mylib::pol")[2]


def test_an_aten_operator_falls_back_on_its_meta_function(run):
    root = ("--root", str(torch_tree("2.13.0").resolve()))
    assert run("", "eval", *root, "cummax", "[2,3]", "1")[:2] == (0, "[2, 3], [2, 3]\n")
    assert "3 against 4" in run("", "eval", *root, "mm", "[2,3]", "[4,5]")[2]


def test_examples(tmp_path):
    examples = {
        "pool_fake([8], size=4)": "→ [2] · printed: 4",
        "mylib::pool([8])": "→ [4] · printed: 2",
        "pool([8], 0)": "line 11: ZeroDivisionError: integer division or modulo by zero · printed: 0",
        "pool()": "pool: `x` is missing.",
        "grow(1)": "TypeError: `grow` got 1 arguments, but takes 0.",
        "model = load()": None,
    }
    text = fake("print(size)\nreturn x.new_empty(len(x) // size)") + "".join(f"# >>> {each}\n" for each in examples)
    write_files(tmp_path, {"ops.cpp": CPP, "sizes.py": SIZES, "ops.py": text})
    hints = inlay_hints(Workspace(Settings(), RULES).snapshot(tmp_path / "ops.py"), Span(0, len(text)))
    assert [each.label for each in hints] == list(filter(None, examples.values()))
    write_files(tmp_path, {"ops.cpp": CPP.replace("int size", "int64_t size")})
    hints = inlay_hints(Workspace(Settings(), RULES).snapshot(tmp_path / "ops.py"), Span(0, len(text)))
    assert hints[0].label == "the schema of `mylib::pool` is not valid, or not known in full."


@pytest.mark.parametrize(
    ("kernel", "of_fake", "said"),
    [
        ("return x.sin()", "return x.new_empty(x.shape[::-1])", "returns `[384, 256]`, but the kernel `scale` returns"),
        ("return x.clone()", "return torch.empty_like(x, dtype=torch.int64)", "returns `int64`"),
        ("out = x.new_empty(n); vendor.fill(out); return out", "return x.new_empty(n, 1)", "returns `[2, 1]`"),
        ("return x * 2", "m, k = x.shape; return x.new_empty(m, k)", None),
        ("return x * 2", "return x.new_empty(x.size(0), x.size(1), x.size(-1))", None),
        ("return vendor.scale(x)", "return x.new_empty(1)", None),
        # The vendor's kernel may take only vectors of `n` items, or only one dtype.
        ("out = x.new_empty(n); vendor.fill(x, out); return out", "return torch.empty_like(x)", None),
        ("out = torch.empty_like(x); vendor.fill(x, out); return out", "return x.half().clone()", None),
    ],
)
def test_a_fake_is_compared_with_its_kernel(run, kernel, of_fake, said):
    out = run(KERNEL.format(kernel, of_fake), "check", "ops.py")[1]
    assert (said in out) if said else "fake-result-mismatch" not in out
