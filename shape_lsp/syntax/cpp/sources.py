"""The way back from the expansion of a macro to the file."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.text import Span


class Origin(NamedTuple):
    text: str
    span: Span


class Source(NamedTuple):
    """A file's text, or an expansion of a macro in it."""

    text: str
    #: For an expansion: the outermost macro's name and arguments, as they stand in the file.
    origins: tuple[Origin, ...] = ()
    #: The macros being expanded. As in C++, none is expanded inside itself.
    active: tuple[str, ...] = ()

    def locate(self, span: Span) -> Span:
        """Where a part stands in the file. For an expansion: at the longest argument in it, or else at the macro."""
        if not self.origins:
            return span
        macro, *arguments = self.origins
        text = span.of(self.text)
        parts = [each for each in arguments if each.text and each.text in text]
        return max(parts, key=lambda part: len(part.text), default=macro).span


class SourceToken(NamedTuple):
    text: str
    #: An offset into `source.text`.
    start: int
    source: Source

    def locate(self, skip: int = 0) -> Span:
        """Where it stands in the file. Of a pasted name, the first `skip` characters are not looked for."""
        text, start, source = self
        if not source.origins:
            return Span(start, start + len(text))
        return source.locate(Span(start + skip, start + len(text)))
