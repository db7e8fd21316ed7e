"""Checks an operator file, and after an edit checks again only the entries and the group that changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from shape_lsp.formats.native_functions.rules.entry_checker import EntryChecker
from shape_lsp.formats.native_functions.rules.traits import family_traits, kin_traits
from shape_lsp.limits import MAX_FINDINGS, MAX_OVERLOADS
from shape_lsp.model.difference import distance, shared_parameters
from shape_lsp.model.entry import Entry, Place
from shape_lsp.model.families import Family, NameGroup
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.release import Release
from shape_lsp.rules import rule
from shape_lsp.rules.rule import ERROR, Breaks
from shape_lsp.rules.running import Result, plan, run, without_echoes

#: An entry's own results, what they spoil, and the root that names its group.
_Verdict = tuple[list[Result], Breaks, str]
#: A kin's entries that have a spoiling error, and the unreadable ones that may belong to it.
_Trouble = tuple[Sequence[Entry], Sequence[Entry]]
_NO_TROUBLE: _Trouble = (), ()


class _KinVerdict(NamedTuple):
    entries: list[Entry]
    trouble: _Trouble
    results: list[Result]


class OperatorChecker:
    def __init__(self, release: Release) -> None:
        self.release = release
        self._verdicts: dict[Entry, _Verdict] = {}
        self._kin_verdicts: dict[str, _KinVerdict] = {}
        self._entry_checker = EntryChecker(release)

    def check(self, file: OperatorFile) -> list[Result]:
        results = self._check_entries(file)
        # Past the limit the rest is not looked at: suggestions for thousands of mistakes would take minutes.
        if self.release.is_legacy or len(results) > MAX_FINDINGS:
            return results
        return without_echoes(_blame_causes(results, self._check_across_entries(file)))

    def _check_entries(self, file: OperatorFile) -> list[Result]:
        known, verdicts = self._verdicts, {}
        results: list[Result] = []
        for entry in file.entries:
            own, _, _ = verdicts[entry] = known.get(entry) or self._judge(file, entry)
            if own:
                results += own
                if len(results) > MAX_FINDINGS:
                    break
        self._verdicts = verdicts
        return results

    def _check_across_entries(self, file: OperatorFile) -> list[Result]:
        # By root: all entries, those with a spoiling error, and the unreadable ones that may have it.
        by_root: dict[str, list[Entry]] = defaultdict(list)
        doubtful: dict[str, list[Entry]] = defaultdict(list)
        gaps: dict[str, list[Entry]] = defaultdict(list)
        sound = []
        for entry, (_, breaks, root) in self._verdicts.items():
            if not breaks:
                by_root[root].append(entry)
                sound.append(entry)
            elif breaks is Breaks.ENTRY:
                by_root[root].append(entry)
                doubtful[root].append(entry)
            else:
                for possible in file.possible_roots(entry):
                    gaps[possible].append(entry)

        results = run(plan(rule.operator_file_rule), file, sound, {*gaps, *doubtful})
        for entry in (place.entry for each in results if each.severity is ERROR for place in _places(each)):
            _, _, root = self._verdicts[entry]
            doubtful[root].append(entry)

        known, self._kin_verdicts = self._kin_verdicts, {}
        for root, entries in by_root.items():
            trouble = (doubtful[root], gaps[root]) if root in doubtful or root in gaps else _NO_TROUBLE
            verdict = known.get(root)
            if verdict is None or verdict.entries != entries or verdict.trouble != trouble:
                verdict = _KinVerdict(entries, trouble, self._check_kin(entries, *trouble))
            self._kin_verdicts[root] = verdict
            results += verdict.results
        return results

    def _judge(self, file: OperatorFile, entry: Entry) -> _Verdict:
        results, breaks = self._entry_checker.check(entry)
        return results, breaks, file.root_of(entry.schema.name) if entry.schema else ""

    def _check_kin(self, entries: list[Entry], doubtful: Sequence[Entry], gaps: Sequence[Entry]) -> list[Result]:
        group = NameGroup(entries, self.release)
        results = run(plan(rule.kin_rule, kin_traits(group)), group) if len(group.operators) > 1 else []
        if len(group.operators) > MAX_OVERLOADS:
            return results
        held = _held_back(group, {*doubtful, *_spoilt_by(results)}, gaps) if doubtful or gaps or results else set()
        for family in group.families:
            if family not in held and (found := run(plan(rule.family_rule, family_traits(family)), family)):
                results += found
        if group.view_sets:
            held |= _held_back(group, _blamed(results), ())
            for view_set in group.view_sets:
                if held.isdisjoint(view_set.families):
                    results += run(plan(rule.view_rule), view_set)
        return results


def _spoilt_by(results: list[Result]) -> list[Entry]:
    places = (each.report.place for each in results if each.severity is ERROR and each.check.breaks)
    return [place.entry for place in places if isinstance(place, Place)]


def _places(result: Result) -> list[Place]:
    places = (result.report.place, *(place for place, _ in result.report.related))
    return [place for place in places if isinstance(place, Place)]


def _blamed(results: list[Result]) -> set[Entry]:
    return {place.entry for result in results if result.severity is ERROR for place in _places(result)}


def _blame_causes(within: list[Result], across: list[Result]) -> list[Result]:
    """Where a slip that torchgen lets through in one schema makes it refuse the family, the slip is the error."""
    slips: dict[Entry, list[Result]] = {}
    for result in within:
        if result.severity is not ERROR and result.check.breaks is Breaks.SCHEMA:
            slips.setdefault(_places(result)[0].entry, []).append(result)
    results = list(within)
    for result in across:
        places = _places(result) if slips else []
        causes = [slip for at in places for slip in slips.get(at.entry, ()) if at.span.overlaps(slip.report.place.span)]
        results += [slip._replace(severity=result.severity) for slip in causes] or [result]
    return results


def _held_back(group: NameGroup, doubtful: set[Entry], gaps: Sequence[Entry]) -> set[Family]:
    """The families whose errors could merely follow from a broken entry."""
    held = {family for family in group.families if any(member.entry in doubtful for member in family.written)}
    for gap in gaps:
        if gap.problems or not (gap.schema and gap.schema.is_complete):
            return set(group.families)
        own = shared_parameters(gap.schema)
        distances = {family: distance(own, shared_parameters(family.written[0].schema)) for family in group.families}
        # The margin allows for the broken piece itself.
        nearest = min(distances.values()) + 1
        held.update(family for family in group.families if distances[family] <= nearest)
    return held
