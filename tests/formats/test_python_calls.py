"""Calls through `torch.ops`. tests/clients/test_inference_in_torch.py has the verdicts of torch."""

import pytest

from tests.support.checking import YAML, findings_in, underlined
from tests.support.python_operators import IMPORTS

RULES = ("call-arguments", "call-results", "unknown-operator")
PROJECT = {
    "ops.py": IMPORTS
    + """
lib = torch.library.Library("mylib", "DEF")
lib.define("scale(Tensor x, float factor, *, bool clamp=False) -> Tensor")
lib.define("split(Tensor x, int[] sizes) -> (Tensor, Tensor)")
lib.define("join(Tensor[] parts) -> ()")
lib.define("shift.int(Tensor x, int by) -> Tensor")
lib.define("shift.Tensor(Tensor x, Tensor by) -> Tensor")
partly = torch.library.Library("partly", "FRAGMENT")
partly.define("known(Tensor x) -> Tensor")
partly.define(other.schema())

@torch.library.custom_op("mylib::halve", mutates_args=())
def halve(x: Tensor) -> Tensor: ...

import torchao
torch.library.define("torchao::added", "(Tensor x) -> Tensor")
torch.library.define("inductor::added", "(Tensor x) -> Tensor")
torch.library.define("shared::added", "(Tensor x) -> Tensor")
""",
    "ops.cpp": """
TORCH_LIBRARY(TORCH_EXTENSION_NAME, m) {
  m.def("gemm(Tensor a, Tensor b) -> Tensor");
  m.def("quantize(Tensor x) -> ()");
  m.def("by_signature", &by_signature);
#ifdef USE_ROCM
  m.def("norm(Tensor x) -> Tensor");
#else
  m.def("norm(Tensor x, float eps) -> Tensor");
#endif
}
""",
    "cpu.cpp": 'TORCH_LIBRARY(_C, m) { m.def("quantize() -> ()"); }',
    YAML: """
- func: tril(Tensor self, int diagonal=0) -> Tensor
- func: subtract.Tensor(Tensor self, Tensor other) -> Tensor
- func: add.Tensor(Tensor self, Tensor other) -> Tensor
- func: softmax.int(Tensor self, int dim) -> Tensor
""",
}


def module(body):
    lines = body.replace("\n", "\n    ")
    return f"{IMPORTS}from ops import halve\nops = torch.ops.mylib\ndef run(x: Tensor, y):\n    {lines}\n"


def found(text):
    return [each for each in findings_in(text, name="model.py", beside=PROJECT) if each.rule in RULES]


#: Statements, their one finding, and the change that the fix makes.
MISTAKES = [
    ("ops.scale(x)", "call-arguments scale", None),
    ("ops.scale(x, 2, True)", "call-arguments True", ("True", "clamp=True")),
    ("ops.scale(x, 2, (True))", "call-arguments True", None),
    ("ops.scale(x, 2, True, 3)", "call-arguments True", None),
    ("ops.scale(x, factr=2)", "call-arguments factr", ("factr", "factor")),
    ("ops.scale(input=x, factor=2)", "call-arguments input", ("input", "x")),
    ("ops.scale(x, 2, factor=2)", "call-arguments factor", None),
    ("ops.scale(*y, clip=True)", "call-arguments clip", ("clip", "clamp")),
    ("ops.scale.default(x, '2')", "call-arguments '2'", None),
    ("ops.split(x, 2)", "call-arguments 2", ("2", "[2]")),
    ("ops.split(x, [1, 2.5])", "call-arguments 2.5", None),
    ("ops.join(x)", "call-arguments x", ("(x)", "([x])")),
    ("ops.shift(x, 2.5)", "call-arguments 2.5", None),
    ("ops.shift.Tensor(x, 2)", "call-arguments 2", None),
    ("halve(x, 2)", "call-arguments 2", None),
    ("torch.ops._C.gemm(x)", "call-arguments gemm", None),
    ("torch.ops._C.norm()", "call-arguments norm", None),
    ("torch.ops.aten.tril(x, diagonl=1)", "call-arguments diagonl", ("diagonl", "diagonal")),
    ("a, b, c = ops.split(x, [1])", "call-results a, b, c", None),
    ("a, *b = ops.join([x])", "call-results a, *b", None),
    ("ops.scales(x, 2)", "unknown-operator scales", ("scales", "scale")),
    ("ops.nothing_like_it(x)", "unknown-operator nothing_like_it", None),
    ("torch.ops.shared.missing(x)", "unknown-operator missing", None),
    ("torch.ops.partly.knwon(x)", "unknown-operator knwon", ("knwon", "known")),
    ("torch.ops.mylip.scale(x, 2)", "unknown-operator mylip", ("mylip", "mylib")),
    ("ops.scale.out(x, 2)", "unknown-operator out", (".out", ".default")),
    ("ops.shift.default(x, 2)", "unknown-operator default", None),
    ("halve.default(x)", "unknown-operator default", (".default", "")),
    ("torch.ops.aten.softmax.default(x, 0)", "unknown-operator default", ("default", "int")),
    ("torch.ops.aten.sofmax(x, 0)", "unknown-operator sofmax", ("sofmax", "softmax")),
]


