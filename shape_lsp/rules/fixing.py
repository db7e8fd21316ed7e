"""Applies fixes until none is left."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from shape_lsp.rules.checker import Checker, Finding, ResolvedFix
from shape_lsp.rules.rule import ERROR
from shape_lsp.text import Document, Edit
from shape_lsp.workspace.kernel_index import KernelIndex
from shape_lsp.workspace.workspace import Workspace

#: One entry rarely needs more than four; this only bounds a loop of fixes that keeps growing the text.
_MAX_ROUNDS = 50
#: How many fixes of warnings are tried one by one, when together they would make an error.
_MAX_TRIALS = 100


def fixed(
    workspace: Workspace, checker: Checker, path: Path, allow_unsafe: bool, kernels: KernelIndex | None = None
) -> Document:
    """The file with its fixes applied. The workspace is left as it was."""
    opened = workspace.files.open
    original = opened.get(path)

    def findings_of(document: Document) -> list[Finding]:
        opened[path] = document
        return checker.findings(workspace.snapshot(path, with_shapes=False), kernels)

    def fixes(findings: Iterable[Finding]) -> list[ResolvedFix]:
        return [each.fix for each in findings if each.fix and (each.fix.is_safe or allow_unsafe)]

    def step(document: Document) -> Document:
        findings = findings_of(document)
        errors = [each for each in findings if each.severity is ERROR]
        if remedies := fixes(errors):
            return _applied(document, remedies)
        # PyTorch accepts what is left to fix, and has to accept the result.
        remedies = fixes(findings)
        for attempt in [remedies, *([remedy] for remedy in remedies[:_MAX_TRIALS])] if remedies else ():
            changed = _applied(document, attempt)
            if sum(each.severity is ERROR for each in findings_of(changed)) <= len(errors):
                return changed
        return document

    document = workspace.files.read(path)
    seen: set[str] = set()
    try:
        while document.text not in seen and len(seen) < _MAX_ROUNDS:
            seen.add(document.text)
            document = step(document)
    finally:
        opened.pop(path, None)
        if original:
            opened[path] = original
    return document


def _applied(document: Document, remedies: list[ResolvedFix]) -> Document:
    """A fix that touches an earlier one waits for the next round."""
    edits: list[Edit] = []
    reached = -1
    for remedy in sorted(remedies, key=lambda each: each.edits[0].span):
        if remedy.edits[0].span.start > reached:
            edits += remedy.edits
            reached = max(edit.span.end for edit in remedy.edits)
    return document.edited(edits)
