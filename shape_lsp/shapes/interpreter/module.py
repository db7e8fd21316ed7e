"""What the names at the top of a shape file stand for."""

from __future__ import annotations

import ast
import sys

from shape_lsp.shapes.file import ShapeFile
from shape_lsp.shapes.script.module import Module

_MAX_ALIASES = 20


class ModuleNames:
    """As they stand once the whole file has run."""

    def __init__(self, file: ShapeFile) -> None:
        self._module = Module(file)

    def _target(self, name: str) -> object:
        binding = self._module.binding(name, sys.maxsize)
        return binding and binding.target

    def unaliased(self, node: ast.expr) -> ast.expr:
        """For `number`, the `Union[int, float]` that was assigned to it. Anything else is returned as it is."""
        for _ in range(_MAX_ALIASES):
            if not (isinstance(node, ast.Name) and isinstance(value := self._target(node.id), ast.expr)):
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
        imported = self._target(node.id)
        return ".".join([imported if isinstance(imported, str) else node.id, *reversed(attributes)])


def root_name(node: ast.expr) -> str | None:
    """The `a` of `a.b.c`."""
    while isinstance(node, ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None
