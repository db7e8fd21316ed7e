"""Finds the Python function that computes an operator's shapes."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any, NamedTuple

from shape_lsp.formats.decorators.file import META
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.registered import FAKE, KERNEL, PythonRegistration
from shape_lsp.formats.python_operators.running.names import decorator_names, is_plain
from shape_lsp.formats.python_operators.running.operators import run_operator
from shape_lsp.formats.python_operators.running.paths import Outcome
from shape_lsp.formats.python_operators.values import Function, now
from shape_lsp.formats.shape_functions.interpreter.arguments import bind
from shape_lsp.formats.shape_functions.interpreter.limits import Budget
from shape_lsp.model.custom_operators import CustomDeclaration, CustomOperators, Registration
from shape_lsp.model.symbols import Declaration
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.sources import Sources


class Fake(NamedTuple):
    namespace: str
    schema: Schema
    function: Function

    def run(self, sources: Sources, budget: Budget, positional: list[Any], named: dict[str, Any]) -> Outcome:
        return self.run_with(Evaluator(sources), budget, positional, named)

    def run_with(self, evaluator: Evaluator, budget: Budget, positional: list[Any], named: dict[str, Any]) -> Outcome:
        return run_operator(evaluator, budget, self.function, self.schema, bind(self.schema, positional, named))


def fakes_of(operators: CustomOperators, declarations: Sequence[Declaration]) -> list[Fake]:
    """The unnamed overload's comes first. Raises UserError, with the reason, if none can be run."""
    fakes, refusals = [], []
    for declaration in sorted(declarations, key=lambda each: bool(each.id.overload)):
        assert isinstance(declaration, CustomDeclaration)
        try:
            fakes.append(Fake(declaration.id.namespace, declaration.schema, _fake_of(operators, declaration)))
        except UserError as error:
            refusals.append(error)
    if not fakes:
        raise refusals[0]
    return fakes


def _fake_of(operators: CustomOperators, declaration: CustomDeclaration) -> Function:
    name = quote(declaration.id.qualified)
    registrations = [each for each in operators.references_to(declaration) if isinstance(each, Registration)]
    ranked = [(rank, each) for each in registrations if (rank := _rank(each))]
    if not ranked:
        raise UserError(f"{name} has no fake.")
    best = [each for rank, each in ranked if rank == max(rank for rank, _ in ranked)]
    # One name may be defined in several files, each with its own fake.
    best = [each for each in best if each.location.document.path == declaration.location.document.path] or best
    written = [each for each in best if isinstance(each, PythonRegistration)]
    if not written:
        raise UserError(f"{name} has its Meta kernel in C++, which cannot be run.")
    last = written[-1]
    rivals = (each for each in written if each.function != last.function)
    if rival := next((each for each in rivals if not _replaces(last, each)), None):
        places = " and ".join(each.location.short_address for each in (rival, last))
        raise UserError(f"{name} has several fakes, at {places}, and which one counts is not known.")
    return _function_of(last, declaration)


def fakes_registered_by(operators: CustomOperators, registrations: list[PythonRegistration]) -> list[Fake]:
    """With the schema of each operator that they serve. Raises UserError if one cannot be run."""
    pairs = [(each, declaration) for each in registrations for declaration in operators.resolve(each)]
    if not pairs:
        raise UserError(f"the project has no schema for {quote(registrations[0].id.qualified)}.")
    return [Fake(one.id.namespace, one.schema, _function_of(each, one)) for each, one in pairs]


def _function_of(fake: PythonRegistration, declaration: CustomDeclaration) -> Function:
    name = quote(declaration.id.qualified)
    if not (fake.attached and is_plain(fake.attached)):
        raise UserError(f"the fake of {name} is not a plain function of the project, so it cannot be run.")
    if not declaration.is_readable:
        raise UserError(f"the schema of {name} is not valid, or not known in full.")
    return fake.attached


def _rank(registration: Registration) -> int:
    """The highest computes the shapes. 0 for what does not."""
    if not isinstance(registration, PythonRegistration):
        return 3 if registration.table_key == "Meta" else 0
    if registration.is_fake:
        return 4 if registration.kind == FAKE else 3
    if registration.is_definition:
        return 2 if registration.call.name == "triton_op" else 0
    return int(registration.kind == KERNEL and registration.table_key == "CompositeImplicitAutograd")


def _replaces(later: PythonRegistration, earlier: PythonRegistration) -> bool:
    return later.location.document.path == earlier.location.document.path and not later.guard


def meta_function(project: Project, declaration: Declaration) -> Fake | None:
    """The function of PyTorch's that `register_meta` decorates. One that a helper makes is not found."""
    for use in project.index.uses_of(declaration):
        place = use.function if use.kind == META else None
        if place and (scope := Evaluator(project.sources).scope_at(place.document.path)):
            for node in _functions(scope.module.tree.body):
                function = Function(node, scope.module, scope, now(), is_wrapped=True)
                is_here = node.lineno == place.line_number
                if is_here and "register_meta" in decorator_names(function) and is_plain(function):
                    return Fake(declaration.id.namespace, declaration.schema, function)
    return None


def _functions(body: list[ast.stmt]) -> list[ast.FunctionDef]:
    statements = (each for outer in body for each in (outer.body if isinstance(outer, ast.If) else [outer]))
    return [each for each in statements if isinstance(each, ast.FunctionDef)]
