"""A file of shape functions that use what the C++ loader refuses or misreads, and plain Python as the judge of it."""

import copy
import inspect
import itertools
import textwrap
import types
import typing

HOSTILE = ")=====\" )=====\\ \"; } ??/ ??) \\x41 \\u0041 \\\n\r\t\x1b é😀 */ # type: {} ''' )====="
LONG_TEXT = "long text, " * 800

HEAD = """\
import math
import math as maths
from math import floor as round_down
from typing import Any, List, Optional, Tuple, Union

number = Union[int, float]
Shape = list[int]
STEP = 3

def note(log: list[int], value: int):
    log.append(value)
    return value

def scaled(size: int, ops: int = STEP, *, größe: int):
    return size * ops + größe

def halved(size: int, factor: float = 1, by: "Optional[int]" = None, sign: int = -1):
    return int(size * factor) // (2 if by is None else by) * sign

def uninitialized(x: int | None, y: number) -> int:
    return math.ceil(y / 2) if x is None else x
"""

#: Each is the body of a function of `self: Shape`, which has three sizes.
BODIES = {
    "chains": "return [int(0 < self[0] <= 2), int(self[0] < self[1] < self[2] != 3), int(not 1 < self[1] < 3)]",
    "chains_with_effects": """
        log: list[int] = []
        first = note(log, self[0]) < note(log, self[1]) < note(log, self[2]) <= note(log, 3)
        second = self[0] == 0 or 1 < note(log, self[1] + 10) < 12
        stack = [self[0], self[1], self[2], 1]
        third = len(stack) > stack.pop() >= len(stack) - 2
        count = 0
        while 0 <= note(log, count) < self[2]:
            count += 1
        inner = [int(0 < note(log, size) < 3) for size in self]
        return log + inner + stack + [int(first), int(second), int(third)]
    """,
    "precedence": """
        a, b, c = self
        mixed = [a == 0 or b == 0 and c == 0, (a == 0 or b == 0) and c == 0, (a < b) == (b < c), not a == b]
        signs = [-a * b, -(a // 2), -a // 2, a - (b - c), a - -1, - -2, -(-a), a * (b // 2), -7 % (c + 1)]
        powers = [int(-2 ** 2), int((-2) ** 2), int(2 ** 3 ** 2), int((2 ** 3) ** 2), 1 << a + 1, a | b & c, (a | b) & c]
        picks = [1 if a > 0 else 2 if b > 0 else 3, (1 if a > 0 else 2) if b > 0 else 3]
        each = [size if size > 1 else 9 for size in (self if a > 0 else [b])]
        return [int(flag) for flag in mixed] + signs + powers + picks + each + [-9223372036854775807, 0x10, 1_000]
    """,
    "words_that_begin_like_keywords": """
        input = self[0] > 1
        nothing = None
        index = [self[1] > 1]
        size: Optional[int] = self[0] if input else None
        return [int(not input), int(not index[0]), int(size is nothing), int(self[0] not in [1, 2])]
    """,
    "mathematics": """
        rounded = [math.ceil(self[0] / 2), maths.floor(self[1] / 2), round_down(math.sqrt(self[2])), math.gcd(self[0], 6)]
        return rounded + [int(math.pi * 100), int(math.remainder(7.0, 4.0)), int(self[0] < math.inf), int(1e-05 * 1e6), int(1e999 > 1)]
    """,
    "f_strings": """
        if self[0] == 0:
            raise AssertionError(f"{self} has {self[0] + 1} {{}} {{{self[1]}}} 100% {'x'}" f"")
        if self[0] == 1:
            raise AssertionError(f"no fields {{}}")
        return [len(f"{self[0]}{self[1]}-"), len("{}x{}".format(self[0], 100))]
    """,
    "exceptions": """
        if self[0] == 0:
            raise ValueError("a value")
        if self[0] == 1:
            raise RuntimeError(f"size {self[1]}")
        if self[0] == 2:
            raise NotImplementedError
        assert self[1] > 0, f"second of {self}"
        return [self[1]]
    """,
    "reserved_names": """
        torch, torch_1, ops, inf, nan, fork, CONSTANTS, annotate = self[0], 1, 2, 3, 4, 5, 6, 7
        NoneType, größe, gruue, aten, _ = 8, 9, 10, 11, 12
        total = torch + torch_1 + ops + inf + nan + fork + CONSTANTS + annotate + NoneType + größe * gruue + aten + _
        calls = [scaled(self[1], größe=1), scaled(self[1], ops=5, größe=2), uninitialized(None, 3), halved(self[2])]
        return calls + [total, math.ceil(torch / 2), int(inf < math.inf)]
    """,
    "statements": """
        '''A docstring with "quotes".'''
        out: List[int] = []
        for index, (a, b) in enumerate(zip(self, self[::-1])):
            if a == 0:
                continue
            elif a == 3:
                break
            else:
                pass
            out.append(a * b + index)
        sizes = {"first": self[0], "rest": sum(size for size in self[1:])}
        pair: Tuple[int, Shape] = (sizes["rest"], self[:2])
        low = high = pair[0]
        high *= 2
        out += pair[1]
        del out[0]
        squares = {size: size * size for size in self}
        return out + [low, high, squares[self[0]], max(self), min(self[0], 2), int(isinstance(low, int))]
    """,
    "hostile_strings": f"""
        if self[0] == 0:
            raise AssertionError({HOSTILE!r})
        if self[0] == 1:
            raise AssertionError(")=====")
        return [len({LONG_TEXT!r}), len("a\\0b")]
    """,
    "very_long": "\n".join(
        [
            "total = 0",
            *(f"total = (total * 3 + self[{line % 3}] + {line}) % 1009" for line in range(900)),
            "return [total]",
        ]
    ),
}
#: Functions for operators with two results. The others call the first, which the loader takes apart.
PAIRS = """
def pair(self: Shape):
    return [self[0]], [self[1]]

def pair_passed_on(self: Shape):
    return pair(self)

def pair_swapped(self: Shape):
    first, second = pair(self)
    return second, first

def pair_by_branch(self: Shape):
    if self[0] == 0:
        return [0], [1]
    for size in self:
        if size == 3:
            return [size], [size]
    return [self[1]], [self[2]]
"""
_PAIR_SCHEMAS = {
    "pair_swapped": "aten::frexp.Tensor(Tensor self) -> (Tensor mantissa, Tensor exponent)",
    "pair_passed_on": "aten::slogdet(Tensor self) -> (Tensor sign, Tensor logabsdet)",
    "pair": "aten::geqrf(Tensor self) -> (Tensor a, Tensor tau)",
    "pair_by_branch": "aten::_aminmax(Tensor self) -> (Tensor, Tensor)",
}
_OPERATORS = "sin cos tan asin acos atan sinh cosh tanh exp log log2 log10 sqrt".split()
#: For each function, the real operator that it is mapped to.
SCHEMAS = {
    **{name: f"aten::{operator}(Tensor self) -> Tensor" for name, operator in zip(BODIES, _OPERATORS, strict=False)},
    **_PAIR_SCHEMAS,
}
INPUTS = [list(sizes) for sizes in itertools.product(range(4), repeat=3)]


