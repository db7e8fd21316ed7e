"""Runs the example in a comment such as `# >>> mylib::double([2, 3])`."""

from __future__ import annotations

import ast
import re

from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.function_files import registered_elsewhere
from shape_lsp.formats.python_operators.running.fakes import Fake, fakes_of, fakes_registered_by
from shape_lsp.formats.python_operators.running.operators import run_expression
from shape_lsp.formats.shape_functions.interpreter.arguments import WrongCall, first_that_fits, literal_of
from shape_lsp.formats.shape_functions.interpreter.limits import Budget
from shape_lsp.model.symbols import OperatorId, with_namespace
from shape_lsp.syntax.python import parse_python, root_name
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.project import Project


def run_example(project: Project, evaluator: Evaluator, file: PythonFile, code: str, budget: Budget) -> str | None:
    """None unless it calls an operator or a function of the file: such a comment may be part of a doctest."""
    match parse_python(re.sub(r"^(\w+)::", r"torch.ops.\1.", code)):
        case ast.Module(body=[ast.Expr(value=ast.Call() as call)]) if root_name(call.func):
            name = ast.unparse(call.func)
        case _:
            return None
    try:
        if fakes := _fakes_called(project, file, name):
            positional = [literal_of(each) for each in call.args]
            named = {each.arg or "**": literal_of(each.value) for each in call.keywords}
            shapes = first_that_fits(fakes, positional, named).run_with(evaluator, budget, positional, named).value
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
