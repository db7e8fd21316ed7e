"""The edits that give a function a wanted parameter list. They keep its names, comments and layout."""

from __future__ import annotations

import re
from collections.abc import Iterator

from shape_lsp.model.kernels.wanted import Head, Wanted
from shape_lsp.syntax.cpp.functions import Function, Parameter
from shape_lsp.syntax.cpp.tokens import COMMENT, LITERAL
from shape_lsp.text import Edit, Span

_COMMENTS_AFTER = r"(?:[ \t]*/\*(?s:.*?)\*/)*"


def replacement(text: str, span: Span, new: str) -> Edit:
    """An edit that keeps the comments in its span."""
    found = (each[0] for each in re.finditer(f"{LITERAL}|{COMMENT}", span.of(text)))
    return Edit(span, new + "".join(f" {each}" + "\n" * (each[1] == "/") for each in found if each[0] == "/"))


def parameter_edits(text: str, function: Function, head: Head, wanted: Wanted) -> list[Edit]:
    written, partners = function.parameters(), head.partners(wanted)
    slots = [_with_comments(text, each) for each in written]
    kept = sorted(each for each in partners if each is not None)
    # The parameters that stay fill the places of those that stay, in the wanted order.
    places = iter(kept)
    edits: list[Edit] = []
    added: list[str] = []
    for parameter, partner in zip(wanted.parameters, partners, strict=True):
        if partner is None:
            added.append(f"{parameter.type} {parameter.name}" + "_" * (parameter.name in head.names))
            continue
        new, place = slots[partner].of(text), slots[next(places)]
        if wanted.types.are_equal(head.types[partner], parameter.type) is False:
            new = (
                _retyped(text, written[partner], parameter.type) + text[written[partner].span.end : slots[partner].end]
            )
        new = "".join(each + _separator(text, place) for each in added) + new
        added = []
        if new != place.of(text).replace("\r\n", "\n") and new != place.of(text):
            edits.append(Edit(place, new))
    if not kept:
        opening, closing = function.parentheses()
        return [replacement(text, Span(opening.end, closing.start), ", ".join(added))]
    if added:
        last = slots[kept[-1]]
        new = edits.pop().text if edits and edits[-1].span == last else last.of(text)
        edits.append(Edit(last, new + "".join(_separator(text, last) + each for each in added)))
    edits += _removals(text, written, kept)
    # The fix is given the file's line ends later.
    return [Edit(span, new.replace("\r\n", "\n")) for span, new in edits]


def swap_edits(text: str, function: Function, pair: tuple[int, int]) -> list[Edit]:
    one, other = (function.parameters()[index].span for index in pair)
    first, second = (span.of(text).replace("\r\n", "\n") for span in (one, other))
    return [Edit(one, second), Edit(other, first)]


def _removals(text: str, written: list[Parameter], kept: list[int]) -> Iterator[Edit]:
    """Each parameter goes with the comma after it or, at the end of the list, with the one before it."""
    for index, parameter in enumerate(written):
        if index < kept[-1] and index not in kept:
            yield replacement(text, Span(parameter.span.start, written[index + 1].span.start), "")
    if kept[-1] < len(written) - 1:
        yield replacement(text, Span(_with_comments(text, written[kept[-1]]).end, written[-1].end), "")


def _with_comments(text: str, parameter: Parameter) -> Span:
    """An unused parameter often has its name in a comment."""
    comments = re.compile(_COMMENTS_AFTER).match(text, parameter.end)
    return Span(parameter.span.start, comments.end() if comments else parameter.end)


def _retyped(text: str, parameter: Parameter, type_: str) -> str:
    start, end = parameter.span
    attributes = re.compile(r"(?:\[\[.*?\]\]\s*|C10_\w+\s+)*").match(text, start, end)
    prefix = attributes[0] if attributes else ""
    return prefix + replacement(text, parameter.span, type_).text + (f" {parameter.name}" if parameter.name else "")


def _separator(text: str, slot: Span) -> str:
    """A parameter that starts its line has its neighbour on another."""
    indent = text[text.rfind("\n", 0, slot.start) + 1 : slot.start]
    return ", " if indent.strip() else f",\n{indent}"
