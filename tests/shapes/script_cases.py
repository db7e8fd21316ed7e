"""Function bodies, each with what `torch.jit.script` of torch 2.13.0 said to it. `;;` starts a new line."""

import textwrap

TOP = """\
import math
import torch
from typing import Any, Dict, List, Optional, Sequence, Tuple, Union
from os.path import basename as imported
number = Union[int, float]
Shape = list[int]
LIMIT = 4
def wrap(dim: int, rank: int = 4):
    return dim + rank if dim < 0 else dim
def copy(sizes: Shape):
    return [size for size in sizes]
def pair(sizes: List[int], *, scale: float):
    return copy(sizes), scale
def fail(message: str):
    raise AssertionError(message)
"""
PARAMETERS = "self: list[int], dim: int, opt: Optional[int], bias: Optional[list[int]], n: number, anything: Any"


def source_of(body):
    """A body that starts with `def` stands for itself, and has to define `rule`."""
    body = body.replace(";;", "\n") + "\n"
    function = body if body.startswith(("def ", "@")) else f"def rule({PARAMETERS}):\n{textwrap.indent(body, '    ')}"
    return TOP + function + MAPPING


ARGUMENTS = "Tensor self, int dim, int? opt, Tensor? bias, int n, str anything"
MAPPING = f'add_shape_compute_mapping("test::op({ARGUMENTS}) -> Tensor", rule)\n'

COMPILES = r"""
return self[:dim] + [1] + self[dim:] + self[::-1] + self[opt:opt]
return [a * b for a, b in zip(self, self)] + [i + s for i, s in enumerate(self, 1)]
return [min(self), max(dim, 1), abs(dim), sum(s for s in self), max(1, 2, 3), int(math.ceil(n / 2))]
return sorted(self) if any([s == 0 for s in self]) or all([s == 1 for s in self]) else list(range(dim))
return [dim] if opt is None else [opt]
if opt is None or opt < 0:;;  return [1];;return [opt]
if opt is not None and bias is not None:;;  return [opt + bias[0]];;return [1]
if not (opt is None):;;  return [opt];;return [1]
if None is not opt:;;  return [opt];;return [1]
assert opt is not None and opt > 0, f"bad {dim} in {self}";;return [opt]
if opt is None:;;  opt = 0;;return [opt]
if bias is None:;;  bias = [];;return copy(bias)
if bias is None:;;  bias = (1, 2);;return copy(bias)
if opt is None:;;  raise ValueError("no", dim);;return [opt]
if dim is None:;;  return never_defined + 1.5;;return [1]
if anything is None:;;  return 1;;return [1]
if isinstance(anything, int):;;  return [anything];;return [1]
if isinstance(n, int):;;  return [n];;return [int(n + 0.5)]
if isinstance(self, list):;;  return [1];;return 1.5
if isinstance(bias, List[int]):;;  return copy(bias);;return [1]
if torch.jit.is_scripting():;;  size = 1;;return [size]
if False:;;  return rule(self);;return [1]
if True:;;  size = 1;;return [size]
if dim > 0:;;  size = 1;;else:;;  size = 1.5;;return [1]
if dim > 0:;;  size = 1;;else:;;  size = None;;return [1 if size is None else size]
if dim > 0:;;  out: list[int] = [];;else:;;  out = [1];;return out
size = 1;;size = [size];;return size
size = 1;;if dim > 0:;;  size = dim > 1;;return [size]
size = 1;;if dim > 0:;;  size = n + 1;;return [size]
found: Optional[int] = None;;for size in self:;;  found = size;;return [0 if found is None else found]
found: int | None = None;;return [1]
out: Shape = list();;out += [1];;out *= 2;;out[0] += 1;;out.insert(0, out.pop());;del out[0];;return out
out: "List[int]" = [];;out.extend((1, 2));;out.sort(reverse=True);;return out
out = torch.jit.annotate(List[int], []);;out.append(1);;return out
seen: Dict[int, int] = {};;seen[dim] = 1;;return [seen[k] for k in seen] + [len(seen), seen.get(1, 2)]
seen = {s: s for s in self};;return [v for k, v in seen.items()]
a, b = self;;a, (b, c) = b, (a, a);;first, *rest = a, b, c;;return [first, rest[0]]
sizes, scale = pair(self, scale=1.5);;return copy(sizes) + copy([]) + copy((1, 2)) + copy(3)
return [wrap(dim), wrap(rank=1, dim=dim), wrap(*(1, 2)), wrap(True)]
for size in (1, 2):;;  last = size;;return [last]
for size in (1, 2.5):;;  last = size;;return [int(last)]
for i, size in enumerate((1, 2)):;;  last = size;;return [last, i]
for a, b in zip((1, 2), (3, 4)):;;  last = a;;return [last]
x = None;;for s in (1, 2):;;  if x is None:;;    x = s;;  else:;;    y = x;;return [y]
sizes = (1, 2);;sizes += (3,);;return sizes + self
if True if True else False:;;  size = 1;;return [size]
def rule(self: list[int]) -> Union[int, list[int]]:;;  return [] if self else 1
steps = range(dim);;return [i for i in steps]
helper = wrap;;return [helper(dim)]
while dim > 0:;;  dim -= 1;;  if dim == 2:;;    continue;;  break;;return [dim]
return [1];;return 1 + missing
assert dim in (1, 2) and dim not in self and self == [] and 0 <= dim <= 3 and self;;return [1]
print(self, "{} {}".format(dim, self), "%d" % dim, str(dim) + "a");;return [divmod(dim, 2)[0], dim << 1, dim & 1]
return [self[0,], self[n + 1], self[True], (1, 2)[dim], (1, 2.5)[-2]] + self[slice(1, 2)]
wrap = wrap(dim);;return [wrap]
input = 1;;max = 2;;return [input, max]
with torch.no_grad():;;  size = 1;;return [size]
return [int(math.pi), int(math.sqrt(dim)), math.floor(1.5), math.gcd(dim, 2), int(math.sin(1.0)), int(2**dim)]
return list(torch.zeros(self).size())
def rule(self: list[int], *, dim: int) -> list[int]:;;  return []
def rule(self: list[int]) -> Tuple[List[int], List[int]]:;;  return [], (1, 2)
def rule(self: list[int], dim: int) -> Optional[list[int]]:;;  return [] if dim else None
def rule(self: list[int], dim: int = True, x: float = 1, y: list[int] = (1, 2), z: Optional[int] = None):;;  return [1]
def rule(self, dim):;;  # type: (List[int], int) -> List[int];;  return self + [dim]
def rule(self: list[int]):;;  return [later(1)];;def later(x: int):;;  return x
def sum(a: int, b: int):;;  return a;;def rule(self: list[int]):;;  return [sum(self)]
def never(x):;;  return {x};;def rule(self: list[int]):;;  return [1]
@torch.jit.ignore;;def plain(x: int) -> int:;;  return len({x});;def rule(self: list[int]):;;  return [plain(1)]
def rule(self: list[int]) -> list[int]:;;  raise NotImplementedError
def rule(self: list[int]) -> list[int]:;;  if len(self) > 0:;;    return [1];;  assert False
""".strip().splitlines()

