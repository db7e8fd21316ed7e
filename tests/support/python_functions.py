"""Kernels, fakes and gradients in Python, each with the rule that it breaks, if any."""

from shape_lsp.ide.actions import actions
from shape_lsp.rules.checker import Checker
from shape_lsp.text import Span
from tests.support.checking import cursor_in
from tests.support.python_operators import IMPORTS

ONE = "(Tensor x, int n=2) -> Tensor"
TWO = "(Tensor x, int n=2) -> (Tensor, Tensor)"
KEYWORD = "(Tensor x, *, int n) -> Tensor"
NEW = "return torch.empty_like(x)"


def module(schema, parameters, body, register='torch.library.register_fake("mylib::op")'):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return f'{IMPORTS}torch.library.define("mylib::op", "{schema}")\n@{register}\ndef op({parameters}):\n{lines}'


def kernel(schema, parameters, body):
    return module(schema, parameters, body, 'torch.library.register_kernel("mylib::op", None)')


def gradients(setup="x, n = inputs\n    ctx.save_for_backward(x)", backward="return grad, None", head="ctx, grad"):
    return (
        f"{kernel(ONE, 'x, n=2', 'return x * n')}def setup(ctx, inputs, output):\n    {setup}\n"
        f"def backward({head}):\n    {backward}\n"
        'torch.library.register_autograd("mylib::op", backward, setup_context=setup)\n'
    )


def _writing(body):
    return kernel(ONE, "x, n=2", f"{body}\nreturn x * 2")


