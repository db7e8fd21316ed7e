"""The real torch fails on exactly the kernels, fakes and gradients that get a warning."""

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.documentation import documentation_of
from tests.support.python_functions import FAKES, GRADIENTS, KERNELS, WITHOUT_FAKE, added_fake
from tests.support.python_operators import IMPORTS, import_errors

ON_META = """
import torch
for n in (2, 3):
    result = torch.ops.mylib.op(torch.ones(2, 2, device="meta"), n=n)
    if torch.ops.mylib.op.default._schema.returns:
        assert (result if isinstance(result, torch.Tensor) else result[0]).is_meta
"""
AGAINST_SCHEMA = """
for n in (2, 3):
    torch.library.opcheck(torch.ops.mylib.op.default, (torch.ones(2, 2), n), test_utils="test_schema")
"""
BACKWARD = "\ntorch.ops.mylib.op(torch.ones(2, requires_grad=True), 3).sum().backward()\n"
TRACED = "\nwith torch._subclasses.FakeTensorMode(shape_env=torch.fx.experimental.symbolic_shapes.ShapeEnv()):\n    "
#: What shows the mistake in each rule's example.
USES = {
    "function-parameters": TRACED + "torch.ops.mylib.scale(torch.ones(2), 3.0)",
    "function-default": TRACED + "torch.ops.mylib.scale(torch.ones(2), 2.0)",
    "function-result": TRACED + "values, scales = torch.ops.mylib.quantize(torch.ones(3))",
    "fake-reads-data": TRACED + "torch.ops.mylib.positives(torch.ones(2))",
    "missing-fake": TRACED + "double(torch.ones(2))",
    "fake-device": "assert torch.ops.mylib.row_sums(torch.ones(2, device='meta')).is_meta",
    "aliased-result": "x = torch.ones(2)\nassert torch.ops.mylib.scale(x, 1.0) is not x",
    "autograd-context": "torch.library.register_kernel('mylib::scale', None, lambda x: x * 2)\n"
    "torch.ops.mylib.scale(torch.ones(2, requires_grad=True)).sum().backward()",
}


def test_torch_agrees(torch_python, tmp_path):
    runs = ((FAKES, ON_META), (KERNELS, AGAINST_SCHEMA), (GRADIENTS, BACKWARD))
    fails = {text + use: rule is not None for cases, use in runs for rule, text in cases}
    fails |= {added_fake({"ops.py": text})[0] + ON_META: False for text in WITHOUT_FAKE}
    for rule, use in USES.items():
        start = IMPORTS + "import torch.fx.experimental.symbolic_shapes\n"
        fails |= {start + text + use: title == "Bad" for title, text in documentation_of(RULES[rule]).examples.items()}
    errors = import_errors(torch_python, tmp_path, [*fails])
    assert [(text, error) for text, error in zip(fails, errors, strict=True) if bool(error) != fails[text]] == []
