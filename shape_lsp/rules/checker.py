"""A snapshot's findings. The editor and the command line both get them here."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shape_lsp.formats.native_functions.rules.checker import OperatorChecker
from shape_lsp.formats.native_functions.rules.kernels import kernel_rule
from shape_lsp.limits import MAX_FINDINGS
from shape_lsp.model.entry import Place
from shape_lsp.rules import rule
from shape_lsp.rules.all_rules import load_rules
from shape_lsp.rules.ignores import UNUSED_IGNORE, find_ignores, unused_ignore
from shape_lsp.rules.rule import ERROR, HINT, Fix, Report, Severity
from shape_lsp.rules.running import Result, plan, run
from shape_lsp.text import Edit, Location, Span
from shape_lsp.workspace.kinds import FileKind
from shape_lsp.workspace.workspace import Snapshot

if TYPE_CHECKING:
    from shape_lsp.workspace.kernel_index import KernelIndex


#: The one rule that runs only when an index of the C++ is at hand.
MISSING_KERNEL = "missing-kernel"


class ResolvedFix(NamedTuple):
    """A fix as edits of the finding's document."""

    title: str
    edits: tuple[Edit, ...]
    is_safe: bool


class Finding(NamedTuple):
    location: Location
    severity: Severity
    rule: str
    message: str
    related: tuple[tuple[Location, str], ...]
    fix: ResolvedFix | None


class Checker:
    def __init__(self) -> None:
        self._operator_checkers: dict[Path, OperatorChecker] = {}

    def findings(self, snapshot: Snapshot, kernels: KernelIndex | None = None) -> list[Finding]:
        """The findings in the snapshot's own file, in the order of the text. `missing-kernel` needs an index."""
        results = self._run(snapshot, kernels)
        found = [_finding(snapshot, check.name, severity, report) for check, severity, report in results[:MAX_FINDINGS]]
        enabled = [
            each
            for each in _after_ignores(snapshot, found, kernels is not None)
            if snapshot.settings.enables(each.rule)
        ]
        # Whatever is selected, a check that has stopped early must not pass for a whole one.
        if len(results) > MAX_FINDINGS:
            message = f"The check stops after {MAX_FINDINGS:,} findings. Mend these, or set the right `torch-version`."
            enabled.append(Finding(Location(snapshot.document, Span(0, 0)), ERROR, "limit-exceeded", message, (), None))
        return sorted(enabled, key=lambda finding: (finding.location.span, finding.rule))

    def retain(self, paths: Collection[Path]) -> None:
        """Frees what was remembered of every other file."""
        self._operator_checkers = {path: each for path, each in self._operator_checkers.items() if path in paths}

    def _run(self, snapshot: Snapshot, kernels: KernelIndex | None) -> list[Result]:
        load_rules(snapshot.kind)
        results = run(plan(rule.snapshot_rule), snapshot)
        operators = snapshot.operators
        if snapshot.kind is FileKind.OPERATORS and operators:
            checker = self._operator_checkers.get(operators.document.path)
            if checker is None or checker.release != operators.release:
                checker = self._operator_checkers[operators.document.path] = OperatorChecker(operators.release)
            results += checker.check(operators)
            if kernels:
                results += run(plan(kernel_rule), operators, kernels)
        elif snapshot.shape_file:
            results += run(plan(rule.shape_file_rule), snapshot.shape_file, operators)
        return results


def _after_ignores(snapshot: Snapshot, findings: list[Finding], has_kernels: bool) -> list[Finding]:
    """The findings that no comment silences, and a hint for each comment that silences nothing."""
    ignores = find_ignores(snapshot)
    used = {each for each in ignores if each.rule == MISSING_KERNEL and not has_kernels}
    kept = []
    for finding in findings:
        silencing = [each for each in ignores if each.rule == finding.rule and each.covers(finding.location.span)]
        used.update(silencing)
        if not silencing:
            kept.append(finding)
    hints = unused_ignore(snapshot, [each for each in ignores if each not in used])
    return kept + [_finding(snapshot, UNUSED_IGNORE, HINT, report) for report in hints]


def _locate(snapshot: Snapshot, place: Place | Location) -> Location:
    if isinstance(place, Location):
        return place
    assert snapshot.operators
    return snapshot.operators.locate(place)


def resolve_fix(snapshot: Snapshot, fix: Fix | None) -> ResolvedFix | None:
    if fix is None or not fix.can_be_written():
        return None
    line_end = snapshot.document.line_end
    edits = sorted(Edit(_locate(snapshot, place).span, text.replace("\n", line_end)) for place, text in fix.edits)
    return ResolvedFix(fix.title, tuple(edits), fix.is_safe)


def _finding(snapshot: Snapshot, name: str, severity: Severity, report: Report) -> Finding:
    related = tuple((_locate(snapshot, place), message) for place, message in report.related if place != report.place)
    return Finding(
        _locate(snapshot, report.place), severity, name, report.message, related, resolve_fix(snapshot, report.fix)
    )
