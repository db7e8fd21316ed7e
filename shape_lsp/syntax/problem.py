"""What a parser reports about text that it could not read."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from shape_lsp.limits import MAX_DEPTH
from shape_lsp.text import Span

TOO_DEEP = f"This is nested more than {MAX_DEPTH} levels deep; entries need three."
MERGE_CONFLICT = "A merge conflict is unresolved here. Keep one side and remove the marker lines."
NO_BREAK_SPACE = "This is a no-break space, as copied from a web page. Write a plain space."


class Fault(Enum):
    YAML = auto()
    CONFLICT = auto()
    LIMIT = auto()
    DUPLICATE_KEY = auto()
    NOT_A_LIST = auto()
    SYNTAX = auto()
    SPACING = auto()
    ANNOTATION = auto()
    # Only the run-time parser tells these from SYNTAX.
    NAME = auto()
    KEYWORD = auto()
    TYPE = auto()
    DEFAULT = auto()
    ORDER = auto()
    #: A name without arguments and returns, which is enough where a kernel gives the schema.
    ONLY_A_NAME = auto()


class Problem(NamedTuple):
    fault: Fault
    span: Span
    message: str
    #: PyTorch's own reader lets it through.
    accepted: bool = False
    #: For something that is written twice, the first time.
    first: Span | None = None
    #: What belongs in the span.
    replacement: str | None = None
    #: The author may have meant something other than the replacement.
    is_guess: bool = False

    def shift(self, distance: int) -> Problem:
        return self._replace(span=self.span.shift(distance))


def quote(text: str) -> str:
    """The user's text as it stands in a message: on one line, and cut if long."""
    shown = text if len(text) <= 200 else text[:199] + "…"
    if not shown.isprintable():
        shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in shown)
    return f"`{shown}`"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
