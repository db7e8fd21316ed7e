"""Applies fixes until none is left."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections.abc import Callable
from typing import NamedTuple

from shape_lsp.rules.checker import Checker, Finding, finding_of, shown
from shape_lsp.rules.resolving import ResolvedFix
from shape_lsp.rules.rule import ERROR
from shape_lsp.text import Document, Edit, Span
from shape_lsp.workspace.snapshot import Snapshot

#: One entry rarely needs more than four; this only bounds a loop of fixes that keeps growing the text.
_MAX_ROUNDS = 50
#: How many checks a round may spend on finding the fixes that would make an error.
_MAX_TRIALS = 100
_UNREADABLE = ("yaml-syntax", "python-syntax")
#: From a file's findings to those that may be fixed.
Choose = Callable[[Snapshot, list[Finding]], list[Finding]]


class _Checked(NamedTuple):
    document: Document
    #: Each with whether its finding is an error.
    fixes: list[tuple[ResolvedFix, bool]]
    #: The rule of each error, even of one that settings or comments hide: PyTorch would still refuse it.
    errors: list[str]

    def is_worse_than(self, other: _Checked, may_uncover: bool) -> bool:
        """Fixing an error may uncover others that it hid. Nothing may leave the file harder to read."""
        if any(self.errors.count(rule) > other.errors.count(rule) for rule in _UNREADABLE):
            return True
        return not may_uncover and len(self.errors) > len(other.errors)


def fixed(snapshot: Snapshot, checker: Checker, allow_unsafe: bool, choose: Choose | None = None) -> Document:
    """The file with its fixes applied. A guess waits until no safe fix is left, which may take away its reason."""

    def check(document: Document) -> _Checked:
        edited = snapshot.edited(document)
        results = checker.results(edited)
        findings = [finding_of(edited, each) for each in shown(edited, results, to_fix=True)]
        fixes = ((each.fix, each.severity is ERROR) for each in (choose(edited, findings) if choose else findings))
        wanted = [(fix, is_error) for fix, is_error in fixes if fix and fix.is_automatic]
        return _Checked(document, wanted, [each.check.name for each in results if each.severity is ERROR])

    def with_harmless(before: _Checked, fixes: list[ResolvedFix], are_for_errors: bool) -> _Checked:
        """All at once if that does no harm, or else each half on its own."""
        best, batches = before, [_without_overlaps(fixes)]
        kept: list[Edit] = []
        for _ in range(_MAX_TRIALS):
            if not batches:
                break
            batch = batches.pop()
            edits = kept + [edit for fix in batch for edit in fix.edits]
            after = check(before.document.edited(edits))
            if not after.is_worse_than(best, may_uncover=are_for_errors):
                best, kept = after, edits
            elif middle := len(batch) // 2:
                batches += [batch[middle:], batch[:middle]]
        return best

    def step(before: _Checked) -> _Checked:
        for is_safe in (True, False) if allow_unsafe else (True,):
            for for_errors in (True, False):
                fixes = [fix for fix, is_error in before.fixes if (fix.is_safe, is_error) == (is_safe, for_errors)]
                if fixes and (after := with_harmless(before, fixes, for_errors)).document.text != before.document.text:
                    return after
        return before

    state = check(snapshot.document)
    seen: set[str] = set()
    while state.document.text not in seen and len(seen) < _MAX_ROUNDS:
        seen.add(state.document.text)
        state = step(state)
    return state.document


def _without_overlaps(fixes: list[ResolvedFix]) -> list[ResolvedFix]:
    """A fix that touches an earlier one waits for the next round."""
    chosen = []
    taken: list[Span] = []

    def is_free(span: Span) -> bool:
        index = bisect_left(taken, span.start, key=lambda each: each.end)
        return index == len(taken) or taken[index].start > span.end

    for fix in sorted(fixes, key=lambda each: (each.edits[0].span, each.title)):
        if all(is_free(edit.span) for edit in fix.edits):
            chosen.append(fix)
            for edit in fix.edits:
                insort(taken, edit.span)
    return chosen
