"""What a name means that is no local variable. The reader of the project's modules knows where it is bound."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import Any

from shape_lsp.formats.python_operators import values as static
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.running.values import CONSTANTS, Closure, Imported, Unknown
from shape_lsp.formats.python_operators.texts import Text, known_text
from shape_lsp.formats.python_operators.values import Deferred, Function, Scope
from shape_lsp.formats.shape_functions.intrinsics import MATH_CONSTANTS
from shape_lsp.syntax.problem import quote

#: With these, a function that is called directly computes what its body says.
_PLAIN_DECORATORS = {
    *("staticmethod", "classmethod", "cache", "lru_cache", "no_grad", "inference_mode", "no_type_check"),
    *("register_fake", "impl_abstract", "register_meta", "register_decomposition", "out_wrapper"),
}
_CHANGE = r"\s*(?:\[.*\]\s*\S{0,2}=(?!=)|\.(?:append|extend|insert|add|update|remove|setdefault|clear|pop)\()"
_MAX_IMPORTS = 20
_LINES_OF_A_SHORT_TABLE = 10


class Namespace(Unknown):
    """A module or a class of the project."""

    def __init__(self, name: str, owner: static.ProjectModule | static.Class) -> None:
        super().__init__(f"{quote(name)}, whose value is not known")
        self.owner = owner


def decorator_names(function: Function) -> list[str]:
    named = (each.func if isinstance(each, ast.Call) else each for each in getattr(function.node, "decorator_list", ()))
    return [getattr(each, "id", None) or getattr(each, "attr", "") for each in named]


def is_plain(function: Function) -> bool:
    """Whether calling it runs its body as it is written."""
    decorators = decorator_names(function)
    is_known = bool(decorators) and _PLAIN_DECORATORS.issuperset(decorators)
    return not isinstance(function.node, ast.AsyncFunctionDef) and (is_known or not function.is_wrapped)


def imported(name: str) -> Any:
    if name.startswith("torch.") and name.removeprefix("torch.") in CONSTANTS:
        return CONSTANTS[name.removeprefix("torch.")]
    return MATH_CONSTANTS[name] if name in MATH_CONSTANTS else Imported(name.removeprefix("builtins."))


class Names:
    """For one run, which may change the lists that it is given."""

    def __init__(self, evaluator: Evaluator, is_quick: bool) -> None:
        self._is_quick = is_quick
        self._evaluator = evaluator
        self._constants: dict[Deferred, Any] = {}

    def look_up(self, name: str, scope: Scope, time: int | None, compute: Callable[[Deferred], Any]) -> Any:
        """`compute` runs the expression that is assigned to a name."""
        binding = scope.find(name, time)
        if self._is_quick and _is_costly(binding):
            return self.converted(name, static.UNKNOWN_VALUE)
        for _ in range(_MAX_IMPORTS):
            other = self._evaluator.scope_of(binding.module) if isinstance(binding, static.Imported) else None
            if not (other and isinstance(binding, static.Imported) and other.own(binding.name)):
                break
            name, scope, time, binding = binding.name, other, None, other.own(binding.name)
        if name in scope.module.alterations.variables:
            return _variable(name)
        if isinstance(binding, Deferred) and isinstance(node := binding.node, ast.FunctionDef):
            function = Function(node, binding.scope.module, binding.scope, binding.time, bool(node.decorator_list))
            value = self.converted(name, function)
        elif isinstance(binding, Deferred) and isinstance(binding.node, ast.expr):
            if binding not in self._constants:
                self._constants[binding] = compute(binding)
            value = self._constants[binding]
        else:
            value = self.converted(name, self._evaluator.meaning(ast.Name(name), scope, time))
        is_mutable = isinstance(value, list | dict | set)
        if is_mutable and (not value or re.search(rf"\b{name}{_CHANGE}", scope.module.document.text)):
            return _variable(name)
        return value

    def member(self, namespace: Namespace, name: str, compute: Callable[[Deferred], Any]) -> Any:
        owner = namespace.owner
        if isinstance(owner, static.ProjectModule) and (scope := self._evaluator.scope_of(owner)) and scope.own(name):
            return self.look_up(name, scope, None, compute)
        found = self._evaluator.member(owner, name)
        # A class's other attributes may be members of an enum, or be assigned anywhere.
        is_fixed = isinstance(owner, static.ProjectModule) or isinstance(found, Function)
        return self.converted(name, found if is_fixed else static.UNKNOWN_VALUE)

    def after_import(self, statement: ast.Import | ast.ImportFrom, scope: Scope) -> Scope:
        inner = Scope(scope.module, scope)
        self._evaluator.steps_left = len(statement.names) + 1
        self._evaluator.run([statement], inner)
        return inner

    def converted(self, name: str, value: static.Value) -> Any:
        match value:
            case static.Constant(constant) if not isinstance(constant, bytes):
                return constant
            case Text() if (text := known_text(value)) is not None:
                return text
            case static.External(dotted):
                return imported(dotted)
            case static.Operators(names):
                return Imported(".".join(("torch.ops", *names)))
            case static.Items(items, kind) if kind is not set and not any(
                isinstance(each, static.Items) for each in items
            ):
                return kind(self.converted(name, each) for each in items)
            case Function() if is_plain(value):
                return Closure(value)
            case static.ProjectModule() | static.Class():
                return Namespace(name, value)
        return Unknown(f"{quote(name)}, whose value is not known")


def _is_costly(binding: static.Binding | None) -> bool:
    """Whether it may lead to another module, or is a long constant, such as a kernel's table of tunings."""
    if isinstance(binding, Deferred) and isinstance(binding.node, ast.Dict):
        return (binding.node.end_lineno or 0) - binding.node.lineno > _LINES_OF_A_SHORT_TABLE
    return isinstance(binding, static.Imported | static.ProjectModule | static.Either)


def _variable(name: str) -> Unknown:
    return Unknown(f"{quote(name)}, which other code may change")
