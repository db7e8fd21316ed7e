"""The breaks that a checkout's compatibility test excuses. Its script is parsed, and never run."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from math import comb
from typing import NamedTuple

from shape_lsp.syntax.python import parse_python
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.project import Project

SCRIPT = "test/forward_backward_compatibility/check_forward_backward_compatibility.py"
#: A search cannot be interrupted, so one that could take more steps than this is not started.
_MOST_STEPS = 50_000_000


class _Item(NamedTuple):
    name: str
    last_day: date
    arguments: str | None


class AllowList:
    def __init__(self, source: str, today: date) -> None:
        module = parse_python(source)
        nodes = list(ast.walk(module)) if isinstance(module, ast.Module) else []
        self._items = [item for item in _items_in(nodes) if item.last_day >= today]
        #: Later scripts excuse no operator that is tagged `core`.
        self.protects_core = any("core" in _identifier(node).lower().split("_") for node in nodes)
        self._answers: dict[str, bool] = {}

    def excuses(self, schema: str) -> bool:
        """For the old schema, with its namespace. As in the script, the first item whose name is found decides."""
        if schema not in self._answers:
            item = next((each for each in self._items if _is_found(each.name, schema)), None)
            self._answers[schema] = item is not None and (item.arguments is None or _is_found(item.arguments, schema))
        return self._answers[schema]


def find_allow_list(project: Project) -> AllowList | None:
    try:
        source = project.files.text_if_present(project.tree / SCRIPT) if project.tree else None
    except UserError:
        return None
    return None if source is None else _read(source, date.today())


_read = lru_cache(maxsize=4)(AllowList)


def _identifier(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _items_in(nodes: list[ast.AST]) -> Iterator[_Item]:
    for node in nodes:
        match node:
            case (
                ast.Assign([ast.Name("ALLOW_LIST")], ast.List(rows) | ast.Tuple(rows))
                | ast.AnnAssign(ast.Name("ALLOW_LIST"), _, ast.List(rows) | ast.Tuple(rows))
                | ast.AugAssign(ast.Name("ALLOW_LIST"), _, ast.List(rows) | ast.Tuple(rows))
            ):
                yield from filter(None, map(_item, rows))


def _item(row: ast.expr) -> _Item | None:
    """None for a row that is not made of literals, or whose date does not exist."""
    match row.elts if isinstance(row, ast.Tuple | ast.List) else []:
        case [ast.Constant(str(name)), ast.Call(function, numbers, named), *rest] if _identifier(function) == "date":
            try:
                keywords = {str(each.arg): ast.literal_eval(each.value) for each in named}
                last_day = date(*map(ast.literal_eval, numbers), **keywords)
                arguments = ast.literal_eval(rest[0]) if rest else None
            except (ValueError, TypeError, OverflowError):
                return None
            return _Item(name, last_day, arguments) if isinstance(arguments, str | None) else None
    return None


def _is_found(pattern: str, text: str) -> bool:
    """A pattern that is invalid, or could take too long, finds nothing."""
    if _may_be_slow(pattern, len(text)):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.search(pattern, text) is not None
    except (re.error, OverflowError, RecursionError):
        return False


@lru_cache(maxsize=4096)
def _may_be_slow(pattern: str, length: int) -> bool:
    """Counts the ways to share out a text among the repeats and choices. A repeated group may have no end of them."""
    plain = re.sub(r"\\.", "x", pattern, flags=re.DOTALL)
    if re.search(r"\)[*+{]|\(\?[a-z]*x", plain):  # With the flag `x`, a space could hide such a repeat.
        return True
    plain = plain.removesuffix(".*").replace("(?", "(")
    repeats = sum(map(plain.count, "*+{"))
    # Choices side by side add up, and those in a row multiply.
    choices = 1 << len(re.findall(r"(?<![*+])\?", plain))
    for part in re.split(r"[()]", plain):
        choices *= part.count("|") + 1
    return comb(length + repeats + 1, repeats + 1) * choices > _MOST_STEPS
