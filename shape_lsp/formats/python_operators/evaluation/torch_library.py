"""The functions of `torch.library`, and the methods of its objects: their parameters, and what they return."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from functools import cache

from shape_lsp.formats.python_operators.texts import Piece, Text, as_text, joined, plain
from shape_lsp.formats.python_operators.values import (
    NONE,
    UNKNOWN_VALUE,
    Arguments,
    CustomOp,
    Given,
    Items,
    LibraryObject,
    Value,
)
from shape_lsp.syntax.python import parse_expression

#: The parameters of the newest release. `0` stands for any default.
_PARAMETERS = {
    "Library": "ns, kind, dispatch_key=0",
    "_scoped_library": "ns, kind, dispatch_key=0",
    "custom_op": "name, fn=0, /, *, mutates_args, device_types=0, schema=0, tags=0",
    "triton_op": "name, fn=0, /, *, mutates_args, schema=0",
    "infer_schema": "prototype_function, /, *, mutates_args, op_name=0, tags=0",
    "define": "qualname, schema, *, lib=0, tags=0",
    "define(lib)": "lib, schema, alias_analysis=0",
    "impl": "qualname, types, func=0, *, lib=0",
    "impl(lib)": "lib, name, dispatch_key=0",
    "impl_abstract": "qualname, func=0, *, lib=0, _stacklevel=0",
    "register_fake": "op, func=0, /, *, lib=0, _stacklevel=0, allow_override=0",
    "register_kernel": "op, device_types, func=0, /, *, lib=0",
    "register_autograd": "op, backward, /, *, setup_context=0, lib=0",
    "register_autocast": "op, device_type, cast_inputs, /, *, lib=0",
    "register_vmap": "op, func=0, /, *, lib=0",
    "register_torch_dispatch": "op, torch_dispatch_class, func=0, /, *, lib=0",
    "register_meta": "op",
    "register_decomposition": "aten_op, registry=0, *, type=0, unsafe=0",
    "Library.define": "schema, alias_analysis=0, *, tags=0",
    "Library.impl": "op_name, fn, dispatch_key=0, *, with_keyset=0, allow_override=0",
    "Library._register_fake": "op_name, fn, _stacklevel=0, *, allow_override=0",
    "Library._destroy": "",
    "CustomOp.register_fake": "fn, /",
    "CustomOp.register_kernel": "device_types, fn=0, /",
    "CustomOp.register_autograd": "backward, /, *, setup_context=0",
    "CustomOp.register_autocast": "device_type, cast_inputs",
    "CustomOp.register_vmap": "func=0",
    "CustomOp.register_torch_dispatch": "torch_dispatch_class, fn=0, /",
}
_ELSEWHERE = {
    "torch._library.infer_schema.infer_schema": "infer_schema",
    "torch._custom_op.impl.infer_schema": "infer_schema",
    "torch._library.custom_ops.custom_op": "custom_op",
    "torch._library.custom_op": "custom_op",
    "torch._library.triton_op": "triton_op",
    "torch._library.triton.triton_op": "triton_op",
    "torch._meta_registrations.register_meta": "register_meta",
    "torch._decomp.register_decomposition": "register_decomposition",
    # These define operators in ways that are not followed.
    "torch._custom_ops.custom_op": "unfollowed",
    "torch._custom_op.impl.custom_op": "unfollowed",
}
_PARAMETERS["unfollowed"] = "qualname, *others, **keywords"
#: These have no parameter for the function, and always return a decorator.
_ONLY_DECORATORS = ("define(lib)", "impl(lib)", "register_meta", "register_decomposition")
FUNCTION_PARAMETERS = ("fn", "func", "backward")


def function_named(dotted: str) -> str | None:
    """Our name for one of PyTorch's functions."""
    module, _, name = dotted.rpartition(".")
    return name if module == "torch.library" and name in _PARAMETERS else _ELSEWHERE.get(dotted)


def as_public(dotted: str, arguments: Arguments) -> Arguments:
    """Before `infer_schema` was public, it took `mutates_args` by position too, and had a default for it."""
    if dotted.startswith("torch.library.") or not dotted.endswith(".infer_schema") or arguments.is_open:
        return arguments
    mutated = arguments.positional[1] if len(arguments.positional) > 1 else Given(Items(()))
    keywords = {"mutates_args": mutated, **dict(arguments.keywords)}
    return Arguments(arguments.positional[:1], tuple(keywords.items()))


def is_library_function(dotted: str) -> bool:
    """The module counts too."""
    return dotted == "torch.library" or function_named(dotted) is not None


def method_named(receiver: Value, name: str) -> str | None:
    full = f"{'Library' if isinstance(receiver, LibraryObject) else 'CustomOp'}.{name}"
    return full if full in _PARAMETERS and isinstance(receiver, LibraryObject | CustomOp) else None


@cache
def parameters_of(name: str) -> ast.arguments:
    function = parse_expression(f"lambda {_PARAMETERS[name]}: 0")
    assert isinstance(function, ast.Lambda)
    return function.args


def returns_decorator(name: str, arguments: Mapping[str, Value]) -> bool:
    is_optional = "fn=0" in _PARAMETERS[name] or "func=0" in _PARAMETERS[name] or name == "CustomOp.register_fake"
    return name in _ONLY_DECORATORS or (is_optional and function_in(arguments) == NONE)


def function_in(arguments: Mapping[str, Value]) -> Value:
    return next((arguments[each] for each in FUNCTION_PARAMETERS if each in arguments), NONE)


def result_of(name: str, arguments: Mapping[str, Value], given: Mapping[str, Given]) -> Value:
    if name in ("Library", "_scoped_library"):
        namespace, kind = (arguments.get(each, UNKNOWN_VALUE) for each in ("ns", "kind"))
        return LibraryObject(namespace, kind, arguments.get("dispatch_key", plain("")))
    if name in ("custom_op", "triton_op"):
        return CustomOp(arguments.get("name", UNKNOWN_VALUE), function_in(arguments))
    if name == "infer_schema":
        prefix = arguments.get("op_name", NONE)
        return joined([*([] if prefix == NONE else [prefix]), Text((Piece("({?}) -> {?}", inferred_from=given),))])
    if name == "Library.define":
        schema = as_text(arguments.get("schema", UNKNOWN_VALUE))
        head = schema.value.partition("(")[0]
        return schema.part(head.rfind(":") + 1, len(head.rstrip()))
    if name in ("impl", "Library.impl", "Library._register_fake") or name.endswith("register_autograd"):
        return NONE
    # `register_kernel` returns the function only for the operator of a `custom_op`.
    return UNKNOWN_VALUE if name in ("register_kernel", "unfollowed") else function_in(arguments)
