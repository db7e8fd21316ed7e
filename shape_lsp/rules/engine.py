"""Runs checks. A format lists them for each of its subjects: an argument, an entry, a family, the whole file."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Generic, NamedTuple

from shape_lsp import failures
from shape_lsp.limits import MAX_FINDINGS
from shape_lsp.model.entry import Entry, Place
from shape_lsp.rules.rule import ERROR, WARNING, Check, Report, Severity, Subject
from shape_lsp.workspace.snapshot import Snapshot


class Result(NamedTuple):
    check: Check[...]
    severity: Severity
    report: Report


class FirstOf(Generic[Subject]):
    """Checks that explain the same kind of mistake, the most specific first. Only the first that reports is heard."""

    def __init__(self, *checks: Check[Subject]) -> None:
        self.checks = checks


class Checks(Generic[Subject]):
    """The checks of one kind of subject, in the order in which they run."""

    def __init__(self, *steps: Check[Subject] | FirstOf[Subject]) -> None:
        #: Each check, with those that come before it in its `FirstOf`.
        self._steps: list[tuple[Check[Subject], tuple[Check[Subject], ...]]] = []
        for step in steps:
            checks = step.checks if isinstance(step, FirstOf) else (step,)
            self._steps += [(check, checks[:index]) for index, check in enumerate(checks)]

    def __iter__(self) -> Iterator[Check[Subject]]:
        return (check for check, _ in self._steps)

    def where(self, condition: Callable[[Check[Subject]], bool]) -> Checks[Subject]:
        chosen: Checks[Subject] = Checks()
        chosen._steps = [step for step in self._steps if condition(step[0])]
        return chosen

    def run(self, *subject: Subject.args, **named: Subject.kwargs) -> list[Result]:
        results: list[Result] = []
        for check, earlier in self._steps:
            try:
                for report in check.function(*subject):  # type: ignore[call-arg]
                    severity = WARNING if report.accepted and check.severity is ERROR else check.severity
                    if not (earlier and _is_explained(severity, earlier, results)):
                        results.append(Result(check, severity, report))
                    if len(results) > MAX_FINDINGS:
                        return results
            except Exception as error:
                failures.report(f"The rule {check.name} failed; the other rules still report.", error)
        return results


def _is_explained(severity: Severity, earlier: tuple[Check[...], ...], results: list[Result]) -> bool:
    """An earlier warning never hides an error."""
    return any(each.check in earlier and (each.severity is ERROR or severity is not ERROR) for each in results)


class FileChecker(ABC):
    """Hands the subjects of one format to their checks. It lives as long as its file, so it may remember results."""

    #: All that it runs. `shape-lsp rule` and the docs take the rules from here.
    checks: ClassVar[tuple[Checks[Any], ...]]

    def __init__(self, shortcuts: bool) -> None:
        #: Whether it may skip checks that can have nothing to say. The findings are the same either way.
        self.shortcuts = shortcuts

    @classmethod
    def all_lists(cls) -> tuple[Checks[Any], ...]:
        """`checks`, and those that it loads only when a file needs them."""
        return cls.checks

    @abstractmethod
    def check(self, snapshot: Snapshot) -> list[Result]: ...


def without_repeats(results: list[Result]) -> list[Result]:
    """Drops a report that repeats another, and a warning on text that already has an error."""
    if len(results) > MAX_FINDINGS:  # A run may have stopped early, which the checker tells by their number.
        return results
    errors: dict[Entry, list[Place]] = {}
    for result in results:
        if result.severity is ERROR and isinstance(place := result.report.place, Place):
            errors.setdefault(place.entry, []).append(place)
    kept = {}
    for result in results:
        place = result.report.place
        near = errors.get(place.entry, ()) if isinstance(place, Place) and result.severity is not ERROR else ()
        if not (near and any(place.span.overlaps(error.span) for error in near)):
            kept[place, result.report.message] = result
    return list(kept.values())
