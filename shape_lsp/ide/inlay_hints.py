"""The results of the examples in a file of shape functions or fakes: comments such as `# >>> unary([2, 3])`."""

from __future__ import annotations

import ast
import re
from functools import partial
from typing import NamedTuple

from shape_lsp.formats.custom_features import ExampleRunner, features_in
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Stop
from shape_lsp.formats.shape_functions.interpreter.program import Program
from shape_lsp.syntax.python import parse_python
from shape_lsp.text import Span, with_plain_line_ends
from shape_lsp.workspace.snapshot import Snapshot

_EXAMPLE = re.compile(r"^[ \t\ufeff]*#[ \t]*>>>(?P<code>.*)", re.MULTILINE)
# The examples of one request share a budget, so that a file full of endless loops does not hold up the editor.
_STEPS_PER_REQUEST = 100_000
_MAX_STEPS, _MIN_STEPS = 20_000, 2_000
_LABEL_LENGTH = 120


class InlayHint(NamedTuple):
    offset: int
    #: Plain text on one line.
    label: str


def inlay_hints(snapshot: Snapshot, span: Span) -> list[InlayHint]:
    """A hint at the end of each example whose line meets the span."""
    if not (snapshot.file(ShapeFile) or snapshot.has_custom):
        return []
    examples = [
        match
        for match in _EXAMPLE.finditer(with_plain_line_ends(snapshot.document.text))
        if match.start() <= span.end and span.start <= match.end() and match["code"].strip()
    ]
    outcome = _runner(snapshot) if examples else None
    if outcome is None:
        return []
    steps_left = _STEPS_PER_REQUEST
    hints = []
    for index, example in enumerate(examples):
        if steps_left > 0:
            share = steps_left // (len(examples) - index)
            budget = Budget(min(max(share, _MIN_STEPS), _MAX_STEPS))
            try:
                label = outcome(example["code"].strip(), budget)
            except Stop as stop:
                own = next((each for each in stop.traceback if each.document.path == snapshot.document.path), None)
                label = f"line {own.line_number}: {stop.summary}" if own else stop.summary
            if label and budget.printed:
                label += f" · printed: {' | '.join(budget.printed)}"
            steps_left -= budget.spent
        else:
            label = "Not run: the examples above took too long."
        if label:
            hints.append(InlayHint(example.start() + len(example[0].rstrip()), _one_line(label)))
    return hints


def _runner(snapshot: Snapshot) -> ExampleRunner | None:
    if file := snapshot.file(ShapeFile):
        return None if file.problems else partial(_script_outcome, Program([file]), file)
    return features_in(snapshot).example_runner(snapshot)


def _script_outcome(program: Program, file: ShapeFile, code: str, budget: Budget) -> str:
    match parse_python(code):
        case ast.Module(body=[ast.Expr(value=expression)]):
            result = program.evaluate(file, expression, budget)
            budget.weigh(result)
            return f"→ {result!r}"
    return "Write one call, such as unary([2, 3])."


def _one_line(label: str) -> str:
    shown = label if len(label) <= _LABEL_LENGTH else label[: _LABEL_LENGTH - 1] + "…"
    return "".join(char if char.isprintable() else " " for char in shown)
