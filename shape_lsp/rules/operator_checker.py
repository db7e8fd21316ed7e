"""Checks an operator file, and after an edit checks again only the entries and the kin that changed."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.limits import MAX_FINDINGS, MAX_OVERLOADS
from shape_lsp.operators.difference import distance, shared_parameters
from shape_lsp.operators.entry import Entry, Place
from shape_lsp.operators.families import Family, Kin
from shape_lsp.operators.file import OperatorFile
from shape_lsp.operators.release import Release
from shape_lsp.rules import rule
from shape_lsp.rules.operators.traits import entry_traits, family_traits
from shape_lsp.rules.rule import ERROR, Spoils
from shape_lsp.rules.running import NO_TRAITS, Result, plan, run


class _Verdict(NamedTuple):
    results: list[Result]
    spoils: Spoils
    #: Names its kin.
    root: str


class OperatorChecker:
    def __init__(self, release: Release) -> None:
        self.release = release
        self._verdicts: dict[Entry, _Verdict] = {}
        self._kin_results: dict[tuple[tuple[Entry, ...], ...], list[Result]] = {}
        self._clean_arguments: set[str] = set()
        self._clean_returns: set[str] = set()

    def check(self, file: OperatorFile) -> list[Result]:
        known, verdicts = self._verdicts, {}
        results: list[Result] = []
        for entry in file.entries:
            verdict = verdicts[entry] = known.get(entry) or self._judge(file, entry)
            if verdict.results:
                results += verdict.results
                if len(results) > MAX_FINDINGS:
                    break
        self._verdicts = verdicts
        # Past the limit the rest is not looked at: suggestions for thousands of mistakes would take minutes.
        if self.release.is_legacy or len(results) > MAX_FINDINGS:
            return results

        by_root: dict[str, list[Entry]] = {}
        gaps: dict[str, list[Entry]] = {}
        doubtful: dict[str, list[Entry]] = {}
        sound = []
        for entry, (_, spoils, root) in verdicts.items():
            if spoils is Spoils.SCHEMA:
                for possible in file.possible_roots(entry):
                    gaps.setdefault(possible, []).append(entry)
                continue
            by_root.setdefault(root, []).append(entry)
            if spoils:
                doubtful.setdefault(root, []).append(entry)
            else:
                sound.append(entry)

        file_results = run(plan(rule.operator_file_rule), file, sound, {*gaps, *doubtful})
        for entry in _spoilt_by(file_results):
            doubtful.setdefault(verdicts[entry].root, []).append(entry)

        across = file_results
        earlier, self._kin_results = self._kin_results, {}
        for root, entries in by_root.items():
            key = (tuple(entries), tuple(doubtful.get(root, ())), tuple(gaps.get(root, ())))
            found = earlier.get(key)
            across += self._kin_results.setdefault(key, self._check_kin(*key) if found is None else found)
        return _without_echoes(_blame_causes(results, across))

    def _judge(self, file: OperatorFile, entry: Entry) -> _Verdict:
        traits, is_legacy, schema = entry_traits(entry), self.release.is_legacy, entry.schema
        results = run(plan(rule.entry_rule, traits, is_legacy), entry)
        if schema is None or "func" not in traits:
            return _Verdict(results, Spoils.SCHEMA, "")
        pieces = (
            (rule.argument_rule, schema.arguments, self._clean_arguments),
            (rule.return_rule, schema.returns, self._clean_returns),
        )
        for scope, arguments, clean in pieces:
            for argument in arguments:
                if argument.text not in clean:
                    checks = plan(rule.type_rule, NO_TRAITS, is_legacy) + plan(scope, NO_TRAITS, is_legacy)
                    if found := run(checks, entry, argument):
                        results += found
                    else:
                        clean.add(argument.text)
        if schema.is_complete:
            results += run(plan(rule.schema_rule, traits, is_legacy), entry, schema)
        if not results:
            return _Verdict(results, Spoils.NOTHING, file.root_of(schema.name))
        spoils = max((each.check.spoils for each in results if each.severity is ERROR), default=Spoils.NOTHING)
        return _Verdict(_without_echoes(results), spoils, file.root_of(schema.name))

    def _check_kin(
        self, entries: tuple[Entry, ...], doubtful: tuple[Entry, ...], gaps: tuple[Entry, ...]
    ) -> list[Result]:
        kin = Kin(entries, self.release)
        results = run(plan(rule.kin_rule), kin) if len(kin.operators) > 1 else []
        if len(kin.operators) > MAX_OVERLOADS:
            return results
        held = _held_back(kin, {*doubtful, *_spoilt_by(results)}, gaps) if doubtful or gaps or results else set()
        for family in kin.families:
            if family not in held and (found := run(plan(rule.family_rule, family_traits(family)), family)):
                results += found
        if kin.view_sets:
            held |= _held_back(kin, _blamed(results), ())
            for view_set in kin.view_sets:
                if held.isdisjoint(view_set.families):
                    results += run(plan(rule.view_rule), view_set)
        return results


def _spoilt_by(results: list[Result]) -> list[Entry]:
    places = (each.report.place for each in results if each.severity is ERROR and each.check.spoils)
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
        if result.severity is not ERROR and result.check.spoils is Spoils.SCHEMA:
            slips.setdefault(_places(result)[0].entry, []).append(result)
    results = list(within)
    for result in across:
        places = _places(result) if slips and result.severity is ERROR else []
        causes = [slip for at in places for slip in slips.get(at.entry, ()) if at.span.overlaps(slip.report.place.span)]
        results += [slip._replace(severity=ERROR) for slip in causes] or [result]
    return results


def _held_back(kin: Kin, doubtful: set[Entry], gaps: tuple[Entry, ...]) -> set[Family]:
    """The families whose errors could merely follow from a broken entry."""
    held = {family for family in kin.families if any(member.entry in doubtful for member in family.written)}
    for gap in gaps:
        if gap.problems or not (gap.schema and gap.schema.is_complete):
            return set(kin.families)
        own = shared_parameters(gap.schema)
        distances = {family: distance(own, shared_parameters(family.written[0].schema)) for family in kin.families}
        # The margin allows for the broken piece itself.
        nearest = min(distances.values()) + 1
        held.update(family for family in kin.families if distances[family] <= nearest)
    return held


def _without_echoes(results: list[Result]) -> list[Result]:
    """Drops a report that repeats another, and a warning on text that already has an error."""
    errors: dict[Entry, list[Place]] = {}
    for result in results:
        if result.severity is ERROR and isinstance(place := result.report.place, Place):
            errors.setdefault(place.entry, []).append(place)
    kept = {}
    for result in results:
        place = result.report.place
        near = errors.get(place.entry, ()) if isinstance(place, Place) and result.severity is not ERROR else ()
        if not any(place.span.overlaps(error.span) for error in near):
            kept[place, result.report.message] = result
    return list(kept.values())
