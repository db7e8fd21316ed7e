"""Lists, tuples and dicts: making them, indexing them and iterating over them."""

from __future__ import annotations

import ast
from typing import NamedTuple, TypeGuard

from shape_lsp.formats.shape_functions.script.advice import mismatch
from shape_lsp.formats.shape_functions.script.evaluator import Evaluator
from shape_lsp.formats.shape_functions.script.overloads import STORE_ITEM, result_of
from shape_lsp.formats.shape_functions.script.refusal import Node, Reason, Unsure, refuse
from shape_lsp.formats.shape_functions.script.types import (
    ANY,
    INT,
    NONE,
    STR,
    TENSOR,
    UNKNOWN,
    Type,
    alternatives,
    compound,
    is_subtype,
    list_of,
    unify,
    union_of,
)
from shape_lsp.formats.shape_functions.script.values import UNKNOWN_VALUE, Value, converted, tuple_value
from shape_lsp.syntax.python import shown

ITERATORS = ("range", "zip", "enumerate")


class Iteration(NamedTuple):
    element: Value
    #: It goes over a tuple. TorchScript then repeats the body in place, so the names that it sets stay defined.
    is_unrolled: bool = False


def places_of(whole: ast.expr, items: list[ast.expr], values: list[Value]) -> list[ast.expr]:
    """Where to report each value. After a `*tuple` has been unpacked, items and values no longer line up."""
    return items if len(items) == len(values) else [whole] * len(values)


def _common(values: list[Value]) -> Type:
    type_ = values[0].type
    for value in values[1:]:
        type_ = unify(type_, value.type) or union_of((type_, value.type))
    return type_


def _wanted_container(wanted: Type | None, name: str) -> Type | None:
    """The list or dict that an annotation asks for."""
    if wanted in (UNKNOWN, ANY):
        return UNKNOWN
    candidates = [each for each in alternatives(wanted) if each.name == name] if wanted else []
    return UNKNOWN if len(candidates) > 1 else next(iter(candidates), None)


def list_value(elements: list[tuple[ast.expr, Value]], wanted: Type | None) -> Value:
    asked = _wanted_container(wanted, "list")
    if asked is None:
        values = [value for _, value in elements]
        origin = next((value.origin for value in values if value.origin), None)
        return Value(list_of(_common(values) if values else TENSOR), origin=origin)
    for node, value in elements if asked.members else ():
        if not is_subtype(value.type, *asked.members):
            raise mismatch(node, f"This is `{value.type}`, but the list is annotated as `{asked}`.", value)
    # A list that is made for a union has the union's type.
    return Value(wanted if wanted and wanted.name == "Union" and asked != UNKNOWN else asked)


def list_literal(checker: Evaluator, node: ast.List, wanted: Type | None) -> Value:
    values = checker.values(node.elts)
    if values is None:
        return UNKNOWN_VALUE
    places = places_of(node, node.elts, values)
    made = list_value(list(zip(places, values, strict=True)), wanted)
    return made if values or wanted else made._replace(origin=node, is_empty_literal=True)


def dict_literal(checker: Evaluator, node: ast.Dict, wanted: Type | None) -> Value:
    keys = [checker.value(key) for key in node.keys if key]
    values = [checker.value(value) for value in node.values]
    own = compound("dict", _common(keys), _common(values)) if keys else compound("dict", STR, TENSOR)
    return Value(_wanted_container(wanted, "dict") or own)


def comprehension(
    checker: Evaluator, node: ast.ListComp | ast.GeneratorExp | ast.DictComp, wanted: Type | None
) -> Value:
    generator = node.generators[0]
    each = iteration(checker, generator.iter).element
    checker.scopes.enter()
    bind(checker, generator.target, each)
    if isinstance(node, ast.DictComp):
        own = compound("dict", checker.value(node.key).type, checker.value(node.value).type)
        made = Value(_wanted_container(wanted, "dict") or own)
    else:
        made = list_value([(node.elt, checker.value(node.elt))], wanted)
    checker.scopes.leave()
    return made


def is_iterator(node: ast.expr, checker: Evaluator) -> TypeGuard[ast.Call]:
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return name in ITERATORS and not checker.scopes.get(name)
    return False


def iteration(checker: Evaluator, node: ast.expr) -> Iteration:
    """The element that a loop over this expression gets."""
    if is_iterator(node, checker):
        return _iteration_of_call(checker, node)
    iterable = checker.value(node)
    return Iteration(element_of(node, iterable), is_unrolled=iterable.type.name == "tuple")


def element_of(node: ast.expr, iterable: Value) -> Value:
    type_ = iterable.type
    if type_.name in ("list", "dict") or (type_.name == "tuple" and len(set(type_.members)) == 1):
        return iterable.element(type_.members[0])
    if type_.name == "tuple":
        raise Unsure  # The body is compiled once for each member.
    if type_ in (STR, TENSOR, UNKNOWN):
        return iterable.element(type_)
    advice = "Wrap it in `range(...)`." if type_ == INT else ""
    raise mismatch(node, f"TorchScript cannot loop over `{type_}`.", iterable, otherwise=advice)


