"""Whether an operator lacks a derivative, and the code action that starts one."""

from __future__ import annotations

import json
import re

from shape_lsp.formats.derivatives.derivative import schema_to_repeat
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.derivatives.inheritance import is_exempt
from shape_lsp.formats.derivatives.surroundings import Surroundings
from shape_lsp.formats.derivatives.variables import NON_DIFFERENTIABLE
from shape_lsp.ide.proposals import Change
from shape_lsp.ide.refactoring.editing import reason_to_leave
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.text import Edit, Span
from shape_lsp.workspace.project import Project


def file_lacking_derivative(project: Project, declaration: NativeDeclaration) -> DerivativeFile | None:
    """The file that should have an entry for an operator, and has none. A backward pass through it then raises."""
    operator, schema = declaration.operator, declaration.schema
    if (
        not (project.is_modern and operator.entry.is_readable())
        or not (schema.takes("Tensor") and any(each.type.base == "Tensor" for each in schema.returns))
        # Autograd refuses an out variant, sees through a composite, and derives a `_foreach_x` from `x`.
        or schema.outs
        or operator.is_implicit
        or schema.name.base.startswith("_foreach_")
    ):
        return None
    files = project.files_of(DerivativeFile)
    # An entry that cannot be read may be the one.
    if any(file.problems or file.uses_of(declaration) for file in files):
        return None
    for file in files:
        around = Surroundings(project, file.document.path)
        if (
            around.is_whole
            and schema.name.name not in around.tables.manual_autograd
            and not is_exempt(schema, around.tables)
        ):
            return file
    return None


def derivative_stub(project: Project, declaration: NativeDeclaration) -> Change | None:
    file = file_lacking_derivative(project, declaration)
    owner = _owner(declaration)
    if file is None or owner is None or reason_to_leave(file.document):
        return None
    document, text = file.document, file.document.text
    first = re.search(r"(?m)^\ufeff?( *)-\s", text)
    indent, line_end = first[1] if first else "", document.line_end
    gap = line_end * (2 - min(2, len(re.findall(r"\r\n|\r|\n", text[len(text.rstrip()) :])))) if text.strip() else ""
    entry = gap + "".join(indent + line + line_end for line in _lines(owner))
    edit = Edit(Span(len(text), len(text)), entry)
    # A list in brackets, or one that `...` ends, cannot be continued like this.
    after = DerivativeFile(document.edited([edit]), file.release, file)
    if after.problems or len(after.derivatives) != len(file.derivatives) + 1:
        return None
    formula = re.search(r": (not_implemented.*\)|non_differentiable)", entry)
    reveal = (document, Span(*formula.span(1)).shift(len(text))) if formula else None
    return Change("Add a derivative", {document: [edit]}, reveal=reveal)


def _owner(declaration: NativeDeclaration) -> Operator | None:
    """The variant whose entry the others share. None if one of them could not take a formula."""
    file, operator = declaration.file, declaration.operator
    relatives = file.relatives_of(operator)
    if any(each.is_only_composite for each in relatives):
        return operator if operator.kind is Kind.INPLACE else None
    written = [each for each in relatives if each.kind is Kind.FUNCTIONAL and not each.is_generated]
    # A `_copy` twin falls back on its view.
    shared = sorted(written, key=lambda each: not each.is_view)
    return shared[0] if shared and operator.kind is not Kind.MUTABLE else operator


def _lines(operator: Operator) -> list[str]:
    """Each formula raises until it is written, so that no gradient is silently wrong."""
    schema = schema_to_repeat(operator.schema)
    lines = ["- name: " + (json.dumps(schema, ensure_ascii=False) if re.search(r":\s|\s#", schema) else schema)]
    for each in operator.schema.inputs:
        if each.type.base == "Tensor":
            helper = "not_implemented_list" if "[" in each.type.text else "not_implemented"
            formula = NON_DIFFERENTIABLE if "?[" in each.type.text else f'{helper}("{operator.schema.name.name}")'
            lines.append(f"  {each.name}: {formula}")
    return lines
