"""Hands a file's uses of operators to their rules."""

from __future__ import annotations

from shape_lsp.formats.custom_registrations.unknown import unknown_names_limit_report
from shape_lsp.formats.python_operators.calls.argument_rules import CALL
from shape_lsp.formats.python_operators.calls.name_rules import NAMES
from shape_lsp.formats.python_operators.calls.resolving import ResolvedUse, is_meant_to_work
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.limits import MAX_UNKNOWN_NAMES
from shape_lsp.model.custom_operators import is_known
from shape_lsp.rules.engine import Checks, Result
from shape_lsp.rules.rule import ERROR, Reports, rule
from shape_lsp.workspace.project import Project


@rule("limit-exceeded", ERROR)
def _too_many_unknown(use: ResolvedUse) -> Reports:
    yield unknown_names_limit_report(use.reference.location)


_STOPPED = Checks(_too_many_unknown)
CALLS = (NAMES, CALL, _STOPPED)


def check_calls(file: PythonFile, project: Project) -> list[Result]:
    # Another overload, or the same operator for another build, may stand in a file that is not read yet.
    if not file.uses or not project.sources.is_complete:
        return []
    evaluator = Evaluator(project.sources)
    results: list[Result] = []
    namespaces = {each.id.namespace for each in project.custom_operators.declarations}
    unknown: set[str] = set()
    for reference in file.uses:
        if is_known(reference.id.namespace) and is_meant_to_work(reference):
            use = ResolvedUse(reference, file, project, evaluator)
            if use.id.namespace in namespaces and not use.overloads:
                unknown.add(use.id.name)
            if len(unknown) > MAX_UNKNOWN_NAMES:
                return results + _STOPPED.run(use)
            results += [] if reference.guard.is_tested else NAMES.run(use)
            if reference.call and not reference.member:
                results += CALL.run(use, reference.call)
    return results
