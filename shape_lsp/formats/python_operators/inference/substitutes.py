"""The annotation to write in place of one that PyTorch refuses."""

from __future__ import annotations

import re

from shape_lsp.formats.python_operators.inference import types
from shape_lsp.formats.python_operators.inference.types import FLOAT, INT, NONE, NUMBER, TENSOR, PythonType, union
from shape_lsp.formats.python_operators.values import External, Function
from shape_lsp.model.release import Release

_LIST, _TUPLE = "typing.List", "typing.Tuple"
_SUBSTITUTES = {
    "torch.Size": PythonType(_LIST, (INT,)),
    "torch.SymInt": INT,
    "torch.SymFloat": FLOAT,
    "torch.SymBool": types.BOOL,
    "torch.types.Device": PythonType("torch.device"),
    "numbers.Number": NUMBER,
    "numbers.Real": FLOAT,
    "numbers.Integral": INT,
}
_TENSORS = r"torch\.(?:tensor|(?:cuda\.)?\w+Tensor|nn\.(?:parameter\.)?(?:Parameter|Buffer))"
_COLLECTIONS = ("list", "tuple", "sequence", "mutablesequence", "iterable", "collection", types.TUPLE_DISPLAY)


def substitute(type_: PythonType, function: Function, release: Release, *, is_result: bool) -> str | None:
    """As the function's module can spell it. None if nothing that PyTorch takes is near."""
    meant = _nearest(type_, is_result=is_result)
    taken = types.result_types(meant, release) if is_result else [types.parameter_type(meant, release)]
    if None in taken or types.UNKNOWN in meant.walk():
        return None
    try:
        return _spelled(meant, function, release)
    except LookupError:
        return None


def _nearest(type_: PythonType, *, is_result: bool = False) -> PythonType:
    name, arguments = type_
    if not arguments:
        return TENSOR if re.fullmatch(_TENSORS, name) else _SUBSTITUTES.get(name, type_)
    if name in (types.QUOTED, "typing.Annotated", "typing.Final"):
        return _nearest(arguments[0], is_result=is_result)
    parts = tuple(map(_nearest, arguments))
    if name in (types.UNION, "typing.Literal"):
        members = union(parts)
        is_number = types.without_none(members) == union((INT, FLOAT))
        return union((members, NUMBER)) if is_number else members
    if is_result and name in (*types.TUPLES, types.TUPLE_DISPLAY) and types.ELLIPSIS not in parts:
        return PythonType(_TUPLE, parts)
    items = set(parts) - {types.ELLIPSIS}
    is_collection = name.rpartition(".")[2].lower() in _COLLECTIONS
    return PythonType(_LIST, (items.pop(),)) if is_collection and len(items) == 1 else type_


def _spelled(type_: PythonType, function: Function, release: Release) -> str:
    if type_ == NUMBER:
        return _name_for("torch.types.Number", function) or "int | float | bool"
    if type_.name == types.UNION and NONE in (type_.arguments or ()):
        required = _spelled(types.without_none(type_), function, release)
        optional = _name_for("typing.Optional", function)
        return f"{optional}[{required}]" if optional else f"{required} | None"
    name = _name_for(type_.name, function) if "." in type_.name else type_.name
    if type_.name == _TUPLE and not release.annotations_see_module:
        name = None
    if name is None and (type_.name == _TUPLE or (type_.name == _LIST and release.infers_builtin_lists)):
        name = type_.name.removeprefix("typing.").lower()
    if name is None:
        raise LookupError
    inner = ", ".join(_spelled(each, function, release) for each in type_.arguments or ())
    return f"{name}[{inner}]" if inner else name


def _name_for(dotted: str, function: Function) -> str | None:
    """The shortest way in which the module's imports spell a name."""
    scope = function.scope.outermost
    imports = ((name, scope.own(name, function.time)) for name in scope.history)
    spellings = [
        name + dotted.removeprefix(each.name)
        for name, each in imports
        if isinstance(each, External) and f"{dotted}.".startswith(f"{each.name}.")
    ]
    return min(spellings, key=len, default=None)
