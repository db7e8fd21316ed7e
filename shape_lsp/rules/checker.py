"""A snapshot's findings. The editor and the command line both get them here."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from shape_lsp.limits import MAX_FINDINGS
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.ignores import Ignore, find_ignores, unused_ignore
from shape_lsp.rules.resolving import ResolvedFix, fix_of
from shape_lsp.rules.rule import ERROR, Report, Reports, Severity, rule
from shape_lsp.text import Location, Span
from shape_lsp.workspace.formats import load
from shape_lsp.workspace.snapshot import Snapshot

#: The rules that compare entries with C++. In an operator file, they run only when an index of that is at hand.
KERNEL_RULES = (
    "missing-kernel",
    "unknown-kernel",
    "duplicate-kernel",
    "kernel-linkage",
    "kernel-signature",
    "kernel-parameter-order",
)
#: These say that a file was not wholly checked, so neither `min-severity` nor `--since` hides them.
INCOMPLETE_RULES = ("limit-exceeded", "operators-not-found")
#: It runs only when the file has a base revision.
BREAKING_CHANGE = "breaking-change"


class Finding(NamedTuple):
    location: Location
    severity: Severity
    rule: str
    message: str
    related: tuple[tuple[Location, str], ...]
    fix: ResolvedFix | None


class Checker:
    def __init__(self, shortcuts: bool = True) -> None:
        """Without `shortcuts`, every check runs on every subject each time. That is slow, and gives the same."""
        self._shortcuts = shortcuts
        self._checkers: dict[tuple[Path, str], FileChecker] = {}

    def findings(self, snapshot: Snapshot) -> list[Finding]:
        """The findings in the snapshot's own file, in the order of the text."""
        return sorted((finding_of(snapshot, each) for each in self.reported(snapshot)), key=_order)

    def reported(self, snapshot: Snapshot) -> list[Result]:
        """What `findings` is made from, in any order. A result that an edit leaves alone stays one object."""
        return shown(snapshot, self.results(snapshot))

    def results(self, snapshot: Snapshot) -> list[Result]:
        """What the checks report, before settings and ignore comments have their say."""
        results = []
        for name in filter(None, (each.checker for each in snapshot.formats)):
            key = snapshot.document.path, name
            if key not in self._checkers or not self._shortcuts:
                self._checkers[key] = load(name)(self._shortcuts)
            results += self._checkers[key].check(snapshot)
        return results

    def retain(self, paths: Collection[Path]) -> None:
        """Frees what was remembered of every other file."""
        self._checkers = {key: each for key, each in self._checkers.items() if key[0] in paths}


def shown(snapshot: Snapshot, results: list[Result], to_fix: bool = False) -> list[Result]:
    """What settings and ignore comments leave of the results. A rule that is selected by name is fixed even unseen."""
    is_cut = len(results) > MAX_FINDINGS
    if is_cut:
        results = sorted(results, key=lambda each: snapshot.locate(each.report.place).span)[:MAX_FINDINGS]
    results = _after_ignores(snapshot, results)
    disabled = {name for name in {each.check.name for each in results} if not snapshot.settings.enables(name)}
    enabled = [each for each in results if each.check.name not in disabled]
    if hidden := snapshot.settings.hidden_severities:
        kept = {*INCOMPLETE_RULES, *(filter(snapshot.settings.asks_for, RULES) if to_fix else ())}
        enabled = [each for each in enabled if each.severity not in hidden or each.check.name in kept]
    # Whatever is selected, a check that has stopped early must not pass for a whole one.
    return enabled + Checks(_stopped_early).run(snapshot) if is_cut else enabled


@rule("limit-exceeded", ERROR)
def _stopped_early(snapshot: Snapshot) -> Reports:
    message = f"The check stops after {MAX_FINDINGS:,} findings. Fix these, or set the right `torch-version`."
    yield Report(Location(snapshot.document, Span(0, 0)), message)


def _order(finding: Finding) -> tuple[Span, str, str]:
    return finding.location.span, finding.rule, finding.message


def _after_ignores(snapshot: Snapshot, results: list[Result]) -> list[Result]:
    """The results that no comment silences, and a hint for each comment that silences nothing."""
    ignores = find_ignores(snapshot)
    if not ignores:
        return results

    def key(result: Result) -> tuple[str, int]:
        return result.check.name, snapshot.locate(result.report.place).span.start

    results = sorted(results, key=key)
    keys = [*map(key, results)]
    silenced: set[tuple[int, int]] = set()
    unused: list[Ignore] = []
    for ignore in ignores:
        first, end = (bisect_left(keys, (ignore.rule, offset)) for offset in ignore.target)
        silenced.add((first, end))
        if first == end and _has_run(snapshot, ignore.rule):
            unused.append(ignore)
    dropped = {index for first, end in silenced for index in range(first, end)}
    kept = [result for index, result in enumerate(results) if index not in dropped]
    return kept + Checks(unused_ignore).run(snapshot, unused, RULES)


def _has_run(snapshot: Snapshot, name: str) -> bool:
    if name == BREAKING_CHANGE:
        return snapshot.settings.enables(name) and snapshot.base is not None
    return name not in KERNEL_RULES or bool(snapshot.kernels and snapshot.kernels.is_complete)


def finding_of(snapshot: Snapshot, result: Result) -> Finding:
    check, severity, report = result
    related = tuple([(snapshot.locate(place), message) for place, message in report.related if place != report.place])
    fix = fix_of(snapshot, result)
    return Finding(snapshot.locate(report.place), severity, check.name, report.message, related, fix)
