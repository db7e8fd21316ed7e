"""What a fake computes with, besides plain Python data."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from shape_lsp.formats.python_operators.values import Function
from shape_lsp.formats.shape_functions.interpreter.limits import Unsupported, check_size
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Location


class Depends(Unsupported):
    """An operation needs a value that is not known. Most operations then give an unknown value in turn."""

    def __init__(self, unknown: Unknown, subject: str = "This") -> None:
        super().__init__(f"{subject} depends on {unknown.cause}.")
        self.unknown = unknown
        self.traceback = [unknown.origin] if unknown.origin else []


class Opaque:
    """Python's own operations must not come to any conclusion about it."""

    def as_unknown(self) -> Unknown:
        raise NotImplementedError

    def _refuse(self, *_: object) -> NoReturn:
        raise Depends(self.as_unknown())

    __bool__ = __index__ = __iter__ = __len__ = __eq__ = __ne__ = __hash__ = __getitem__ = _refuse


class Unknown(Opaque):
    def __init__(
        self, cause: str, origin: Location | None = None, *, is_never_none: bool = False, is_data: bool = False
    ) -> None:
        #: It ends the sentence "The result depends on ...".
        self.cause = cause
        self.origin = origin
        self.is_never_none = is_never_none
        #: It comes from the data of a tensor, on which no fake can branch.
        self.is_data = is_data
        #: How it reads in a message.
        self.text = "?"

    def as_unknown(self) -> Unknown:
        # A copy, since Python takes two lists for equal if their items are the same objects.
        return Unknown(self.cause, self.origin, is_data=self.is_data)

    def __repr__(self) -> str:
        return self.text


class DynamicSize(Unknown):
    """A size that the kernel takes from the data of its inputs, or a number that is computed from one."""

    def __init__(self) -> None:
        super().__init__("a size that only the data decides", is_never_none=True, is_data=True)


class Imported(Unknown):
    """A module, or something in one, by its dotted name. A built-in has no dot."""

    def __init__(self, name: str, origin: Location | None = None) -> None:
        super().__init__(f"{quote(name)}, whose value is not known", origin)
        self.name = self.text = name


class Closure(Opaque):
    """A `def` or a lambda of the project."""

    def __init__(self, function: Function, variables: tuple[dict[str, Any], ...] = ()) -> None:
        self.function = function
        #: Those of the running functions around it, innermost first.
        self.variables = variables
        #: The values of its defaults, if they were computed where it was defined.
        self.defaults: dict[ast.expr, Any] = {}

    def as_unknown(self) -> Unknown:
        return Unknown(f"what Python does with the function {quote(self.function.name)}")

    def __repr__(self) -> str:
        return f"<function {self.function.name}>"


class Size(tuple[Any, ...]):
    """`torch.Size`"""

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return Size(found) if isinstance(key, slice) else found

    def __add__(self, other: Any) -> Any:
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return Size((*other, *self)) if isinstance(other, tuple) else NotImplemented

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


class Constant:
    """A dtype, a layout or a memory format. There is one object for each."""

    def __init__(self, name: str, itemsize: int = 0) -> None:
        self.name = name
        #: 0 unless it is a dtype.
        self.itemsize = itemsize
        self.is_floating_point = "float" in name
        self.is_complex = "complex" in name

    def __repr__(self) -> str:
        return f"torch.{self.name}"


def _constants(names: str, itemsize: int = 0) -> dict[str, Constant]:
    """A name's aliases follow it, after `=`."""
    groups = [each.split("=") for each in names.split()]
    made = [Constant(group[0], itemsize) for group in groups]
    return {name: constant for group, constant in zip(groups, made, strict=True) for name in group}


DTYPES = {
    **_constants("bool uint8 int8 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu", 1),
    **_constants("float4_e2m1fn_x2", 1),
    **_constants("int16=short uint16 float16=half bfloat16", 2),
    **_constants("int32=int uint32 float32=float complex32=chalf", 4),
    **_constants("int64=long uint64 float64=double complex64=cfloat", 8),
    **_constants("complex128=cdouble", 16),
}
CONSTANTS = DTYPES | _constants(
    """strided sparse_coo sparse_csr sparse_csc sparse_bsr sparse_bsc jagged
    contiguous_format preserve_format channels_last channels_last_3d"""
)


class Device(Opaque):
    """Devices are never compared: whether `cuda` is `cuda:0` is up to the process."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.type = name.partition(":")[0]

    def as_unknown(self) -> Unknown:
        return Unknown(f"the device {quote(self.name)}")

    def __repr__(self) -> str:
        return self.name


class Tensor(Opaque):
    """A size may be unknown. Without `strides`, it is contiguous."""

    def __init__(self, shape: Iterable[Any], dtype: Any, device: Any, strides: Any = None) -> None:
        self.shape = Size(shape)
        self.dtype: Constant | Unknown = dtype
        self.device: Device | Unknown = device
        self.strides: tuple[Any, ...] | Unknown = contiguous_strides(self.shape) if strides is None else strides

    def as_unknown(self) -> Unknown:
        return Unknown("the data of a tensor", is_data=True)

    @property
    def has_default_strides(self) -> bool:
        known = isinstance(self.strides, tuple) and first_opaque([self.strides, self.shape]) is None
        return known and self.strides == contiguous_strides(self.shape)

    def __repr__(self) -> str:
        return f"{self.dtype.name if isinstance(self.dtype, Constant) else ''}{list(self.shape)}"


def unknown_strides() -> Unknown:
    return Unknown("strides that are not known", is_never_none=True)


def contiguous_strides(shape: Iterable[Any]) -> tuple[Any, ...]:
    strides: list[Any] = [1]
    for size in reversed(list(shape)):
        strides.append(product([strides[-1], size if isinstance(size, Unknown) else max(size, 1)]))
    return tuple(strides[-2::-1])


def product(sizes: Iterable[Any]) -> Any:
    result, is_dynamic = 1, False
    for size in sizes:
        if isinstance(size, DynamicSize):
            is_dynamic = True
        elif isinstance(size, Opaque):
            return size.as_unknown()
        else:
            result = check_size(result * size)
    return DynamicSize() if is_dynamic else result


def parts_of(value: Any) -> Iterator[Any]:
    """A value and all that is in it. The caller has weighed it, so it is neither deep nor huge."""
    yield value
    if isinstance(value, slice):
        value = (value.start, value.stop, value.step)
    if isinstance(value, (list, tuple, set, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            if not isinstance(item, int):
                yield from parts_of(item)


def first_opaque(value: Any) -> Opaque | None:
    """A dynamic size comes last, so that it never hides a value that could not be computed."""
    found = [each for each in parts_of(value) if isinstance(each, Opaque)]
    return min(found, key=lambda each: isinstance(each, DynamicSize), default=None)
