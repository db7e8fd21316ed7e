"""The functions that make a tensor, and the reading of sizes, dimensions and options that all operations share.

They and those of `tensors.py` raise RuntimeError or IndexError where PyTorch refuses the values. Any other exception
means that the call is of a form that is not known here.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from shape_lsp.formats.python_operators.running.values import (
    CONSTANTS,
    DTYPES,
    Constant,
    Depends,
    Device,
    DynamicSize,
    Size,
    Tensor,
    Unknown,
    unknown_strides,
)
from shape_lsp.formats.shape_functions.interpreter.limits import LimitExceeded

_MAX_DIMENSIONS = 64
_IGNORED_OPTIONS = {"requires_grad", "pin_memory", "generator", "non_blocking", "copy"}


def sizes_of(*given: Any, least: int = 0) -> Size:
    """From `2, 3` or from `[2, 3]`."""
    if len(given) == 1 and not isinstance(given[0], int | float | DynamicSize):
        given = tuple(given[0])  # An unknown value may be one size or many.
    elif not given:
        raise TypeError
    if len(given) > _MAX_DIMENSIONS:
        raise LimitExceeded(f"Stopped at a tensor of more than {_MAX_DIMENSIONS} dimensions.")
    for size in given:
        if type(size) is float or size is None:
            raise RuntimeError(f"a size is an integer, but {list(given)} has {size}")
        if type(size) is not int and not isinstance(size, Unknown):
            raise TypeError
        if type(size) is int and size < least:
            raise RuntimeError(f"{list(given)} has a negative size")
    return Size(given)


def wrap_dim(dim: Any, rank: int, wrap_scalar: bool = True) -> int:
    if isinstance(dim, Unknown):
        raise Depends(dim)
    if type(dim) is not int:
        raise TypeError
    count = max(rank, wrap_scalar)
    if not -count <= dim < count:
        raise IndexError(f"there is no dimension {dim} among {rank}")
    return dim % count


def broadcast(*shapes: Sequence[Any]) -> Size:
    result: list[Any] = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for index, size in enumerate(shape, len(result) - len(shape)):
            if type(result[index]) is int and result[index] == 1:
                result[index] = size
            elif size is not result[index] and size not in (1, result[index]):
                raise RuntimeError(f"the shapes {' and '.join(str(list(each)) for each in shapes)} do not broadcast")
    return sizes_of(result)


def device_of(value: Any, index: Any = None) -> Device | Unknown:
    if isinstance(value, str):
        return Device(value)
    return value if isinstance(value, Device | Unknown) else Unknown("a device that is not known", is_never_none=True)


def new_tensor(shape: Size, like: Tensor | None, strides: Any = None, **options: Any) -> Tensor:
    """A new tensor, with the dtype and device of `like` unless the options name others."""
    dtype, device, memory_format = (options.pop(name, None) for name in ("dtype", "device", "memory_format"))
    layout = options.pop("layout", None)
    if options.keys() - _IGNORED_OPTIONS or not (layout is None or layout is CONSTANTS["strided"]):
        raise TypeError
    if dtype is None:
        dtype = like.dtype if like is not None else Unknown("the default dtype", is_never_none=True)
    elif not isinstance(dtype, Unknown) and not (isinstance(dtype, Constant) and dtype.itemsize):
        raise TypeError
    if memory_format is CONSTANTS["contiguous_format"]:
        strides = None
    elif memory_format is not None and memory_format is not CONSTANTS["preserve_format"]:
        for name, rank in (("channels_last", 4), ("channels_last_3d", 5)):
            if memory_format is CONSTANTS[name] and len(shape) != rank:
                raise RuntimeError(f"{name} takes {rank} dimensions, not {len(shape)}")
        strides = unknown_strides()
    return Tensor(shape, dtype, like.device if device is None and like is not None else device_of(device), strides)


def new_empty(like: Tensor | None, *sizes: Any, size: Any = None, **options: Any) -> Tensor:
    return new_tensor(sizes_of(*sizes) if size is None else sizes_of(size), like, **options)


def empty_like(input: Tensor, **options: Any) -> Tensor:
    return new_tensor(input.shape, input, None if input.has_default_strides else unknown_strides(), **options)


def new_empty_strided(like: Tensor | None, size: Any, stride: Any, **options: Any) -> Tensor:
    shape = sizes_of(size)
    if not isinstance(stride, Unknown) and len(stride := tuple(sizes_of(stride))) != len(shape):
        raise RuntimeError(f"{list(shape)} has {len(shape)} sizes, but there are {len(stride)} strides")
    return new_tensor(shape, like, stride, **options)


def _new_full(like: Tensor | None, size: Any, fill_value: Any, **options: Any) -> Tensor:
    return new_empty(like, size, **options)


def _empty_permuted(size: Any, physical_layout: Any, **options: Any) -> Tensor:
    if sorted(physical_layout) != list(range(len(size))):
        raise RuntimeError(f"{list(physical_layout)} is no order of {len(size)} dimensions")
    return new_tensor(sizes_of(size), None, unknown_strides(), **options)


def _arange(*bounds: Any, **options: Any) -> Tensor:
    steps = range(*bounds)
    if (steps.stop - steps.start) * steps.step < 0:
        raise RuntimeError("the step of `arange` leads away from its end")
    return new_tensor(Size([len(steps)]), Tensor((), DTYPES["int64"], device_of(None)), **options)


def _without_model(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda *arguments, **options: function(None, *arguments, **options)


#: By their names in `torch`.
FACTORIES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("empty", "zeros", "ones", "rand", "randn"), _without_model(new_empty)),
    **dict.fromkeys(("empty_like", "zeros_like", "ones_like", "rand_like", "randn_like"), empty_like),
    "full": _without_model(_new_full),
    "full_like": lambda input, fill_value, **options: empty_like(input, **options),
    "empty_strided": _without_model(new_empty_strided),
    "empty_permuted": _empty_permuted,
    "arange": _arange,
    "Size": lambda sizes=(): Size(sizes),
    "broadcast_shapes": lambda *shapes: broadcast(*(sizes_of(each) for each in shapes)),
    "device": device_of,
}
#: The methods of a tensor that make another.
NEW_METHODS: dict[str, Callable[..., Any]] = dict.fromkeys(("new_empty", "new_zeros", "new_ones"), new_empty)
NEW_METHODS["new_full"] = _new_full
NEW_METHODS["new_empty_strided"] = new_empty_strided