def function_of(name, body):
    return f"\ndef {name}(self: Shape):\n{textwrap.indent(textwrap.dedent(body).strip(), '    ')}\n"


SOURCE = "".join(
    [
        HEAD,
        *(function_of(name, body) for name, body in BODIES.items()),
        PAIRS,
        *(f"\nadd_shape_compute_mapping({schema!r}, {name})" for name, schema in SCHEMAS.items()),
        "\n",
    ]
)


def run_as_python(source, **known):
    """The names that a shape file defines, when Python runs it without torch."""
    names = {"add_shape_compute_mapping": lambda *_: None, "add_bounded_compute_mapping": lambda *_: None, **known}
    exec(compile(source, "shape functions", "exec", dont_inherit=True), names)
    return types.SimpleNamespace(**names)


def functions_of_release(path):
    """PyTorch's file up to its registrations, which need torch."""
    text = path.read_text(encoding="utf-8").replace("\nimport torch\n", "\n")
    return run_as_python(text[: text.index("\nScriptFn = ")])


def answer_of(function, *arguments):
    """What it returns, or the message that it raises."""
    try:
        return function(*copy.deepcopy(arguments))
    except Exception as error:
        return str(error)


def sample(annotation, chance):
    """A small value of a parameter's type."""
    origin, inner = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is list:
        return [sample(inner[0], chance) for _ in range(chance.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5]))]
    if inner:
        return sample(chance.choice(inner), chance)
    values = {int: [-2, -1, 0, 1, 1, 1, 1, 2, 2, 3], float: [0.5, 1.0, 2.5], bool: [False, True]}
    return chance.choice(values.get(annotation, [None]))


def calls_for(function, count, chance):
    """Lists of random arguments that fit a function's annotations."""
    annotations = [parameter.annotation for parameter in inspect.signature(function).parameters.values()]
    return [[sample(each, chance) for each in annotations] for _ in range(count)]
