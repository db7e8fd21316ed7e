"""What the editor and the commands ask of a language that has custom operators, beyond its parsed files."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from shape_lsp.model.custom_operators import CustomDeclaration, CustomFile, Registration
from shape_lsp.model.symbols import Declaration
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.text import Document, Edit, Location, Span
from shape_lsp.workspace.formats import CONTENT_FORMATS, Format, load
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from shape_lsp.formats.shape_functions.interpreter.limits import Budget
    from shape_lsp.syntax.python_cursor import OpenCall

#: From the code after `>>>` to the text of its result. None if the code is not meant for us.
ExampleRunner = Callable[[str, "Budget"], str | None]


class Stub(NamedTuple):
    """New code for the user to finish."""

    document: Document
    edits: list[Edit]
    #: What to finish, in the text after the edits.
    unfinished: Span
    #: The rule whose finding it fixes.
    rule: str


class Features:
    """Each method's default offers nothing, so a language overrides only what it has."""

    # Kernels

    def definitions_of(self, project: Project, registration: Registration) -> list[Location]:
        """Where the function of a registration in this language is written, the likeliest first."""
        return []

    def definition_at(self, snapshot: Snapshot, offset: int) -> dict[Registration, Span]:
        """On the name of a function where it is defined: the registrations of it, each with that name's span."""
        return {}

    def registrations_naming(self, snapshot: Snapshot, offset: int) -> list[Registration]:
        """On the name of a function where it is registered: the registrations that it is given to."""
        return []

    def kernel_signature(self, declaration: Declaration, registration: Registration | None) -> str:
        """The one that a registration's kernel needs, or any kernel. Empty if the schema does not tell."""
        return ""

    # Typing

    def parsable(self, snapshot: Snapshot, offset: int) -> Snapshot:
        """Without the half-typed code that keeps the file from being read. Every offset stays."""
        return snapshot

    def is_typing_operator(self, snapshot: Snapshot, offset: int) -> bool:
        """Whether the project's operators may bear on what is being typed. It must not read the project."""
        return False

    def call_at(self, snapshot: Snapshot, offset: int) -> tuple[OpenCall, list[Schema]] | None:
        """The call of an operator that the cursor is in, and the overloads that it may mean."""
        return None

    def example_runner(self, snapshot: Snapshot) -> ExampleRunner | None:
        return None

    def fake_stub(self, project: Project, declaration: CustomDeclaration) -> Stub | None:
        """A fake in this language, for an operator of any language that lacks one."""
        return None

    # Renaming

    def can_rename(self, place: Location) -> bool:
        """Whether the text at a place names the operator and nothing else."""
        return True

    def has_syntax_error(self, file: CustomFile) -> bool:
        """Whether a use of an operator in it may have been missed."""
        return False

    def namespace_pattern(self, known: str, possible: str) -> str:
        """Matches what stands before an operator's name. It is given patterns for the namespace."""
        return rf"\b(?:{possible})::"

    def computed_names(self, document: Document, namespace: str) -> Iterable[tuple[Span, str]]:
        """Where a name is put together at run time, each with its known start. `namespace` is a pattern."""
        return ()


def features_of(format_: Format) -> Features:
    features: Features = load(CONTENT_FORMATS[format_].features)()
    return features


def features_for(document: Document) -> Features:
    """Those of a file's language."""
    formats = (each for each in CONTENT_FORMATS if re.search(each.language.suffix, document.path.name))
    return next(map(features_of, formats), Features())


def features_in(snapshot: Snapshot) -> Features:
    """Those of the file itself. None are offered, or loaded, unless it has to do with custom operators."""
    return next((features_of(each) for each in snapshot.formats if each.by_content), Features())
