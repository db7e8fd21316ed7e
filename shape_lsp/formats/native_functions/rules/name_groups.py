"""Checks the entries that share a root, with the rules for families and views."""

from __future__ import annotations

from collections.abc import Sequence

from shape_lsp.formats.native_functions.rules import lists
from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.difference import distance, shared_parameters
from shape_lsp.model.entry import Entry, Place
from shape_lsp.model.families import Family, NameGroup
from shape_lsp.rules.engine import Result, without_repeats
from shape_lsp.rules.rule import ERROR, Breaks


def check_group(group: NameGroup, doubtful: Sequence[Entry], unreadable: Sequence[Entry]) -> list[Result]:
    """`doubtful` are its entries that have an error, and `unreadable` are those that may be meant to belong to it."""
    results = lists.NAME_GROUP.run(group)
    if len(group.operators) > MAX_OVERLOADS:
        return results
    is_troubled = doubtful or unreadable or results
    held = _held_back(group, {*doubtful, *_broken_by(results)}, unreadable) if is_troubled else set()
    for family in group.families:
        if family not in held:
            results += lists.FAMILY.run(family)
    if group.view_sets:
        held |= _held_back(group, blamed(results), ())
        for view_set in group.view_sets:
            if held.isdisjoint(view_set.families):
                results += lists.VIEW_SET.run(view_set)
    return results


def _broken_by(results: list[Result]) -> list[Entry]:
    places = (each.report.place for each in results if each.severity is ERROR and each.check.breaks)
    return [place.entry for place in places if isinstance(place, Place)]


def places_of(result: Result) -> list[Place]:
    places = (result.report.place, *(place for place, _ in result.report.related))
    return [place for place in places if isinstance(place, Place)]


def blamed(results: list[Result]) -> set[Entry]:
    """The entries that errors stand on or point to."""
    return {place.entry for result in results if result.severity is ERROR for place in places_of(result)}


def combined(within: list[Result], across: list[Result]) -> list[Result]:
    """Where torchgen lets a mistake through in one schema, but refuses the family for it, that becomes the error."""
    causes_in: dict[Entry, list[Result]] = {}
    for result in within:
        if result.severity is not ERROR and result.check.breaks is Breaks.SCHEMA:
            causes_in.setdefault(places_of(result)[0].entry, []).append(result)
    results = list(within)
    for result in across:
        places = places_of(result) if causes_in else []
        causes = [
            cause for at in places for cause in causes_in.get(at.entry, ()) if at.span.overlaps(cause.report.place.span)
        ]
        results += [cause._replace(severity=result.severity) for cause in causes] or [result]
    return without_repeats(results)


def _held_back(group: NameGroup, doubtful: set[Entry], unreadable: Sequence[Entry]) -> set[Family]:
    """The families whose errors could merely follow from a broken entry."""
    held = {family for family in group.families if any(member.entry in doubtful for member in family.written)}
    for entry in unreadable:
        if entry.problems or not (entry.schema and entry.schema.is_complete):
            return set(group.families)
        own = shared_parameters(entry.schema)
        distances = {family: distance(own, shared_parameters(family.written[0].schema)) for family in group.families}
        # The margin allows for the broken argument itself.
        nearest = min(distances.values()) + 1
        held.update(family for family in group.families if distances[family] <= nearest)
    return held
