"""What names, calls and statements mean in a fake, which is Python."""

from __future__ import annotations

import ast
from contextlib import suppress
from functools import partial
from typing import Any

from shape_lsp.formats.python_operators.running import tensors
from shape_lsp.formats.python_operators.running.expressions import Expressions
from shape_lsp.formats.python_operators.running.functions import ARITHMETIC, CHECKS, FUNCTIONS, PLAIN_CONTEXTS
from shape_lsp.formats.python_operators.running.names import Namespace, decorator_names, imported, is_plain
from shape_lsp.formats.python_operators.running.values import (
    Closure,
    Constant,
    Depends,
    Device,
    Imported,
    Opaque,
    Size,
    Tensor,
    Unknown,
    parts_of,
    product,
)
from shape_lsp.formats.python_operators.values import Deferred, Function
from shape_lsp.formats.shape_functions.interpreter import library
from shape_lsp.formats.shape_functions.interpreter.limits import Raised, Unsupported
from shape_lsp.formats.shape_functions.interpreter.parameters import bind_parameters
from shape_lsp.syntax.python import shown

_LOGGING = ("debug", "info", "warning", "warn", "debug_once", "info_once", "warning_once")
#: They leave their list or dict as it is.
_READING_METHODS = ("index", "count", "get", "copy", "keys", "values", "items")


