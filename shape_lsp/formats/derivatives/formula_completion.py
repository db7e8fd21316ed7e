"""Completion inside a formula."""

from __future__ import annotations

import re

from shape_lsp.formats.derivatives.calls import ATEN_SCOPES
from shape_lsp.formats.derivatives.derivative import Formula
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.derivatives.variables import BACKWARD_WORDS, FORWARD_WORDS, cpp_inputs, variables_in
from shape_lsp.formats.formula_helpers.file import HelperFile
from shape_lsp.model.completion import Completion
from shape_lsp.model.cpp.names import variants_of
from shape_lsp.syntax.schema.nodes import Kind, Schema
from shape_lsp.text import Span
from shape_lsp.workspace.project import Project


def formula_completions(project: Project, file: DerivativeFile, offset: int) -> list[Completion]:
    text = file.document.text
    for derivative in file.yaml.items_at(offset):
        for table in derivative.tables:
            for formula in table:
                key, value = (file.in_derivative(derivative, each.span).span for each in (formula.key, formula.value))
                # YAML leaves the spaces before the cursor out of the value.
                if derivative.schema and key.end + 1 < offset and not text[value.end : offset].strip(" "):
                    before = text[key.end : offset]
                    end = offset + len(re.split(r"\W", text[offset : value.end])[0])
                    return _proposals(project, derivative.schema, formula, table, before, Span(offset, end))
    return []


def _proposals(
    project: Project, schema: Schema, formula: Formula, table: list[Formula], before: str, rest: Span
) -> list[Completion]:
    """`before` runs from the key to the cursor, and `rest` from there to the end of the word."""
    typed = re.split(r"\W", before)[-1]
    lead, span = before[: len(before) - len(typed)].rstrip(), Span(rest.start - len(typed), rest.end)
    if typed[:1].isdigit() or re.search(r"\b\d+\.$", lead):
        return []
    if lead.endswith((".", "->")):
        return _operators(project, "method", span)
    if lead.endswith("::"):
        return _operators(project, "function", span) if lead.endswith(ATEN_SCOPES) else []

    is_backward = formula.names[0].text in cpp_inputs(schema)
    variables = variables_in(formula, table, schema)
    # A forward formula may not read an input whole, once it has a value and a tangent.
    split = {each.name for each in schema.inputs if f"{each.name}_t" in variables and "[" not in each.type.text}
    found = {name: ("value", each.description) for name, each in reversed(variables.items()) if name not in split}
    if not lead.strip(":'\" "):
        words = BACKWARD_WORDS if is_backward else FORWARD_WORDS
        found |= {word: ("value", meaning) for word, meaning in words.items()}
    for header in project.files_of(HelperFile):
        for name, helpers in header.helpers.items():
            found.setdefault(name, ("function", helpers[0].signature))
    own = [Completion(name, span, name, kind, detail) for name, (kind, detail) in found.items()]
    return own + [each for each in _operators(project, "function", span) if each.label not in found]


def _operators(project: Project, variant: str, span: Span) -> list[Completion]:
    """One for each C++ name. A formula has no use for out variants."""
    schemas: dict[str, str] = {}
    for each in project.operators.operators if project.operators else ():
        if each.kind is not Kind.OUT and variant in variants_of(each):
            name = each.schema.name.name
            for spelling in (name, f"{name}_symint") if each.schema.takes("SymInt") else (name,):
                schemas.setdefault(spelling, each.schema.text)
    return [Completion(name, span, name, "operator", schema) for name, schema in schemas.items()]
