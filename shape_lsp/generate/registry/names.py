"""The names under which functions and their locals are printed."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from itertools import count

from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.module import Module

#: The names that the loader reserves, and those that our rewrites rely on.
RESERVED = frozenset(
    (
        *("Ellipsis", "NoneType", "CONSTANTS", "__torch__", "torch", "aten", "ops", "attribute", "getattr"),
        *("annotate", "awaitable", "fork", "unchecked_cast", "uninitialized", "inf", "nan", "infj", "nanj"),
        *("AssertionError", "isinstance"),
        # The runtime appends its own definitions of these two.
        *("prepacked_conv2d_clamp_run", "prepacked_linear_clamp_run"),
    )
)


class Unprintable(Exception):
    """A construct that the loader has no spelling for."""

    def __init__(self, node: ast.stmt | ast.expr | ast.arg, message: str) -> None:
        super().__init__(message)
        self.node = node


def is_usable(name: str) -> bool:
    return name.isascii() and name not in RESERVED


def fresh_name(wanted: str, taken: set[str]) -> str:
    """A new, usable name like `wanted`. It is added to `taken`."""
    stem = re.sub(r"[^A-Za-z0-9_]", "u", wanted)
    name = next(name for number in count(1) if (name := f"{stem}_{number}") not in taken)
    taken.add(name)
    return name


def _is_bound(node: ast.AST) -> bool:
    return isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))


def _identifiers(nodes: Iterable[ast.AST]) -> list[str]:
    return [
        each.id if isinstance(each, ast.Name) else each.arg for each in nodes if isinstance(each, ast.Name | ast.arg)
    ]


class Names:
    """The printed name of each function and local. Only a name that the loader cannot use is changed."""

    def __init__(self, module: Module, functions: list[ShapeFunction]) -> None:
        self.module = module
        self.functions = {function.name: function for function in functions}
        nodes = {function: list(ast.walk(function.node)) for function in functions}
        self.taken = {*self.functions, *(name for each in nodes.values() for name in _identifiers(each))}
        #: The name by which other functions call each function.
        self.called = self._printed_names(self.functions)
        self.locals = {
            function: self._printed_names(_identifiers(filter(_is_bound, nodes[function]))) for function in nodes
        }

    def globals_of(self, function: ShapeFunction) -> set[str]:
        """The names of the module that a function may refer to."""
        used = (each for each in ast.walk(function.node) if isinstance(each, ast.Name))
        return {self.module.dotted(each) for each in used}

    def _printed_names(self, names: Iterable[str]) -> dict[str, str]:
        return {name: name if is_usable(name) else fresh_name(name, self.taken) for name in dict.fromkeys(names)}
