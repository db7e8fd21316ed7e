"""Words the values that made a check fail."""

from __future__ import annotations

import ast
import reprlib
from typing import Any

from shape_lsp.formats.shape_functions.interpreter.limits import FailedCheck
from shape_lsp.syntax.python import shown

#: The values of its operands, as far as they were computed, and its outcome.
Comparison = tuple[ast.Compare, list[Any], Any]

_MAX_VARIABLES = 4
_SHORT = reprlib.Repr()
_SHORT.maxlevel, _SHORT.maxlist, _SHORT.maxtuple, _SHORT.maxother = 3, 10, 10, 60


def failed_check(
    test: ast.expr, outcome: bool, last: Comparison | None, variables: dict[str, Any]
) -> FailedCheck | None:
    """The comparison that was made last is the one that decided. A test without one shows its variables."""
    if last and last[0] in _deciding_parts(test):
        comparison, operands, holds = last
        values = [short_text(each) for each in operands]
        written = zip((comparison.left, *comparison.comparators), values, strict=False)
        computed = tuple(value for node, value in written if not isinstance(node, ast.Constant))
        return FailedCheck(f"{shown(comparison)} is {_word(holds is True)}: {' against '.join(values)}", computed)
    names = dict.fromkeys(node.id for node in ast.walk(test) if isinstance(node, ast.Name) and node.id in variables)
    named = {name: short_text(variables[name]) for name in list(names)[:_MAX_VARIABLES]}
    listed = ", ".join(f"{name} = {value}" for name, value in named.items())
    return FailedCheck(f"{shown(test)} is {_word(outcome)}: {listed}", tuple(named.values())) if named else None


def short_text(value: Any) -> str:
    # A `torch.Size` reads best as the list that a tensor is written as.
    return _SHORT.repr(list(value) if isinstance(value, tuple) and type(value) is not tuple else value)


def _deciding_parts(test: ast.expr) -> list[ast.expr]:
    """The comparisons of a test, unless something other than a comparison may have decided it."""
    match test:
        case ast.Compare():
            return [test]
        case ast.UnaryOp(op=ast.Not()):
            return _deciding_parts(test.operand)
        case ast.BoolOp() if all(parts := [_deciding_parts(each) for each in test.values]):
            return [each for part in parts for each in part]
    return []


def _word(outcome: bool) -> str:
    return "true" if outcome else "false"
