"""Runs the checks of a scope on one subject."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

from shape_lsp import failures
from shape_lsp.limits import MAX_FINDINGS
from shape_lsp.model.entry import Entry, Place
from shape_lsp.rules.rule import ERROR, Check, Dialect, Report, Scope, Severity

Traits = tuple[str, ...] | frozenset[str]


class Result(NamedTuple):
    check: Check
    severity: Severity
    report: Report


@lru_cache(maxsize=4096)
def plan(scope: Scope[...], traits: Traits = (), is_legacy: bool = False) -> list[Check]:
    other, met = Dialect.MODERN if is_legacy else Dialect.LEGACY, {None, *traits}
    return [check for check in scope.checks if check.needs in met and check.dialect is not other]


def run(checks: list[Check], *subject: Any) -> list[Result]:
    results: list[Result] = []
    for check in checks:
        try:
            for report in check.function(*subject):
                result = Result(check, check.severity_of(report), report)
                if not (check.topic and _is_spoken_for(result, results)):
                    results.append(result)
                if len(results) > MAX_FINDINGS:
                    return results
        except Exception as error:
            failures.report(f"The rule {check.name} failed; the other rules still report.", error)
    return results


def _is_spoken_for(result: Result, earlier: list[Result]) -> bool:
    """Another check of its topic has reported. An earlier warning never hides an error."""
    check = result.check
    spoken = {each.severity for each in earlier if each.check.topic == check.topic and each.check is not check}
    return ERROR in spoken if result.severity is ERROR else bool(spoken)


def without_echoes(results: list[Result]) -> list[Result]:
    """Drops a report that repeats another, and a warning on text that already has an error."""
    if len(results) > MAX_FINDINGS:  # `run` may have stopped early, which the checker tells by their number.
        return results
    errors: dict[Entry, list[Place]] = {}
    for result in results:
        if result.severity is ERROR and isinstance(place := result.report.place, Place):
            errors.setdefault(place.entry, []).append(place)
    kept = {}
    for result in results:
        place = result.report.place
        near = errors.get(place.entry, ()) if isinstance(place, Place) and result.severity is not ERROR else ()
        if not any(place.span.overlaps(error.span) for error in near):
            kept[place, result.report.message] = result
    return list(kept.values())
