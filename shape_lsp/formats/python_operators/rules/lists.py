"""The checks of one call of `torch.library`, and those of a whole module."""

from __future__ import annotations

from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.registered import LibraryCall
from shape_lsp.formats.python_operators.rules import arguments, lifetime, names_and_keys, order
from shape_lsp.model.release import Release
from shape_lsp.rules.engine import Checks, FirstOf
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.python import syntax_problem
from shape_lsp.workspace.project import Project


@rule("python-syntax", ERROR)
def not_read(file: PythonFile) -> Reports:
    if file.module.error and not file.problems:
        message = "This file is not checked: the Python that runs shape-lsp cannot read this line. A later one may."
        yield Report(file.at(syntax_problem(file.document, file.module.error).span), message, accepted=True)


UNREAD: Checks[[PythonFile]] = Checks(not_read)
LIBRARY_CALL: Checks[[PythonFile, LibraryCall, Release]] = Checks(
    FirstOf(
        arguments.too_new,
        arguments.not_an_operator,
        arguments.arguments_do_not_fit,
        arguments.not_a_function,
        names_and_keys.not_a_name,
        names_and_keys.refused_namespace,
        names_and_keys.misshapen_schema,
        arguments.unknown_choice,
    ),
    names_and_keys.unknown_key,
    names_and_keys.wrong_library,
)
MODULE: Checks[[PythonFile, Project]] = Checks(
    order.registered_too_early,
    order.fake_of_composite,
    order.registered_again,
    order.gradient_is_refused,
    lifetime.collected_library,
)
