"""The attributes, methods and operators of a tensor. See `factories.py` for what they raise."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from shape_lsp.formats.python_operators.running.factories import (
    NEW_METHODS,
    broadcast,
    empty_like,
    new_empty_strided,
    new_tensor,
    sizes_of,
    wrap_dim,
)
from shape_lsp.formats.python_operators.running.values import (
    CONSTANTS,
    DTYPES,
    Constant,
    Device,
    Size,
    Tensor,
    Unknown,
    product,
    unknown_strides,
)

Operation = Callable[..., Any]

_UNARY = """abs acos asin atan ceil cos cosh erf exp exp2 expm1 floor log log10 log1p log2 neg reciprocal relu round
    rsqrt sigmoid sign sin sinh sqrt square tan tanh trunc"""
_BINARY = ("add", "sub", "mul", "div", "true_divide", "pow", "maximum", "minimum")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_CASTS = ("float", "double", "half", "bfloat16", "int", "long", "bool")
#: With a `_` behind them, they change only the data.
_WRITING = f"copy fill zero clamp masked_fill normal uniform index_copy index_put scatter add sub mul div {_UNARY}"


def _view(tensor: Tensor, shape: Sequence[Any], strides: Any = None) -> Tensor:
    return Tensor(sizes_of(shape), tensor.dtype, tensor.device, unknown_strides() if strides is None else strides)


def _result_dtype(*tensors: Tensor) -> Constant | Unknown:
    """Promotion is known only where there is none."""
    first = tensors[0].dtype
    if isinstance(first, Constant) and first.is_floating_point and all(each.dtype is first for each in tensors):
        return first
    return first if isinstance(first, Unknown) else Unknown("a promoted dtype", is_never_none=True)


def elementwise(*operands: Any, dtype: Any = None) -> Tensor:
    for each in operands:
        if not isinstance(each, Tensor | int | float):
            raise TypeError
    tensors = [each for each in operands if isinstance(each, Tensor)]
    strides = None if all(each.has_default_strides for each in tensors) else unknown_strides()
    shape = broadcast(*(each.shape for each in tensors))
    device = max(tensors, key=lambda each: len(each.shape)).device
    return Tensor(shape, _result_dtype(*tensors) if dtype is None else dtype, device, strides)


def _size(tensor: Tensor, dim: Any = None) -> Any:
    return tensor.shape if dim is None else tensor.shape[wrap_dim(dim, len(tensor.shape), False)]


def _stride(tensor: Tensor, dim: Any = None) -> Any:
    return tensor.strides if dim is None else tensor.strides[wrap_dim(dim, len(tensor.shape), False)]


def _is_contiguous(tensor: Tensor) -> bool:
    if tensor.has_default_strides or 0 in tensor.shape:
        return True
    expected = Tensor(tensor.shape, tensor.dtype, tensor.device).strides
    return all(size == 1 or a == b for size, a, b in zip(tensor.shape, tensor.strides, expected, strict=True))


def _contiguous(tensor: Tensor, memory_format: Any = CONSTANTS["contiguous_format"]) -> Tensor:
    if tensor.has_default_strides and memory_format is CONSTANTS["contiguous_format"]:
        return tensor
    result = new_tensor(tensor.shape, tensor, memory_format=memory_format)
    # A tensor that counts as contiguous keeps whatever strides its sizes of 0 and 1 have.
    return result if all(type(size) is int and size > 1 for size in tensor.shape) else _view(result, result.shape)


def _to(tensor: Tensor, *targets: Any, **options: Any) -> Tensor:
    for target in targets:
        if isinstance(target, Tensor | Unknown):  # An unknown value may be a dtype, a device or a tensor.
            dtype, device = (target.dtype, target.device) if isinstance(target, Tensor) else (target, target)
            options |= {"dtype": dtype, "device": device}
        elif not isinstance(target, bool):
            options["dtype" if isinstance(target, Constant) else "device"] = target
    return empty_like(tensor, **options)


def _reshape(tensor: Tensor, *sizes: Any) -> Tensor:
    shape, count = list(sizes_of(*sizes, least=-1)), product(tensor.shape)
    free = [index for index, size in enumerate(shape) if type(size) is int and size == -1]
    fixed = product(size for index, size in enumerate(shape) if index not in free)
    is_known = type(count) is int and type(fixed) is int
    if len(free) > 1 or (is_known and (not fixed or count % fixed if free else count != fixed)):
        raise RuntimeError(f"{list(tensor.shape)} cannot be viewed as {shape}")
    for index in free:
        shape[index] = count // fixed if is_known else product([count, fixed])
    keeps_order = tensor.has_default_strides and is_known and count
    return new_tensor(Size(shape), tensor) if keeps_order else _view(tensor, shape)


def _view_as_other(tensor: Tensor, *sizes: Any, dtype: Any = None) -> Tensor:
    """`view` takes sizes or a dtype. Whether other strides than the default ones allow it is not worked out."""
    if not _is_contiguous(tensor):
        raise TypeError
    if dtype is None and not (len(sizes) == 1 and isinstance(sizes[0], Constant)):
        return _reshape(tensor, *sizes)
    dtype = sizes[0] if dtype is None else dtype
    old, new, shape = _itemsize(tensor.dtype), _itemsize(dtype), list(tensor.shape)
    if old != new:
        if not shape or shape[-1] * old % new:
            raise RuntimeError(f"{shape} of {tensor.dtype} cannot be viewed as {dtype}")
        shape[-1] = shape[-1] * old // new
    return Tensor(shape, dtype, tensor.device, unknown_strides())


def _itemsize(dtype: Constant | Unknown) -> Any:
    return dtype.itemsize if isinstance(dtype, Constant) else dtype.as_unknown()


def _permute(tensor: Tensor, *dims: Any) -> Tensor:
    rank = len(tensor.shape)
    order = [wrap_dim(each, rank) for each in sizes_of(*dims, least=-(2**63))]
    if sorted(order) != list(range(rank)):
        raise RuntimeError(f"{order} is no order of {rank} dimensions")
    strides = tuple(tensor.strides[each] for each in order) if isinstance(tensor.strides, tuple) else None
    return _view(tensor, [tensor.shape[each] for each in order], strides)


def _transpose(tensor: Tensor, dim0: Any, dim1: Any) -> Tensor:
    order = list(range(len(tensor.shape)))
    first, second = wrap_dim(dim0, len(order)), wrap_dim(dim1, len(order))
    if order:
        order[first], order[second] = second, first
    return _permute(tensor, order)


def _t(tensor: Tensor) -> Tensor:
    if len(tensor.shape) > 2:
        raise RuntimeError(f"`t` takes at most 2 dimensions, not {len(tensor.shape)}")
    return _transpose(tensor, 0, -1)


def _unsqueeze(tensor: Tensor, dim: Any) -> Tensor:
    index = wrap_dim(dim, len(tensor.shape) + 1)
    return _view(tensor, [*tensor.shape[:index], 1, *tensor.shape[index:]])


def _dims(tensor: Tensor, dim: Any) -> set[int]:
    rank = len(tensor.shape)
    listed = range(rank) if dim is None else dim if isinstance(dim, list | tuple) else [dim]
    dims = {wrap_dim(each, rank) for each in listed}
    if len(dims) < len(listed):
        raise RuntimeError(f"{dim} repeats a dimension")
    return dims


def _squeeze(tensor: Tensor, dim: Any = None) -> Tensor:
    dims = _dims(tensor, dim)
    return _view(tensor, [size for index, size in enumerate(tensor.shape) if index not in dims or size != 1])


def _flatten(tensor: Tensor, start_dim: Any = 0, end_dim: Any = -1) -> Tensor:
    shape = tensor.shape
    start, end = wrap_dim(start_dim, len(shape)), wrap_dim(end_dim, len(shape)) + 1
    if start >= end:
        raise RuntimeError("`flatten` ends before it starts")
    return _view(tensor, [*shape[:start], product(shape[start:end]), *shape[end:]])


def _expand(tensor: Tensor, *sizes: Any) -> Tensor:
    shape = list(sizes_of(*sizes, least=-1))
    added = len(shape) - len(tensor.shape)
    if added < 0 or any(
        old != 1 and new not in (-1, old) for old, new in zip(tensor.shape, shape[added:], strict=True)
    ):
        raise RuntimeError(f"{list(tensor.shape)} cannot be expanded to {shape}")
    kept = (old if new == -1 else new for old, new in zip(tensor.shape, shape[added:], strict=True))
    return _view(tensor, [*shape[:added], *kept])


def _reduce(tensor: Tensor, dim: Any = None, keepdim: Any = False, *, dtype: Any = None) -> Tensor:
    dims = _dims(tensor, dim) or _dims(tensor, None)
    kept = [1 if index in dims else size for index, size in enumerate(tensor.shape) if keepdim or index not in dims]
    return Tensor(kept, _result_dtype(tensor) if dtype is None else dtype, tensor.device, unknown_strides())


def _matmul(input: Tensor, other: Tensor) -> Tensor:
    left, right = input.shape, other.shape
    if not left or not right or left[-1] != right[-2:][0]:
        raise RuntimeError(f"{list(left)} cannot be multiplied by {list(right)}")
    shape = [*broadcast(left[:-2], right[:-2]), *left[-2:-1], *right[1:][-1:]]
    return Tensor(shape, _result_dtype(input, other), input.device, unknown_strides())


def _cat(tensors: Sequence[Tensor], dim: Any = 0) -> Tensor:
    shapes = [each.shape for each in tensors]
    if not shapes or (0,) in shapes:  # An empty vector fits beside anything.
        raise TypeError
    index = wrap_dim(dim, len(shapes[0]), False)
    if len({(len(each), each[:index], each[index + 1 :]) for each in shapes}) > 1:
        raise RuntimeError(f"{[list(each) for each in shapes]} cannot be joined in dimension {dim}")
    shape = [*shapes[0][:index], sum(each[index] for each in shapes), *shapes[0][index + 1 :]]
    return Tensor(shape, _result_dtype(*tensors), tensors[0].device, unknown_strides())


def indexed(tensor: Tensor, key: Any) -> Tensor:
    """By integers, slices, `None` and `...`."""
    keys = list(key) if isinstance(key, tuple) else [key]
    if any(type(each) not in (int, slice) and each is not None and each is not ... for each in keys):
        raise TypeError
    spare = len(tensor.shape) - sum(type(each) in (int, slice) for each in keys)
    if spare < 0:
        raise IndexError(f"{list(tensor.shape)} has too few dimensions for so many indices")
    if keys.count(...) > 1:
        raise TypeError
    left, shape = list(tensor.shape), list[Any]()
    for each in keys:
        if each is None:
            shape.append(1)
        elif each is ...:
            shape += left[:spare]
            del left[:spare]
        elif isinstance(each, slice):
            if each.step is not None and each.step <= 0:
                raise RuntimeError("the step of a slice has to be positive")
            size = left.pop(0)
            shape.append(size if each == slice(None) else len(range(size)[each]))
        elif not -(size := left.pop(0)) <= each < size:
            raise IndexError(f"there is no index {each} among {size}")
    return _view(tensor, shape + left)


def _as_strided(tensor: Tensor, size: Any, stride: Any, storage_offset: Any = None) -> Tensor:
    return new_empty_strided(tensor, size, stride)


def _in_place(operation: Operation) -> Operation:
    def change(tensor: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        result = operation(tensor, *arguments, **keywords)
        tensor.shape, tensor.strides = result.shape, result.strides
        return tensor

    return change


def _cast(name: str) -> Operation:
    return lambda tensor: empty_like(tensor, dtype=DTYPES[name])


def _of_dtype(name: str) -> Operation:
    return lambda tensor: (
        getattr(tensor.dtype, name) if isinstance(tensor.dtype, Constant) else tensor.dtype.as_unknown()
    )


def _is_on(kind: str) -> Operation:
    return lambda tensor: (
        tensor.device.type == kind if isinstance(tensor.device, Device) else tensor.device.as_unknown()
    )


ATTRIBUTES: dict[str, Operation] = {
    "shape": _size,
    "ndim": lambda tensor: len(tensor.shape),
    "dtype": lambda tensor: tensor.dtype,
    "device": lambda tensor: tensor.device,
    "layout": lambda tensor: CONSTANTS["strided"],
    "itemsize": _of_dtype("itemsize"),
    "T": lambda tensor: _permute(tensor, range(len(tensor.shape))[::-1]),
    "mT": lambda tensor: _transpose(tensor, -2, -1 if len(tensor.shape) > 1 else 1),
    **{f"is_{kind}": _is_on(kind) for kind in ("cpu", "cuda", "xpu")},
    **dict.fromkeys(("is_sparse", "is_nested", "is_quantized", "is_mkldnn"), lambda tensor: False),
}
#: Both methods and functions of `torch`.
_SHARED: dict[str, Operation] = {
    "numel": lambda tensor: product(tensor.shape),
    "is_floating_point": _of_dtype("is_floating_point"),
    "is_complex": _of_dtype("is_complex"),
    "clone": empty_like,
    "detach": lambda tensor: _view(tensor, tensor.shape, tensor.strides),
    "reshape": _reshape,
    "permute": _permute,
    "transpose": _transpose,
    "t": _t,
    "unsqueeze": _unsqueeze,
    "squeeze": _squeeze,
    "flatten": _flatten,
    "as_strided": _as_strided,
    "sum": _reduce,
    "mean": _reduce,
    "matmul": _matmul,
    "clamp": lambda tensor, min=None, max=None: elementwise(tensor, *(each for each in (min, max) if each is not None)),
    **dict.fromkeys(_UNARY.split(), lambda tensor: elementwise(tensor)),
    **dict.fromkeys(_BINARY, lambda tensor, other: elementwise(tensor, other)),
    **dict.fromkeys(_COMPARISONS, lambda tensor, other: elementwise(tensor, other, dtype=DTYPES["bool"])),
}
FUNCTIONS: dict[str, Operation] = {
    **_SHARED,
    "cat": _cat,
    "stack": lambda tensors, dim=0: _cat([_unsqueeze(each, dim) for each in tensors], dim),
    **{f"nn.functional.{name}": _SHARED["relu"] for name in ("relu", "silu", "gelu")},
}
METHODS: dict[str, Operation] = {
    **_SHARED,
    **NEW_METHODS,
    "size": _size,
    "stride": _stride,
    "dim": ATTRIBUTES["ndim"],
    "ndimension": ATTRIBUTES["ndim"],
    "nelement": _SHARED["numel"],
    "element_size": ATTRIBUTES["itemsize"],
    "is_contiguous": _is_contiguous,
    "contiguous": _contiguous,
    "to": _to,
    "type_as": lambda tensor, other: _to(tensor, other),
    "view": _view_as_other,
    "view_as": lambda tensor, other: _view_as_other(tensor, other.shape),
    "reshape_as": lambda tensor, other: _reshape(tensor, other.shape),
    "expand": _expand,
    "expand_as": lambda tensor, other: _expand(tensor, other.shape),
    "resize_": _in_place(NEW_METHODS["new_empty"]),
    **{f"{name}_": _in_place(_SHARED[name]) for name in ("as_strided", "transpose", "t", "unsqueeze", "squeeze")},
    **{name: _cast(name) for name in _CASTS},
}
WRITING_METHODS = frozenset(f"{name}_" for name in _WRITING.split())
