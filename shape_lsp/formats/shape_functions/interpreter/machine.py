"""Walks the statements and expressions of shape functions."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from typing import Any, NoReturn, Protocol

from shape_lsp.formats.shape_functions.interpreter import library
from shape_lsp.formats.shape_functions.interpreter.limits import (
    MAX_CALL_DEPTH,
    Budget,
    LimitExceeded,
    Raised,
    Stop,
    Unsupported,
    check_size,
)
from shape_lsp.formats.shape_functions.intrinsics import MATH_CONSTANTS, SCRIPT_BUILTINS
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.module import Module
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import root_name, shown, span_of
from shape_lsp.text import Location

#: What Python itself raises for a bad operation on plain data.
_PYTHON_ERRORS = (ArithmeticError, LookupError, TypeError, ValueError, NameError, RuntimeError)


class _Exit(Enum):
    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()


class Functions(Protocol):
    """What a call needs from `Program`."""

    def module_of(self, function: ShapeFunction) -> Module: ...
    def function_named(self, name: str, caller: Module) -> ShapeFunction | None: ...


class Frame:
    """One call of one function. Without a function, the top level from which a run starts."""

    def __init__(
        self, program: Functions, budget: Budget, module: Module, function: ShapeFunction | None = None, depth: int = 0
    ) -> None:
        self.program = program
        self.budget = budget
        self.module = module
        self.function = function
        self.depth = depth
        self.locals: dict[str, Any] = {}
        self.result: Any = None
        self._has_located_stop = False

    def value(self, node: ast.AST) -> Any:
        """The value of an expression, or how a statement leaves its block."""
        try:
            self.budget.spend(1)
            handler = _HANDLERS.get(type(node))
            return handler(self, node) if handler else self._unsupported(node)
        except Stop as stop:
            raise self._located(stop, node) from None
        except RecursionError:
            raise LimitExceeded("Stopped at calls or expressions that are nested too deeply.") from None
        except _PYTHON_ERRORS as error:
            raise self._located(Raised(f"{type(error).__name__}: {error}"), node) from None

    def _located(self, stop: Stop, node: ast.AST) -> Stop:
        """Adds the node's location to the stop, if it is the innermost node of this call."""
        if self.function and not self._has_located_stop and isinstance(node, (ast.stmt, ast.expr)):
            self._has_located_stop = True
            document = self.function.source.document
            stop.traceback.append(Location(document, span_of(document, node)))
        return stop

    def _unsupported(self, node: ast.AST) -> NoReturn:
        raise Unsupported(f"{shown(node)} is outside the part of TorchScript that can be run.")

    def call(self, function: ShapeFunction, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if self.depth >= MAX_CALL_DEPTH:
            raise LimitExceeded(f"Stopped at calls that are nested more than {MAX_CALL_DEPTH} deep.")
        callee = Frame(self.program, self.budget, self.program.module_of(function), function, self.depth + 1)
        callee._bind(function, arguments, keywords)
        callee._block(function.node.body)
        return callee.result

    def _bind(self, function: ShapeFunction, arguments: list[Any], keywords: dict[str, Any]) -> None:
        parameters, callee = function.node.args, quote(function.name)
        if parameters.vararg or parameters.kwarg:
            raise Unsupported(f"{callee} cannot be run: TorchScript has no `*args` or `**kwargs`.")
        positional = [each.arg for each in parameters.posonlyargs + parameters.args]
        defaults: dict[str, ast.expr | None] = dict.fromkeys(positional)
        defaults.update(zip(reversed(positional), reversed(parameters.defaults), strict=False))
        defaults.update(zip((each.arg for each in parameters.kwonlyargs), parameters.kw_defaults, strict=True))
        self.budget.spend(len(defaults))
        if len(arguments) > len(positional):
            raise Raised(f"TypeError: {callee} got {len(arguments)} arguments, but takes {len(positional)}.")
        given = dict(zip(positional, arguments, strict=False))
        for name in keywords:
            if name in given or name not in defaults:
                raise Raised(f"TypeError: {callee} {'already has' if name in given else 'takes no'} {quote(name)}.")
        given |= keywords
        for name, default in defaults.items():
            if name not in given:
                if default is None:
                    raise Raised(f"TypeError: {callee} needs a value for {quote(name)}.")
                given[name] = self.value(self.module.unaliased(default))
        self.locals = given

    # Statements

    def _block(self, statements: list[ast.stmt]) -> Any:
        for statement in statements:
            if exit_ := self.value(statement):
                return exit_
        return None

    def _expression_statement(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):  # A docstring may be longer than the limit for a string.
            self.value(node.value)

    def _assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        if node.value:
            value = self.value(node.value)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self._store(target, value)

    def _store(self, target: ast.expr, value: Any) -> None:
        match target:
            case ast.Name(id=name):
                self.locals[name] = value
            case ast.Subscript():
                self._store_item(*self._container_and_key(target), value)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                self._unpack(targets, self._to_list(value))
            case _:
                self._unsupported(target)

    def _unpack(self, targets: list[ast.expr], items: list[Any]) -> None:
        for index, target in enumerate(targets):
            if isinstance(target, ast.Starred) and len(items) >= len(targets) - 1:
                end = len(items) - (len(targets) - index - 1)
                items[index:end] = [items[index:end]]
        if len(items) != len(targets):
            raise ValueError(f"{len(items)} values cannot be unpacked into {len(targets)} names")
        for target, item in zip(targets, items, strict=True):
            self._store(target.value if isinstance(target, ast.Starred) else target, item)

    def _container_and_key(self, node: ast.Subscript) -> tuple[Any, Any]:
        container, key = self.value(node.value), self.value(node.slice)
        if isinstance(key, slice):
            self.budget.spend(len(container))
        elif not isinstance(key, int):
            self.budget.weigh(key)
        return container, key

    def _store_item(self, container: Any, key: Any, value: Any) -> None:
        container[key] = self._to_list(value) if isinstance(key, slice) else value
        check_size(container)

    def _to_list(self, items: Any) -> list[Any]:
        self.budget.spend(len(items))
        return list(items)

    def _augment(self, node: ast.AugAssign) -> None:
        place = self._container_and_key(node.target) if isinstance(node.target, ast.Subscript) else None
        old = place[0][place[1]] if place else self.value(node.target)
        operand = self.value(node.value)
        if isinstance(old, list) and isinstance(operand, tuple):  # Unlike `+`, a list's `+=` takes a tuple.
            operand = self._to_list(operand)
        new = library.binary(self.budget, type(node.op), old, operand)
        if isinstance(old, list):  # Every other name for the list sees the change.
            old[:] = new
            new = old
        if place:
            self._store_item(*place, new)
        else:
            self._store(node.target, new)

    def _delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                container, key = self._container_and_key(target)
                del container[key]
            elif isinstance(target, ast.Name):
                del self.locals[target.id]
            else:
                self._unsupported(node)

    def _if(self, node: ast.If) -> Any:
        return self._block(node.body if self.value(node.test) else node.orelse)

    def _loop(self, node: ast.For | ast.While) -> Any:
        for _ in self._iterations(node):
            exit_ = self._block(node.body)
            if exit_ is _Exit.BREAK:
                return None
            if exit_ is _Exit.RETURN:
                return exit_
        return self._block(node.orelse)

    def _iterations(self, node: ast.For | ast.While | ast.comprehension) -> Iterator[None]:
        if isinstance(node, ast.While):
            while self.value(node.test):
                yield
        else:
            for item in self._iterable(node.iter):
                self._store(node.target, item)
                yield

    def _iterable(self, node: ast.expr) -> Iterable[Any]:
        """What a loop iterates over. Here `zip` and `enumerate` are lazy, so they see what the body changes."""
        match node:
            case ast.Call(func=ast.Name(id="enumerate"), args=[items], keywords=[]):
                return enumerate(self._iterable(items))
            case ast.Call(func=ast.Name(id="zip"), args=lists, keywords=[]) if len(lists) <= 4:
                return zip(*map(self._iterable, lists), strict=False)
        iterable: Iterable[Any] = self.value(node)
        return iterable

    def _return(self, node: ast.Return) -> _Exit:
        self.result = self.value(node.value) if node.value else None
        return _Exit.RETURN

    def _raise(self, node: ast.Raise) -> None:
        exception, arguments = (node.exc.func, node.exc.args) if isinstance(node.exc, ast.Call) else (node.exc, [])
        if exception is None or root_name(exception) in (None, *self.locals):
            self._unsupported(node)
        raise self._raised(self.module.dotted(exception), arguments)

    def _assert(self, node: ast.Assert) -> None:
        if not self.value(node.test):
            raise self._raised("AssertionError", [node.msg] if node.msg else [])

    def _raised(self, exception: str, arguments: list[ast.expr]) -> Raised:
        message = ", ".join(library.text_of(self.budget, self.value(each)) for each in arguments)
        return Raised(f"{exception}: {message}" if message else exception)

    # Expressions

    def _constant(self, node: ast.Constant) -> Any:
        if isinstance(node.value, bytes):
            self._unsupported(node)
        return check_size(node.value)

    def _name(self, node: ast.Name) -> Any:
        return self.locals[node.id] if node.id in self.locals else self._global(node)

    def _global(self, node: ast.Name | ast.Attribute) -> Any:
        name = self.module.dotted(node)
        if name in MATH_CONSTANTS:
            return MATH_CONSTANTS[name]
        if isinstance(node, ast.Attribute) or name in self.module.functions:
            self._unsupported(node)
        if self.module.unaliased(node) is not node:
            raise Unsupported(f"TorchScript cannot read {shown(node)} from the module. Write its value.")
        raise NameError(f"{shown(node)} has no value here")

    def _items(self, nodes: list[ast.expr]) -> list[Any]:
        items = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                items += self._to_list(self.value(node.value))
            else:
                items.append(self.value(node))
        check_size(items)
        return items

    def _dict(self, node: ast.Dict) -> Any:
        written = zip(node.keys, node.values, strict=True)
        pairs = [(self.value(key) if key else self._unsupported(node), self.value(item)) for key, item in written]
        return library.call_library(self.budget, dict, [pairs], {})

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Any:
        self.budget.spend(len(self.locals) // 16)
        outer, self.locals = self.locals, dict(self.locals)
        items: list[Any] = []
        for _ in self._clauses(node.generators):
            if isinstance(node, ast.DictComp):
                items.append((self.value(node.key), self.value(node.value)))
            else:
                items.append(self.value(node.elt))
            check_size(items)
        self.locals = outer
        return library.call_library(self.budget, dict, [items], {}) if isinstance(node, ast.DictComp) else items

    def _clauses(self, clauses: list[ast.comprehension]) -> Iterator[None]:
        for _ in self._iterations(clauses[0]):
            if all(self.value(condition) for condition in clauses[0].ifs):
                yield from self._clauses(clauses[1:]) if clauses[1:] else [None]

    def _subscript(self, node: ast.Subscript) -> Any:
        container, key = self._container_and_key(node)
        return container[key]

    def _slice(self, node: ast.Slice) -> slice:
        return slice(*(self.value(each) if each else None for each in (node.lower, node.upper, node.step)))

    def _binary(self, node: ast.BinOp) -> Any:
        return library.binary(self.budget, type(node.op), self.value(node.left), self.value(node.right))

    def _boolean(self, node: ast.BoolOp) -> Any:
        decisive = isinstance(node.op, ast.Or)
        for operand in node.values:
            value = self.value(operand)
            if bool(value) is decisive:
                break
        return value

    def _compare(self, node: ast.Compare) -> bool:
        left = self.value(node.left)
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            right = self.value(operand)
            if not library.compare(self.budget, type(operator), left, right):
                return False
            left = right
        return True

    def _field(self, node: ast.FormattedValue) -> Any:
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
        is_builtin = name in SCRIPT_BUILTINS and self.function
        if not is_builtin and (function := self.program.function_named(name, self.module)):
            return self.call(function, *self._arguments(node))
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


_HANDLERS: dict[type[ast.AST], Callable[[Frame, Any], Any]] = {
    ast.Expr: Frame._expression_statement,
    ast.Assign: Frame._assign,
    ast.AnnAssign: Frame._assign,
    ast.AugAssign: Frame._augment,
    ast.Delete: Frame._delete,
    ast.If: Frame._if,
    ast.For: Frame._loop,
    ast.While: Frame._loop,
    ast.Return: Frame._return,
    ast.Raise: Frame._raise,
    ast.Assert: Frame._assert,
    ast.Pass: lambda frame, node: None,
    ast.Break: lambda frame, node: _Exit.BREAK,
    ast.Continue: lambda frame, node: _Exit.CONTINUE,
    ast.Constant: Frame._constant,
    ast.Name: Frame._name,
    ast.Attribute: Frame._global,
    ast.List: lambda frame, node: frame._items(node.elts),
    ast.Tuple: lambda frame, node: tuple(frame._items(node.elts)),
    ast.Dict: Frame._dict,
    ast.ListComp: Frame._comprehension,
    ast.GeneratorExp: Frame._comprehension,
    ast.DictComp: Frame._comprehension,
    ast.Subscript: Frame._subscript,
    ast.Slice: Frame._slice,
    ast.UnaryOp: lambda frame, node: library.UNARY[type(node.op)](frame.value(node.operand)),
    ast.BinOp: Frame._binary,
    ast.BoolOp: Frame._boolean,
    ast.Compare: Frame._compare,
    ast.IfExp: lambda frame, node: frame.value(node.body if frame.value(node.test) else node.orelse),
    ast.JoinedStr: lambda frame, node: check_size("".join(frame._items(node.values))),
    ast.FormattedValue: Frame._field,
    ast.Call: Frame._call,
}
