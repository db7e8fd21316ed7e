"""Findings about a function that one file registers and another defines."""

from __future__ import annotations

from shape_lsp.rules.engine import Result
from shape_lsp.rules.ignores import find_ignores
from shape_lsp.text import Location
from shape_lsp.workspace.snapshot import Snapshot


def shown_from(snapshot: Snapshot, result: Result, registration: Location, label: str) -> Result | None:
    """A finding stands in the function. If the check leaves that file out, it stands at the registration instead.

    None if this file does not show it. `label` is for the related place that leads to the function.
    """
    place, path = snapshot.locate(result.report.place), snapshot.document.path
    if place.document.path == path:
        return result
    if registration.document.path != path or place.document.path in snapshot.extent.files:
        return None
    ignores = find_ignores(snapshot.of(place.document.path)) if place.document.count("shape-lsp:") else []
    if any(each.rule == result.check.name and each.target.touches(place.span.start) for each in ignores):
        return None
    line = registration.document.line_span(registration.document.line_of(registration.span.start))

    def is_in_view(related: object) -> bool:
        return isinstance(related, Location) and related.document.path == path and related.span.overlaps(line)

    related = ((place, label), *(each for each in result.report.related if not is_in_view(each[0])))
    return result._replace(report=result.report._replace(place=registration, related=related, fix=None))
