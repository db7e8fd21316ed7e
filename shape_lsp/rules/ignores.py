"""`# shape-lsp: ignore[rule]` comments, which in C++ start with `//`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from shape_lsp.limits import MAX_FINDINGS
from shape_lsp.rules.rule import HINT, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import did_you_mean
from shape_lsp.text import Location, Span
from shape_lsp.workspace.formats import YAML
from shape_lsp.workspace.settings import ALL_RULES_ADVICE
from shape_lsp.workspace.snapshot import Snapshot

_DIRECTIVE = r"[ \t]*shape-lsp:[ \t]*ignore\b(?: ?\[(?P<rules>[^\]\r\n]*)\])?"
_ONLY_COMMENTS = r"(?:\s|(?:#|//)[^\r\n]*+)*+"


class Ignore(NamedTuple):
    """One rule named by a comment."""

    #: Empty if the comment names none.
    rule: str
    span: Span
    #: The entry or statement that it applies to.
    target: Span


def find_ignores(snapshot: Snapshot) -> list[Ignore]:
    """No more of them than a file can have findings."""
    return (
        list(islice(_ignores(snapshot), MAX_FINDINGS))
        if snapshot.formats and snapshot.document.count("shape-lsp:")
        else []
    )


def _ignores(snapshot: Snapshot) -> Iterator[Ignore]:
    text = snapshot.document.text
    code = 0
    for comment in re.finditer(comment_mark(snapshot) + _DIRECTIVE, text):
        # Comments in a row share the code that follows them, so that each of them is passed only once.
        if comment.start() >= code and (skipped := re.compile(_ONLY_COMMENTS).match(text, comment.start())):
            code = skipped.end()
        if target := _target(snapshot, comment.start(), code):
            names = list(re.compile(r"[^\s,]+").finditer(text, *comment.span("rules"))) if comment["rules"] else []
            for name in names:
                yield Ignore(name[0], Span(*name.span()), target)
            if not names:
                yield Ignore("", Span(*comment.span()), target)


def comment_mark(snapshot: Snapshot) -> str:
    return snapshot.formats[0].language.comment


def item_at(snapshot: Snapshot, offset: int) -> Span | None:
    """The entry, statement or row that an ignore comment applies to: empty if there is none, None if unknown."""
    return next(filter(None, (file.item_at(offset) for file in snapshot.parsed)), None)


def _target(snapshot: Snapshot, offset: int, code: int) -> Span | None:
    """A comment applies to what it stands in or, on a line of its own, to the code that follows."""
    document = snapshot.document
    line = document.line_span(document.line_of(offset))
    indent = document.text[line.start : offset].lstrip("\ufeff")  # An editor may hand us the BOM.
    following = offset if indent.strip() else code

    # In YAML, an indented comment after an entry's last line still belongs to that entry.
    if snapshot.formats[0].language is YAML and len(indent) > document.position(following).column:
        return item_at(snapshot, offset)
    item = item_at(snapshot, following)
    return item if item is None or following < len(document.text) else Span(offset, offset)


@rule("unused-ignore", HINT)
def unused_ignore(snapshot: Snapshot, unused: list[Ignore], rule_names: Collection[str]) -> Reports:
    """An ignore comment silences nothing, or names no rule.

    Bad:
        - func: halve(Tensor self) -> Tensor  # shape-lsp: ignore[legacy-default]
    Good:
        - func: halve(Tensor self, bool exact=true) -> Tensor  # shape-lsp: ignore[legacy-default]
    """
    advice_for = cache(lambda name: did_you_mean(name, rule_names) or ALL_RULES_ADVICE)
    for ignore in unused:
        if not ignore.rule:
            message = (
                f"An ignore comment names its rule. Write `{comment_mark(snapshot)} shape-lsp: ignore[rule-name]`."
            )
        elif ignore.rule not in rule_names:
            message = f"There is no rule {quote(ignore.rule)}. {advice_for(ignore.rule)}"
        else:
            message = f"`{ignore.rule}` reports nothing here. Remove it from this comment."
        yield Report(Location(snapshot.document, ignore.span), message)
