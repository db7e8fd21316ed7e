"""The functions of torch, Triton and Python that a fake may call, beyond those that a shape function has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from shape_lsp.formats.python_operators.running import tensors
from shape_lsp.formats.python_operators.running.factories import FACTORIES, broadcast, empty_like, sizes_of, wrap_dim
from shape_lsp.formats.python_operators.running.values import (
    Constant,
    Depends,
    DynamicSize,
    Imported,
    Size,
    Tensor,
    Unknown,
    contiguous_strides,
    product,
    unknown_strides,
)
from shape_lsp.formats.shape_functions.interpreter.library import CLASSES

_SYMBOLIC = "torch.fx.experimental.symbolic_shapes"
_PRIMS = "torch._prims_common"
#: What each raises.
CHECKS = {
    "torch._check": "RuntimeError",
    "torch._check_index": "IndexError",
    "torch._check_value": "ValueError",
    "torch._check_type": "TypeError",
    "torch._check_not_implemented": "NotImplementedError",
    "torch._assert": "AssertionError",
}
#: A `with` of one of these changes no shape or dtype.
PLAIN_CONTEXTS = ("torch.no_grad", "torch.inference_mode", "torch.cuda.device", "torch.cuda._DeviceGuard")

_NUMBERS = (int, float, complex)
_CLASSES: dict[str, type | tuple[type, ...]] = {
    **CLASSES,
    "set": set,
    "torch.Size": Size,
    **dict.fromkeys(("torch.Tensor", f"{_PRIMS}.TensorLike"), Tensor),
    **dict.fromkeys(("typing.Sequence", "collections.abc.Sequence"), (list, tuple, str, range)),
    **dict.fromkeys(("numbers.Number", f"{_PRIMS}.Number"), _NUMBERS),
    **dict.fromkeys(("torch.SymInt", "torch.SymFloat", "torch.SymBool"), ()),
    f"{_PRIMS}.IntLike": int,
    f"{_PRIMS}.FloatLike": float,
    f"{_PRIMS}.BoolLike": bool,
}


def _is_instance(value: Any, classes: Any) -> bool:
    if isinstance(classes, tuple):
        return any(_is_instance(value, each) for each in classes)
    if isinstance(value, Unknown):
        raise Depends(value)
    if not isinstance(classes, Imported) or classes.name not in _CLASSES:
        raise TypeError
    return isinstance(value, _CLASSES[classes.name])


def _has_attribute(value: Any, name: str) -> bool:
    if isinstance(value, Tensor) and (name in tensors.ATTRIBUTES or name in tensors.METHODS):
        return True
    raise TypeError


def _check_is_size(size: Any, message: Any = None) -> None:
    if not isinstance(size, DynamicSize) and size < 0:
        raise RuntimeError(f"the size {size} is negative")


def _kind_of_dtype(test: Callable[[Constant], bool]) -> Callable[[Any], Any]:
    return lambda dtype: test(dtype) if isinstance(dtype, Constant) else dtype.as_unknown()


def _maybe_broadcast(*values: Any, preserve_cpu_scalar_tensors: bool = True) -> tuple[Any, ...]:
    shape = broadcast(*(each.shape for each in values if isinstance(each, Tensor)))
    return tuple(tensors.METHODS["expand"](each, shape) if isinstance(each, Tensor) else each for each in values)


def _prim_elementwise_meta(*values: Any, type_promotion: Any) -> Tensor:
    if not any(isinstance(each, Tensor) for each in values):
        raise TypeError
    return tensors.elementwise(*values, dtype=Unknown("a promoted dtype", is_never_none=True))


def _reduction_dims(shape: Sequence[int], dims: Sequence[int] | None) -> tuple[int, ...]:
    found = tuple(wrap_dim(each, len(shape)) for each in (range(len(shape)) if dims is None else dims))
    if len(set(found)) < len(found):
        raise RuntimeError(f"{dims} repeats a dimension")
    return found


def _reduced_shape(shape: Sequence[int], dimensions: Sequence[int]) -> tuple[int, ...]:
    if any(wrap_dim(each, len(shape)) != each for each in dimensions):
        raise TypeError
    return tuple(size for index, size in enumerate(shape) if index not in dimensions)


def _dynamic_size(*, min: Any = 0, max: Any = None) -> DynamicSize:
    return DynamicSize()


def _same(value: Any) -> Any:
    return value


_CONTEXT = "torch.library.get_ctx()"
#: By dotted name. They raise what those of `factories.py` raise.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{f"torch.{name}": each for name, each in (FACTORIES | tensors.FUNCTIONS).items()},
    **dict.fromkeys(("torch.ops.aten.empty_like", "torch.ops.aten.empty_like.default"), empty_like),
    **dict.fromkeys(("torch.library.get_ctx", "torch._custom_ops.get_ctx"), lambda: Imported(_CONTEXT)),
    **dict.fromkeys((f"{_CONTEXT}.new_dynamic_size", f"{_CONTEXT}.create_unbacked_symint"), _dynamic_size),
    "torch._check_is_size": _check_is_size,
    "torch.is_tensor": lambda value: _is_instance(value, Imported("torch.Tensor")),
    "isinstance": _is_instance,
    "hasattr": _has_attribute,
    "reversed": lambda items: list(reversed(items)),
    "set": set,
    "slice": slice,
    "typing.cast": lambda type_, value: value,
    "math.prod": product,
    "triton.next_power_of_2": lambda number: 1 << (number - 1).bit_length() if number > 0 else 0,
    **{f"{_SYMBOLIC}.{name}": _same for name in ("guard_or_false", "guard_or_true", "guard_size_oblivious")},
    f"{_SYMBOLIC}.statically_known_true": _same,
    f"{_SYMBOLIC}.sym_and": lambda *conditions: all(conditions),
    f"{_SYMBOLIC}.sym_or": lambda *conditions: any(conditions),
    "torch._refs._broadcast_shapes": lambda *shapes: list(
        broadcast(*(sizes_of(each) for each in shapes if each is not None))
    ),
    "torch._refs._maybe_broadcast": _maybe_broadcast,
    "torch._prims._prim_elementwise_meta": _prim_elementwise_meta,
    f"{_PRIMS}.canonicalize_dim": lambda rank, idx, wrap_scalar=True: wrap_dim(idx, rank, wrap_scalar),
    f"{_PRIMS}.clone_preserve_strides": empty_like,
    f"{_PRIMS}.suggest_memory_format": lambda x: Unknown("a memory format", is_never_none=True),
    f"{_PRIMS}.make_contiguous_strides_for": lambda shape, row_major=True: (
        contiguous_strides(shape) if row_major else unknown_strides()
    ),
    f"{_PRIMS}.reduction_dims": _reduction_dims,
    f"{_PRIMS}.compute_reduction_output_shape": _reduced_shape,
    f"{_PRIMS}.is_float_dtype": _kind_of_dtype(lambda dtype: dtype.is_floating_point),
    f"{_PRIMS}.is_complex_dtype": _kind_of_dtype(lambda dtype: dtype.is_complex),
    f"{_PRIMS}.is_boolean_dtype": _kind_of_dtype(lambda dtype: dtype.name == "bool"),
    f"{_PRIMS}.wrappers._maybe_convert_to_dtype": lambda a, dtype: (
        empty_like(a, dtype=dtype) if isinstance(a, Tensor) else a
    ),
    f"{_PRIMS}.wrappers._maybe_resize_out": lambda out, shape: tensors.METHODS["resize_"](out, shape),
    f"{_PRIMS}.wrappers._safe_copy_out": lambda copy_from, copy_to, exact_dtype=False: copy_to,
}
#: The functions on numbers that stand for a built-in, or for an operation that a dynamic size stays one under.
ARITHMETIC: dict[str, Callable[..., Any]] = {
    "triton.cdiv": lambda number, divisor: (number + divisor - 1) // divisor,
    **dict.fromkeys(("torch.sym_min", f"{_PRIMS}.sym_min"), min),
    "torch.sym_max": max,
    "torch.sym_int": int,
    "torch.sym_float": float,
}
