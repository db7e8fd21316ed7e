"""Hands a file's uses of operators to their rules."""

from __future__ import annotations

from shape_lsp.formats.python_operators.calls.argument_rules import CALL
from shape_lsp.formats.python_operators.calls.name_rules import NAMES
from shape_lsp.formats.python_operators.calls.operators import Use, is_meant_to_work
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.model.custom_operators import is_known
from shape_lsp.rules.engine import Result
from shape_lsp.workspace.project import Project

CALLS = (NAMES, CALL)


def check_calls(file: PythonFile, project: Project) -> list[Result]:
    # Another overload, or the same operator for another build, may stand in a file that is not read yet.
    if not file.uses or not project.sources.is_complete:
        return []
    evaluator = Evaluator(project.sources)
    results: list[Result] = []
    for reference in file.uses:
        if is_known(reference.id.namespace) and is_meant_to_work(reference):
            use = Use(reference, file, project, evaluator)
            results += [] if reference.guard.is_tested else NAMES.run(use)
            if reference.call and not reference.member:
                results += CALL.run(use, reference.call)
    return results
