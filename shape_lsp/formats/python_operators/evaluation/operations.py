"""Python's operators and built-in functions, on values that may be unknown."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence

from shape_lsp.formats.python_operators import texts
from shape_lsp.formats.python_operators.texts import Text, known_text
from shape_lsp.formats.python_operators.values import (
    NONE,
    UNKNOWN_VALUE,
    Class,
    Constant,
    CustomOp,
    Decorator,
    External,
    Function,
    Instance,
    Items,
    LibraryObject,
    Operators,
    Pairs,
    Subscripted,
    Undefined,
    Unknown,
    Value,
)

MAX_ITEMS = 1_000
_OBJECTS = (Function, Class, LibraryObject, CustomOp, Operators, Decorator)
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": set}
_TYPES = {"builtins.str": Text, "builtins.dict": Pairs, "builtins.list": list, "builtins.tuple": tuple}


def unknown_from(*values: Value) -> Unknown:
    return Unknown(any(isinstance(each, Unknown | Text) and each.from_parameter for each in values))


def truth_of(value: Value) -> bool | None:
    if isinstance(value, Constant):
        return bool(value.value)
    if isinstance(value, Text):
        return (
            bool(value.value)
            if any(each.text and not each.unknown for each in value.pieces) or value.is_known
            else None
        )
    if isinstance(value, Items | Pairs):
        return bool(items_of(value))
    return True if isinstance(value, _OBJECTS) else None


def items_of(value: Value) -> tuple[Value, ...] | None:
    """What a loop over it gives."""
    if isinstance(value, Pairs):
        return tuple(key for key, _ in value.pairs)
    return value.items if isinstance(value, Items) else None


def _identity(value: Value) -> object:
    """Equal for the values that are known to be one key."""
    text = known_text(value)
    return text if text is not None else value if isinstance(value, Constant | External | Operators) else object()


def collected(items: Iterable[Value], kind: type) -> Items:
    return Items(tuple({_identity(each): each for each in items}.values() if kind is set else items), kind)


def paired(pairs: Iterable[tuple[Value, Value]]) -> Pairs:
    return Pairs(tuple({_identity(each[0]): each for each in pairs}.values()))


def are_equal(one: Value, other: Value) -> bool | None:
    if one is other and not isinstance(one, Unknown | Text):
        return True
    if NONE in (one, other) and any(
        isinstance(each, (*_OBJECTS, Text, Items, Pairs, Instance)) for each in (one, other)
    ):
        return False
    known = [
        each.value for each in (one, other) if isinstance(each, Constant) or (isinstance(each, Text) and each.is_known)
    ]
    return known[0] == known[1] if len(known) == 2 else None


def compare(operator: ast.cmpop, left: Value, right: Value) -> Value:
    result = None
    if isinstance(operator, ast.Is | ast.IsNot | ast.Eq | ast.NotEq):
        result = are_equal(left, right)
    elif isinstance(operator, ast.In | ast.NotIn):
        part = known_text(left)
        if isinstance(right, Text) and part is not None:
            result = part in right.value or (False if right.is_known else None)
        elif items := items_of(right):  # An empty collection is likely to be filled elsewhere.
            matches = [are_equal(left, each) for each in items]
            result = True if True in matches else None if None in matches else False
    if result is None:
        return UNKNOWN_VALUE
    return Constant(result != isinstance(operator, ast.IsNot | ast.NotEq | ast.NotIn))


def combine(operator: ast.operator, left: Value, right: Value) -> Value:
    if isinstance(operator, ast.Add):
        if isinstance(left, Text) or isinstance(right, Text):
            return texts.joined((left, right))
        if isinstance(left, Items) and isinstance(right, Items) and len(left.items + right.items) <= MAX_ITEMS:
            return Items(left.items + right.items, left.kind)
        if isinstance(left, Constant) and isinstance(right, Constant):
            one, other = left.value, right.value
            return Constant(one + other) if isinstance(one, int) and isinstance(other, int) else UNKNOWN_VALUE
    if isinstance(operator, ast.Mod) and isinstance(left, Text):
        positional = right.items if isinstance(right, Items) else (right,)
        return texts.formatted(left, r"(%%)|%(?:\((\w++)\))?[^a-z%]*+[a-z]", positional, keywords_of(right))
    if isinstance(operator, ast.BitOr) and any(
        isinstance(each, External | Subscripted | Class | Undefined | Text) for each in (left, right)
    ):
        return Subscripted(External("typing.Union"), (left, right))
    return unknown_from(left, right)


def keywords_of(value: Value) -> dict[str, Value]:
    return {known_text(key) or "": each for key, each in value.pairs} if isinstance(value, Pairs) else {}


def item_at(value: Value, index: Value) -> Value:
    if isinstance(value, External):
        return Subscripted(value, index.items if isinstance(index, Items) and index.kind is tuple else (index,))
    if isinstance(value, Pairs):
        return next((each for key, each in reversed(value.pairs) if are_equal(key, index)), unknown_from(index))
    if isinstance(index, Constant) and isinstance(at := index.value, int):
        if isinstance(value, Items) and -len(value.items) <= at < len(value.items):
            return value.items[at]
        if isinstance(value, Text):
            return sliced(value, index, Constant(at + 1 or None))
    return unknown_from(value, index)


def sliced(value: Value, lower: Value, upper: Value) -> Value:
    bounds = [
        each.value for each in (lower, upper) if isinstance(each, Constant) and isinstance(each.value, int | None)
    ]
    if len(bounds) == 2 and isinstance(value, Items):
        return Items(value.items[slice(*bounds)], value.kind)
    if len(bounds) == 2 and isinstance(value, Text) and value.is_known:
        return value.part(*slice(*bounds).indices(len(value.value))[:2])
    return unknown_from(value)


def call_builtin(name: str, arguments: Sequence[Value]) -> Value:
    collections = [items_of(each) for each in arguments]
    first = collections[0] if len(arguments) == 1 else None
    if name == "str" and len(arguments) == 1:
        return texts.as_text(arguments[0])
    if name in _COLLECTIONS and (first is not None or not arguments):
        return collected(first or (), _COLLECTIONS[name])
    if name == "sorted" and first:
        return collected(sorted(first, key=lambda each: known_text(each) or ""), list)
    if name == "len" and first:
        return Constant(len(first))
    if name == "enumerate" and first is not None:
        return _rows((Constant(index), each) for index, each in enumerate(first))
    if name == "zip" and None not in collections:
        return _rows(zip(*(each or () for each in collections), strict=False))
    if name == "callable" and arguments and isinstance(arguments[0], (*_OBJECTS, Text, Constant)):
        return Constant(isinstance(arguments[0], _OBJECTS))
    if name == "isinstance" and len(arguments) == 2:
        return _is_instance(*arguments)
    numbers = [each.value for each in arguments if isinstance(each, Constant) and isinstance(each.value, int)]
    if name == "range" and len(numbers) == len(arguments) in (1, 2) and max(map(abs, numbers)) <= MAX_ITEMS:
        return Items(tuple(map(Constant, range(*numbers))))
    return unknown_from(*arguments)


def _is_instance(value: Value, classes: Value) -> Value:
    """Known for the built-in types by which a wrapper tells one argument from several."""
    asked = items_of(classes) or (classes,)
    types = [_TYPES.get(each.name) if isinstance(each, External) else None for each in asked]
    if None in types or not isinstance(value, (*_OBJECTS, Text, Constant, Items, Pairs)):
        return UNKNOWN_VALUE
    actual = value.kind if isinstance(value, Items) else type(value)
    return Constant(actual in types)


def call_dict_method(pairs: Pairs, name: str, arguments: Sequence[Value]) -> Value:
    if name == "items":
        return _rows(pairs.pairs)
    if name in ("keys", "values"):
        return Items(tuple(each[name == "values"] for each in pairs.pairs))
    return item_at(pairs, arguments[0]) if name in ("get", "pop") and arguments else UNKNOWN_VALUE


def _rows(rows: Iterable[tuple[Value, ...]]) -> Items:
    return Items(tuple(map(Items, rows)), list)


def merged(options: Sequence[Value]) -> Value:
    """One value for several branches. PyTorch's own function wins over what stands in for it in an older release."""
    defined = [each for each in options if not isinstance(each, Undefined)]
    if not defined:
        return max(options, key=lambda each: isinstance(each, Undefined) and each.is_for_type_checkers, default=NONE)
    first = defined[0]
    if not isinstance(first, Unknown) and all(each == first or are_equal(each, first) for each in defined):
        return first
    for each in defined:
        if isinstance(each, Decorator) or (isinstance(each, External) and each.name.startswith("torch.library")):
            return each
    objects = [each for each in defined if isinstance(each, LibraryObject | CustomOp)]
    names = {known_text(each.namespace if isinstance(each, LibraryObject) else each.name) for each in objects}
    if len(names) == 1 and not any(isinstance(each, Unknown) for each in defined):
        kinds = {known_text(each.kind) for each in objects if isinstance(each, LibraryObject)}
        one = objects[0]
        return (
            LibraryObject(one.namespace, UNKNOWN_VALUE, one.dispatch_key)
            if len(kinds) > 1 and isinstance(one, LibraryObject)
            else one
        )
    present = [each for each in defined if each != NONE]
    if len(present) == 1 and isinstance(present[0], Operators):
        return present[0]
    return unknown_from(*defined)
