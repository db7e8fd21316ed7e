"""The functions that are registered for an operator when its library is loaded."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from shape_lsp.formats.custom_features import features_for, features_in
from shape_lsp.model.custom_operators import Registration
from shape_lsp.model.symbols import Declaration, Symbol
from shape_lsp.text import Location
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot


class KernelName(NamedTuple):
    """The name of a registered function, where it is registered or where it is defined."""

    registrations: list[Registration]
    is_definition: bool


def registrations_of(project: Project, declarations: Iterable[Declaration]) -> list[Registration]:
    found = (each for declaration in declarations for each in project.custom_operators.references_to(declaration))
    return list(dict.fromkeys(each for each in found if isinstance(each, Registration)))


def definitions_of(project: Project, registration: Registration) -> list[Location]:
    """Where its function is written, if that is found."""
    return features_for(registration.location.document).definitions_of(project, registration)


def code_of(project: Project, registration: Registration) -> list[Location]:
    """The nearest that can be found: a lambda is written where it is registered."""
    return definitions_of(project, registration) or [registration.function or registration.location]


def needed_signature(declaration: Declaration, registration: Registration | None = None) -> str:
    """That of its kernel, or of any kernel. Empty if the schema does not tell, or the language has no need of one."""
    return features_for((registration or declaration).location.document).kernel_signature(declaration, registration)


def kernel_name_at(snapshot: Snapshot, offset: int) -> Symbol | None:
    features = features_in(snapshot)
    here = features.registrations_naming(snapshot, offset)
    if here and here[0].function:
        return Symbol(here[0].function.span, KernelName(here, is_definition=False))
    names = features.definition_at(snapshot, offset)
    return next((Symbol(span, KernelName([*names], is_definition=True)) for span in names.values()), None)
