"""Go to definition, and go to implementation."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.formats.derivatives.file import DerivativeName, FormulaWord
from shape_lsp.formats.shape_functions.mappings import Definition
from shape_lsp.ide.cursor import declarations_of, helpers_of, symbol_at
from shape_lsp.ide.kernels import KernelUse, kernels_at, kernels_of, meta_definitions
from shape_lsp.ide.registrations import KernelName, code_of, definitions_of, registrations_of
from shape_lsp.ide.shape_sources import shape_sources
from shape_lsp.model.custom_operators import CustomDeclaration, CustomFile, Registration
from shape_lsp.model.entry import IMPLICIT
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.parts import Part, Role
from shape_lsp.model.symbols import Reference
from shape_lsp.model.vocabulary import read_tags
from shape_lsp.text import Location
from shape_lsp.workspace.snapshot import Snapshot


def definitions(snapshot: Snapshot, offset: int) -> list[Location]:
    symbol, project, kernels = symbol_at(snapshot, offset), snapshot.project, snapshot.kernels
    match symbol and symbol.subject:
        case NativeDeclaration() as declaration:
            return _code_of(snapshot, declaration)
        case CustomDeclaration() as custom:
            # A `def` that brings its own kernel leads to that.
            return _distinct(
                code_of(project, each) if each.location == custom.location else [each.location]
                for each in registrations_of(project, [custom])
            )
        case KernelName(registrations, is_definition=False):
            return _distinct(definitions_of(project, each) for each in registrations)
        case KernelName(registrations) as name:
            schemas = [each.location for each in declarations_of(snapshot, name)]
            return _distinct([schemas or [each.location for each in registrations]])
        case Reference() as reference:
            helpers = [each.location for each in helpers_of(snapshot, reference)]
            return helpers + [each.location for each in declarations_of(snapshot, reference)]
        case FormulaWord(source=Location() as source):
            return [source]
        case Definition() as function:
            return [function.name_location]
        case Part(Role.TAG, name) if (tags := project.tags) and (tag := (read_tags(tags.text) or {}).get(name)):
            return [Location(tags, tag.span)]
        case Part(Role.KERNEL) if kernels:
            return _distinct(use.definitions(kernels) for use in _kernels_at(snapshot, offset))
    return []


def implementations(snapshot: Snapshot, offset: int) -> list[Location]:
    """Past a kernel to where its stub is registered. A kernel without a stub is its own implementation."""
    if snapshot.file(CustomFile):
        return _distinct(code_of(snapshot.project, each) for each in _registrations_at(snapshot, offset))
    index = snapshot.kernels
    if index is None:
        return []
    return _distinct(use.implementations(index) or use.definitions(index)[:1] for use in _kernels_at(snapshot, offset))


def leads_to_cpp(snapshot: Snapshot, offset: int) -> bool:
    """Whether the answer at this place needs the index of kernels."""
    symbol = snapshot.symbol_at(offset)
    match symbol and symbol.subject:
        case NativeDeclaration() | Part(Role.KERNEL):
            return True
    return False


def _code_of(snapshot: Snapshot, declaration: NativeDeclaration) -> list[Location]:
    """Its shape functions, then its C++, then its derivative."""
    project, file, operator = snapshot.project, declaration.file, declaration.operator
    found = list(dict.fromkeys(source.location for source in shape_sources(project, declaration)))
    if (index := snapshot.kernels) and (family := file.family_of(operator)):
        unlisted = [use for use in kernels_of(file, operator) if use.dispatch_key == IMPLICIT or use.ufuncs]
        found += meta_definitions(family, index) + _distinct(use.definitions(index)[:1] for use in unlisted)
    return found + [each.location for each in project.index.uses_of(declaration) if isinstance(each, DerivativeName)]


def _registrations_at(snapshot: Snapshot, offset: int) -> list[Registration]:
    """On an operator's name, all of that operator's."""
    symbol = symbol_at(snapshot, offset)
    subject = symbol and symbol.subject
    if isinstance(subject, KernelName):
        return [] if subject.is_definition else subject.registrations
    found = registrations_of(snapshot.project, declarations_of(snapshot, subject)) if subject else []
    return found or ([subject] if isinstance(subject, Registration) else [])


def _kernels_at(snapshot: Snapshot, offset: int) -> list[KernelUse]:
    symbol = snapshot.symbol_at(offset)
    match symbol and symbol.subject:
        case NativeDeclaration(file=file, operator=operator):
            return kernels_of(file, operator)
        case Part(Role.KERNEL) as part if snapshot.operators:
            return kernels_at(snapshot.operators, part)
    return []


def _distinct(found: Iterable[list[Location]]) -> list[Location]:
    """Each look-up reads its files anew, so equal places are not equal objects."""
    return list({(each.document.path, each.span): each for locations in found for each in locations}.values())
