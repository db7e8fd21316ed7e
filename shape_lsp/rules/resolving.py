"""Turns a rule's fix into edits that are valid where they land. `--fix` and the editor both get their edits here."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.model.entry import Entry, Place
from shape_lsp.rules.engine import Result
from shape_lsp.rules.rule import HINT, Fix
from shape_lsp.syntax.yaml.rewriting import fit_to_scalars
from shape_lsp.text import Edit, Location
from shape_lsp.workspace.formats import YAML
from shape_lsp.workspace.snapshot import Snapshot

_IN_A_WORD = re.compile(r"\w\w")


class ResolvedFix(NamedTuple):
    """A fix as edits of the finding's document."""

    title: str
    edits: tuple[Edit, ...]
    is_safe: bool
    #: False if fixing a whole file leaves it out, as it does a hint's unless that rule is selected by name.
    is_automatic: bool = True


def fix_of(snapshot: Snapshot, result: Result) -> ResolvedFix | None:
    fix = resolve_fix(snapshot, result.report.fix)
    if fix and result.severity is HINT:
        return fix._replace(is_automatic=snapshot.settings.asks_for(result.check.name))
    return fix


def resolve_fix(snapshot: Snapshot, fix: Fix | None) -> ResolvedFix | None:
    """None if it cannot be written."""
    if fix is None:
        return None
    edits = []
    by_entry: dict[Entry, list[Edit]] = {}
    for place, text in fix.edits:
        if isinstance(place, Place):
            by_entry.setdefault(place.entry, []).append(Edit(place.span, text))
        else:
            edits.append(Edit(place.span, text if snapshot.formats[0].language is YAML else _set_apart(place, text)))
    for entry, wanted in by_entry.items():
        parsed = entry.chunk.parsed
        # An anchor would carry the edit elsewhere.
        fitted = None if parsed.uses_anchors else fit_to_scalars(parsed.root, entry.chunk.text, wanted)
        if fitted is None:
            return None
        edits += [Edit(snapshot.locate(Place(entry, span)).span, text) for span, text in fitted]
    line_end = snapshot.document.line_end
    edits = sorted(Edit(span, text.replace("\n", line_end)) for span, text in edits)
    return ResolvedFix(fix.title, tuple(edits), fix.is_safe)


def _set_apart(place: Location, text: str) -> str:
    """With a space wherever two words of the code would join, as they would if `return+a` lost its `+`."""
    (start, end), code = place.span, place.document.text
    before, old, after = code[max(start - 1, 0) : start], code[start:end], code[end : end + 1]
    if not old.strip():  # To join or part words is then the purpose.
        return text
    if not text:
        return " " if _IN_A_WORD.match(before + after) and not _IN_A_WORD.match(before + old) else ""
    joins_before = _IN_A_WORD.match(before + text[0]) and not _IN_A_WORD.match(before + old[0])
    joins_after = _IN_A_WORD.match(text[-1] + after) and not _IN_A_WORD.match(old[-1] + after)
    return " " * bool(joins_before) + text + " " * bool(joins_after)
