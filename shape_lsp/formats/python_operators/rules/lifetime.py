"""A library takes its registrations with it when it is collected."""

from __future__ import annotations

import ast

from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.registered import LibraryCall
from shape_lsp.rules.rule import WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.workspace.project import Project

_LOST = "PyTorch unregisters everything when the library is collected."


@rule("collected-library", WARNING)
def collected_library(file: PythonFile, project: Project) -> Reports:
    """Only a local variable holds a `Library`, or nothing does. It is collected when the function returns, and its
    operators and kernels go with it. A function that goes on to use them is taken to want that.

    Bad:
        def register():
            lib = torch.library.Library("mylib", "DEF")
            lib.define("halve(Tensor x) -> Tensor")

        register()
    Good:
        lib = torch.library.Library("mylib", "DEF")

        def register():
            lib.define("halve(Tensor x) -> Tensor")

        register()
    """
    for call, statement, function in file.library_statements:
        users = [
            each
            for each in file.calls
            if each.library and each.library.namespace is call.value("ns") and each.library.kind is call.value("kind")
        ]
        if not users or any(each.name == "Library._destroy" for each in users) or call.guard.is_caught:
            continue
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(owner))) if owner is call.node:
                yield Report(call.location, f"Nothing holds this library. {_LOST} Assign it to a global variable.")
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if value is call.node:
                if function and _is_lost(file, name, function, users):
                    message = f"Only the local variable {quote(name)} holds this library. {_LOST} Make it global."
                    yield Report(call.location, message)


def _is_lost(file: PythonFile, name: str, function: ast.FunctionDef, users: list[LibraryCall]) -> bool:
    """Whether the variable only serves to register, and the function does nothing after the last registration."""
    sites = {node for each in users for node in _parts_naming_library(each)}
    for node in ast.walk(function):
        if isinstance(node, ast.Global | ast.Nonlocal) and name in node.names:
            return False
        if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load) and node not in sites:
            return False
    known = {node for each in file.calls for node in ast.walk(each.node)}
    last = max(each.node.lineno for each in users)
    later = (node for each in function.body if not isinstance(each, ast.FunctionDef) for node in ast.walk(each))
    return not any(
        isinstance(node, ast.Call | ast.Yield) and node.lineno > last and node not in known and not _only_reports(node)
        for node in later
    ) and not function.name.startswith("test")


def _only_reports(node: ast.expr) -> bool:
    callee = getattr(node, "func", None)
    return (getattr(callee, "id", None) or getattr(callee, "attr", None)) in ("print", "info", "debug")


def _parts_naming_library(call: LibraryCall) -> list[ast.AST]:
    """A wrapper may keep the library that it is given, so only direct calls count."""
    return [*ast.walk(call.node)] if call.is_direct else []
