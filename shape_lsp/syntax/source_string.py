"""A string that is embedded in another language, and the way back to where it was written."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from shape_lsp.text import Edit, Span


class _StandIn(Span):
    """The place of a character that is not written there: a macro or a constant stands for it."""


class SourceString:
    """The decoded value of a YAML scalar, or of adjacent Python or C++ literals."""

    def __init__(self, value: str, source: str, span: Span, find_places: Callable[[], list[Span]]) -> None:
        """`find_places` returns where each character of the value stands in `source`, or nothing if that is unclear."""
        self.value = value
        self.source = source
        #: All of the string in `source`, with its quotes.
        self.span = span
        self._find_places = find_places

    @classmethod
    def standing_for(cls, value: str, source: str, span: Span) -> SourceString:
        """The value of the macro or constant that is named at `span`. Findings point there; no edit touches it."""
        return cls(value, source, span, lambda: [_StandIn(*span)] * len(value))

    @classmethod
    def joined(cls, pieces: Sequence[SourceString]) -> SourceString:
        """One or more strings of one source, as one."""
        if len(pieces) == 1:
            return pieces[0]

        def places() -> list[Span]:
            return [place for each in pieces for place in each._places or [_StandIn(*each.span)] * len(each.value)]

        span = Span(min(each.span.start for each in pieces), max(each.span.end for each in pieces))
        return cls("".join(each.value for each in pieces), pieces[0].source, span, places)

    def part(self, part: Span) -> SourceString:
        value = part.of(self.value)
        return SourceString(value, self.source, self.span, lambda: self._places[part.start : part.end])

    @cached_property
    def _places(self) -> list[Span]:
        # Found late, because most strings have no mistake to point at.
        return self._find_places()

    def locate(self, part: Span) -> Span:
        """Where a part of the value was written, or else the whole string."""
        places = self._places
        if not places or not 0 <= part.start <= part.end <= len(places):
            return self.span
        start = places[part.start].start if part.start < len(places) else places[-1].end
        end = places[part.end - 1].end if part.start < part.end else start
        # A macro may put its arguments in another order.
        return Span(start, end) if start <= end else self.span

    def edits(self, part: Span, text: str) -> list[Edit]:
        """The edits that put a text in the place of a part, and keep adjacent literals apart.

        Empty if the place is unclear, if a name stands for the part, or if the text might need an escape.
        """
        places = self._places
        if not places or part.end > len(places) or any(char in text for char in '"\\\r\n'):
            return []
        if "'" in text and not self.source.endswith('"', *self.span):
            return []
        if part.start == part.end:
            ends = [place.end for place in places[: part.start][-1:] if not isinstance(place, _StandIn)]
            ends += [place.start for place in places[part.start : part.start + 1] if not isinstance(place, _StandIn)]
            return [Edit(Span(at, at), text) for at in ends[:1]]
        runs: list[Span] = []
        for place in places[part.start : part.end]:
            if isinstance(place, _StandIn):
                return []
            if runs and runs[-1].end == place.start:
                runs[-1] = Span(runs[-1].start, place.end)
            else:
                runs.append(place)
        return [Edit(run, "" if index else text) for index, run in enumerate(runs)]
