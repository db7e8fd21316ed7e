"""Reports and fixes about a string that may be put together elsewhere."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.registered import Argument, LibraryCall
from shape_lsp.formats.python_operators.texts import Text
from shape_lsp.model.release import Release
from shape_lsp.rules.rule import Report, Reports
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Location, Span

CallCheck = Callable[[PythonFile, LibraryCall, Release], Reports]


def when_reached(check: CallCheck) -> CallCheck:
    """For a check of what fails whenever the call runs. The call's guard decides how much that says."""

    @wraps(check)
    def guarded(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
        for report in check(file, call, release):
            yield from call.guard.weakened(report)

    return guarded


def title_of(call: LibraryCall) -> str:
    """The function as its user knows it."""
    return quote(call.name.removesuffix("(lib)").removeprefix("CustomOp."))


def report_in_string(
    argument: Argument, text: Text, part: Span, message: str, new: str | None = None, *, safe: bool = False
) -> Report:
    """On a part of a string, if the argument spells it, and then with the fix that writes `new` there."""
    document, around = argument.location
    string = text.string_in(argument.location)
    span = string.locate(part)
    if not (argument.node and around.start <= span.start <= span.end <= around.end):
        return Report(argument.location, message)  # A constant may serve other calls too.
    report = Report(Location(document, span if span.start < span.end else around), message)
    edits = [] if new is None else [(Location(document, at), each) for at, each in string.edits(part, new)]
    title = f"Write {quote(new.strip())}" if new and new.strip() else "Remove it"
    return report.fixed_by(title, *edits, safe=safe) if edits else report
