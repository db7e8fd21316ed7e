"""What is certain about a value in a kernel or fake, and what PyTorch's operations make of it."""

from __future__ import annotations

import ast
from enum import StrEnum
from typing import NamedTuple

from shape_lsp.syntax.schema.nodes import Argument


class Kind(StrEnum):
    """Worded for a message."""

    UNKNOWN = "a value"
    NONE = "`None`"
    TENSOR = "a tensor"
    NUMBER = "a number"
    STRING = "a string"
    SHAPE = "a shape"
    TUPLE = "a tuple"
    LIST = "a list"
    DICT = "a dictionary"


class Value(NamedTuple):
    kind: Kind
    #: Whose memory a tensor has: an argument's, or that of the expression which made it. For a list, that of its items.
    storage: Argument | ast.expr | None = None
    #: None if their number is unknown.
    items: tuple[Value, ...] | None = None
    #: A view for which `contiguous` and `reshape` usually make a copy.
    is_strided: bool = False
    #: A tensor that may have a single element, and so may pass for a number.
    may_be_scalar: bool = False
    #: The result of a comparison.
    is_mask: bool = False
    #: The call that put it on the default device.
    allocation: ast.Call | None = None


UNKNOWN, NONE, NUMBER, SHAPE = Value(Kind.UNKNOWN), Value(Kind.NONE), Value(Kind.NUMBER), Value(Kind.SHAPE)
NUMBER_TYPES = ("int", "SymInt", "float", "Scalar", "bool", "SymBool")


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: These take their device from a keyword alone.
FACTORIES = words("empty zeros ones full rand randn randint randperm arange linspace eye tensor empty_strided")
#: Views with the elements in the same order.
_VIEWS = words("view view_as detach squeeze unsqueeze unflatten view_as_real view_as_complex")
_STRIDED_VIEWS = words(
    "t transpose permute swapaxes swapdims movedim moveaxis narrow select expand expand_as broadcast_to diagonal "
    "as_strided unfold"
)
#: They copy only a tensor that is not contiguous.
_USUAL_VIEWS = words("contiguous reshape reshape_as flatten ravel")
#: They copy or not, depending on the tensor.
_CONVERSIONS = words("to type_as float double half bfloat16 long int short bool byte cpu cuda")
_REDUCTIONS = words("sum mean prod amax amin argmax argmin any all norm std var count_nonzero logsumexp dot")
_COMPARISONS = words("eq ne lt le gt ge isnan isinf isfinite logical_and logical_or logical_not")
_NEW = words(
    "clone new_empty new_zeros new_ones new_full new_empty_strided empty_like zeros_like ones_like full_like rand_like "
    "randn_like abs neg add sub mul div pow exp log sqrt rsqrt sin cos tanh sigmoid relu softmax clamp round floor "
    "ceil sign square cumsum matmul mm bmm addmm cat stack repeat flip roll gather index_select masked_fill tril triu"
)
_SIZES = words("numel nelement dim ndimension element_size item")
#: In-place methods that change no element.
_NOT_WRITES = words("requires_grad_ detach_ share_memory_ rename_")


def value_of_argument(argument: Argument) -> Value:
    type_ = argument.type
    if type_.base == "Tensor":
        return Value(Kind.LIST if "[" in type_.text else Kind.TENSOR, argument)
    return NUMBER if type_.text in NUMBER_TYPES else UNKNOWN


def is_in_place(name: str) -> bool:
    return name.endswith("_") and not name.endswith("__") and name not in _NOT_WRITES


def view_of(tensor: Value, *, is_strided: bool = False) -> Value:
    return tensor._replace(is_strided=tensor.is_strided or is_strided)


def attribute_of(tensor: Value, name: str) -> Value:
    if name in ("data", "real", "T", "mT"):
        return view_of(tensor, is_strided=name.endswith("T"))
    return {"shape": SHAPE, "ndim": NUMBER}.get(name, UNKNOWN)


def result_of(name: str, tensor: Value, call: ast.Call, others: list[ast.expr]) -> Value:
    """Of `tensor.name(*others)` or `torch.name(tensor, *others)`. `tensor` may be unknown in the second form."""
    is_bare = not others and not call.keywords
    if name in _NEW or name in _COMPARISONS:
        is_like = name.startswith("new_") or name.endswith("_like") or name == "clone"
        keeps_device = is_like and all(each.arg not in ("device", None) for each in call.keywords)
        allocation = tensor.allocation if keeps_device else None
        return Value(Kind.TENSOR, call, None, False, tensor.may_be_scalar, name in _COMPARISONS, allocation)
    if name in _REDUCTIONS or (name in ("max", "min") and is_bare):
        return Value(Kind.TENSOR, call, may_be_scalar=True)
    if tensor.kind is not Kind.TENSOR:
        return UNKNOWN
    if name in _VIEWS or name in _STRIDED_VIEWS or is_in_place(name):
        return view_of(tensor, is_strided=name in _STRIDED_VIEWS)
    if name in ("split", "chunk", "unbind", "tensor_split"):
        return Value(Kind.TUPLE, tensor.storage if isinstance(tensor.storage, Argument) else None)
    if name in ("as_tensor", "asarray"):
        return tensor if is_bare else Value(Kind.TENSOR, may_be_scalar=True)
    if name in _USUAL_VIEWS:
        is_copied = tensor.is_strided or (name == "contiguous" and not is_bare)
        return tensor._replace(storage=None) if is_copied else tensor
    if name in _CONVERSIONS:
        return tensor if _converts_to_itself(call) else Value(Kind.TENSOR, may_be_scalar=tensor.may_be_scalar)
    if name == "size":
        return SHAPE if is_bare else NUMBER
    return NUMBER if name in _SIZES else UNKNOWN


def _converts_to_itself(call: ast.Call) -> bool:
    """As `x.to(x.dtype)` does."""
    match call.func, [*call.args, *(each.value for each in call.keywords)]:
        case ast.Attribute(ast.Name(name)), [ast.Attribute(ast.Name(other), "dtype" | "device") | ast.Name(other)]:
            return name == other
    return False


def either(one: Value, other: Value) -> Value:
    """What is certain of a value that is one of two."""
    if one is other:
        return one
    if one.kind is not other.kind:
        return UNKNOWN
    items = None
    if one.items is not None and other.items is not None and len(one.items) == len(other.items):
        items = tuple(each if each is twin else UNKNOWN for each, twin in zip(one.items, other.items, strict=True))
    return Value(
        one.kind,
        one.storage if one.storage is other.storage else None,
        items,
        one.is_strided or other.is_strided,
        one.may_be_scalar or other.may_be_scalar,
        allocation=one.allocation and other.allocation,
    )
