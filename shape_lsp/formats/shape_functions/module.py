"""The names that a file binds at its top level."""

from __future__ import annotations

import ast
import sys
from collections import defaultdict
from typing import NamedTuple

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import ShapeFunction

#: A function, the dotted path of an import, an assigned expression, or None for anything else.
Target = ShapeFunction | str | ast.expr | None

_MAX_ALIASES = 20


class Binding(NamedTuple):
    line: int
    target: Target


class Module:
    def __init__(self, file: ShapeFile) -> None:
        self._bindings: dict[str, list[Binding]] = defaultdict(list)
        self._by_node = {function.node: function for function in file.functions}
        #: The last definition of each name.
        self.functions = {function.name: function for function in file.functions}
        #: The names that code outside the functions reads.
        self.read: set[str] = set()
        self.has_star_import = False
        #: The names that a `type` statement binds, each with its line.
        self.type_statements: set[tuple[str, int]] = set()
        for statement in file.statements:
            self._read(statement)

    def binds(self, name: str) -> bool:
        return name in self._bindings

    def may_bind_otherwise(self, name: str) -> bool:
        """Whether a name may come from an import, an assignment or the like, rather than from a plain `def`."""
        targets = (each.target for each in self._bindings.get(name, ()))
        return self.has_star_import or any(not isinstance(target, ShapeFunction) for target in targets)

    def may_define(self, name: str) -> bool:
        return self.binds(name) or self.has_star_import

    def binding(self, name: str, line: int) -> Binding | None:
        """What a name is bound to when the file has run up to a line."""
        for binding in reversed(self._bindings.get(name, ())):
            if binding.line < line:
                return binding
        return None

    def function_at(self, name: str, line: int) -> ShapeFunction | None:
        binding = self.binding(name, line)
        return binding.target if binding and isinstance(binding.target, ShapeFunction) else None

    def functions_named(self, name: str) -> list[ShapeFunction]:
        return [each.target for each in self._bindings.get(name, ()) if isinstance(each.target, ShapeFunction)]

    def imports(self, path: str) -> bool:
        """Whether something is imported under its own name."""
        return any(each.target == path for each in self._bindings.get(path.rpartition(".")[2], ()))

    def unaliased(self, node: ast.expr) -> ast.expr:
        """For `number`, the `Union[int, float]` that was last assigned to it. Anything else is returned as it is."""
        for _ in range(_MAX_ALIASES):
            value = self._last_target(node.id) if isinstance(node, ast.Name) else None
            if not isinstance(value, ast.expr):
                break
            node = value
        return node

    def dotted(self, node: ast.expr) -> str:
        """`math.ceil`, however it was imported. Empty for what is not a name."""
        node, attributes = self.unaliased(node), []
        while isinstance(node, ast.Attribute):
            attributes.append(node.attr)
            node = node.value
        if not isinstance(node, ast.Name):
            return ""
        imported = self._last_target(node.id)
        return ".".join([imported if isinstance(imported, str) else node.id, *reversed(attributes)])

    def _last_target(self, name: str) -> Target:
        binding = self.binding(name, sys.maxsize)
        return binding.target if binding else None

    def _read(self, statement: ast.stmt) -> None:
        pending: list[ast.AST] = [statement]
        while pending:
            node = pending.pop()
            match node:
                case ast.Constant():
                    continue
                case ast.Name(ctx=ast.Load()):
                    self.read.add(node.id)
                    continue
                case ast.FunctionDef() if node in self._by_node:
                    self._bind(node.name, node.lineno, self._by_node[node], node is statement)
                    pending += node.decorator_list
                    continue
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    self._bind(node.name, node.lineno, None)
                case ast.Import() | ast.ImportFrom():
                    self._read_import(node, node is statement)
                case (
                    ast.Assign(targets=[ast.Name(id=name)], value=value)
                    | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
                ) if node is statement:
                    self._bind(name, statement.lineno, value)
                    pending.append(value)
                    continue
                case ast.stmt(name=ast.Name(id=name)):  # type: ignore[misc]  # `TypeAlias`, which 3.11 lacks.
                    self.type_statements.add((name, node.lineno))
                case ast.Name():
                    self._bind(node.id, node.lineno, None)
            pending += reversed(list(ast.iter_child_nodes(node)))

    def _read_import(self, node: ast.Import | ast.ImportFrom, is_certain: bool) -> None:
        for alias in node.names:
            if alias.name == "*":
                self.has_star_import = True
            elif isinstance(node, ast.ImportFrom):
                path = f"{'.' * node.level}{node.module}.{alias.name}"
                self._bind(alias.asname or alias.name, node.lineno, path, is_certain)
            else:
                path = alias.name if alias.asname else alias.name.partition(".")[0]
                self._bind(alias.asname or path, node.lineno, path, is_certain)

    def _bind(self, name: str, line: int, target: Target, is_certain: bool = True) -> None:
        # Of two bindings under an `if` or a `try`, either may be the one that holds.
        self._bindings[name].append(Binding(line, target if is_certain or not self.binds(name) else None))


def line_of_mappings(file: ShapeFile) -> dict[ShapeFunction, int]:
    """The mapped functions, each with the line of its first mapping, which is when PyTorch compiles it."""
    lines: dict[ShapeFunction, int] = {}
    for mapping in file.mappings:
        for use in mapping.uses:
            if use.function and use.function not in lines:
                lines[use.function] = use.location.line_number
    return lines
