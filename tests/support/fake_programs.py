"""Fakes that use each operation that the interpreter knows. Each takes tensors `x` and `y` and an integer `n`."""

import textwrap

BODIES = """
return x.new_empty(x.shape[:-1] + (n * BLOCK,))
return x.new_empty(*x.shape[1:], y.size(-1), dtype=torch.int64)
return torch.empty(x.numel(), x.dim() + y.ndim, dtype=x.dtype, device=x.device)
return torch.empty(size=[rounded(size, n + 2) for size in x.size()], device="meta")
return torch.empty_like(y, dtype=torch.half).new_zeros(torch.Size([n]) + x.shape)
torch._check(x.size(0) == y.size(0), lambda: f"{x.shape} {y.shape}"); return x.new_ones(len(x), x.shape.numel())
assert x.dtype == y.dtype; return x.new_full((math.prod(y.shape), x.element_size()), 1)
return x.new_empty(torch.broadcast_shapes(x.shape, y.shape))
return x.new_empty(x.transpose(0, -1).stride() + y.contiguous().stride())
return x.new_empty(int(x.permute(1, 0, 2).is_contiguous()), int(y.t().is_contiguous()))
return torch.empty_strided(x.shape, y.stride(), device=x.device).to(y.dtype)
return x.clone().view(-1, n)
return x.clone().view(torch.int16)
return x.reshape(y.shape).clone()
return x.unsqueeze(n).squeeze().flatten(0, n - 2).clone()
return x.squeeze(n).expand(2, *y.shape).clone()
return x[..., n:, None].clone()
return x[n, ::2].clone()
return (x * 2 + y).float().sin()
return x > y
return x.sum(n, keepdim=n == 1) + y.sum()
return x.float() @ y.float()
return torch.cat([x, y], dim=n - 1)
return torch.stack((x, y), n)
return torch.arange(n, 7, 2, device="meta")
out = x.new_empty(0); out.resize_(y.shape); out.unsqueeze_(0); return out.zero_()
out = x.clone(); out += y.to(x); return out
m, *rest = x.shape; return x.new_empty((m - n, *reversed(rest)))
return x.new_empty(x.shape + [1])
return x.new_empty(3 if x.dtype in {torch.float32, torch.int64} else x.dtype.itemsize)
return x.new_empty((lambda *sizes, **named: sizes + (named["last"],))(1, n, last=2))
return x.new_empty(2 if isinstance(x.shape, tuple) and isinstance(y, torch.Tensor) else 3)
""".strip().splitlines()

_HEAD = """
import math
import torch

BLOCK = 2 * 4
lib = torch.library.Library("samples", "FRAGMENT")

def rounded(size, multiple):
    return -(-size // multiple) * multiple
"""
_OPERATOR = """
lib.define("op{0}(Tensor x, Tensor y, int n=1) -> Tensor")

@torch.library.register_fake("samples::op{0}")
def fake{0}(x, y, n=1):
{1}
"""
SOURCE = _HEAD + "".join(_OPERATOR.format(index, textwrap.indent(body, "    ")) for index, body in enumerate(BODIES))