@pytest.mark.parametrize(("body", "told", "change"), MISTAKES, ids=[each[0] for each in MISTAKES])
def test_a_mistake_gives_one_warning(body, told, change):
    (finding,) = found(module(body))
    assert f"{finding.severity} {finding.rule} {underlined(finding.location)}" == f"warning {told}"
    fixed = finding.fix and finding.location.document.edited(finding.fix.edits).text
    assert fixed == (change and module(body.replace(*change)))
    assert not fixed or found(fixed) == []


@pytest.mark.parametrize(
    "body",
    [
        "ops.scale(x, True, clamp=None)",
        "ops.scale(*y)",
        "ops.scale(x, **y)",
        "ops.shift(x, 2), ops.shift(x, by=x), ops.shift(x, y)",
        "x = [x]\nops.join(x)",
        "a, *b = ops.split(x, (1, 2))",
        "a, b = ops.scale(x, 2)",
        "torch.ops._C.norm(x), torch.ops._C.norm(x, 0.1), torch.ops._C.by_signature(1, 2, 3)",
        "torch.ops.partly.generated(x), torch.ops.other_package.thing(x), torch.ops.quantized.gemm(x)",
        "torch.ops.aten.subtract(x, 1), torch.ops.aten.add(1, 2, 3), torch.ops.aten.add.int(1, 2)",
        "torch.ops._C.quantize(x), torch.ops._C.of_another_device(x)",
        "torch.ops._C.gemm(x, x), torch.ops._C.norm(x), torch.ops.other_package.gemm(x)",
        "torch.ops.torchao.theirs(x), torch.ops.inductor.theirs(x)",
        "torch.ops.shared.theirs(x), torch.ops.shared.another(x)",
        "torch.ops.aten.of_a_later_release(x)",
        "try:\n    ops.scale(x)\nexcept RuntimeError:\n    pass",
        "with pytest.raises(RuntimeError):\n    ops.scale(x)",
        "@pytest.mark.xfail\ndef test():\n    ops.scale(x)",
        "if hasattr(ops, 'scales'):\n    ops.scales(x)",
        "has_it = hasattr(ops, 'scales')\nif has_it:\n    ops.scales(x)",
        "halve.note = 1\nprint(halve.note, halve._opoverload, ops.scale.overloads())",
    ],
)
def test_a_call_that_may_work_is_silent(body):
    assert [each.message for each in found(module(body))] == []


def test_a_missing_overload_is_an_error_where_the_import_asks_for_it():
    (finding,) = found(IMPORTS + "OPERATOR = torch.ops.mylib.scale.out\n")
    assert (finding.severity, underlined(finding.location)) == ("error", "out")
