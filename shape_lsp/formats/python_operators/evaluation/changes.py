"""Which dictionaries, lists and sets an expression may change. Their earlier contents would give false findings."""

from __future__ import annotations

import ast
import re

from shape_lsp.formats.python_operators import texts
from shape_lsp.formats.python_operators.alterations import CHANGING_METHODS
from shape_lsp.formats.python_operators.values import Binding, Deferred, Either, Items, Pairs, Value

#: It spares most expressions a walk.
CHANGING_CALL = re.compile(rf"\.(?:{'|'.join(CHANGING_METHODS)})\s*+\(")
_MUTABLE = ast.Dict | ast.List | ast.Set | ast.DictComp | ast.ListComp | ast.SetComp


def changed_by_methods(node: ast.expr) -> set[str]:
    callees = (each.func for each in ast.walk(node) if isinstance(each, ast.Call))
    methods = (each for each in callees if isinstance(each, ast.Attribute) and each.attr in CHANGING_METHODS)
    return {name for each in methods if (name := container_of(each.value))}


def container_of(node: ast.expr) -> str | None:
    """`a` for `a` and for `a[b][c]`."""
    while isinstance(node, ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def count_uses(name: str, node: ast.expr) -> int:
    return sum(isinstance(each, ast.Name) and each.id == name for each in ast.walk(node))


def handed_on(node: ast.expr) -> set[str]:
    """The names that are passed to a function, or are all of the expression. Their values get a second name."""
    calls = (each for each in ast.walk(node) if isinstance(each, ast.Call))
    arguments = (part for call in calls for part in (*call.args, *(each.value for each in call.keywords if each.arg)))
    return {each.id for each in (node, *arguments) if isinstance(each, ast.Name)}


def handed_on_by_statement(node: ast.expr) -> set[str]:
    """Like `handed_on`, but quick: it looks no deeper than the arguments of the outermost call."""
    parts = [*node.args, *(each.value for each in node.keywords if each.arg)] if isinstance(node, ast.Call) else [node]
    return {each.id for each in parts if isinstance(each, ast.Name)}


def assigned_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}


def is_collection(value: Value) -> bool:
    """Whether it can change, or holds one that can."""
    if isinstance(value, Items) and value.kind is tuple:
        return any(
            isinstance(each, Pairs) or (isinstance(each, Items) and each.kind is not tuple) for each in value.items
        )
    return isinstance(value, Items | Pairs)


def is_mutable(binding: Binding | None) -> bool:
    """Whether it is known to be, without evaluating it."""
    if not isinstance(binding, Deferred):
        return isinstance(binding, Pairs)
    if isinstance(binding.node, ast.Call):
        return getattr(binding.node.func, "id", None) in ("list", "set", "sorted")
    return isinstance(binding.node, _MUTABLE)


def is_literal(binding: Binding | None) -> bool:
    return isinstance(binding, Deferred) and isinstance(binding.node, ast.Constant | ast.Tuple | _MUTABLE)


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def may_be_collection(binding: Binding | None) -> bool:
    """A module, an operator or an object of the project may have a method `add` too."""
    is_expression = isinstance(binding, Deferred) and isinstance(binding.node, ast.expr)
    return is_expression or isinstance(binding, Items | Pairs | Either)


def with_item(pairs: Pairs, key: str, value: Value | None) -> Pairs | None:
    """A `value` of None removes the key. None if some key is not known."""
    if any(texts.known_text(each) is None for each, _ in pairs.pairs):
        return None
    others = tuple(each for each in pairs.pairs if texts.known_text(each[0]) != key)
    return Pairs(others if value is None else (*others, (texts.plain(key), value)))
