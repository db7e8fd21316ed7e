"""The results of the examples in a file of shape functions or fakes: comments such as `# >>> unary([2, 3])`."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.running.fakes import Fake, fakes_of, fakes_registered_by
from shape_lsp.formats.python_operators.running.operators import run_expression
from shape_lsp.formats.python_operators.serving import registered_elsewhere
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.interpreter.arguments import WrongCall, literal_of
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Stop
from shape_lsp.formats.shape_functions.interpreter.program import Program
from shape_lsp.ide.runnable import first_that_fits, with_namespace
from shape_lsp.model.symbols import OperatorId
from shape_lsp.syntax.python import parse_python, root_name
from shape_lsp.text import Span, with_plain_line_ends
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.project import Project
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
    file = snapshot.file(ShapeFile) or snapshot.file(PythonFile)
    if file is None or (file.module.error if isinstance(file, PythonFile) else file.problems):
        return []
    examples = [
        match
        for match in _EXAMPLE.finditer(with_plain_line_ends(snapshot.document.text))
        if match.start() <= span.end and span.start <= match.end() and match["code"].strip()
    ]
    if not examples:
        return []
    outcome: Callable[[str, Budget], str | None]
    if isinstance(file, PythonFile):
        outcome = partial(_python_outcome, snapshot.project, Evaluator(snapshot.project.sources), file)
    else:
        outcome = partial(_script_outcome, Program([file]), file)
    steps_left = _STEPS_PER_REQUEST
    hints = []
    for index, example in enumerate(examples):
        if steps_left > 0:
            share = steps_left // (len(examples) - index)
            budget = Budget(min(max(share, _LEAST_STEPS), _MOST_STEPS))
            try:
                label = outcome(example["code"].strip(), budget)
            except Stop as stop:
                own = next((each for each in stop.traceback if each.document.path == file.document.path), None)
                label = f"line {own.document.line_of(own.span.start) + 1}: {stop.summary}" if own else stop.summary
            if label and budget.printed:
                label += f" · printed: {' | '.join(budget.printed)}"
            steps_left -= budget.spent
        else:
            label = "Not run: the examples above took too long."
        if label:
            hints.append(InlayHint(example.start() + len(example[0].rstrip()), _one_line(label)))
    return hints


def _script_outcome(program: Program, file: ShapeFile, code: str, budget: Budget) -> str:
    match parse_python(code):
        case ast.Module(body=[ast.Expr(value=expression)]):
            result = program.evaluate(file, expression, budget)
            budget.weigh(result)
            return f"→ {result!r}"
    return "Write one call, such as unary([2, 3])."


def _python_outcome(project: Project, evaluator: Evaluator, file: PythonFile, code: str, budget: Budget) -> str | None:
    """None unless it calls an operator or a function of the file: such a comment may be a piece of a doctest."""
    match parse_python(re.sub(r"^(\w+)::", r"torch.ops.\1.", code)):
        case ast.Module(body=[ast.Expr(value=ast.Call() as call)]) if root_name(call.func):
            name = ast.unparse(call.func)
        case _:
            return None
    try:
        if fakes := _fakes_called(project, file, name):
            positional = [literal_of(each) for each in call.args]
            named = {each.arg or "**": literal_of(each.value) for each in call.keywords}
            shapes = first_that_fits(fakes, positional, named).run(evaluator, budget, positional, named).value
            return f"→ {', '.join(map(repr, shapes)) or '()'}"
    except (WrongCall, UserError) as error:
        return str(error)
    is_function = any(isinstance(each, ast.FunctionDef) and each.name == name for each in file.module.tree.body)
    return f"→ {run_expression(evaluator, budget, file.scope, call).value!r}" if is_function else None


def _fakes_called(project: Project, file: PythonFile, name: str) -> list[Fake]:
    """By the name of a fake in the file, of an operator that it defines or serves, or of any after `torch.ops`."""
    operators = project.custom_operators
    registered = [*file.registrations, *registered_elsewhere(project.sources, file.document.path)]
    if own := [each for each in registered if each.is_fake and each.attached and each.attached.name == name]:
        return fakes_registered_by(operators, own)
    namespace, _, rest = with_namespace(name).rpartition("::")
    id_ = OperatorId.parse(rest, namespace)
    if namespace:
        declarations = operators.overloads(namespace, id_.name)
    else:
        declarations = [*file.declarations, *(each for one in registered for each in operators.resolve(one))]
    named = [
        each
        for each in declarations
        if each.id.name == id_.name and id_.overload in ("", each.id.overload or "default")
    ]
    return fakes_of(operators, list(dict.fromkeys(named))) if named else []


def _one_line(label: str) -> str:
    shown = label if len(label) <= _LABEL_LENGTH else label[: _LABEL_LENGTH - 1] + "…"
    return "".join(char if char.isprintable() else " " for char in shown)
