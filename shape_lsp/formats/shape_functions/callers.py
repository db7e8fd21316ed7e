"""The functions whose parameters other code relies on."""

from __future__ import annotations

import ast
import re

from shape_lsp.formats.mlir.file import MlirFile
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.script.survey import survey_of
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.workspace.project import Project


def called_in(file: ShapeFile) -> set[str]:
    """The names that its functions take from the top level, and those that the top level calls or assigns."""
    names = {name for function in file.functions for name in survey_of(function).outer_names}
    for statement in file.statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.Assert):
            names.update(node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
    return names.union(name for _, name in file.other_calls)


def called_names(file: ShapeFile, project: Project) -> set[str]:
    """With what other shape files, torch-mlir and the TorchScript in hand-written C++ call."""
    names = called_in(file)
    for other in project.files_of(ShapeFile):
        if other.document.path != file.document.path:
            names |= _calls(other.document.text) - {function.name for function in other.functions}
    for mlir in project.files_of(MlirFile):
        names.update(span.of(mlir.document.text) for span in mlir.upstream_uses)
    for table in project.files_of(TableFile):
        for script in () if table.is_generated else table.scripts:
            names |= _calls(script.of(table.document.text))
    return names


def _calls(text: str) -> set[str]:
    return set(re.findall(r"(?<!def )\b(\w++)\(", text))