class PythonFrame(Expressions):
    methods = Expressions.methods | {
        ast.Set: "_set",
        ast.NamedExpr: "_named",
        ast.Lambda: "_closure",
        ast.FunctionDef: "_define",
        ast.Import: "_import",
        ast.ImportFrom: "_import",
        ast.With: "_with",
    }
    #: The variables of the functions around it, innermost first.
    outer: tuple[dict[str, Any], ...] = ()
    #: At the top level of a module, the moment at which its names are read.
    time: int | None = None

    def call(self, closure: Closure, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        function, node = closure.function, closure.function.node
        callee = PythonFrame(self.path, function.scope, self.depth + 1)
        if function.receiver:
            arguments = [self.path.names.converted("self", function.receiver), *arguments]

        def default(each: ast.expr) -> Any:
            given = closure.defaults
            return given[each] if each in given else self._constant_at(Deferred(each, function.scope, function.time))

        callee.outer = closure.variables
        callee.locals = bind_parameters(self.budget, function.name, node.args, arguments, keywords, default)
        if isinstance(node, ast.Lambda):
            return callee.value(node.body)
        callee._block(node.body)
        return callee.result

    # Names

    def _name(self, node: ast.Name) -> Any:
        for variables in (self.locals, *self.outer):
            if node.id in variables:
                return variables[node.id]
        return self._placed(node, self.path.names.look_up(node.id, self.scope, self.time, self._constant_at))

    def _placed(self, node: ast.expr, value: Any) -> Any:
        if type(value) is Unknown and value.origin is None:
            value.origin = self._place(node)
        return value

    def _constant_at(self, assigned: Deferred) -> Any:
        frame = PythonFrame(self.path, assigned.scope, self.depth + 1)
        frame.time = assigned.time
        try:
            return frame.value(assigned.node)
        except (Raised, Unsupported):
            return frame._unknown(assigned.node)

    def _attribute(self, node: ast.Attribute) -> Any:
        return self._member(node, self.value(node.value))

    def _member(self, node: ast.Attribute, owner: Any) -> Any:
        name = node.attr
        if isinstance(owner, Imported):
            return imported(f"{owner.name}.{name}")
        if isinstance(owner, Namespace):
            return self._placed(node, self.path.names.member(owner, name, self._constant_at))
        if isinstance(owner, Unknown):
            return owner.as_unknown()
        if isinstance(owner, Tensor) and name in tensors.ATTRIBUTES:
            return self._of_tensors(node, [], lambda: tensors.ATTRIBUTES[name](owner))
        if isinstance(owner, Constant) and owner.itemsize and name in ("itemsize", "is_floating_point", "is_complex"):
            return getattr(owner, name)
        if owner is None:
            raise Raised(f"AttributeError: {shown(node.value)} is None, which has no `{name}`")
        return owner.type if isinstance(owner, Device) and name == "type" else self._unknown(node)

    def _closure(self, node: ast.Lambda | ast.FunctionDef) -> Closure:
        is_wrapped = bool(getattr(node, "decorator_list", None))
        closure = Closure(Function(node, self.scope.module, self.scope, 0, is_wrapped), (self.locals, *self.outer))
        closure.defaults = {each: self.value(each) for each in (*node.args.defaults, *node.args.kw_defaults) if each}
        return closure

    # Statements

    def _return(self, node: ast.Return) -> Any:
        if self.depth == 1:
            self.path.returned_at = node
        return super()._return(node)

    def _define(self, node: ast.FunctionDef) -> None:
        closure = self._closure(node)
        self.locals[node.name] = closure if is_plain(closure.function) else self._unknown(node.decorator_list[0])

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        scope = self.path.names.after_import(node, self.scope)
        for name in scope.history:
            self.locals[name] = self.path.names.look_up(name, scope, None, self._constant_at)

    def _with(self, node: ast.With) -> Any:
        for item in node.items:
            context = item.context_expr
            callee = self.value(context.func) if isinstance(context, ast.Call) and not item.optional_vars else None
            if not (isinstance(callee, Imported) and callee.name in PLAIN_CONTEXTS):
                self._unsupported(node)
        return self._block(node.body)

    def _store(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Tuple | ast.List) and isinstance(value, Opaque):
            for each in target.elts:
                self._store(each.value if isinstance(each, ast.Starred) else each, value.as_unknown())
        elif isinstance(target, ast.Subscript) and isinstance(self._peek(target.value), Tensor):
            self._skip(target)
        else:
            super()._store(target, value)

    def _peek(self, node: ast.expr) -> Any:
        return self._name(node) if isinstance(node, ast.Name) else None

    def _augment(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Subscript) and isinstance(self._peek(node.target.value), Tensor):
            self._skip(node)
        elif isinstance(self._peek(node.target), dict | set):
            self._unsupported(node)
        else:
            super()._augment(node)

    def _if(self, node: ast.If) -> Any:
        test = self.value(node.test)
        if isinstance(test, Unknown) and not test.is_data and isinstance(node.body[0], ast.Raise):
            self._skip(node.test)
            return self._block(node.orelse)
        return self._branch(node, self._decided(test))

    def _passes(self, test: ast.expr) -> bool:
        value = self.value(test)
        if isinstance(value, Opaque):
            self._skip(test)
        return isinstance(value, Opaque) or bool(value)

    def _exception_name(self, node: ast.Raise, exception: ast.expr) -> str:
        if not isinstance(exception, ast.Name | ast.Attribute) or getattr(exception, "id", "") in self.locals:
            self._unsupported(node)
        return exception.id if isinstance(exception, ast.Name) else exception.attr

    def _message(self, node: ast.expr) -> str:
        """A message that cannot be worked out must not hide that the check has failed."""
        with suppress(Raised, Unsupported):
            message = self.value(node)
            return library.text_of(self.budget, self.call(message, [], {}) if isinstance(message, Closure) else message)
        return "?"

    # Calls

    def _call(self, node: ast.Call) -> Any:
        if not isinstance(node.func, ast.Attribute):
            callee = self.value(node.func)
        elif isinstance(owner := self.value(node.func.value), Unknown) or owner is None:
            callee = self._member(node.func, owner)
        else:
            return self._call_method(node, owner, node.func.attr, *self._arguments(node))
        if isinstance(callee, Imported) and callee.name in CHECKS and node.args:
            message = next(iter([*node.args[1:], *(each.value for each in node.keywords)]), None)
            return self._require(node.args[0], CHECKS[callee.name], message)
        arguments, keywords = self._arguments(node)
        if isinstance(callee, Closure) and not (
            "out" in keywords and "out_wrapper" in decorator_names(callee.function)
        ):
            return self._call_helper(node, callee, arguments, keywords)
        if isinstance(callee, Imported):
            return self._call_imported(node, callee.name, arguments, keywords)
        result = self._call_unknown(node, arguments, keywords)
        # The method of an unknown value is unknown for the same reason.
        return callee.as_unknown() if type(callee) is Unknown and result is not None else result

    def _arguments(self, node: ast.Call) -> tuple[list[Any], dict[str, Any]]:
        arguments, keywords = self._items(node.args), dict[str, Any]()
        for keyword in node.keywords:
            value = self.value(keyword.value)
            keywords.update(
                {keyword.arg: value} if keyword.arg else library.call_library(self.budget, dict, [value], {})
            )
        return arguments, keywords

    def _call_helper(self, node: ast.Call, helper: Closure, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        try:
            return self.call(helper, arguments, keywords)
        except Unsupported:
            # What is left of it can be passed over only if it has nothing at hand that it could change.
            self.budget.weigh([arguments, keywords])
            given = parts_of((*arguments, *keywords.values()))
            if helper.variables or any(isinstance(each, list | dict | set | Tensor | Closure) for each in given):
                raise
        return self._call_unknown(node, arguments, keywords)

    def _call_imported(self, node: ast.Call, name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        operands = [*arguments, *keywords.values()]
        if name == "print":
            return library.print_values(self.budget, arguments, keywords)
        if name == "len" and len(arguments) == 1 and isinstance(arguments[0], Tensor):
            return self._of_tensors(node, [], lambda: tensors.METHODS["size"](arguments[0], 0))
        if name == "str" and (unknown := self._unknown_in(operands)) is not None:
            return unknown
        if name in FUNCTIONS and keywords.get("out") is None:
            return self._of_tensors(node, operands, lambda: FUNCTIONS[name](*arguments, **keywords))
        function = ARITHMETIC.get(name) or (None if name.startswith("torch.") else library.library_function(name))
        if function:
            compute = partial(library.call_library, self.budget, function, arguments, keywords)
            return self._computed(operands, compute, name in ("min", "max", "int", "abs", *ARITHMETIC))
        only_reads = name.startswith("torch.") and not name.startswith("torch.ops.") and not name.endswith("_")
        return self._call_unknown(node, arguments, keywords, only_reads or name == "type")

    def _call_method(
        self, node: ast.Call, owner: Any, name: str, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        operands = [owner, *arguments, *keywords.values()]
        if isinstance(owner, Tensor):
            return self._call_tensor_method(node, owner, name, arguments, keywords)
        if isinstance(owner, Size) and name == "numel":
            return product(owner)
        if isinstance(owner, int) and name == "bit_length":
            return owner.bit_length()
        if isinstance(owner, str) and (unknown := self._unknown_in(operands)) is not None:
            return unknown
        if isinstance(owner, Opaque | Constant | int | float):
            return self._call_unknown(node, arguments, keywords, True)
        receiver = tuple(owner) if isinstance(owner, Size) else owner
        result = self._computed(
            operands, partial(library.call_method, self.budget, receiver, name, arguments, keywords)
        )
        is_kept = any(result is each for each in operands) or name in _READING_METHODS
        if isinstance(result, Unknown) and isinstance(owner, list | dict) and not is_kept:
            raise Depends(result)
        return result

    def _call_tensor_method(
        self, node: ast.Call, tensor: Tensor, name: str, arguments: list[Any], keywords: dict[str, Any]
    ) -> Any:
        if name in tensors.WRITING_METHODS:
            if name == "copy_" or any(isinstance(each, Opaque) for each in (*arguments, *keywords.values())):
                self._skip(node)
            return tensor
        if name in ("item", "tolist"):
            return tensor.as_unknown()
        if name in tensors.METHODS:
            compute = partial(tensors.METHODS[name], tensor, *arguments, **keywords)
            result = self._of_tensors(node, [tensor, arguments, keywords], compute)
        else:
            result = self._call_unknown(node, arguments, keywords, True)
        if isinstance(result, Unknown) and name.endswith("_") and not name.startswith("__"):
            raise Depends(result)
        return result

    def _call_unknown(
        self, node: ast.Call, arguments: list[Any], keywords: dict[str, Any], only_reads: bool = False
    ) -> Unknown | None:
        """It is taken to resize no tensor but an empty one or its `out`. A Triton launch, `f[grid](...)`, cannot."""
        if getattr(node.func, "attr", "") in _LOGGING:
            return None
        self.path.calls_unknown_code = True
        if isinstance(node.func, ast.Subscript) and isinstance(node.func.slice, ast.Name | ast.Tuple | ast.Lambda):
            return self._unknown(node)
        self.budget.weigh([arguments, keywords])
        given = () if only_reads else parts_of((*arguments, *keywords.values()))
        if (only_reads and keywords.get("out") is not None) or any(map(_may_be_changed, given)):
            raise Unsupported(f"{shown(node.func)} is not supported, and may change what it is given.")
        self._skip(node)
        return self._unknown(node)


def _may_be_changed(value: Any) -> bool:
    if isinstance(value, Tensor):
        return any(type(size) is int and size == 0 for size in value.shape)
    return isinstance(value, list | dict | set)
