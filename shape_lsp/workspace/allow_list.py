"""The breaks that a checkout's compatibility test excuses. Its script is parsed, and never run."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from itertools import chain
from math import comb
from typing import NamedTuple

from shape_lsp.syntax.python import parse_python
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.project import Project

SCRIPT = "test/forward_backward_compatibility/check_forward_backward_compatibility.py"
#: A search cannot be interrupted, so one that could take more steps than this is not started.
_MAX_STEPS = 50_000_000


class _Item(NamedTuple):
    name: str
    last_day: date
    arguments: str | None
    line: int


class AllowList:
    def __init__(self, source: str, today: date) -> None:
        module = parse_python(source)
        nodes = list(ast.walk(module)) if isinstance(module, ast.Module) else []
        rows = {row: _item(row) for row in _rows_in(nodes)}
        self._items = [item for item in rows.values() if item and item.last_day >= today]
        self._expired = [item for item in rows.values() if item and item.last_day < today]
        self._unread = [
            f"The row on line {row.lineno} is not a pattern and a valid date." for row in rows if not rows[row]
        ]
        if not isinstance(module, ast.Module):
            self._unread.append("That script has a syntax error.")
        #: Later scripts excuse no operator that is tagged `core`.
        self.protects_core = any("core" in _identifier(node).lower().split("_") for node in nodes)
        self._answers: dict[str, bool] = {}

    def excuses(self, schema: str) -> bool:
        """For the old schema, with its namespace. As in the script, the first item whose name is found decides."""
        if schema not in self._answers:
            item = next((each for each in self._items if _is_found(each.name, schema)), None)
            self._answers[schema] = item is not None and (item.arguments is None or _is_found(item.arguments, schema))
        return self._answers[schema]

    def obstacle(self, schema: str) -> str | None:
        """What may have kept a row from excusing it."""
        for item in self._items:
            for pattern in filter(None, (item.name, item.arguments)):
                if not _compiled(pattern):
                    return f"The pattern on line {item.line} is invalid, and excuses nothing."
                if _may_be_slow(pattern, len(schema)):
                    return f"The pattern on line {item.line} could take too long, and was not tried."
        expired = (
            f"The row on line {each.line} has expired." for each in self._expired if _is_found(each.name, schema)
        )
        return next(chain(expired, self._unread), None)


def find_allow_list(project: Project) -> AllowList | None:
    try:
        source = project.files.text_if_present(project.tree / SCRIPT) if project.tree else None
    except UserError:
        return None
    return None if source is None else _read(source, date.today())


_read = lru_cache(maxsize=4)(AllowList)


def _identifier(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _rows_in(nodes: list[ast.AST]) -> Iterator[ast.expr]:
    for node in nodes:
        match node:
            case (
                ast.Assign([ast.Name("ALLOW_LIST")], ast.List(rows) | ast.Tuple(rows))
                | ast.AnnAssign(ast.Name("ALLOW_LIST"), _, ast.List(rows) | ast.Tuple(rows))
                | ast.AugAssign(ast.Name("ALLOW_LIST"), _, ast.List(rows) | ast.Tuple(rows))
            ):
                yield from rows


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
            return _Item(name, last_day, arguments, row.lineno) if isinstance(arguments, str | None) else None
    return None


def _is_found(pattern: str, text: str) -> bool:
    """A pattern that is invalid, or could take too long, finds nothing."""
    compiled = None if _may_be_slow(pattern, len(text)) else _compiled(pattern)
    return bool(compiled and compiled.search(text))


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> re.Pattern[str] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return None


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
    return comb(length + repeats + 1, repeats + 1) * choices > _MAX_STEPS
