"""The results of the examples in a shape file: comments such as `# >>> unary([2, 3])`."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Stop
from shape_lsp.formats.shape_functions.interpreter.program import Program
from shape_lsp.syntax.python import parse_python
from shape_lsp.text import Span, with_plain_line_ends
from shape_lsp.workspace.snapshot import Snapshot

_EXAMPLE = re.compile(r"^[ \t\ufeff]*#[ \t]*>>>(?P<code>.*)", re.MULTILINE)
# The examples of one request share a budget, so that a file full of endless loops does not hold up the editor.
_STEPS_PER_REQUEST = 100_000
_MOST_STEPS, _LEAST_STEPS = 20_000, 2_000
_LABEL_LENGTH = 120


class InlayHint(NamedTuple):
    offset: int
    #: Plain text on one line.
    label: str


def inlay_hints(snapshot: Snapshot, span: Span) -> list[InlayHint]:
    """A hint at the end of each example whose line meets the span."""
    file = snapshot.file(ShapeFile)
    if file is None or file.problems:
        return []
    examples = [
        match
        for match in _EXAMPLE.finditer(with_plain_line_ends(snapshot.document.text))
        if match.start() <= span.end and span.start <= match.end() and match["code"].strip()
    ]
    if not examples:
        return []
    program = Program([file])
    steps_left = _STEPS_PER_REQUEST
    hints = []
    for index, example in enumerate(examples):
        if steps_left > 0:
            share = steps_left // (len(examples) - index)
            budget = Budget(min(max(share, _LEAST_STEPS), _MOST_STEPS))
            label = _outcome(program, file, example["code"].strip(), budget)
            steps_left -= budget.spent
        else:
            label = "Not run: the examples above took too long."
        hints.append(InlayHint(example.start() + len(example[0].rstrip()), _one_line(label)))
    return hints


def _outcome(program: Program, file: ShapeFile, code: str, budget: Budget) -> str:
    match parse_python(code):
        case ast.Module(body=[ast.Expr(value=expression)]):
            try:
                result = program.evaluate(file, expression, budget)
                budget.weigh(result)
            except Stop as stop:
                own = next((each for each in stop.traceback if each.document is file.document), None)
                return f"line {file.document.line_of(own.span.start) + 1}: {stop}" if own else str(stop)
            return f"→ {result!r}"
    return "Write one call, such as unary([2, 3])."


def _one_line(label: str) -> str:
    shown = label if len(label) <= _LABEL_LENGTH else label[: _LABEL_LENGTH - 1] + "…"
    return "".join(char if char.isprintable() else " " for char in shown)
