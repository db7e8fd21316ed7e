"""The files of a run, and how a call finds its function among them."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.interpreter.limits import Budget
from shape_lsp.formats.shape_functions.interpreter.script_frame import ScriptFrame
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.module import Module

_UPSTREAM = "torch.jit._shape_functions."


class Program:
    """Files of shape functions that may call each other. It holds nothing of a run, so runs can share it."""

    def __init__(self, files: Sequence[ShapeFile]) -> None:
        self._modules = {file: Module(file) for file in files}
        self._module_of = {function: self._modules[file] for file in files for function in file.functions}

    def call(self, function: ShapeFunction, arguments: list[Any], keywords: dict[str, Any], budget: Budget) -> Any:
        """The result of a call. Raises `Stop` if there is none."""
        return ScriptFrame(self, budget, self._module_of[function]).call(function, arguments, keywords)

    def evaluate(self, file: ShapeFile, expression: ast.expr, budget: Budget) -> Any:
        """The value of an expression outside the file's functions."""
        return ScriptFrame(self, budget, self._modules[file]).value(expression)

    def module_of(self, function: ShapeFunction) -> Module:
        return self._module_of[function]

    def function_named(self, name: str, caller: Module) -> ShapeFunction | None:
        """The function that a name calls: the caller's own first, unless it was imported from PyTorch's file."""
        others = [module for module in self._modules.values() if module is not caller]
        modules = others if name.startswith(_UPSTREAM) else [caller, *others]
        name = name.removeprefix(_UPSTREAM)
        return next((module.functions[name] for module in modules if name in module.functions), None)
