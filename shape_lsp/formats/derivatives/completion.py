"""Completion of the schema under `name`, and of formulas."""

from __future__ import annotations

import re

from shape_lsp.formats.derivatives.derivative import schema_to_repeat
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.derivatives.formula_completion import formula_completions
from shape_lsp.formats.name_completion import name_completions, typed_name
from shape_lsp.model.completion import Completion
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.text import Span
from shape_lsp.workspace.snapshot import Snapshot


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    operators, typed = snapshot.project.modern_operators, typed_name(snapshot.document, offset, r"\s*(?:- +)?name: +")
    file = snapshot.file(DerivativeFile)
    if file and not typed and snapshot.project.is_modern:
        return formula_completions(snapshot.project, file, offset)
    if not (operators and typed and file):
        return []
    by_name = {
        each.name: each for each in operators.operators if each.kind is not Kind.OUT and not each.is_only_composite
    }
    # A derivative repeats the whole schema, which replaces whatever is left of an earlier one.
    end = re.search(rf"{typed.quote}\s*(?:\s#.*)?$", typed.rest)
    span = Span(typed.span.start, offset + (end.start() if end else len(typed.rest)))
    proposals = name_completions(typed, by_name.values(), file.names)
    schemas = ((each, schema_to_repeat(by_name[each.label].schema)) for each in proposals)
    return [each._replace(span=span, text=_escaped(text, typed.quote), detail=text) for each, text in schemas]


def _escaped(text: str, quote: str) -> str:
    if quote == '"':
        return text.replace("\\", "\\\\").replace('"', '\\"')
    return text.replace("'", "''") if quote else text
