"""Looks for an input on which a fake and a kernel give different results."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.running.names import is_plain
from shape_lsp.formats.python_operators.running.operators import results_of
from shape_lsp.formats.python_operators.running.paths import Outcome, on_every_path
from shape_lsp.formats.python_operators.running.values import Constant, Tensor, Unknown
from shape_lsp.formats.python_operators.values import Function
from shape_lsp.formats.shape_functions.interpreter.arguments import TypedShape, WrongCall, default_value
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Raised, Stop
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Schema, Type
from shape_lsp.text import Location

#: For all runs of one fake and one kernel.
_STEPS = 10_000
#: Every tensor of a sample has the same shape. The sizes differ, and are multiples of the usual block sizes.
_SHAPES = ([256, 384], [128, 256, 384], [640, 128, 256, 384], [384])
_SIZE = 256
_DTYPES = ("float32", "bfloat16")


class Difference(NamedTuple):
    #: The fake's `return`.
    place: Location
    kernel: Function
    inputs: str
    position: int
    of_fake: str
    of_kernel: str


class _Result(NamedTuple):
    """Each is None if it is not known."""

    shape: list[int] | None
    dtype: str | None

    def differs(self, other: _Result) -> bool:
        return any(None not in pair and pair[0] != pair[1] for pair in zip(self, other, strict=True))


def difference(evaluator: Evaluator, schema: Schema, fake: Function, kernels: list[Function]) -> Difference | None:
    """None unless the fake differs from each kernel."""
    found = None
    for kernel in kernels:
        try:
            found = _Pair(evaluator, schema, fake, kernel).difference() if is_plain(fake) and is_plain(kernel) else None
        except (Stop, WrongCall):
            return None
        if found is None:
            break
    return found


class _Pair:
    def __init__(self, evaluator: Evaluator, schema: Schema, fake: Function, kernel: Function) -> None:
        self._evaluator, self._schema, self._fake, self._kernel = evaluator, schema, fake, kernel
        self._budget = Budget(_STEPS)

    def difference(self) -> Difference | None:
        runs = ((shape, dtype, self._run(shape, dtype, 2)) for shape in _SHAPES for dtype in _DTYPES)
        shape, dtype, outcomes = next((each for each in runs if each[2]), ([], "", None))
        if not outcomes:
            return None
        for index, (of_kernel, of_fake) in enumerate(zip(outcomes[0].value, outcomes[1].value, strict=True)):
            if not of_kernel.differs(of_fake):
                continue
            is_exact = all(each.is_exact for each in outcomes)
            others = self._other_samples(dtype, [] if is_exact else [of_fake.dtype, of_kernel.dtype])
            if all(not run or run[0].value[index].differs(run[1].value[index]) for run in others):
                returned = outcomes[1].returned_at
                place = self._fake.module.locate(returned.value or returned) if returned else self._fake.location
                has_dtype = of_fake.shape == of_kernel.shape or None in (of_fake.shape, of_kernel.shape)
                texts = (f"{each.dtype if has_dtype else each.shape}" for each in (of_fake, of_kernel))
                inputs = f"tensors of {'dtype' if has_dtype else 'shape'} {quote(str(dtype if has_dtype else shape))}"
                return Difference(place, self._kernel, inputs, index, *texts)
        return None

    def _other_samples(self, dtype: str, likely_dtypes: list[str | None]) -> Iterator[list[Outcome] | None]:
        """The operator may be meant for more dimensions. Code that is not understood may also ask for a dtype, or for
        sizes and integers that are equal."""
        yield from (self._run(shape, dtype, 2) for shape in _SHAPES[1:3])
        for each in dict.fromkeys([dtype, *filter(None, likely_dtypes)]) if likely_dtypes else ():
            yield from (self._run([_SIZE] * len(shape), each, number) for shape in _SHAPES for number in (1, _SIZE))

    def _run(self, shape: list[int], dtype: str, number: int) -> list[Outcome] | None:
        """The kernel's outcome and the fake's. None if either refuses the input."""
        values = [
            _sample(each.type, TypedShape(shape, dtype), number) if each.default is None else default_value(each)
            for each in self._schema.arguments
        ]
        try:
            of_kernel = self._outcome(self._kernel, values)
            if all(each == (None, None) for each in of_kernel.value):
                raise Stop("Nothing is known of the kernel's results.")
            return [of_kernel, self._outcome(self._fake, values)]
        except Raised:
            return None

    def _outcome(self, function: Function, values: list[Any]) -> Outcome:
        return on_every_path(
            self._evaluator,
            self._budget,
            lambda path: [_described(each) for each in results_of(path, function, self._schema, values)],
            is_quick=True,
        )


def _sample(type_: Type, tensor: TypedShape, number: int) -> Any:
    if type_.suffixes[-1:] == ("?",):
        return None
    if type_.suffixes:
        length = type_.suffixes[-1][1:-1]
        return [_sample(type_.element, tensor, number)] * (int(length) if length in ("1", "3", "4") else 2)
    samples = {"Tensor": tensor, "int": number, "SymInt": number, "float": 1.0, "Scalar": 1.0, "bool": False}
    return samples.get(type_.base, Unknown("an argument", is_never_none=True))


def _described(value: Any) -> _Result:
    if not isinstance(value, Tensor):
        return _Result(None, None)
    shape = list(value.shape) if all(type(size) is int for size in value.shape) else None
    return _Result(shape, value.dtype.name if isinstance(value.dtype, Constant) else None)
