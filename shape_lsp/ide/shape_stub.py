"""Writes a first shape function for an operator, with its mapping."""

from __future__ import annotations

import ast
import builtins
import keyword
import re

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.intrinsics import SCRIPT_BUILTINS
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.matching import TWIN_FUNCTIONS, mapping_string, runtime_type, twin_bases
from shape_lsp.formats.shape_functions.module import Module
from shape_lsp.ide.proposals import Change
from shape_lsp.ide.refactoring.drifted import mappings_named, meant_by
from shape_lsp.ide.refactoring.editing import applied, reason_to_leave
from shape_lsp.ide.shape_sources import torchscript_sources
from shape_lsp.ide.shape_style import Style, parameter_name
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.syntax.python import span_of
from shape_lsp.text import Document, Edit, Span, joined_edits
from shape_lsp.workspace.project import Project

_CALL = "add_shape_compute_mapping"
#: That of PyTorch's formatter.
_LINE_LENGTH = 88


def shape_stub(project: Project, declaration: NativeDeclaration) -> Change | None:
    operator = declaration.operator
    files = (each for each in project.files_of(ShapeFile) if not each.problems and not reason_to_leave(each.document))
    file = next(files, None)
    if file is None or not _needs_function(project, declaration) or _has_stale_mapping(project, declaration):
        return None
    document, style = file.document, Style(file)
    name = _free_name(operator, style.module)
    function, mapping = _function(name, operator, style), _mapping(name, operator, file, style)
    edits = joined_edits([*style.imports(), *_placed(file, function, mapping)])
    start = document.edited(edits).text.rindex(document.line_end.join(function)) + len("def ")
    return Change("Add a shape function", {document: edits}, reveal=(document, Span(start, start + len(name))))


def _needs_function(project: Project, declaration: NativeDeclaration) -> bool:
    results = declaration.schema.returns
    if (
        not declaration.operator.entry.is_readable()
        or not results
        or any(each.type.text != "Tensor" for each in results)
    ):
        return False
    return not any(isinstance(each.definition, ShapeFunction) for each in torchscript_sources(project, declaration))


def _has_stale_mapping(project: Project, declaration: NativeDeclaration) -> bool:
    """Whether a mapping is meant for it, or for the operator whose function it would get as an in-place twin."""
    operator, operators = declaration.operator, declaration.file
    bases = twin_bases(operator, operators)
    for mapping in mappings_named(project, [operator, *bases]):
        if mapping.id.overload and mapping.id.text == operator.name:
            return True
        meant = meant_by(mapping, operators)
        names = [each.name for each in bases if any(use.name in TWIN_FUNCTIONS for use in mapping.uses)]
        if meant and meant.name in (operator.name, *names):
            return True
    return False


def _free_name(operator: Operator, module: Module) -> str:
    """One that hides nothing from the other functions."""
    name = operator.name.replace(".", "_")
    while name in SCRIPT_BUILTINS or hasattr(builtins, name) or keyword.iskeyword(name) or module.binds(name):
        name += "_shape"
    return name


def _function(name: str, operator: Operator, style: Style) -> list[str]:
    schema = operator.schema
    names = {each: parameter_name(each, taken=("list",)) for each in schema.arguments}
    parameters = [f"{names[each]}: {style.annotation(each.type)}" for each in schema.arguments]
    sizes = [each for each in schema.arguments if each.name == "size" and runtime_type(each.type) == "int[]"]
    first = next(iter(sizes + [each for each in schema.arguments if each.type.text == "Tensor"]), None)
    shape = f"list({names[first]})" if first else "[0]"
    return [
        *_wrapped(f"def {name}(", parameters, "):", style),
        f"{style.indent}# TODO: compute the shape of the result.",
        f"{style.indent}return {', '.join([shape] * len(schema.returns))}",
    ]


def _mapping(name: str, operator: Operator, file: ShapeFile, style: Style) -> list[str]:
    spans = [span_of(file.document, each) for each in _mapping_calls(file)]
    calls = [span.of(file.document.text) for span in spans]
    callee = calls[-1].partition("(")[0] if calls else _CALL
    arguments = [style.string(_copyable_schema(operator)), name]
    if calls and 2 * sum("\n" in call for call in calls) < len(calls) and max(map(len, calls)) > _LINE_LENGTH:
        return [f"{callee}({', '.join(arguments)})"]
    return _wrapped(f"{callee}(", arguments, ")", style)


def _copyable_schema(operator: Operator) -> str:
    """PyTorch's generator cannot copy a double quote. If a default needs one, the defaults are left out."""
    text, schema = mapping_string(operator), operator.schema
    if '"' not in text:
        return text
    defaults = [Span(each.name_span.end, each.default_span.end) for each in schema.arguments if each.default]
    bare = applied(schema.text, [Edit(span, "") for span in defaults])
    return f"{operator.namespace}::{bare[schema.name_span.start :]}"


def _wrapped(start: str, items: list[str], end: str, style: Style) -> list[str]:
    line = start + ", ".join(items) + end
    return [line] if len(line) <= _LINE_LENGTH else [start, *(f"{style.indent}{item}," for item in items), end]


def _mapping_calls(file: ShapeFile) -> list[ast.stmt]:
    """Those at the top level."""
    calls = (each for each in file.statements if isinstance(each, ast.Expr))
    pattern = re.compile(rf"(?:\w+\.)*{_CALL}\(")
    return [each for each in calls if pattern.match(file.document.text, span_of(file.document, each).start)]


def _placed(file: ShapeFile, function: list[str], mapping: list[str]) -> list[Edit]:
    """If all functions stand above all mappings, each joins its own kind."""
    document, calls = file.document, _mapping_calls(file)
    mapped = [each.node for each in file.mapped_functions if each.node in file.statements]
    last = max(mapped, key=lambda node: node.lineno, default=None)
    if calls and last and last.lineno < calls[0].lineno:
        return [_after(document, last, ["", "", *function]), _after(document, calls[-1], mapping)]
    lines = ["", "", *function, "", "", *mapping]
    if calls:
        return [_after(document, calls[-1], lines)]
    # The end of the last line that is not blank.
    end = len(document.text.rstrip()) and document.line_span(document.line_of(len(document.text.rstrip()))).end
    text = document.line_end.join(["", *lines, ""] if end else [*lines[2:], ""])
    return [Edit(Span(end, len(document.text)), text)]


def _after(document: Document, statement: ast.stmt, lines: list[str]) -> Edit:
    end = document.line_span((statement.end_lineno or statement.lineno) - 1).end
    return Edit(Span(end, end), document.line_end.join(["", *lines]))
