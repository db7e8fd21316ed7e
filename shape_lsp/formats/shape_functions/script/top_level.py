"""Names that Python evaluates while it imports the file, before they have a value."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.module import Module


def unbound_names(file: ShapeFile, module: Module) -> Iterator[ast.Name]:
    """The first use of each that is defined further down, or that an assignment reads and nothing defines."""
    if module.has_star_import:
        return
    evaluates_annotations = not module.imports("__future__.annotations")
    seen: set[str] = set()
    for statement in file.statements:
        for node in _names_in(_evaluated(statement, evaluates_annotations)):
            name = node.id
            if name in seen or hasattr(builtins, name) or name.startswith("__"):
                continue
            # A function's line is that of its `def`. Any other line may have bound the name before a `;`.
            is_function = isinstance(statement, ast.FunctionDef)
            if module.binding(name, statement.lineno + (not is_function)) or (is_function and not module.binds(name)):
                continue
            seen.add(name)
            if not _is_made_global(name, file):
                yield node


def _evaluated(statement: ast.stmt, with_annotations: bool) -> list[ast.expr | None]:
    match statement:
        case ast.FunctionDef(args=parameters) if not getattr(statement, "type_params", None):
            named = parameters.posonlyargs + parameters.args + parameters.kwonlyargs
            annotations = [*(each.annotation for each in named), statement.returns] if with_annotations else []
            return [*parameters.defaults, *parameters.kw_defaults, *annotations]
        case ast.Assign(value=value) | ast.AnnAssign(value=value):
            return [value]
    return []


def _names_in(expressions: list[ast.expr | None]) -> Iterator[ast.Name]:
    """Only through the syntax of types, every part of which is certain to be evaluated."""
    pending = expressions[::-1]
    while pending:
        match node := pending.pop():
            case ast.Name():
                yield node
            case ast.Subscript():
                pending += [node.slice, node.value]
            case ast.BinOp():
                pending += [node.right, node.left]
            case ast.Attribute():
                pending.append(node.value)
            case ast.Tuple() | ast.List():
                pending += reversed(node.elts)


def _is_made_global(name: str, file: ShapeFile) -> bool:
    nodes = (node for statement in file.statements for node in ast.walk(statement))
    return "global " in file.document.text and any(
        isinstance(each, ast.Global) and name in each.names for each in nodes
    )
