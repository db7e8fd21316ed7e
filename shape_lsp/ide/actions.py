"""Code actions: fixes, ignore comments, new variants and stubs."""

from __future__ import annotations

import re
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from shape_lsp.formats.custom_features import features_of
from shape_lsp.ide.derivative_stub import derivative_stub
from shape_lsp.ide.proposals import Change
from shape_lsp.ide.refactoring.editing import reason_to_leave
from shape_lsp.ide.refactoring.propagate import update_the_rest
from shape_lsp.ide.shape_stub import shape_stub
from shape_lsp.ide.variants import variant_fixes
from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.rules.checker import Finding
from shape_lsp.rules.ignores import comment_mark, item_at, unused_ignore
from shape_lsp.rules.resolving import resolve_fix
from shape_lsp.syntax.line_diff import changed_lines
from shape_lsp.text import Document, Edit, Span
from shape_lsp.workspace.formats import CONTENT_FORMATS
from shape_lsp.workspace.snapshot import Snapshot


class Purpose(Enum):
    FIX = auto()
    FIX_ALL = auto()
    REFACTOR = auto()


class Action(NamedTuple):
    purpose: Purpose
    change: Change
    finding: Finding | None = None
    is_preferred: bool = False


def actions(snapshot: Snapshot, findings: list[Finding], span: Span) -> list[Action]:
    document = snapshot.document
    here = [each for each in findings if each.location.span.start <= span.end and span.start <= each.location.span.end]
    found = [
        Action(Purpose.FIX, Change(each.fix.title, {document: list(each.fix.edits)}), each, each.fix.is_safe)
        for each in here
        if each.fix
    ]
    for finding in {each.rule: each for each in here if each.rule != unused_ignore.name}.values():
        if edit := _ignore_comment(snapshot, finding):
            found.append(Action(Purpose.FIX, Change(f"Ignore `{finding.rule}` here", {document: [edit]}), finding))
    found += _fake_actions(snapshot, span.start, here)
    if snapshot.entry_at(span.start) is None:  # The operators need not be parsed for another kind of file.
        return found
    changes = [update_the_rest(snapshot, span.start), *_additions(snapshot, span.start)]
    return found + [Action(Purpose.REFACTOR, change) for change in changes if change]


def _fake_actions(snapshot: Snapshot, offset: int, findings: list[Finding]) -> list[Action]:
    """On the line that names a custom operator in its definition."""
    document, file = snapshot.document, snapshot.file(CustomFile)
    line = document.line_span(document.line_of(offset))
    declared = [each for each in (file.declarations if file else ()) if each.location.span.overlaps(line)]
    stubs = (features_of(each).fake_stub(snapshot.project, one) for one in declared[:1] for each in CONTENT_FORMATS)
    found = []
    for stub in (each for each in stubs if each and not reason_to_leave(each.document)):
        finding = next((each for each in findings if each.rule == stub.rule), None)
        change = Change("Add a fake", {stub.document: stub.edits}, reveal=(stub.document, stub.unfinished))
        found.append(Action(Purpose.FIX if finding else Purpose.REFACTOR, change, finding))
    return found


def _additions(snapshot: Snapshot, offset: int) -> list[Change]:
    file, entry = snapshot.operators, snapshot.entry_at(offset)
    if not (file and entry and entry.schema):
        return []
    fixes = (resolve_fix(snapshot, fix) for fix in variant_fixes(file, entry))
    changes = [Change(fix.title, {snapshot.document: list(fix.edits)}) for fix in fixes if fix]
    if operator := file.operator_of(entry):
        stubs = (stub(snapshot.project, NativeDeclaration(file, operator)) for stub in (shape_stub, derivative_stub))
        changes += filter(None, stubs)
    return changes


def _ignore_comment(snapshot: Snapshot, finding: Finding) -> Edit | None:
    """A comment on a line of its own, above the entry or the statement."""
    document = snapshot.document
    item = item_at(snapshot, finding.location.span.start)
    if item is None or item.start == item.end or any(file.is_generated for file in snapshot.parsed):
        return None
    start, end = document.line_span(document.line_of(item.start))
    if document.text.startswith("\ufeff", start):
        start += 1
    indent = re.split(r"\S", document.text[start:end])[0]
    return Edit(
        Span(start, start), f"{indent}{comment_mark(snapshot)} shape-lsp: ignore[{finding.rule}]{document.line_end}"
    )


def rewrite_action(before: Document, after: Document) -> Action | None:
    """Turns one text into the other line by line, so that the editor's cursor and folds stay where they are."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", document.text) for document in (before, after))
    offsets = [0, *accumulate(map(len, old))]
    edits = [
        Edit(Span(offsets[removed.start], offsets[removed.end]), "".join(new[slice(*added)]))
        for removed, added in changed_lines(old, new)
    ]
    return Action(Purpose.FIX_ALL, Change("Apply all safe shape-lsp fixes", {before: edits})) if edits else None
