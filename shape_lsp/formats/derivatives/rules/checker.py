"""Checks each derivative, and after an edit only those for which something has changed."""

from __future__ import annotations

from shape_lsp.formats.derivatives.derivative import Derivative
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.derivatives.rules import entries, formulas, keys
from shape_lsp.formats.derivatives.rules.subject import Subject
from shape_lsp.formats.name_rules import operators_not_found
from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot


@rule("limit-exceeded", ERROR)
def too_many_derivatives(file: DerivativeFile, project: Project) -> Reports:
    """Each is compared with all others of its name, so the checker passes these over."""
    for namesakes in file.by_base.values():
        if len(namesakes) > MAX_OVERLOADS:
            message = f"More than {MAX_OVERLOADS} entries share this name, so they are not checked. Remove the repeats."
            yield Report(file.at_name(namesakes[0]), message)


FILE: Checks[[DerivativeFile, Project]] = Checks(operators_not_found, too_many_derivatives)
# Each of these runs only if those before it found no error, so that one mistake gives one finding.
#: Is it a mapping with values of the right types?
FORM = Checks(
    entries.missing_key, entries.wrong_type_in_derivative, entries.formula_is_no_string, entries.unknown_autograd_key
)
#: Does its schema name an operator?
MATCH = Checks(
    entries.derivative_mismatch,
    entries.derivative_of_nothing,
    entries.unreadable_derivative,
    entries.duplicate_derivative,
)
#: Do its keys and flags fit the schema?
KEYS = Checks(keys.derivative_key, keys.name_of_the_generator, keys.output_differentiability)
#: Do its formulas fit together?
FORMULAS = Checks(entries.derivative_of_composite, formulas.derivative_formula)


class DerivativeChecker(FileChecker):
    checks = (PROBLEMS, FILE, FORM, MATCH, KEYS, FORMULAS)

    def __init__(self, shortcuts: bool) -> None:
        super().__init__(shortcuts)
        #: For each derivative without findings, all that this depends on.
        self._passed: dict[Derivative, object] = {}

    def check(self, snapshot: Snapshot) -> list[Result]:
        file, project = snapshot.file(DerivativeFile), snapshot.project
        if file is None or not project.is_modern:
            return []
        return PROBLEMS.run(file) + FILE.run(file, project) + self._check_each(file, project.operators)

    def _check_each(self, file: DerivativeFile, operators: OperatorFile | None) -> list[Result]:
        passed, self._passed = self._passed, {}
        results, misses = [], 0
        for derivative in file.derivatives:
            base = derivative.schema.name.base if derivative.schema else ""
            namesakes = file.by_base.get(base, []) if derivative.schema else []
            if derivative.chunk.parsed.problems or len(namesakes) > MAX_OVERLOADS:
                continue
            context = operators and operators.group(base), namesakes
            if passed.get(derivative) != context:
                subject = Subject(file, derivative, operators, misses)
                misses += subject.owner is None
                results += (found := _check(subject))
                # A missing or generated operator may be the trace of a broken entry, which the context does not hold.
                if found or (operators and (subject.owner is None or subject.owner.is_generated)):
                    continue
            self._passed[derivative] = context
        return results


def _check(subject: Subject) -> list[Result]:
    results: list[Result] = []
    for stage in (FORM, MATCH, KEYS, FORMULAS):
        results += stage.run(subject)
        is_hidden = stage is MATCH and subject.operators and not subject.owner
        if is_hidden or any(each.severity is ERROR for each in results):
            break
    return results
