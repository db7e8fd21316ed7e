"""From the symbol under the cursor to the operators or the function that it stands for."""

from __future__ import annotations

from shape_lsp.formats.shape_functions.mappings import Definition, FunctionUse
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.symbols import ArgumentName, Declaration, Reference, Symbol
from shape_lsp.workspace.snapshot import Snapshot


def symbol_at(snapshot: Snapshot, offset: int) -> Symbol | None:
    """For hover and navigation: an argument of a repeated schema stands for its operator, a call for its function."""
    symbol = snapshot.symbol_at(offset)
    match symbol:
        case Symbol(span, ArgumentName(Reference() as reference)):
            return Symbol(span, reference)
        case Symbol(span, FunctionUse() as use):
            function: Definition | None = use.function or Registry(snapshot.project).definition_of(use)
            return Symbol(span, function) if function else None
    return symbol


def declarations_of(snapshot: Snapshot, subject: object) -> list[Declaration]:
    """The operators that a symbol declares or refers to."""
    if isinstance(subject, Reference):
        return snapshot.project.index.resolve(subject)
    return [subject] if isinstance(subject, Declaration) else []


def native_declaration_of(snapshot: Snapshot, subject: object) -> NativeDeclaration | None:
    """The one operator of native_functions.yaml that a symbol stands for."""
    match declarations_of(snapshot, subject):
        case [NativeDeclaration() as declaration]:
            return declaration
    return None
