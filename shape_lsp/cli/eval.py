"""`shape-lsp eval`"""

from __future__ import annotations

import json
import re
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from shape_lsp.cli.main import COULD_NOT_RUN
from shape_lsp.cli.project import add_project_arguments, open_project, workspace_for
from shape_lsp.cli.terminal import complain, printable, shown_path
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.interpreter.arguments import WrongCall, bind, read_literal
from shape_lsp.formats.shape_functions.interpreter.limits import Stop, Unsupported
from shape_lsp.formats.shape_functions.interpreter.program import Program
from shape_lsp.formats.shape_functions.interpreter.results import shapes_from
from shape_lsp.ide.runnable import Runnable, runnables_named
from shape_lsp.syntax.problem import quote

#: By the number of functions: for each, its field in JSON and its lead in text.
_ROLES = {1: [("shapes", "")], 2: [("lower_bounds", "at least "), ("upper_bounds", "at most ")]}
_MOST_CALLERS = 5


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("operator", metavar="OPERATOR", help="[namespace::]name[.overload]")
    add("arguments", nargs="*", metavar="ARGUMENT", help="a Python literal or name=literal; a tensor is its shape")
    add_project_arguments(parser)
    add("--output-format", choices=("text", "json"), default="text")


def run(options: Namespace) -> int:
    snapshot = open_project(workspace_for(options))
    choices = runnables_named(snapshot, options.operator)
    try:
        positional, named = _read_arguments(options.arguments)
        chosen = _first_that_fits(choices, positional, named)
    except WrongCall as error:
        complain(str(error))
        for choice in choices:
            print(printable(f"  {choice.full_schema}"), file=sys.stderr)
        return COULD_NOT_RUN

    program = Program(snapshot.project.files_of(ShapeFile))
    try:
        # Each function gets arguments of its own, in case one changes them.
        answers = [
            shapes_from(program, function, chosen.schema, bind(chosen.schema, positional, named))
            for function in chosen.functions()
        ]
    except Stop as stop:
        if options.output_format == "json" and not isinstance(stop, Unsupported):
            print(json.dumps({"error": str(stop)}))
        else:
            _print_stop(stop)
        return COULD_NOT_RUN if isinstance(stop, Unsupported) else 1

    roles = list(zip(_ROLES[len(answers)], answers, strict=True))
    if options.output_format == "json":
        print(json.dumps({field: shapes for (field, _), shapes in roles}))
    else:
        for (_, lead), shapes in roles:
            print(lead + ", ".join(map(repr, shapes)))
    return 0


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


def _first_that_fits(choices: list[Runnable], positional: list[Any], named: dict[str, Any]) -> Runnable:
    complaints = []
    for choice in choices:
        try:
            bind(choice.schema, positional, named)
        except WrongCall as error:
            complaints.append(f"{choice.schema.name.text}: {error}")
        else:
            return choice
    raise WrongCall(" ".join(complaints))


def _print_stop(stop: Stop) -> None:
    complain(str(stop))
    for index, (document, span) in enumerate(stop.traceback[: _MOST_CALLERS + 1]):
        line = document.line_of(span.start)
        address = f"{'called from' if index else 'at'} {shown_path(document.path)}:{line + 1}"
        print(printable(f"  {address}"), file=sys.stderr)
        print(printable(f"    {document.line_span(line).of(document.text).strip()[:200]}"), file=sys.stderr)
