"""From an entry to C++, to its delegate and to tags.yaml."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.ide.cursor import operator_at, operator_named
from shape_lsp.ide.operators.kernels import KernelUse, kernels_of, meta_definitions
from shape_lsp.ide.operators.parts import Part, Role, part_at
from shape_lsp.model.entry import IMPLICIT
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.vocabulary import read_tags
from shape_lsp.text import Location
from shape_lsp.workspace.surroundings import Surroundings
from shape_lsp.workspace.workspace import Snapshot


def kernels_at(file: OperatorFile, part: Part) -> list[KernelUse]:
    """The uses of the kernel name under the cursor, one for each of its keys."""
    uses = kernels_of(file, Operator(part.entry, part.entry.schema)) if part.entry.schema else []
    return [use for use in uses if use.dispatch_key in part.dispatch_keys and use.owner.entry is part.entry]


def leads_to_cpp(snapshot: Snapshot, offset: int) -> bool:
    """Whether the answer at this place needs the index of kernels."""
    part = part_at(snapshot, offset)
    return bool(operator_at(snapshot, offset) or (part and part.role is Role.KERNEL))


def definitions(snapshot: Snapshot, offset: int, surroundings: Surroundings) -> list[Location]:
    file, index = snapshot.operators, surroundings.kernels
    if file and index and (named := operator_at(snapshot, offset)):
        family = file.family_of(named[1])
        implicit = [use for use in kernels_of(file, named[1]) if use.dispatch_key == IMPLICIT]
        functions = [location for use in implicit for location in use.definitions(index)[:1]]
        return (meta_definitions(family, index) if family else []) + functions
    part = part_at(snapshot, offset)
    if file is None or part is None:
        return []
    if part.role is Role.KERNEL and index:
        return _distinct(use.definitions(index) for use in kernels_at(file, part))
    if part.role is Role.DELEGATE and (delegate := operator_named(file, part.text)):
        return [file.locate(delegate.at_name())]
    if part.role is Role.TAG and surroundings.tags:
        tag = (read_tags(surroundings.tags.text) or {}).get(part.text)
        return [Location(surroundings.tags, tag.span)] if tag else []
    return []


def implementations(snapshot: Snapshot, offset: int, surroundings: Surroundings) -> list[Location]:
    """Past a kernel to where its stub is registered. A kernel without a stub is its own implementation."""
    file, index, part = snapshot.operators, surroundings.kernels, part_at(snapshot, offset)
    if file is None or index is None:
        return []
    if named := operator_at(snapshot, offset):
        uses = kernels_of(file, named[1])
    else:
        uses = kernels_at(file, part) if part and part.role is Role.KERNEL else []
    return _distinct(use.implementations(index) or use.definitions(index)[:1] for use in uses)


def _distinct(found: Iterable[list[Location]]) -> list[Location]:
    """Each look-up reads its files anew, so equal places are not equal objects."""
    return list({(each.document.path, each.span): each for locations in found for each in locations}.values())
