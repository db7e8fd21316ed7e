"""What names and calls mean in a shape function, which is TorchScript."""

from __future__ import annotations

import ast
from typing import Any, NoReturn, Protocol

from shape_lsp.formats.shape_functions.interpreter import library
from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Unsupported, check_size
from shape_lsp.formats.shape_functions.interpreter.machine import Frame
from shape_lsp.formats.shape_functions.interpreter.parameters import bind_parameters
from shape_lsp.formats.shape_functions.intrinsics import MATH_CONSTANTS, SCRIPT_BUILTINS
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.module import Module
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import root_name, shown
from shape_lsp.text import Document


class Functions(Protocol):
    """What a call needs from `Program`."""

    def module_of(self, function: ShapeFunction) -> Module: ...
    def function_named(self, name: str, caller: Module) -> ShapeFunction | None: ...


class ScriptFrame(Frame):
    def __init__(
        self, program: Functions, budget: Budget, module: Module, document: Document | None = None, depth: int = 0
    ) -> None:
        super().__init__(budget, document, depth)
        self.program = program
        self.module = module

    def call(self, function: ShapeFunction, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        module, parameters = self.program.module_of(function), function.node.args
        callee = ScriptFrame(self.program, self.budget, module, function.source.document, self.depth + 1)
        if parameters.vararg or parameters.kwarg:
            raise Unsupported(f"{quote(function.name)} cannot be run: TorchScript has no `*args` or `**kwargs`.")
        callee.locals = bind_parameters(
            self.budget,
            function.name,
            parameters,
            arguments,
            keywords,
            lambda node: callee.value(module.unaliased(node)),
        )
        callee._block(function.node.body)
        return callee.result

    def _unsupported(self, node: ast.AST) -> NoReturn:
        raise Unsupported(f"{shown(node)} is outside the part of TorchScript that can be run.")

    def _exception_name(self, node: ast.Raise, exception: ast.expr) -> str:
        if root_name(exception) in (None, *self.locals):
            self._unsupported(node)
        return self.module.dotted(exception)

    def _name(self, node: ast.Name) -> Any:
        return self.locals[node.id] if node.id in self.locals else self._attribute(node)

    def _attribute(self, node: ast.Name | ast.Attribute) -> Any:
        name = self.module.dotted(node)
        if name in MATH_CONSTANTS:
            return MATH_CONSTANTS[name]
        if isinstance(node, ast.Attribute) or name in self.module.functions:
            self._unsupported(node)
        if self.module.unaliased(node) is not node:
            raise Unsupported(f"TorchScript cannot read {shown(node)} from the module. Write its value.")
        raise NameError(f"{shown(node)} has no value here")

    def _f_string(self, node: ast.JoinedStr) -> Any:
        return check_size("".join(map(self._field, node.values)))

    def _field(self, node: ast.expr) -> Any:
        if not isinstance(node, ast.FormattedValue):
            return self.value(node)
        if node.format_spec or node.conversion != -1:
            raise Unsupported("TorchScript has no formats or conversions in f-strings. Write the bare value.")
        return check_size(library.text_of(self.budget, self.value(node.value)))

    def _call(self, node: ast.Call) -> Any:
        callee = node.func
        if any(keyword.arg is None for keyword in node.keywords):
            self._unsupported(node)
        if isinstance(callee, ast.Attribute) and (root_name(callee) in self.locals or root_name(callee) is None):
            return library.call_method(self.budget, self.value(callee.value), callee.attr, *self._arguments(node))
        name = self.module.dotted(callee)
        if not name or root_name(callee) in self.locals:
            self._unsupported(node)
        if name in ("isinstance", "torch.jit.isinstance") and len(node.args) == 2:
            return self._is_instance(self.value(node.args[0]), node.args[1])
        if name in ("torch.jit.annotate", "annotate", "unchecked_cast") and len(node.args) == 2:
            return self.value(node.args[1])
        # An example in a comment is not TorchScript, so there the file's own `sum` comes first.
        is_builtin = name in SCRIPT_BUILTINS and self.document
        if not is_builtin and (function := self.program.function_named(name, self.module)):
            return self.call(function, *self._arguments(node))
        if name == "print":
            return library.print_values(self.budget, *self._arguments(node))
        if builtin := library.library_function(name):
            return library.call_library(self.budget, builtin, *self._arguments(node))
        raise Unsupported(f"{quote(name)} is neither a function of this file nor a built-in that can be run.")

    def _arguments(self, node: ast.Call) -> tuple[list[Any], dict[str, Any]]:
        return self._items(node.args), {keyword.arg or "": self.value(keyword.value) for keyword in node.keywords}

    def _is_instance(self, value: Any, type_: ast.expr) -> bool:
        """`isinstance` as in TorchScript, where a bool is not an int."""
        self.budget.spend(1)
        match self.module.unaliased(type_):
            case ast.Tuple(elts=choices):
                return any(self._is_instance(value, each) for each in choices)
            case ast.Subscript(value=outer, slice=item) if self._class_of(outer) is list:
                return isinstance(value, list) and all(self._is_instance(each, item) for each in value)
        return type(value) is self._class_of(type_)

    def _class_of(self, node: ast.expr) -> type:
        name = self.module.dotted(node).removeprefix("typing.").lower()
        if name not in library.CLASSES:
            self._unsupported(node)
        return library.CLASSES[name]
