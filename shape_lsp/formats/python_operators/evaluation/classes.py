"""Where the members of a project's class come from, and when its body does not tell their values."""

from __future__ import annotations

import ast
from collections.abc import Callable

from shape_lsp.formats.python_operators.values import Binding, Class, Value

_MAX_BASES = 20
#: A member of an `IntEnum` or a `StrEnum` does stand for its value.
_WRAPPING_BASES = ("Enum", "Flag")
_BASES_WITH_FIELDS = ("NamedTuple", "BaseModel", "BaseSettings", "Struct")
_PROPERTIES = frozenset({"property", "cached_property", "setter", "deleter"})


def last_name(node: ast.expr) -> str:
    """`c` for `a.b.c` and for `a.b.c(d)`."""
    named = node.func if isinstance(node, ast.Call) else node
    return getattr(named, "id", None) or getattr(named, "attr", "")


def decorators_of(node: ast.AST) -> set[str]:
    return set(map(last_name, getattr(node, "decorator_list", ())))


def is_property(node: ast.AST) -> bool:
    return not _PROPERTIES.isdisjoint(decorators_of(node))


def lineage(class_: Class, force: Callable[[Binding], Value]) -> list[Class]:
    """It and its bases in the project, in the order of a look-up: depth first, and a shared base last."""
    found: list[Class] = []
    waiting = [class_]
    while waiting and len(found) < _MAX_BASES:
        found.append(waiting.pop())
        waiting += (base for base in map(force, reversed(found[-1].bases)) if isinstance(base, Class))
    return [*dict.fromkeys(reversed(found))][::-1]


def may_replace_values(class_: Class, *, in_instance: bool) -> bool:
    """A dataclass or a named tuple takes the values in its body as defaults, and an enumeration wraps them."""
    node = class_.node
    bases = _WRAPPING_BASES + (_BASES_WITH_FIELDS if in_instance else ())
    decorators = decorators_of(node) - (set() if in_instance else {"dataclass"})
    return bool(decorators or node.keywords) or any(last_name(each) in bases for each in node.bases)
