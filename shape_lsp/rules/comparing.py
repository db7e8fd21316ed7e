"""Tells which of a file's findings are new against an earlier version of it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple

from shape_lsp.rules.checker import INCOMPLETE_RULES, Finding
from shape_lsp.rules.ignores import item_at
from shape_lsp.workspace.formats import YAML
from shape_lsp.workspace.snapshot import Snapshot

_ENTRY_NAME = re.compile(r"""(?m)^[-{ \t]*(?:func|op|name): *["']?([\w:.]+)""")


class Mark(NamedTuple):
    """What is left of a finding without its position."""

    #: The rule, the severity, and the text that it stands on.
    mistake: tuple[str, Hashable, str]
    #: The operator of its YAML entry, if it is in one.
    entry: str | None
    #: These three only decide which of several alike findings is the new one.
    line: str
    message: str
    neighbours: str


#: From the closest likeness to the loosest.
_LIKENESSES: tuple[Callable[[Mark], Hashable], ...] = (
    lambda mark: mark,
    lambda mark: (mark.mistake, mark.entry, mark.line, mark.message),
    lambda mark: (mark.mistake, mark.entry, mark.line),
    lambda mark: (mark.mistake, mark.entry, mark.message),
    lambda mark: (mark.mistake, mark.entry),
)


def marks_of(snapshot: Snapshot, findings: list[Finding]) -> list[Mark]:
    return [_mark(snapshot, each) for each in findings]


def new_among(snapshot: Snapshot, findings: list[Finding], old: list[Mark]) -> list[Finding]:
    """Each old finding accounts for one of today's, so a second copy of a mistake is new."""
    marks = marks_of(snapshot, findings)
    # Of two copies that nothing tells apart, the later one is taken for the new one.
    new = dict(sorted(enumerate(marks), key=lambda each: findings[each[0]].location.span))
    for likeness in _LIKENESSES:
        new, old = _unpaired(new, old, likeness)
    if new and old:
        # An entry that is gone may have been renamed. One that is still there has had its mistake fixed.
        entries = set(_ENTRY_NAME.findall(snapshot.document.text))
        new, _ = _unpaired(new, [mark for mark in old if mark.entry not in entries], lambda mark: mark.mistake)
    return [each for index, each in enumerate(findings) if index in new or each.rule in INCOMPLETE_RULES]


def _unpaired(
    new: dict[int, Mark], old: list[Mark], likeness: Callable[[Mark], Hashable]
) -> tuple[dict[int, Mark], list[Mark]]:
    def takes(counts: Counter[Hashable], mark: Mark) -> bool:
        counts[likeness(mark)] -= 1
        return counts[likeness(mark)] >= 0

    in_old, in_new = Counter(map(likeness, old)), Counter(map(likeness, new.values()))
    return (
        {index: mark for index, mark in new.items() if not takes(in_old, mark)},
        [mark for mark in old if not takes(in_new, mark)],
    )


def _mark(snapshot: Snapshot, finding: Finding) -> Mark:
    document, span = finding.location
    text, number = document.text, document.line_of(span.start)
    item = item_at(snapshot, span.start) if snapshot.formats[0].language is YAML else None
    name = _ENTRY_NAME.search(item.of(text)) if item else None
    line = document.line_span(number)
    start = document.line_span(max(number - 1, 0)).start
    end = document.line_span(min(number + 1, document.line_of(len(text)))).end
    mistake = finding.rule, finding.severity, _plain(span.of(text))
    return Mark(mistake, name[1] if name else None, _plain(line.of(text)), finding.message, _plain(text[start:end]))


def _plain(text: str) -> str:
    """The same after a change of indentation, wrapping or line ends."""
    return "".join(text.split())
