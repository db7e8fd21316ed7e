"""What keeps a file of any format from being read."""

from __future__ import annotations

from functools import partial

from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.rules.engine import Checks
from shape_lsp.rules.rule import ERROR, Check, Report, Reports, rule
from shape_lsp.syntax.problem import Fault


def _problems(fault: Fault, file: ParsedFile) -> Reports:
    for problem in file.problems:
        if problem.fault is fault:
            related = ((file.at(problem.first), "The first."),) if problem.first else ()
            report = Report(file.at(problem.span), problem.message, related)
            yield report.replaced_by(problem.replacement, safe=not problem.is_guess)


@rule("not-a-list", ERROR)
def not_a_list(file: ParsedFile) -> Reports:
    """The top level of the file is a list of entries. An empty file is refused too.

    Bad:
        func: halve(Tensor self) -> Tensor

    Good:
        - func: halve(Tensor self) -> Tensor
    """
    return _problems(Fault.NOT_A_LIST, file)


@rule("python-syntax", ERROR)
def python_syntax(file: ParsedFile) -> Reports:
    """A file of shape functions or custom operators is not valid Python. Where a later Python than the one that runs
    shape-lsp may accept it, this is a warning that the file was not checked.

    Bad:
        def same(self: list[int])
            return list(self)

    Good:
        def same(self: list[int]):
            return list(self)
    """
    return _problems(Fault.SYNTAX, file)


PROBLEMS: Checks[[ParsedFile]] = Checks(
    Check(partial(_problems, Fault.YAML), "yaml-syntax", ERROR),
    Check(partial(_problems, Fault.CONFLICT), "merge-conflict", ERROR),
    Check(partial(_problems, Fault.LIMIT), "limit-exceeded", ERROR),
    Check(partial(_problems, Fault.DUPLICATE_KEY), "duplicate-key", ERROR),
    not_a_list,
    python_syntax,
)
