"""Applies fixes until none is left."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.rules.checker import Checker, Finding, ResolvedFix
from shape_lsp.rules.rule import ERROR
from shape_lsp.text import Document, Edit
from shape_lsp.workspace.snapshot import Snapshot

#: One entry rarely needs more than four; this only bounds a loop of fixes that keeps growing the text.
_MAX_ROUNDS = 50
#: How many fixes of warnings are tried one by one, when together they would make an error.
_MAX_TRIALS = 100


def fixed(snapshot: Snapshot, checker: Checker, allow_unsafe: bool) -> Document:
    """The file with its fixes applied."""

    def findings_of(document: Document) -> list[Finding]:
        return checker.findings(snapshot.edited(document))

    def fixes_in(findings: Iterable[Finding]) -> list[ResolvedFix]:
        return [each.fix for each in findings if each.fix and (each.fix.is_safe or allow_unsafe)]

    def step(document: Document) -> Document:
        findings = findings_of(document)
        errors = [each for each in findings if each.severity is ERROR]
        if fixes := fixes_in(errors):
            return _applied(document, fixes)
        # PyTorch accepts what is left to fix, and has to accept the result.
        fixes = fixes_in(findings)
        for attempt in [fixes, *([fix] for fix in fixes[:_MAX_TRIALS])] if fixes else ():
            changed = _applied(document, attempt)
            if sum(each.severity is ERROR for each in findings_of(changed)) <= len(errors):
                return changed
        return document

    document = snapshot.document
    seen: set[str] = set()
    while document.text not in seen and len(seen) < _MAX_ROUNDS:
        seen.add(document.text)
        document = step(document)
    return document


def _applied(document: Document, fixes: list[ResolvedFix]) -> Document:
    """A fix that touches an earlier one waits for the next round."""
    edits: list[Edit] = []
    reached = -1
    for fix in sorted(fixes, key=lambda each: each.edits[0].span):
        if fix.edits[0].span.start > reached:
            edits += fix.edits
            reached = max(edit.span.end for edit in fix.edits)
    return document.edited(edits)
