"""Checks each derivative, and after an edit only those for which something has changed."""

from __future__ import annotations

from weakref import WeakSet

from shape_lsp.formats.derivatives.calls import operator_name
from shape_lsp.formats.derivatives.derivative import Derivative
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.derivatives.rules import cpp, entries, foreach, formulas, keys, saving
from shape_lsp.formats.derivatives.rules.subject import Subject
from shape_lsp.formats.derivatives.surroundings import Surroundings
from shape_lsp.formats.name_rules import operators_not_found
from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.schema.nodes import OperatorName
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
FOREACH = Checks(foreach.foreach_derivative)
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
#: Is a formula meant to be one of the generator's words?
WORDS = Checks(cpp.misspelt_word)
#: Do its keys and flags fit the schema?
KEYS = Checks(keys.derivative_key, keys.name_of_the_generator, keys.output_differentiability)
#: Do its formulas fit together?
FORMULAS = Checks(entries.derivative_of_composite, formulas.derivative_formula, cpp.unmatched_bracket)
#: Can the generator save what they read?
SAVING = Checks(
    saving.formula_of_exempt_operator,
    saving.concrete_size,
    saving.saved_strides,
    saving.saved_borrowed_list,
    saving.self_in_generated_variant,
)
#: Do they compile?
NAMES = Checks(cpp.unknown_variable, cpp.unknown_function, cpp.wrong_count_of_arguments)
STAGES = (FORM, MATCH, WORDS, KEYS, FORMULAS, SAVING, NAMES)


class DerivativeChecker(FileChecker):
    checks = (PROBLEMS, FILE, FOREACH, *STAGES)

    def __init__(self, shortcuts: bool) -> None:
        super().__init__(shortcuts)
        #: For each derivative without findings, all that this depends on.
        self._passed: dict[Derivative, object] = {}
        #: What they all depend on.
        self._shared: object = None
        #: By base name: the operators that formulas call, and the derivatives with those formulas.
        self._called: dict[str, tuple[list[Operator], WeakSet[Derivative]]] = {}

    def check(self, snapshot: Snapshot) -> list[Result]:
        file, project = snapshot.file(DerivativeFile), snapshot.project
        if file is None or not project.is_modern:
            return []
        around = Surroundings(project, file.document.path)
        self._forget_changed(around)
        results = PROBLEMS.run(file) + FILE.run(file, project) + self._check_each(file, around)
        errors = [each.report.place for each in results if each.severity is ERROR]
        return results + [each for each in FOREACH.run(file, around) if each.report.place not in errors]

    def _forget_changed(self, around: Surroundings) -> None:
        operators = around.project.operators
        headers = [each.document for each in around.headers] + around.tensor_headers
        shared = tuple(around.project.release), around.tables, headers
        if shared != self._shared or operators is None:
            self._called = {}
        if shared != self._shared:
            self._shared, self._passed = shared, {}
        for base, (called, callers) in list(self._called.items()):
            if operators and operators.group(base).operators != called:
                del self._called[base]
                self._passed = {key: each for key, each in self._passed.items() if key not in callers}

    def _note_calls(self, derivative: Derivative, operators: OperatorFile) -> None:
        names = (name for each in derivative.expressions.values() for name in each.names if name.is_called)
        for base in {OperatorName(text).base for name in names for text in (name.text, operator_name(name))}:
            called, callers = self._called.get(base) or (operators.group(base).operators, WeakSet())
            callers.add(derivative)
            self._called[base] = called, callers

    def _check_each(self, file: DerivativeFile, around: Surroundings) -> list[Result]:
        operators = around.project.operators
        passed, self._passed = self._passed, {}
        results, misses = [], 0
        for derivative in file.derivatives:
            base = derivative.schema.name.base if derivative.schema else ""
            namesakes = file.by_base.get(base, []) if derivative.schema else []
            if derivative.chunk.parsed.problems or len(namesakes) > MAX_OVERLOADS:
                continue
            context = operators and operators.group(base), namesakes
            if passed.get(derivative) != context:
                subject = Subject(file, derivative, around, misses)
                misses += subject.owner is None
                results += (found := _check(subject))
                # A missing or generated operator may be the trace of a broken entry, which the context does not hold.
                if (
                    found
                    or subject.has_looked_far
                    or (operators and (subject.owner is None or subject.owner.is_generated))
                ):
                    continue
                if operators:
                    self._note_calls(derivative, operators)
            self._passed[derivative] = context
        return results


def _check(subject: Subject) -> list[Result]:
    results: list[Result] = []
    for stage in STAGES:
        results += stage.run(subject)
        is_hidden = stage is MATCH and subject.operators and not subject.owner
        if is_hidden or any(each.severity is ERROR for each in results):
            break
    return results
