"""`shape-lsp eval`"""

from __future__ import annotations

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

from shape_lsp.cli.lookup import custom_named, near_custom
from shape_lsp.cli.main import COULD_NOT_RUN
from shape_lsp.cli.options import add_project_arguments
from shape_lsp.cli.project import NoOperatorsError, open_custom, open_project, workspace_for
from shape_lsp.cli.terminal import complain, printable, shown_path
from shape_lsp.formats.python_operators.running.fakes import Fake, fakes_of
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.interpreter.arguments import WrongCall, bind, first_that_fits, read_literal
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Stop, Unsupported
from shape_lsp.formats.shape_functions.interpreter.program import Program
from shape_lsp.formats.shape_functions.interpreter.results import shapes_from
from shape_lsp.ide.overview import UnknownOperatorError
from shape_lsp.ide.runnable import Runnable, runnables_named
from shape_lsp.model.symbols import ATEN, OperatorId, with_namespace
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import OperatorName, Schema
from shape_lsp.text import Location
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.snapshot import Snapshot

#: By the number of functions: for each, its field in JSON and its lead in text.
_ROLES = {1: [("shapes", "")], 2: [("lower_bounds", "at least "), ("upper_bounds", "at most ")]}
_MAX_CALLERS = 5


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("operator", metavar="OPERATOR", help="[namespace::]name[.overload]")
    add("arguments", nargs="*", metavar="ARGUMENT", help="a Python literal or name=literal; a tensor is its shape")
    add_project_arguments(parser)
    add("--output-format", choices=("text", "json"), default="text")


def run(options: Namespace) -> int:
    snapshot, choices = _choices(options)
    try:
        positional, named = _read_arguments(options.arguments)
        chosen = first_that_fits(choices, positional, named)
    except WrongCall as error:
        complain(str(error))
        for choice in choices:
            schema = choice.schema
            _note(f"  {choice.namespace}::{schema.text[schema.name_span.start :].strip()}")
        return COULD_NOT_RUN

    budgets: list[Budget] = []
    answers, skipped, stop = [], [], None
    try:
        if isinstance(chosen, Fake):
            budgets.append(Budget())
            outcome = chosen.run(snapshot.project.sources, budgets[0], positional, named)
            answers, skipped = [outcome.value], outcome.skipped
        else:
            program = Program(snapshot.project.files_of(ShapeFile))
            for function in chosen.functions():
                budgets.append(Budget())
                # Each function gets arguments of its own, in case one changes them.
                arguments = bind(chosen.schema, positional, named)
                answers.append(shapes_from(program, function, chosen.schema, arguments, budgets[-1]))
    except Stop as error:
        stop = error

    printed = [line for budget in budgets for line in budget.printed]
    roles = [] if stop else list(zip(_ROLES[len(answers)], answers, strict=True))
    if options.output_format == "json" and not isinstance(stop, Unsupported):
        fields = {"error": stop.summary} if stop else {field: shapes for (field, _), shapes in roles}
        # Only a dynamic size is no JSON as it is.
        print(json.dumps(fields | ({"printed": printed} if printed else {}), default=lambda size: None))
    else:
        for line in printed:
            _note(line)
        if stop:
            _print_stop(stop)
        for (_, lead), shapes in roles:
            print(lead + (", ".join(map(repr, shapes)) or "()"))
    if skipped:
        complain("this holds unless one of these raises, which could not be worked out:", "note")
        _print_places(skipped, "at")
    return COULD_NOT_RUN if isinstance(stop, Unsupported) else 1 if stop else 0


def _choices(options: Namespace) -> tuple[Snapshot, Sequence[Runnable | Fake]]:
    """A bare name is ATen's if ATen has it."""
    namespace, _, name = with_namespace(options.operator).rpartition("::")
    try:
        snapshot = open_project(workspace_for(options))
        return snapshot, runnables_named(snapshot, options.operator, partial(_fits, options.arguments))
    except UserError as error:
        refusal = error
    has_no_operators = isinstance(refusal, NoOperatorsError)
    custom = open_custom(workspace_for(options)) if has_no_operators or namespace != ATEN else None
    if custom is None:
        raise refusal
    operators, id_ = custom.project.custom_operators, OperatorId.parse(name, namespace)
    if declarations := custom_named(operators, id_):
        return custom, fakes_of(operators, declarations)
    if namespace in ("", ATEN) and has_no_operators and custom.operators:  # The installed torch.
        if namespace or custom.operators.overloads(OperatorName(name), ATEN):
            return custom, runnables_named(custom, options.operator)
    elif namespace == ATEN or not (has_no_operators or (namespace and operators.in_namespace(namespace))):
        raise refusal
    raise UnknownOperatorError(options.operator, near_custom(operators, id_))


def _fits(texts: list[str], schema: Schema) -> bool:
    try:
        bind(schema, *_read_arguments(texts))
    except WrongCall:
        return False
    return True


def _read_arguments(texts: list[str]) -> tuple[list[Any], dict[str, Any]]:
    positional: list[Any] = []
    named: dict[str, Any] = {}
    for text in texts:
        if match := re.fullmatch(r"(\w+)=(.*)", text, re.DOTALL):
            if match[1] in named:
                raise WrongCall(f"{quote(match[1])} is given twice.")
            named[match[1]] = read_literal(match[2])
        elif named:
            raise WrongCall(f"{quote(text)} follows a named argument. Write its name too.")
        else:
            positional.append(read_literal(text))
    return positional, named


def _print_stop(stop: Stop) -> None:
    complain(str(stop))
    if stop.check:
        _note(f"  {stop.check.text}")
    _print_places(stop.traceback, "called from")


def _print_places(places: list[Location], lead_of_later: str) -> None:
    for index, (document, span) in enumerate(places[: _MAX_CALLERS + 1]):
        line = document.line_of(span.start)
        _note(f"  {lead_of_later if index else 'at'} {shown_path(document.path)}:{line + 1}")
        _note(f"    {document.line_span(line).of(document.text).strip()[:200]}")


def _note(text: str) -> None:
    print(printable(text), file=sys.stderr)
