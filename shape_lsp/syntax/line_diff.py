"""The lines that differ between two versions of a file, in linear time. On whole files difflib is quadratic."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import AnyStr, NamedTuple

from shape_lsp.text import Span, changed_spans

#: A longer stretch in which the versions have no unique line in common is not left to difflib.
_MAX_COMPARED = 200
_CONTEXT = 3


class ChangedLines(NamedTuple):
    """Line numbers, from 0, in each version."""

    old: Span
    new: Span


def changed_lines(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> list[ChangedLines]:
    """In order. Lines that occur once in each version keep the two in step, since fixes do not move lines."""
    in_old, in_new = Counter(old), Counter(new)
    unique = {line: index for index, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    pairs: list[tuple[int, int]] = [(index, unique[line]) for index, line in enumerate(old) if line in unique]
    changes: list[ChangedLines] = []
    old_start = new_start = 0
    for old_end, new_end in [*pairs, (len(old), len(new))]:
        if new_end >= new_start:
            for ours, theirs in _compared(old[old_start:old_end], new[new_start:new_end]):
                changes.append(ChangedLines(ours.shift(old_start), theirs.shift(new_start)))
            old_start, new_start = old_end + 1, new_end + 1
    return changes


def _compared(old: Sequence[AnyStr], new: Sequence[AnyStr]) -> Iterator[tuple[Span, Span]]:
    from difflib import SequenceMatcher  # A clean file never needs it.

    if old == new:
        return
    if max(len(old), len(new)) <= _MAX_COMPARED:
        for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
            if tag != "equal":
                yield Span(start, end), Span(new_start, new_end)
    elif len(old) == len(new):
        yield from ((Span(at, at + 1), Span(at, at + 1)) for at in range(len(old)) if old[at] != new[at])
    else:
        yield changed_spans(old, new)


def hunks(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[bytes]:
    """The lines of a unified diff that follow the names of the files."""
    groups: list[list[ChangedLines]] = []
    for change in changed_lines(old, new):
        if not groups or change.old.start - groups[-1][-1].old.end > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(change)
    for group in groups:
        first, last = group[0], group[-1]
        above, below = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.end)
        ranges = (_range(top.start - above, bottom.end + below) for top, bottom in zip(first, last, strict=True))
        yield b"@@ -%s +%s @@\n" % (*ranges,)
        reached = first.old.start - above
        for removed, added in group:
            yield from (b" " + line for line in old[reached : removed.start])
            yield from (b"-" + line for line in old[slice(*removed)])
            yield from (b"+" + line for line in new[slice(*added)])
            reached = removed.end
        yield from (b" " + line for line in old[reached : reached + below])


def _range(start: int, end: int) -> bytes:
    """An empty range is named after the line above it."""
    return b"%d" % end if end - start == 1 else b"%d,%d" % (start + (end > start), end - start)
