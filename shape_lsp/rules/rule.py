"""How a rule is declared: a decorated function that yields reports, documented by its docstring."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, IntEnum, StrEnum, auto
from typing import TYPE_CHECKING, Generic, NamedTuple, ParamSpec

from shape_lsp.model.entry import Entry, Place
from shape_lsp.model.families import Family, NameGroup, ViewSet
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.text import Location
from shape_lsp.workspace.workspace import Snapshot

if TYPE_CHECKING:
    from shape_lsp.formats.shape_functions.file import ShapeFile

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

    def can_be_written(self) -> bool:
        return all(_can_write(place, text) for place, text in self.edits)


def _can_write(place: Place | Location, text: str) -> bool:
    """Not where an anchor would carry the edit elsewhere, nor where the text would need a quotation's escapes."""
    if isinstance(place, Location):
        return True
    func = place.entry.func
    is_quoted = (
        func is not None and func.source.startswith(("'", '"'), func.start) and func.span.touches(place.span.start)
    )
    return not place.entry.chunk.parsed.uses_anchors and not (is_quoted and set(text) & set("'\"\\"))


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


class Rule(NamedTuple):
    name: str
    severity: Severity
    documentation: str


class Check(NamedTuple):
    #: The name of the rule that it reports under.
    name: str
    function: Callable[..., Iterable[Report]]
    needs: str | None
    topic: str | None
    dialect: Dialect
    breaks: Breaks

    def severity_of(self, report: Report) -> Severity:
        severity = DECLARED[self.name].severity
        return WARNING if report.accepted and severity is ERROR else severity


#: The rules that are loaded so far. `all_rules.RULES` has them all.
DECLARED: dict[str, Rule] = {}
SCOPES: list[Scope[...]] = []


class Scope(Generic[Subject]):
    """The checks that look at one kind of subject."""

    def __init__(self) -> None:
        self.checks: list[Check] = []
        SCOPES.append(self)

    def __call__(
        self,
        name: str,
        severity: Severity | None = None,
        *,
        needs: str | None = None,
        topic: str | None = None,
        dialect: Dialect = Dialect.MODERN,
        breaks: Breaks = Breaks.NOTHING,
    ) -> Callable[[Callable[Subject, Reports]], Callable[Subject, Reports]]:
        """Declares a rule or, without a severity, another check for a rule that is declared elsewhere.

        `needs` names a trait without which the check is skipped, to save time. The checks of one `topic`
        explain the same kind of mistake: the first that reports speaks for all.
        """

        def declare(function: Callable[Subject, Reports]) -> Callable[Subject, Reports]:
            if severity:
                DECLARED[name] = Rule(name, severity, function.__doc__ or "")
            self.checks.append(Check(name, function, needs, topic, dialect, breaks))
            return function

        return declare


# The first three may look only at the piece and at the release: a spelling that passes once is not checked again.
type_rule: Scope[[Entry, Argument]] = Scope()
argument_rule: Scope[[Entry, Argument]] = Scope()
return_rule: Scope[[Entry, Argument]] = Scope()
#: For what follows the operator's name. Whether it reports may depend only on that text, on whether the name says
#: in-place or out, and on the release: a prototype that passes once is not checked again.
prototype_rule: Scope[[Entry, Schema]] = Scope()
#: This and `prototype_rule` run on schemas whose every piece could be read.
schema_rule: Scope[[Entry, Schema]] = Scope()
entry_rule: Scope[[Entry]] = Scope()
kin_rule: Scope[[NameGroup]] = Scope()
family_rule: Scope[[Family]] = Scope()
view_rule: Scope[[ViewSet]] = Scope()
#: Gets the entries that have no spoiling error, and the name roots of those that have.
operator_file_rule: Scope[[OperatorFile, list[Entry], set[str]]] = Scope()
shape_file_rule: Scope[[ShapeFile, OperatorFile | None]] = Scope()
snapshot_rule: Scope[[Snapshot]] = Scope()
