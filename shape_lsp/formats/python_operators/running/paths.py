"""Where a condition is unknown, a function is run once for each way that it can take."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.running.names import Names
from shape_lsp.formats.python_operators.running.values import Depends, Unknown
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Raised
from shape_lsp.text import Location

MAX_PATHS = 64
_MAX_QUICK_PATHS = 4


class Path:
    """One run, from the first statement to a result."""

    def __init__(self, evaluator: Evaluator, budget: Budget, choices: list[bool], is_quick: bool) -> None:
        self.names = Names(evaluator, is_quick)
        self.budget = budget
        #: What each unknown condition is taken to be. Those that are not given are false.
        self.choices = choices
        self.conditions: list[Unknown] = []
        #: The checks and calls that were passed over, though they may raise.
        self.skipped: list[Location] = []
        #: It ran code that is not known here, which may ask more of the inputs.
        self.calls_unknown_code = False
        #: The `return` that ended the outermost call.
        self.returned_at: ast.Return | None = None

    def choose(self, condition: Unknown) -> bool:
        if condition.is_data or len(self.conditions) >= MAX_PATHS:
            raise Depends(condition, "A branch")
        self.conditions.append(condition)
        if len(self.choices) < len(self.conditions):
            self.choices.append(False)
        return self.choices[len(self.conditions) - 1]


class Outcome(NamedTuple):
    value: Any
    #: Checks that could not be decided, and calls that could not be run. The value holds unless one of them raises.
    skipped: list[Location]
    #: Every statement on the way was understood.
    is_exact: bool
    returned_at: ast.Return | None


def on_every_path(evaluator: Evaluator, budget: Budget, run: Callable[[Path], Any], is_quick: bool = False) -> Outcome:
    """The plain data that `run` gives, if that is the same on all paths that do not raise. Otherwise raises `Stop`.

    A quick run reads no other module, and takes only a few paths.
    """
    pending: list[list[bool]] = [[]]
    finished: list[tuple[Path, Any, list[str]]] = []
    failures: list[tuple[Raised, list[str]]] = []
    while pending:
        path = Path(evaluator, budget, pending.pop(), is_quick)
        given, budget.printed = len(path.choices), []
        try:
            finished.append((path, run(path), budget.printed))
        except Raised as stop:
            failures.append((stop, budget.printed))
        pending += [[*path.choices[:index], True] for index in range(given, len(path.choices))]
        is_too_many = len(pending) + len(finished) + len(failures) > (_MAX_QUICK_PATHS if is_quick else MAX_PATHS)
        if is_too_many or (finished and finished[-1][1] != finished[0][1]):
            raise Depends(path.conditions[max(given - 1, 0)], "The result")
    if not finished:
        failure, budget.printed = failures[0]
        raise failure
    path, value, budget.printed = finished[0]
    skipped = [place for each, _, _ in finished for place in each.skipped]
    skipped += [place for stop, _ in failures for place in stop.traceback[:1]]
    is_exact = not (skipped or path.conditions or path.calls_unknown_code)
    return Outcome(
        value, list({(each.document.path, each.span): each for each in skipped}.values()), is_exact, path.returned_at
    )
