"""Which findings the text formats show, and in which order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from shape_lsp.rules.checker import Finding
from shape_lsp.rules.rule import ERROR, HINT, WARNING

#: How many findings a folded rule keeps. It is folded only if that hides at least as many.
_KEPT = {ERROR: 10, WARNING: 3, HINT: 3}


class Folded(NamedTuple):
    shown: list[Finding]
    #: One for each rule of which findings are left out.
    notes: list[str]


def fold(findings: list[Finding], whole_rules: Collection[str]) -> Folded:
    """Errors come last, where a terminal leaves them in sight. Within a severity, the order stays."""
    shown: list[Finding] = []
    notes = []
    for severity in (HINT, WARNING, ERROR):
        alike, kept = [each for each in findings if each.severity is severity], _KEPT[severity]
        counts = Counter(each.rule for each in alike)
        hidden = {rule: count - kept for rule, count in counts.items() if count >= 2 * kept and rule not in whole_rules}
        seen: Counter[str] = Counter()
        for finding in alike:
            seen[finding.rule] += 1
            if finding.rule not in hidden or seen[finding.rule] <= kept:
                shown.append(finding)
        for rule, count in hidden.items():
            notes.append(f"{count} more {severity}s of `{rule}` are not shown. See them with `--select {rule}`.")
    return Folded(shown, notes)
