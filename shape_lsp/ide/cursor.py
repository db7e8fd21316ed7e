"""From the symbol under the cursor to the operators or the function that it stands for."""

from __future__ import annotations

from shape_lsp.formats.derivatives.calls import FormulaCall, likeliest_overloads
from shape_lsp.formats.derivatives.surroundings import helpers_named
from shape_lsp.formats.formula_helpers.file import Helper, HelperFile
from shape_lsp.formats.shape_functions.mappings import Definition, FunctionUse
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.ide.registrations import KernelName, kernel_name_at
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.symbols import ArgumentName, Declaration, Reference, Symbol
from shape_lsp.workspace.snapshot import Snapshot


def symbol_at(snapshot: Snapshot, offset: int) -> Symbol | None:
    """For hover and navigation: an argument of a repeated schema stands for its operator, a call for its function."""
    symbol = snapshot.symbol_at(offset) or kernel_name_at(snapshot, offset)
    match symbol:
        case Symbol(span, ArgumentName(Reference() as reference)):
            return Symbol(span, reference)
        case Symbol(span, FunctionUse() as use):
            function: Definition | None = use.function or Registry(snapshot.project).definition_of(use)
            return Symbol(span, function) if function else None
    return symbol


def declarations_of(snapshot: Snapshot, subject: object) -> list[Declaration]:
    """The operators that a symbol declares or refers to."""
    if isinstance(subject, FormulaCall):
        operators = snapshot.project.modern_operators
        found = likeliest_overloads(subject.call, operators) if operators else []
        # Where only a helper takes that many arguments, the call does not mean an operator.
        declarations = (NativeDeclaration(operators, each) for each in found if operators)
        headers = snapshot.project.files_of(HelperFile)
        return [each for each in declarations if subject.beside(headers, each)]
    if isinstance(subject, KernelName):
        resolve = snapshot.project.index.resolve
        return list(dict.fromkeys(each for registration in subject.registrations for each in resolve(registration)))
    if isinstance(subject, Reference):
        return snapshot.project.index.resolve(subject)
    return [subject] if isinstance(subject, Declaration) else []


def helpers_of(snapshot: Snapshot, subject: object) -> list[Helper]:
    """The functions of FunctionsManual.h that a call in a formula may mean."""
    if not isinstance(subject, FormulaCall) or subject.call.is_member or subject.call.scope:
        return []
    helpers = helpers_named(snapshot.project, subject.call.text)
    fitting = [each for each in helpers if subject.call.arguments in each.counts]
    return fitting if fitting or declarations_of(snapshot, subject) else helpers


def native_declaration_of(snapshot: Snapshot, subject: object) -> NativeDeclaration | None:
    """The one operator of native_functions.yaml that a symbol stands for."""
    match declarations_of(snapshot, subject):
        case [NativeDeclaration() as declaration]:
            return declaration
    return None
