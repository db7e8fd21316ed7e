"""Go to definition and find references."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.derivatives.inheritance import derivative_of
from shape_lsp.ide.cursor import operator_at
from shape_lsp.ide.siblings.targets import mappings_named, operator_of, own_definition_at, target_at
from shape_lsp.model.entry import Place
from shape_lsp.model.families import Operator
from shape_lsp.text import Location
from shape_lsp.workspace.workspace import Snapshot


class DerivativeUse(NamedTuple):
    #: The operator that it is written for. A variant usually shares that of the functional one.
    name: str
    location: Location


class BackendUse(NamedTuple):
    #: `XLA`, or `ExecuTorch`.
    backend: str
    #: The list that names the operator: `supported`, `autograd` and so on, or `op`.
    key: str
    location: Location


class Uses(NamedTuple):
    derivative: DerivativeUse | None
    backends: list[BackendUse]


def uses_of(snapshot: Snapshot, operator: Operator) -> Uses:
    siblings = snapshot.siblings
    catalog = siblings.catalog if siblings else None
    known = catalog.find(operator.name) if catalog else None
    if not (siblings and catalog and known):
        return Uses(None, [])
    backends = [
        BackendUse(file.title, mention.key, mention.location)
        for file in siblings.files
        if not isinstance(file, DerivativeFile)
        for mention in file.mentions_of(operator.name)
    ]
    file = siblings.derivatives
    derivative = derivative_of(known, file, catalog) if file else None
    if not (file and derivative and derivative.schema):
        return Uses(None, backends)
    return Uses(DerivativeUse(derivative.schema.name.text, file.at_name(derivative)), backends)


def definitions(snapshot: Snapshot, offset: int) -> list[Location]:
    """From a sibling file to the entry, and from the entry to its derivative."""
    if found := operator_at(snapshot, offset):
        derivative = uses_of(snapshot, found[1]).derivative
        return [derivative.location] if derivative else []
    own = snapshot.siblings.own if snapshot.siblings else None
    if own is None:
        return []
    if target := target_at(snapshot, offset):
        return [target.catalog.file.locate(target.operator.at_name())]
    defined = own_definition_at(snapshot, offset)
    return [own.at(defined[1].at_name().span)] if defined else []


def references(snapshot: Snapshot, offset: int) -> list[Location]:
    """The operator's own entry is among them only when the question comes from elsewhere."""
    target = target_at(snapshot, offset)
    if target is None:
        return []
    _, operator, catalog = target
    is_on_entry = operator_at(snapshot, offset) is not None
    places: list[Place] = [
        each.at_name() for each in catalog.relatives_of(operator) if each is not operator or not is_on_entry
    ]
    places += [each.at_value("structured_delegate") for each in catalog.file.entries if each.delegate == operator.name]
    found = [catalog.file.locate(place) for place in places]

    derivative, backends = uses_of(snapshot, operator)
    found += [derivative.location] if derivative else []
    found += [each.literal for each in mappings_named(snapshot, [operator]) if operator_of(each, catalog) is operator]
    found += [each.location for each in backends]
    return list(dict.fromkeys(found))
