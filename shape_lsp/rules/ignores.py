"""`# shape-lsp: ignore[rule]` comments, which in C++ start with `//`."""

from __future__ import annotations

import ast
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from shape_lsp.limits import MAX_FINDINGS
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.rule import DECLARED, HINT, Report, Reports, Rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import span_of
from shape_lsp.syntax.spelling import did_you_mean
from shape_lsp.text import Location, Span
from shape_lsp.workspace.kinds import FileKind
from shape_lsp.workspace.workspace import Snapshot

UNUSED_IGNORE = "unused-ignore"
_DIRECTIVE = r"[ \t]*shape-lsp:[ \t]*ignore\b(?: ?\[(?P<rules>[^\]\r\n]*)\])?"
_ONLY_COMMENTS = r"(?:\s|(?:#|//)[^\r\n]*+)*+"


class Ignore(NamedTuple):
    """One rule named by a comment."""

    #: Empty if the comment names none.
    rule: str
    span: Span
    #: The entry or statement that it applies to.
    target: Span

    def covers(self, span: Span) -> bool:
        return self.target.start <= span.start < self.target.end


def find_ignores(snapshot: Snapshot) -> list[Ignore]:
    """No more of them than a file can have findings."""
    return list(islice(_ignores(snapshot), MAX_FINDINGS)) if "shape-lsp:" in snapshot.document.text else []


def _ignores(snapshot: Snapshot) -> Iterator[Ignore]:
    text = snapshot.document.text
    for comment in re.finditer(_comment_mark(snapshot) + _DIRECTIVE, text):
        if target := _target(snapshot, comment.start()):
            names = list(re.compile(r"[^\s,]+").finditer(text, *comment.span("rules"))) if comment["rules"] else []
            for name in names:
                yield Ignore(name[0], Span(*name.span()), target)
            if not names:
                yield Ignore("", Span(*comment.span()), target)


def _comment_mark(snapshot: Snapshot) -> str:
    return "//" if snapshot.kind is FileKind.SHAPE_TABLES else "#"


def entry_starts(snapshot: Snapshot) -> list[int]:
    """Empty for a file that is not YAML."""
    if snapshot.kind is FileKind.OPERATORS and snapshot.operators:
        return snapshot.operators.items.starts
    return snapshot.siblings.own.entry_starts if snapshot.siblings and snapshot.siblings.own else []


def _target(snapshot: Snapshot, offset: int) -> Span | None:
    """A comment applies to what it stands in or, on a line of its own, to what follows."""
    document = snapshot.document
    line = document.line_span(document.line_of(offset))
    indent = document.text[line.start : offset].lstrip("\ufeff")  # An editor may hand us the BOM.
    skipped = re.compile(_ONLY_COMMENTS).match(document.text, offset)
    following = skipped.end() if skipped and not indent.strip() else offset

    if starts := entry_starts(snapshot):
        # An indented comment after an entry's last line still belongs to that entry.
        is_above = len(indent) <= document.position(following).column
        at = following if is_above else offset
        if at >= len(document.text):
            return Span(offset, offset)
        index = max(bisect_right(starts, at), 1)
        return Span(starts[index - 1], starts[index] if index < len(starts) else len(document.text))
    if snapshot.shape_file and not snapshot.shape_file.problems:
        row = document.line_of(following) + 1
        tops = [top for top in snapshot.shape_file.statements if top.lineno <= row <= (top.end_lineno or top.lineno)]
        statements = [node for top in tops for node in ast.walk(top) if isinstance(node, ast.stmt)]
        around = [node for node in statements if node.lineno <= row <= (node.end_lineno or node.lineno)]
        return span_of(document, max(around, key=lambda node: node.lineno)) if around else Span(offset, offset)
    if snapshot.kind in (FileKind.SHAPE_TABLES, FileKind.MLIR) and snapshot.sources:
        line = document.line_span(document.line_of(following))
        return next((item for item in snapshot.sources.own_items() if item.overlaps(line)), Span(offset, offset))
    return None


def unused_ignore(snapshot: Snapshot, unused: list[Ignore]) -> Reports:
    """An ignore comment silences nothing, or names no rule.

    Bad:
        - func: halve(Tensor self) -> Tensor  # shape-lsp: ignore[legacy-default]
    Good:
        - func: halve(Tensor self, bool exact=true) -> Tensor  # shape-lsp: ignore[legacy-default]
    """
    for ignore in unused:
        if not ignore.rule:
            message = (
                f"An ignore comment names its rule. Write `{_comment_mark(snapshot)} shape-lsp: ignore[rule-name]`."
            )
        elif ignore.rule not in RULES:
            message = f"There is no rule {quote(ignore.rule)}. {did_you_mean(ignore.rule, RULES) or '`shape-lsp rule` lists them.'}"
        else:
            message = f"`{ignore.rule}` reports nothing here. Remove it from this comment."
        yield Report(Location(snapshot.document, ignore.span), message)


# It looks at the other rules' findings, so the checker calls it after them rather than through a scope.
DECLARED[UNUSED_IGNORE] = Rule(UNUSED_IGNORE, HINT, unused_ignore.__doc__ or "")
