"""Annotations as TorchScript reads them."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable

from shape_lsp.formats.shape_functions.script.refusal import Reason, Refused, Rewrite, code_of, refuse
from shape_lsp.formats.shape_functions.script.types import (
    ANY,
    BOOL,
    COMPLEX,
    FLOAT,
    INT,
    NONE,
    STR,
    TENSOR,
    UNKNOWN,
    Type,
    compound,
    union_of,
)
from shape_lsp.formats.shape_functions.script.values import Global, Meaning
from shape_lsp.syntax.python import shown
from shape_lsp.syntax.spelling import closest

Lookup = Callable[[str], Global]

_PLAIN = {type_.name: type_ for type_ in (INT, FLOAT, COMPLEX, BOOL, STR, ANY, TENSOR)}
#: The generic types, each with its number of arguments if that is fixed.
_GENERIC = {"List": 1, "list": 1, "Optional": 1, "Dict": 2, "dict": 2, "Tuple": None, "tuple": None, "Union": None}
_UNSUPPORTED = ("Sequence", "Iterable", "Iterator", "Collection", "Callable", "Set", "set", "frozenset", "object")
_RARE = ("number", "NoneType", "Device", "Generator", "Stream", "Capsule", "Future", "RRef", "Await")
_TYPE_MODULES = ("typing", "collections.abc", "torch")


def type_of(node: ast.expr, lookup: Lookup) -> Type:
    match node:
        case ast.Constant(value=None):
            return NONE
        case ast.BinOp(op=ast.BitOr()):
            return union_of((type_of(node.left, lookup), type_of(node.right, lookup)))
        case ast.Subscript():
            return _generic(node, lookup)
        case ast.Name() if lookup(node.id).meaning is Meaning.TYPE:
            return lookup(node.id).type
        case ast.Name(id=name) if name not in (*_PLAIN, *_GENERIC, *_RARE):
            _check_alias(node, lookup(name).meaning)
        case ast.List():
            raise refuse(Reason.UNSUPPORTED, node, "This is a list, not a type. Write a type such as `list[int]`.")
    name = _spelling(node, lookup)
    if name in ("List", "Optional", "Dict", "Tuple", "Union"):
        raise refuse(Reason.UNSUPPORTED, node, f"TorchScript needs to know what it holds. Write `{name}[...]`.")
    if name in _UNSUPPORTED:
        raise _unsupported(node)
    if name not in _PLAIN:
        _check_spelling(node, lookup)
    return _PLAIN.get(name, UNKNOWN)


def _check_alias(node: ast.Name, meaning: Meaning) -> None:
    if meaning is Meaning.TYPE_STATEMENT:
        message = f"TorchScript cannot look into an alias that `type` defines. Define it as `{node.id} = ...`."
        raise refuse(Reason.UNSUPPORTED, node, message)
    if meaning is Meaning.TOO_LATE:
        message = f"{shown(node)} is not defined yet when the mapping compiles this. Move its definition up."
        raise refuse(Reason.NAME, node, message)


def check_names(annotation: ast.expr, lookup: Lookup) -> None:
    """Raises at an undefined name, since Python itself evaluates the annotations of a `def`."""
    for node in ast.walk(annotation):
        if not isinstance(node, ast.Name) or hasattr(builtins, node.id):
            continue
        if lookup(node.id).meaning is Meaning.UNDEFINED:
            raise _undefined(node)


def _undefined(node: ast.Name) -> Refused:
    message = f"{shown(node)} is not defined."
    if node.id in ("List", "Dict", "Tuple"):
        message += f" Write `{node.id.lower()}`, or import it from `typing`."
        return refuse(Reason.NAME, node, message, Rewrite.of(node, node.id.lower(), is_safe=True))
    advice = "Import it from `typing`." if node.id in ("Any", "Optional", "Union") else "Import or define it."
    return refuse(Reason.NAME, node, f"{message} {advice}")


def _check_spelling(node: ast.expr, lookup: Lookup) -> None:
    """Raises at a misspelling of a common type. Other names pass, since TorchScript knows more than we list."""
    if not isinstance(node, ast.Name) or lookup(node.id).meaning is not Meaning.UNDEFINED:
        return
    meant = None if node.id in (*_PLAIN, *_GENERIC, *_RARE) else closest(node.id, [*_PLAIN, *_GENERIC])
    if meant:
        message = f"There is no type {shown(node)}. Did you mean `{meant}`?"
        raise refuse(Reason.NAME, node, message, Rewrite.of(node, meant))


def _spelling(node: ast.expr, lookup: Lookup) -> str:
    """The usual name of a built-in or imported type, or the empty string for one that the file defines."""
    path = ""
    match node:
        case ast.Name(id=name):
            if lookup(name).meaning is Meaning.UNDEFINED:
                return name
            path = lookup(name).path
        case ast.Attribute(value=ast.Name(id=module), attr=name):
            path = f"{lookup(module).path}.{name}"
    module, _, name = path.rpartition(".")
    return name if module in _TYPE_MODULES else ""


def _unsupported(node: ast.expr) -> Refused:
    return refuse(Reason.UNSUPPORTED, node, f"TorchScript has no type {shown(node)}. For sizes, write `list[int]`.")


def _generic(node: ast.Subscript, lookup: Lookup) -> Type:
    name = _spelling(node.value, lookup)
    if name in _UNSUPPORTED:
        raise _unsupported(node.value)
    arguments = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    if name not in _GENERIC or not arguments:
        _check_spelling(node.value, lookup)
        return UNKNOWN
    if any(isinstance(each, ast.Constant) and each.value is ... for each in arguments):
        message = "In TorchScript a tuple has a fixed length. Write a list."
        raise refuse(Reason.UNSUPPORTED, node, message, Rewrite.of(node, f"list[{code_of(arguments[0])}]"))
    if _GENERIC[name] not in (None, len(arguments)):
        wanted = "one type" if _GENERIC[name] == 1 else "two types"
        raise refuse(Reason.UNSUPPORTED, node.slice, f"`{name}` takes {wanted}, not {len(arguments)}.")
    members = [type_of(each, lookup) for each in arguments]
    if name in ("Optional", "Union"):
        return union_of([*members, NONE] if name == "Optional" else members)
    return compound(name.lower(), *members)
