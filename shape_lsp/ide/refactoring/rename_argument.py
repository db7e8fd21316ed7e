"""Renames an argument or a result throughout a family."""

from __future__ import annotations

from shape_lsp.formats.derivatives.derivative import Derivative, names_in
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.executorch.file import ExecuTorchFile
from shape_lsp.formats.shape_functions.mappings import Mapping
from shape_lsp.ide.refactoring.arguments import (
    Renames,
    cpp_in,
    rename_in_derivative,
    rename_in_entry,
    rename_in_kernels,
    renamed_schema,
    spellings,
)
from shape_lsp.ide.refactoring.editing import Editor
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.syntax.cpp.expressions import free_words
from shape_lsp.syntax.problem import quote
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.project import Project

#: Every formula has these in scope, whether it uses them or not.
_FORMULA_VARIABLES = ("grad", "grads", "grad_input_mask", "result", "retain_variables")


def rename_argument(editor: Editor, project: Project, declaration: NativeDeclaration, old: str, new: str) -> None:
    operators = declaration.file
    relatives = operators.relatives_of(declaration.operator)
    for relative in relatives:
        if new in names_in(relative.schema):
            raise UserError(f"{quote(relative.name)} already has an argument or result named {quote(new)}.")
        if any(each.name == old for each in relative.schema.options):
            raise UserError(
                f"The generator finds TensorOptions by the names of its four arguments, so {quote(old)} stays."
            )

    for relative in relatives:
        entry = relative.entry
        if entry.func and not relative.is_generated:
            editor.set_in_entry(operators, entry, entry.func, renamed_schema(relative.schema, {old: new}))
            rename_in_entry(editor, operators, entry, {old: new})
        renames = _renames_for(relative, old, new)
        for mapping in project.index.references_to(NativeDeclaration(operators, relative)):
            if isinstance(mapping, Mapping):
                editor.apply(mapping.rewritten(renamed_schema(mapping.schema, renames)))
        for file in project.files_of(DerivativeFile):
            for derivative in file.written_for(relative.schema.name):
                _rename_derivative(editor, file, derivative, renames)
    for listing in project.files_of(ExecuTorchFile):
        rename_in_kernels(editor, listing, {each.name for each in relatives}, {old: new})


def _renames_for(operator: Operator, old: str, new: str) -> Renames:
    """A generated functional variant returns a written argument `x` as `x_out`."""
    is_returned = operator.is_generated and any(each.name == f"{old}_out" for each in operator.schema.returns)
    return {old: new, f"{old}_out": f"{new}_out"} if is_returned else {old: new}


def _rename_derivative(editor: Editor, file: DerivativeFile, derivative: Derivative, renames: Renames) -> None:
    assert derivative.schema and derivative.name
    renames = {old: new for old, new in renames.items() if old in names_in(derivative.schema)}
    if renames and derivative.chunk.parsed.anchors:
        raise UserError(
            f"The derivative of {quote(derivative.schema.name.text)} has a YAML anchor, through which the rename "
            "could change another operator. Write its aliases out and remove it."
        )
    words = spellings(derivative.schema, renames)
    used = {word.text for scalar in cpp_in(derivative) for word in free_words(scalar.value)}
    if taken := sorted({*used, *_FORMULA_VARIABLES}.intersection(words.values())):
        raise UserError(
            f"In the derivative of {quote(derivative.schema.name.text)}, {quote(taken[0])} has another meaning."
        )
    location = file.in_derivative(derivative, derivative.name.span)
    editor.set_scalar(derivative.name, location, renamed_schema(derivative.schema, renames))
    rename_in_derivative(editor, file, derivative, renames)
