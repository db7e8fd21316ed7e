"""Hover."""

from __future__ import annotations

from shape_lsp.ide.markdown import Hover, address, code_block, inline_code
from shape_lsp.ide.shapes.targets import operator_of, shape_functions_of, target_at
from shape_lsp.operators.entry import Place
from shape_lsp.operators.families import Operator
from shape_lsp.operators.file import OperatorFile
from shape_lsp.shapes.file import Mapping
from shape_lsp.workspace.workspace import Snapshot


def hover(snapshot: Snapshot, offset: int) -> Hover | None:
    target = target_at(snapshot, offset)
    if target is None:
        return None
    if isinstance(target.subject, Operator):
        sources = _describe_operator(snapshot, target.subject)
        return Hover(target.span, sources) if sources else None
    if (
        isinstance(target.subject, Mapping)
        and snapshot.operators
        and (operator := operator_of(snapshot, target.subject))
    ):
        return Hover(target.span, _describe_entry(snapshot.operators, operator))
    return None


def _describe_operator(snapshot: Snapshot, operator: Operator) -> str:
    parts = []
    functions = shape_functions_of(snapshot, operator)
    for role, function in functions:
        parts.append(f"**{role}** {inline_code(function.name)}, {address(function.source)}")
        parts.append(code_block(function.source.span.of(function.source.document.text), "python"))
    if broken := next((file for file in snapshot.shapes if file.problems), None):
        parts.append(f"{inline_code(broken.document.path.name)} has a syntax error, so its mappings are not read.")
    elif snapshot.shapes and not functions:
        parts.append("No shape function is mapped to this operator.")
    return "\n\n".join(parts)


def _describe_entry(file: OperatorFile, operator: Operator) -> str:
    entry = operator.entry
    assert entry.node
    location = file.locate(Place(entry, entry.node.span))
    source = "- " + location.span.of(file.document.text).rstrip()
    parts = [f"{inline_code(operator.name)}, {address(location)}"]
    if operator.is_generated:
        parts += [code_block(operator.schema.text, "text"), "Generated from:"]
    return "\n\n".join([*parts, code_block(source, "yaml")])