#: Each operator can be called as `op(x, n=2)` and `op(x, n=3)`.
FAKES = [
    ("function-parameters", module(ONE, "x", NEW)),
    ("function-parameters", module(ONE, "x, *, n=2", NEW)),
    ("function-parameters", module(ONE, "ctx, x, n=2", NEW)),
    ("function-parameters", module(ONE, "x, n=2, *, stream", NEW)),
    ("function-parameters", module(ONE, "x, **others", NEW)),
    ("function-parameters", module(KEYWORD, "x, count", NEW)),
    ("function-parameters", module(KEYWORD, "x, n, /", NEW)),
    ("function-parameters", module(KEYWORD, "*arguments", "return torch.empty_like(arguments[0])")),
    ("function-parameters", module(KEYWORD, "n, **others", "return torch.empty_like(n)")),
    (None, module(KEYWORD, "self, n", "return torch.empty_like(self)")),
    (None, module(KEYWORD, "x, spare=1, *_, **__", NEW)),
    (None, module(ONE, "x, count=2, spare=None, /", NEW)),
    ("kernel-parameter-order", module("(Tensor x, int n) -> Tensor", "n, x", NEW)),
    ("function-default", module(ONE, "x, n", NEW)),
    ("function-default", module(ONE, "x, n=None", "return x.new_empty(n)")),
    (None, module(ONE, "x, n=None", "return x.new_empty(n or 2)")),
    (None, module(ONE, "x, n=5", NEW)),
    ("function-result", module(ONE, "x, n=2", "torch.empty_like(x)")),
    ("function-result", module(ONE, "x, n=2", f"if n == 2:\n    {NEW}")),
    ("function-result", module(ONE, "x, n=2", "return [torch.empty_like(x)]")),
    ("function-result", module(TWO, "x, n=2", "result = x.new_empty(n)\nreturn result")),
    ("function-result", module(TWO, "x, n=2", "return x.new_empty(n), n")),
    ("function-result", module("(Tensor x, int n) -> Tensor[]", "x, n", NEW)),
    ("function-result", module("(Tensor(a!) x, int n) -> ()", "x, n", "return x")),
    (None, module(ONE, "x, n=2", f"if n == 2:\n    {NEW}\nelif n == 3:\n    {NEW}")),
    (None, module(ONE, "x, n=2", f"if n < 4:\n    {NEW}\nassert False")),
    (None, module(TWO, "x, n=2", "both = [x.new_empty(n)]\nboth.append(x.new_empty(n))\nreturn both")),
    ("fake-reads-data", module(ONE, "x, n=2", f"assert not x.isnan().any()\n{NEW}")),
    ("fake-reads-data", module(ONE, "x, n=2", "return x[x > n]")),
    ("fake-reads-data", module(ONE, "x, n=2", "return x.new_empty((n, x.long().sum()))")),
    ("function-result", module(ONE, "x, n=2", "return {'y': torch.empty_like(x)}")),
    ("fake-reads-data", module(ONE, "x, n=2", "return x.new_empty(len(x.tolist()))")),
    ("fake-reads-data", module(ONE, "x, n=2", "return x.new_empty(n if x[0, 0] else 1)")),
    (None, module(ONE, "x, n=2", f"if not x.is_meta:\n    assert x.all()\n{NEW}")),
    (None, module(ONE, "x, n=2", f"assert x.shape[0] > 0 and int(x.size(1)) and x is not None\n{NEW}")),
    ("fake-device", module(ONE, "x, n=2", "result = torch.zeros(n, 1)\nreturn result.view(n)")),
    (None, module(ONE, "x, n=2", "return torch.zeros(n).to(x.device)")),
    (None, module(ONE, "x, n=2", "with x.device:\n    return torch.zeros(n)")),
]
KERNELS = [
    ("aliased-result", kernel(ONE, "x, n=2", "return x.contiguous()")),
    ("aliased-result", kernel(ONE, "x, n=2", "first = x.T[0]\nreturn first if n == 3 else x * n")),
    ("aliased-result", kernel(TWO, "x, n=2", "y = x * n\nreturn y, y.view(-1)")),
    (None, kernel(ONE, "x, n=2", "return x.t().contiguous()")),
    ("aliased-result", kernel(TWO, "x, n=2", "top, bottom = x.chunk(2)\nreturn top * n, bottom")),
    (None, kernel(ONE, "x, n=2", "return x[[0]]")),
    (None, kernel(ONE, "x, n=2", "return x.contiguous() if not x.is_contiguous() else x.clone()")),
    (None, kernel(ONE, "x, n=2", "if x is None:\n    return None\nreturn x * n")),
    (None, kernel(ONE, "x, n=2", "for _ in range(n):\n    x = x * 2\nreturn x")),
    (None, kernel("(Tensor(a) x, int n) -> Tensor(a)", "x, n", "return x.view(-1)")),
    ("undeclared-write", _writing("row = x[0]\nrow += 1")),
    ("undeclared-write", _writing("for i in range(2):\n    x[i].mul_(n)")),
    ("undeclared-write", _writing("torch.nn.functional.hardtanh(x, 5, 6, inplace=True)")),
    ("undeclared-write", _writing("torch.neg(x, out=x.detach())")),
    (None, _writing("if n:\n    x = x.clone()\nx.zero_()")),
    (None, _writing("parts = [x]\nparts[0] = x.clone()\nparts[0].zero_()")),
    (None, _writing("n += 1\nx.double().zero_()")),
]
GRADIENTS = [
    (None, gradients()),
    (None, gradients(backward="return grads[0], None, None", head="ctx, *grads")),
    (None, gradients("ctx.n = inputs[1]", "return grad * ctx.n, None")),
    ("function-parameters", gradients(head="grad")),
    ("function-parameters", gradients().replace("inputs, output", "inputs, result")),
    ("function-result", gradients(backward="return grad * 2")),
    ("function-result", gradients(backward="return grad, grad")),
    ("function-result", gradients(backward="grad * 2, None")),
    ("autograd-context", gradients("(x,) = inputs")),
    ("autograd-context", gradients("ctx.n = inputs[2]")),
    ("autograd-context", gradients("n, x = inputs\n    ctx.save_for_backward(x)")),
    ("autograd-context", gradients(backward="x, y = ctx.saved_tensors\n    return grad, None")),
    ("autograd-context", gradients(backward="return grad * ctx.n, None")),
]
#: The cursor is on the definition.
WITHOUT_FAKE = [
    f'{IMPORTS}@torch.library.custom_op("mylib::$0op", mutates_args=())\n'
    "def op(x: Tensor, n: Optional[int] = None) -> Tensor:\n    return x * 2",
    "from torch import Tensor\nfrom torch.library import custom_op\nif True:\n"
    '\t@custom_op("mylib::$0op", mutates_args=())\n'
    "\tdef op(x: Tensor, *, n: int, k: float = 1e-5) -> tuple[Tensor, list[Tensor]]:\n\t\treturn x * n, [x * k]\n",
    "import torch as th\nth.library.define('mylib::$0op', '(Tensor x, int n, int[] lambda=[1, 2]) -> Tensor')  # New.\n",
]


def added_fake(files):
    """The edited file and what is revealed in it, or None if the action is not offered."""
    snapshot, offset = cursor_in(files)
    offered = actions(snapshot, Checker().findings(snapshot), Span(offset, offset))
    for change in (each.change for each in offered if each.change.title == "Add a fake"):
        document, span = change.reveal
        after = document.edited(change.edits[document]).text
        return after, span.of(after)
    return None