#: By rule. The finding is on the text between `«` and `»`.
REFUSED = {
    "script-unsupported": r"""
«try»:;;  size = {1};;except IndexError:;;  size = 1
twice = «lambda» size: size * 2
«def» inner():;;  return 1
«import» operator
«global» LIMIT
«match» dim:;;  case 1:;;    pass
«yield» dim
return [«rank := len(self)»]
«for» size in self:;;  pass;;else:;;  pass
«while» dim:;;  pass;;else:;;  pass
return [1] if dim in «{0, 1}» else [2]
return [s for s in self if «s != 1»]
return [s for s in self for «t» in self]
return [«*self», 1]
first, «*rest» = self
return [wrap(«*self»)]
return [wrap(«**{"dim": 1}»)]
assert dim, «f"{dim:3d}"»
assert dim, «f"{dim!r}"»
«dim //= 2»
return [«+»dim]
«size: int»
«raise»
«...»
return [«9223372036854775808»]
return [«LIMIT»]
raise ValueError(«LIMIT»)
return «rule»(self, dim, opt, bias, n, anything)
return list(«reversed»(self))
return [i for i in «reversed»(range(dim))]
return list(«map»(abs, self))
return list(«filter»(wrap, self))
return [len(«set»(self))]
return «tuple(self)»
return [«math.prod»(self)]
return [«math.cel»(1.5)]
return [«math.pi»()]
return [sum(«range(dim)»)]
assert dim in «range(3)»
«self[1:2]» = [1]
del «self[1:]»
«[a, b]» = self
sizes: «Sequence»[int] = [1]
sizes: «List» = [1]
def rule(self: «Tuple[int, ...]»):;;  return [1]
def rule(self: list[int], *«rest»):;;  return [1]
def rule(self: list[int], **«rest»):;;  return [1]
def rule(self: list[int], *, dim: int = «0»):;;  return [1]
def rule(self: list[int], dim: list[int] = «[0]»):;;  return [1]
def other(x: int) -> int:;;  return «rule»([x])[0];;def rule(self: list[int]):;;  return [other(1)]
""",
    "script-undefined-name": r"""
return [«dmi»]
return «cpy»(self)
if dim > 0:;;  size = 1;;return [«size»]
if dim > 0:;;  max = 1;;return [«max»]
if dim > 0:;;  out = [1];;«out».append(1)
for size in self:;;  pass;;return [«size»]
sizes = [size for size in self];;return [«size»]
del dim;;return [«dim»]
«total» += 1
del «total»
raise «Unheard»("of")
out: list[«itn»] = []
return [«wrap»]
def rule(self: «Lisp»[int]):;;  return [1]
""",
    "script-type": r"""
return [«self[0] + opt»]
return [«bias»[0]]
for size in «bias»:;;  pass
if «opt»:;;  pass
if «opt != None»:;;  pass
given = opt is not None;;if given:;;  return [«opt + 1»]
if opt is not None or dim > 0:;;  return [«opt + 1»]
for size in self:;;  if opt is None:;;    continue;;  dim = «opt + 1»
while opt is not None:;;  dim = «opt + 1»
if opt is None:;;  fail("no");;return [«opt + 1»]
return [«anything * 2»]
found = None;;for size in self:;;  «found» = size
size = 1;;for s in self:;;  «size» = s / 2
for s in self:;;  «dim» %= s
for s in self:;;  «dim» /= s
if dim > 0:;;  size = 1;;else:;;  size = 1.5;;return [«size»]
size = 1;;if dim > 0:;;  «size»: int = 2
size: float = «1»
out: list[int] = [«1.5»]
out: list[int] = [«s / 2» for s in self]
out = [];;return «out + self»
return «self + []»
return «[] if dim else self»
return «self + dim»
return «self - self»
assert «self < self»
self[0] = «2**dim»
return [self[«dim / 2»]]
return [«dim»[0]]
return [(1, 2)[«2»]]
«a, b, c» = pair(self, scale=1.0)
«a, b» = dim
for i in «dim»:;;  pass
for i in range(«self»):;;  pass
for i in range(«n»):;;  pass
return [«self.dim»()]
return «self.shape»
«self.push»(1)
«bias.append»(1)
return [«~dim»]
raise «"wrong"»
if dim > 0:;;  return [];;return «[dim]»
if dim > 0:;;  return [1];;return «1»
def rule(self: list[int]) -> list[int]:;;  return «self[0]»
def rule(self: list[int], dim: int) -> list[int]:;;  if dim:;;    «return»;;  return [1]
def rule(self) -> list[int]:;;  return «self + [1]»
def h(x: int):;;  return «x + [1]»;;def rule(self: list[int]):;;  h = h(1);;  return [h]
def rule(self: list[int], dim: int = «None»):;;  return [1]
""",
    "script-call": r"""
out = [];;«out.append(1)»;;out.append(2)
«self.append(dim / 2)»
«self.append(self)»
«self.append(opt)»
«self.insert(1)»
return [«wrap()»]
return [wrap(1, 2, «3»)]
return [wrap(«self»)]
return [wrap(«opt»)]
return [wrap(1, «size=2»)]
return [wrap(1, «dim=2»)]
return copy(«bias»)
return pair(self, scale=«1»)
return pair(self, «1.5»)
return [«max(opt, 1)»]
return [«int(self)»]
return [«math.ceil(anything)»]
return sorted(self, «reverse=True»)
return [max(self, «default=0»)]
return [«dim»(1)]
return [«2»(dim + 1)]
def untyped(sizes):;;  return sizes;;def rule(self: list[int]):;;  return untyped(«self»)
""",
    "shape-missing-return": r"""
def «rule»(self: list[int]) -> list[int]:;;  if len(self) > 0:;;    return [1]
def «rule»(self: list[int]) -> Optional[list[int]]:;;  for size in self:;;    return [size]
def «rule»(self: list[int]) -> list[int]:;;  fail("always")
""",
}
REFUSALS = [(rule, body) for rule, bodies in REFUSED.items() for body in bodies.strip().splitlines()]
