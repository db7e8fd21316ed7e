"""Code actions: fixes, ignore comments, and new variants."""

from __future__ import annotations

import ast
import difflib
import re
from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from shape_lsp.ide.cursor import entry_at, operator_at
from shape_lsp.ide.operators.variants import variant_fixes
from shape_lsp.ide.proposals import Change
from shape_lsp.ide.refactoring.propagate import update_the_rest
from shape_lsp.ide.shape_stub import shape_stub
from shape_lsp.rules.checker import Finding, resolve_fix
from shape_lsp.rules.ignores import UNUSED_IGNORE, entry_starts
from shape_lsp.text import Document, Edit, Span, common_length
from shape_lsp.workspace.workspace import Snapshot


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
    for finding in {each.rule: each for each in here if each.rule != UNUSED_IGNORE}.values():
        if edit := _ignore_comment(snapshot, finding):
            found.append(Action(Purpose.FIX, Change(f"Ignore `{finding.rule}` here", {document: [edit]}), finding))
    changes = [update_the_rest(snapshot, span.start), *_additions(snapshot, span.start)]
    return found + [Action(Purpose.REFACTOR, change) for change in changes if change]


def _additions(snapshot: Snapshot, offset: int) -> list[Change]:
    file, entry = snapshot.operators, entry_at(snapshot, offset)
    if not (file and entry and entry.schema):
        return []
    remedies = (resolve_fix(snapshot, fix) for fix in variant_fixes(file, entry))
    changes = [Change(remedy.title, {snapshot.document: list(remedy.edits)}) for remedy in remedies if remedy]
    named = operator_at(snapshot, file.locate(entry.at_name()).span.start)
    stub = named and shape_stub(snapshot, named[1])
    return [*changes, stub] if stub else changes


def _ignore_comment(snapshot: Snapshot, finding: Finding) -> Edit | None:
    """A comment on a line of its own, above the entry or the statement."""
    document = snapshot.document
    line = _line_to_annotate(snapshot, finding.location.span.start)
    if line is None:
        return None
    start, end = document.line_span(line)
    if document.text.startswith("\ufeff", start):
        start += 1
    indent = re.split(r"\S", document.text[start:end])[0]
    return Edit(Span(start, start), f"{indent}# shape-lsp: ignore[{finding.rule}]{document.line_end}")


def _line_to_annotate(snapshot: Snapshot, offset: int) -> int | None:
    document = snapshot.document
    if snapshot.shape_file and document.path.suffix == ".py":
        line = document.line_of(offset)
        nodes = (node for top in snapshot.shape_file.statements for node in ast.walk(top))
        statements = [node for node in nodes if isinstance(node, ast.stmt)]
        around = [node for node in statements if node.lineno - 1 <= line < (node.end_lineno or 0)]
        return max((node.lineno - 1 for node in around), default=None)
    starts = entry_starts(snapshot)
    if not starts:
        return None
    return document.line_of(max((start for start in starts if start <= offset), default=0))


def rewrite_action(before: Document, after: Document) -> Action | None:
    """Turns one text into the other line by line, so that the editor's cursor and folds stay where they are."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", document.text) for document in (before, after))
    head = common_length(old, new)
    tail = common_length(old[head:][::-1], new[head:][::-1])
    offsets = [0, *accumulate(map(len, old))]
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    edits = [
        Edit(Span(offsets[head + start], offsets[head + end]), "".join(new[new_start:new_end]))
        for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]
    return Action(Purpose.FIX_ALL, Change("Apply all safe shape-lsp fixes", {before: edits})) if edits else None
