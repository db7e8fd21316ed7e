"""How a rule is declared: a decorated function that yields reports, documented by its docstring."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, IntEnum, StrEnum, auto
from typing import Generic, NamedTuple, ParamSpec

from shape_lsp.model.entry import Place
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Location

Subject = ParamSpec("Subject")


class Severity(StrEnum):
    #: PyTorch refuses the file.
    ERROR = "error"
    #: PyTorch accepts it, but it is wrong.
    WARNING = "warning"
    HINT = "hint"


ERROR, WARNING, HINT = Severity


class Dialect(Enum):
    MODERN = auto()
    LEGACY = auto()
    BOTH = auto()


class Breaks(IntEnum):
    """How much of an entry cannot be trusted after an error. Rules across entries hold back accordingly."""

    NOTHING = 0
    #: Its family is not checked.
    ENTRY = 1
    #: It cannot even be sorted into a family; those that it may belong to are not checked.
    SCHEMA = 2


Related = tuple[tuple[Place | Location, str], ...]


class Fix(NamedTuple):
    title: str
    #: What to put in each place, all in the file of the report. A line end is written `\n`, whatever the file uses.
    edits: tuple[tuple[Place | Location, str], ...]
    #: It does what the author must have meant. An unsafe fix guesses.
    is_safe: bool


class Report(NamedTuple):
    place: Place | Location
    message: str
    related: Related = ()
    #: PyTorch lets this case through, so an error becomes a warning.
    accepted: bool = False
    fix: Fix | None = None

    def fixed_by(self, title: str, *edits: tuple[Place | Location, str], safe: bool) -> Report:
        return self._replace(fix=Fix(title, edits, safe))

    def replaced_by(self, text: str | None, *, safe: bool) -> Report:
        """With the fix that puts a text in the report's own place, if there is one to put."""
        if text is None:
            return self
        title = f"Write {quote(text.strip())}" if text.strip() else "Write a space" if text else "Remove it"
        return self.fixed_by(title, (self.place, text), safe=safe)


Reports = Iterator[Report]


class Check(Generic[Subject]):
    """A function that reports under a rule's name. It holds its whole condition, and so may be given any subject."""

    def __init__(
        self,
        function: Callable[Subject, Iterable[Report]],
        name: str,
        severity: Severity,
        dialect: Dialect = Dialect.MODERN,
        keys: tuple[str, ...] = (),
        breaks: Breaks = Breaks.NOTHING,
    ) -> None:
        self.function = function
        self.name = name
        self.severity = severity
        #: In an entry, the dialects whose generator has this rule.
        self.dialect = dialect
        #: It is about these keys, so it need not run on an entry that has none of them.
        self.keys = keys
        self.breaks = breaks

    @property
    def documentation(self) -> str:
        """Empty for all but one of a rule's checks: the one whose docstring has the examples."""
        text = self.function.__doc__ or ""
        return text if "Bad:" in text else ""


def rule(
    name: str,
    severity: Severity,
    *,
    dialect: Dialect = Dialect.MODERN,
    keys: tuple[str, ...] = (),
    breaks: Breaks = Breaks.NOTHING,
) -> Callable[[Callable[Subject, Reports]], Check[Subject]]:
    """Makes a function a check of a rule. It runs once it is named in the `Checks` of its subject."""
    return lambda function: Check(function, name, severity, dialect, keys, breaks)