def _iteration_of_call(checker: Evaluator, node: ast.Call) -> Iteration:
    if any(isinstance(argument, ast.Starred) for argument in node.args):
        return Iteration(UNKNOWN_VALUE)
    match node:
        case ast.Call(func=ast.Name(id="range"), args=bounds) if 1 <= len(bounds) <= 3:
            for bound in bounds:
                _check_int(bound, checker.value(bound))
            return Iteration(Value(INT))
        case ast.Call(func=ast.Name(id="zip"), args=[_, *_]):
            parts = [iteration(checker, each) for each in node.args]
            return Iteration(tuple_value([part.element for part in parts]), any(part.is_unrolled for part in parts))
        case ast.Call(func=ast.Name(id="enumerate"), args=[iterable, *starts]) if len(starts) <= 1:
            for start in starts + [keyword.value for keyword in node.keywords]:
                _check_int(start, checker.value(start))
            counted = iteration(checker, iterable)
            return counted._replace(element=tuple_value([Value(INT), counted.element]))
    raise refuse(Reason.CALL, node, f"{shown(node.func)} does not take {len(node.args)} arguments.")


def _check_int(node: ast.expr, value: Value) -> None:
    if value.type not in (INT, UNKNOWN):
        advice = "Wrap it in `len(...)`." if value.type.name == "list" else "Wrap it in `int(...)`."
        raise mismatch(node, f"This must be `int`, not `{value.type}`.", value, otherwise=advice)


def _check_index(checker: Evaluator, node: ast.expr, wanted: Type = INT) -> Value:
    if isinstance(node, ast.Tuple) and len(node.elts) == 1:
        return UNKNOWN_VALUE  # TorchScript reads `x[i,]` as `x[i]`.
    index = checker.value(node)
    if not converted(index, wanted):
        raise mismatch(node, f"This index must be `{wanted}`, not `{index.type}`.", index)
    return index


def item(checker: Evaluator, node: ast.Subscript) -> Value:
    container = checker.value(node.value)
    type_, index = container.type, node.slice
    if type_ in (TENSOR, UNKNOWN):
        return container.element(type_)
    if type_.name not in ("list", "tuple", "dict", "str"):
        raise mismatch(node.value, f"TorchScript cannot index `{type_}`.", container)
    if isinstance(index, ast.Slice):
        for bound in filter(None, (index.lower, index.upper, index.step)):
            _check_index(checker, bound, union_of((INT, NONE)))
        return Value(type_, origin=container.origin) if type_.name in ("list", "str") else UNKNOWN_VALUE
    if type_.name == "tuple":
        return _tuple_item(checker, container, index)
    if _check_index(checker, index, type_.members[0] if type_.name == "dict" else INT).type == UNKNOWN:
        return UNKNOWN_VALUE  # The index may be a `slice` object.
    return container.element(type_.members[-1] if type_.members else STR)


def _tuple_item(checker: Evaluator, container: Value, index: ast.expr) -> Value:
    members = container.members()
    index_type = _check_index(checker, index).type
    match index:
        case ast.Constant(value=int(position)):
            pass
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(distance))):
            position = -distance
        case _:
            is_uniform = len(set(container.type.members)) == 1 and index_type != UNKNOWN
            return Value(members[0].type) if is_uniform else UNKNOWN_VALUE
    if not -len(members) <= position < len(members):
        raise refuse(Reason.TYPE, index, f"`{container.type}` has no member {position}.")
    return members[position]


def changed_list(checker: Evaluator, target: ast.Subscript) -> Value | None:
    """The list in which an item is set or deleted. None for a container that we do not check."""
    container = checker.value(target.value)
    if container.type in (TENSOR, UNKNOWN):
        return None
    if container.type.name not in ("list", "dict"):
        raise mismatch(target.value, f"TorchScript cannot change an item of `{container.type}`.", container)
    if isinstance(target.slice, ast.Slice):
        raise refuse(Reason.UNSUPPORTED, target, "TorchScript cannot change a slice. Build a new list with `+`.")
    is_list = container.type.name == "list"
    _check_index(checker, target.slice, INT if is_list else container.type.members[0])
    checker.note_change(target, container)
    return container if is_list else None


def bind(checker: Evaluator, target: ast.expr, value: Value, source: Node | None = None) -> None:
    """Assigns to a name, an item or a pattern. `source` is where the value is written."""
    match target:
        case ast.Name():
            checker.scopes.assign(target, value)
        case ast.Subscript():
            container = changed_list(checker, target)
            if container and not result_of(STORE_ITEM, (container, Value(INT), value)):
                raise mismatch(source or target, f"`{container.type}` cannot hold `{value.type}`.", container, value)
        case ast.Tuple():
            _unpack(checker, target, value)
        case ast.List():
            raise refuse(Reason.UNSUPPORTED, target, "TorchScript cannot assign to `[...]`. Write `(...)`.")
        case _:
            raise Unsure


def _unpack(checker: Evaluator, pattern: ast.Tuple, value: Value) -> None:
    targets = pattern.elts
    star = next((each for each in targets if isinstance(each, ast.Starred)), None)
    if value.type.name == "list" and star:
        raise refuse(Reason.UNSUPPORTED, star, "TorchScript cannot unpack a list with `*`. Take a slice.")
    if value.type == UNKNOWN or (value.type.name == "tuple" and star):
        parts = [UNKNOWN_VALUE] * len(targets)
    elif value.type.name == "list":
        parts = [value.element(*value.type.members)] * len(targets)
    elif value.type.name == "tuple" and len(value.type.members) == len(targets):
        parts = list(value.members())
    else:
        raise mismatch(pattern, f"TorchScript cannot unpack `{value.type}` into {len(targets)} names.", value)
    for target, part in zip(targets, parts, strict=True):
        bind(checker, target.value if isinstance(target, ast.Starred) else target, part)
