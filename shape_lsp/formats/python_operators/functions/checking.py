"""Pairs a file's functions with their operators, and runs the rules on each pair."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator

from shape_lsp.formats.python_operators import registered
from shape_lsp.formats.python_operators.evaluation.binding import defaults_of
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.function_files import registered_elsewhere
from shape_lsp.formats.python_operators.functions import body_rules, gradient_rules, parameter_rules
from shape_lsp.formats.python_operators.functions.implementation import Implementation
from shape_lsp.formats.python_operators.functions.missing_fake import missing_fake, returns_its_inputs
from shape_lsp.formats.python_operators.functions.pairing import Pairing, Role
from shape_lsp.formats.python_operators.registered import PythonDeclaration, PythonRegistration
from shape_lsp.formats.python_operators.values import NONE, Constant, External, Function, Value
from shape_lsp.model.custom_operators import CustomDeclaration, Registration, is_known
from shape_lsp.model.symbols import Declaration
from shape_lsp.rules.elsewhere import shown_from
from shape_lsp.rules.engine import Checks, FirstOf, Result
from shape_lsp.rules.rule import ERROR
from shape_lsp.syntax.python import root_name, span_of
from shape_lsp.text import Location, Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

PARAMETERS: Checks[[Pairing]] = Checks(
    FirstOf(
        parameter_rules.unfit_parameters,
        parameter_rules.misplaced_parameter,
        parameter_rules.missing_default,
        parameter_rules.other_default,
    )
)
BODY: Checks[[Pairing]] = Checks(
    FirstOf(body_rules.unfit_result, body_rules.aliased_result),
    body_rules.undeclared_write,
    body_rules.reads_data,
    body_rules.positional_bound,
    body_rules.default_device,
)
BACKWARD: Checks[[Pairing]] = Checks(
    FirstOf(gradient_rules.backward_parameters, gradient_rules.unfit_gradients), gradient_rules.unsaved
)
SETUP_CONTEXT: Checks[[Pairing]] = Checks(FirstOf(gradient_rules.setup_parameters, gradient_rules.unpacked_inputs))
MISSING: Checks[[PythonDeclaration, Project]] = Checks(missing_fake)
FUNCTIONS = (PARAMETERS, BODY, BACKWARD, SETUP_CONTEXT, MISSING)

_ROLES = {
    registered.KERNEL: Role.KERNEL,
    registered.DECOMPOSITION: Role.DECOMPOSITION,
    registered.BACKWARD: Role.BACKWARD,
    registered.SETUP_CONTEXT: Role.SETUP_CONTEXT,
}
#: With these keys a kernel stands in for the operator or wraps it, and the schema's promises are not its own.
_WRAPPING_KEYS = ("CompositeImplicit", "Autograd", "Autocast", "Func", "Python", "ADInplaceOrView")


def check_functions(snapshot: Snapshot, file: PythonFile, earlier: list[Result]) -> list[Result]:
    """`earlier` is what the other rules found. A definition or registration that they refuse is left alone."""
    project, path = snapshot.project, file.document.path
    errors = [snapshot.locate(each.report.place).span for each in earlier if each.severity is ERROR]

    def is_refused(subject: Declaration | PythonRegistration) -> bool:
        if not isinstance(subject, PythonDeclaration | PythonRegistration):
            return False
        is_here = subject.call.location.document is file.document
        return is_here and any(span.overlaps(error) for error in errors for span in _spans_of(subject))

    registrations = [*file.registrations, *registered_elsewhere(project.sources, path)]
    registrations = [each for each in registrations if not is_refused(each)]
    pairings = [each for each in _Pairer(project).pairings(registrations) if not is_refused(each.declaration)]
    served = Counter(node for node, _ in {(each.function.node, each.schema.after_name) for each in pairings})
    kernels = (each for each in pairings if each.role is Role.KERNEL)
    without_device = {each.declaration.id for each in kernels if body_rules.allocations_without_device(each)}
    # One function may be registered for many keys or operators.
    found: dict[tuple[Location, str], Result] = {}
    for pairing in pairings:
        pairing.is_shared = served[pairing.function.node] > 1
        pairing.returns_on_default_device = pairing.declaration.id in without_device
        for result in _results(pairing):
            if shown := shown_from(snapshot, result, pairing.registration, f"The {pairing.role} is here."):
                found.setdefault((snapshot.locate(result.report.place), result.check.name), shown)
    definitions = (each for each in file.declarations if isinstance(each, PythonDeclaration) and not errors)
    return [*found.values(), *(result for each in definitions for result in MISSING.run(each, project))]


def _spans_of(subject: PythonDeclaration | PythonRegistration) -> Iterator[Span]:
    """The call, and the head of a function that a schema is inferred from."""
    document = subject.call.location.document
    yield span_of(document, subject.call.node)
    function = subject.function if isinstance(subject, PythonDeclaration) else None
    if function and function.module.document is document and isinstance(function.node, ast.FunctionDef):
        yield Span(function.location.span.start, span_of(document, function.node.body[0]).start)


def _results(pairing: Pairing) -> list[Result]:
    if pairing.is_gradient:
        return (BACKWARD if pairing.role is Role.BACKWARD else SETUP_CONTEXT).run(pairing)
    results = [] if pairing.is_definition else PARAMETERS.run(pairing)
    # What the body does cannot be told while its parameters get the wrong arguments.
    is_bound = all(each.check.name == parameter_rules.missing_default.name for each in results)
    return results + BODY.run(pairing) if is_bound else results


class _Pairer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._evaluator = Evaluator(project.sources)

    def pairings(self, registrations: list[PythonRegistration]) -> Iterator[Pairing]:
        for registration in registrations:
            role = Role.FAKE if registration.is_fake else _ROLES.get(registration.kind)
            attached, call = registration.attached, registration.call
            if not (role and attached) or call.mismatch or call.guard.is_caught:
                continue
            has_out_wrapper = self._has_out_wrapper(registration, attached)
            takes_keys = call.value("with_keyset") or Constant(False)
            if not isinstance(takes_keys, Constant):
                continue
            if function := self._implementation(attached, bool(takes_keys.value), has_out_wrapper):
                for declaration in self._declarations(registration):
                    pairing = Pairing(role, function, declaration, registration.location)
                    pairing.has_out_wrapper = has_out_wrapper
                    self._describe(pairing, registration)
                    yield pairing

    def _declarations(self, registration: PythonRegistration) -> list[Declaration]:
        """The overloads that it serves. Of an operator that several builds define differently, only its own counts."""
        by_overload: dict[str, list[Declaration]] = {}
        for each in self._project.index.resolve(registration) if is_known(registration.id.namespace) else ():
            by_overload.setdefault(each.id.overload, []).append(each)
        found = []
        for rivals in by_overload.values():
            written = [each for each in rivals if isinstance(each, PythonDeclaration)]
            own = [each for each in written if each.call.node is registration.call.node]
            near = [
                each
                for each in written
                if each.location.document is registration.location.document
                and not each.call.guard.excludes(registration.call.guard)
            ]
            likely = [*(own or near or rivals)]
            is_readable = all(each.is_readable for each in likely if isinstance(each, CustomDeclaration))
            if is_readable and len({_shape(each) for each in likely}) == 1:
                found.append(likely[0])
        return found

    def _describe(self, pairing: Pairing, registration: PythonRegistration) -> None:
        declaration, call = pairing.declaration, registration.call
        is_wrapping = registration.kind == registered.KERNEL and (
            registration.table_key is None or registration.table_key.startswith(_WRAPPING_KEYS)
        )
        pairing.may_return_inputs = is_wrapping or pairing.role is Role.DECOMPOSITION
        if isinstance(declaration, PythonDeclaration):
            inferred_from = declaration.inference and declaration.inference.function
            pairing.is_definition = bool(inferred_from and inferred_from.node is pairing.function.node)
            if inferred_from and (annotation := getattr(inferred_from.node, "returns", None)):
                pairing.result_annotation = inferred_from.module.locate(annotation)
            pairing.has_mutates_args = declaration.inference is not None
            pairing.may_return_inputs |= returns_its_inputs(declaration)
        if pairing.role is Role.FAKE and isinstance(declaration, CustomDeclaration):
            pairing.has_only_cpu_kernels = self._has_only_cpu_kernels(declaration)
        if pairing.is_gradient:
            other = call.value("setup_context" if pairing.role is Role.BACKWARD else "backward")
            pairing.partner = self._implementation(other)
            pairing.is_alone = other in (None, NONE)
            pairing.refuses_surplus_gradients = self._project.release.refuses_surplus_gradients

    def _has_only_cpu_kernels(self, declaration: CustomDeclaration) -> bool:
        """One for `BackendSelect` counts too, since it ignores the device of its inputs."""
        uses = self._project.custom_operators.references_to(declaration)
        kernels = (each for each in uses if isinstance(each, Registration) and each.kind == registered.KERNEL)
        keys = {each.table_key or "" for each in kernels} - {"Meta"}
        keys = {each for each in keys if not each.startswith(("Autograd", "Autocast"))}
        return bool(keys) and all(each.endswith("CPU") or each == "BackendSelect" for each in keys)

    def _implementation(
        self, function: Value | None, takes_keys: bool = False, has_out_wrapper: bool = False
    ) -> Implementation | None:
        if not isinstance(function, Function) or isinstance(function.node, ast.AsyncFunctionDef):
            return None
        if function.is_wrapped and not has_out_wrapper:
            return None

        def qualified_name(node: ast.expr) -> str | None:
            meaning = self._evaluator.meaning(node, function.scope) if root_name(node) else None
            return meaning.name if isinstance(meaning, External) else None

        supplied = takes_keys + (function.receiver is not None)
        implementation = Implementation(function.node, function.location, qualified_name, supplied)
        own = defaults_of(function.node.args)
        for name, [node, *_] in implementation.names.items() if function.scope.parent else ():
            if name not in own and not function.scope.is_global(name):
                value = self._evaluator.meaning(node, function.scope)
                if isinstance(value, Constant):
                    implementation.flags[name] = bool(value.value)
        return implementation

    def _has_out_wrapper(self, registration: PythonRegistration, function: Function) -> bool:
        """Whether `out_wrapper` alone stands between. The tables give it the out arguments under any name."""
        match getattr(function.node, "decorator_list", ()):
            case [*_, outer, ast.Call(ast.Name("out_wrapper") | ast.Attribute(attr="out_wrapper"), keywords=keywords)]:
                return outer is registration.call.node and all(each.arg != "pass_is_out" for each in keywords)
        return False


def _shape(declaration: Declaration) -> object:
    """All that a Python function can notice of a schema."""
    schema = declaration.schema
    positional = tuple((each.default, each.is_write) for each in schema.positional)
    return (
        positional,
        tuple(each.parameter for each in schema.keyword_only),
        tuple(each.type for each in schema.returns),
    )
