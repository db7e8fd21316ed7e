"""What keeps a file of shape functions, a C++ table or torch-mlir's library from being read."""

from __future__ import annotations

from shape_lsp.rules.rule import ERROR, Report, Reports, snapshot_rule
from shape_lsp.syntax.problem import Fault
from shape_lsp.text import Location
from shape_lsp.workspace.workspace import Snapshot


def _problems(snapshot: Snapshot, fault: Fault) -> Reports:
    sources = snapshot.sources
    file = snapshot.shape_file or (sources and (sources.own_table or sources.own_mlir))
    for problem in file.problems if file else ():
        if problem.fault is fault:
            yield Report(Location(snapshot.document, problem.span), problem.message)


@snapshot_rule("python-syntax", ERROR)
def python_syntax(snapshot: Snapshot) -> Reports:
    """A file of shape functions is not valid Python.

    Bad:
        def same(self: list[int])
            return list(self)
    Good:
        def same(self: list[int]):
            return list(self)
    """
    return _problems(snapshot, Fault.SYNTAX)


@snapshot_rule("merge-conflict")
def conflict_in_shapes(snapshot: Snapshot) -> Reports:
    return _problems(snapshot, Fault.CONFLICT)


@snapshot_rule("limit-exceeded")
def shapes_past_a_limit(snapshot: Snapshot) -> Reports:
    return _problems(snapshot, Fault.LIMIT)
