"""Walks the statements and expressions that TorchScript and Python share."""

from __future__ import annotations

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any, ClassVar, NoReturn

from shape_lsp.formats.shape_functions.interpreter import library
from shape_lsp.formats.shape_functions.interpreter.failed_checks import Comparison, failed_check
from shape_lsp.formats.shape_functions.interpreter.limits import (
    MAX_CALL_DEPTH,
    Budget,
    LimitExceeded,
    Raised,
    Stop,
    check_size,
)
from shape_lsp.syntax.python import span_of
from shape_lsp.text import Document, Location

#: What Python itself raises for a bad operation on plain data.
_PYTHON_ERRORS = (ArithmeticError, LookupError, TypeError, ValueError, NameError, RuntimeError)


class _Exit(Enum):
    BREAK = auto()
    CONTINUE = auto()
    RETURN = auto()


#: The method of `Frame` that runs each kind of node.
_METHODS: dict[type[ast.AST], str] = {
    ast.Expr: "_expression_statement",
    ast.Assign: "_assign",
    ast.AnnAssign: "_assign",
    ast.AugAssign: "_augment",
    ast.Delete: "_delete",
    ast.If: "_if",
    ast.For: "_loop",
    ast.While: "_loop",
    ast.Return: "_return",
    ast.Raise: "_raise",
    ast.Assert: "_assert",
    **dict.fromkeys((ast.Pass, ast.Break, ast.Continue), "_jump"),
    ast.Constant: "_constant",
    ast.Name: "_name",
    ast.Attribute: "_attribute",
    ast.List: "_sequence",
    ast.Tuple: "_sequence",
    ast.Dict: "_dict",
    **dict.fromkeys((ast.ListComp, ast.GeneratorExp, ast.DictComp), "_comprehension"),
    ast.Subscript: "_subscript",
    ast.Slice: "_slice",
    ast.UnaryOp: "_unary",
    ast.BinOp: "_binary",
    ast.BoolOp: "_boolean",
    ast.Compare: "_compare",
    ast.IfExp: "_choice",
    ast.JoinedStr: "_f_string",
    ast.Call: "_call",
}


class Frame(ABC):
    """One call of one function, or the top level from which a run starts. A subclass resolves names and calls."""

    methods: ClassVar[dict[type[ast.AST], str]] = _METHODS

    def __init__(self, budget: Budget, document: Document | None, depth: int) -> None:
        """`document` holds the code. It is None for an example, which has no place in a traceback."""
        if depth > MAX_CALL_DEPTH:
            raise LimitExceeded(f"Stopped at calls that are nested more than {MAX_CALL_DEPTH} deep.")
        self.budget = budget
        self.document = document
        self.depth = depth
        self.locals: dict[str, Any] = {}
        self.result: Any = None
        self._located_stop: Stop | None = None
        self._last_comparison: Comparison | None = None

    @abstractmethod
    def _unsupported(self, node: ast.AST) -> NoReturn: ...
    @abstractmethod
    def _name(self, node: ast.Name) -> Any: ...
    @abstractmethod
    def _attribute(self, node: ast.Attribute) -> Any: ...
    @abstractmethod
    def _call(self, node: ast.Call) -> Any: ...
    @abstractmethod
    def _f_string(self, node: ast.JoinedStr) -> Any: ...
    @abstractmethod
    def _exception_name(self, node: ast.Raise, exception: ast.expr) -> str: ...

    def value(self, node: ast.AST) -> Any:
        """The value of an expression, or how a statement leaves its block."""
        try:
            self.budget.spend(1)
            return getattr(self, self.methods.get(type(node), "_unsupported"))(node)
        except Stop as stop:
            raise self._located(stop, node) from None
        except RecursionError:
            raise LimitExceeded("Stopped at calls or expressions that are nested too deeply.") from None
        except _PYTHON_ERRORS as error:
            raise self._located(Raised(f"{type(error).__name__}: {error}"), node) from None

    def _located(self, stop: Stop, node: ast.AST) -> Stop:
        """Adds the node's location to the stop, if it is the innermost node of this call."""
        if self.document and stop is not self._located_stop and isinstance(node, (ast.stmt, ast.expr)):
            self._located_stop = stop
            stop.traceback.append(Location(self.document, span_of(self.document, node)))
        return stop

    def _holds(self, test: ast.expr) -> bool:
        return bool(self.value(test))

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
        new = self._operate(node, old, operand)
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
        return self._branch(node, self._holds(node.test))

    def _branch(self, node: ast.If, holds: bool) -> Any:
        block, comparison = node.body if holds else node.orelse, self._last_comparison
        try:
            return self._block(block)
        except Raised as stop:
            if isinstance(block[0], ast.Raise):
                stop.check = stop.check or failed_check(node.test, holds, comparison, self.locals)
            raise

    def _jump(self, node: ast.stmt) -> _Exit | None:
        return {ast.Break: _Exit.BREAK, ast.Continue: _Exit.CONTINUE}.get(type(node))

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
            while self._holds(node.test):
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
        if exception is None:
            self._unsupported(node)
        raise self._raised(self._exception_name(node, exception), arguments)

    def _assert(self, node: ast.Assert) -> None:
        self._require(node.test, "AssertionError", node.msg)

    def _require(self, test: ast.expr, exception: str, message: ast.expr | None) -> None:
        if not self._passes(test):
            check = failed_check(test, False, self._last_comparison, self.locals)
            stop = self._raised(exception, [message] if message else [])
            stop.check = check
            raise stop

    def _passes(self, test: ast.expr) -> bool:
        return self._holds(test)

    def _raised(self, exception: str, arguments: list[ast.expr]) -> Raised:
        message = ", ".join(map(self._message, arguments))
        return Raised(f"{exception}: {message}" if message else exception)

    def _message(self, node: ast.expr) -> str:
        return library.text_of(self.budget, self.value(node))

    # Expressions

    def _constant(self, node: ast.Constant) -> Any:
        if isinstance(node.value, bytes):
            self._unsupported(node)
        return check_size(node.value)

    def _sequence(self, node: ast.List | ast.Tuple) -> Any:
        items = self._items(node.elts)
        return items if isinstance(node, ast.List) else tuple(items)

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
            if all(self._holds(condition) for condition in clauses[0].ifs):
                yield from self._clauses(clauses[1:]) if clauses[1:] else [None]

    def _subscript(self, node: ast.Subscript) -> Any:
        container, key = self._container_and_key(node)
        return container[key]

    def _slice(self, node: ast.Slice) -> slice:
        return slice(*(self.value(each) if each else None for each in (node.lower, node.upper, node.step)))

    def _unary(self, node: ast.UnaryOp) -> Any:
        return library.UNARY[type(node.op)](self.value(node.operand))

    def _binary(self, node: ast.BinOp) -> Any:
        return self._operate(node, self.value(node.left), self.value(node.right))

    def _operate(self, node: ast.BinOp | ast.AugAssign, left: Any, right: Any) -> Any:
        return library.binary(self.budget, type(node.op), left, right)

    def _choice(self, node: ast.IfExp) -> Any:
        return self.value(node.body if self._holds(node.test) else node.orelse)

    def _boolean(self, node: ast.BoolOp) -> Any:
        decisive = isinstance(node.op, ast.Or)
        for operand in node.values[:-1]:
            if self._ends_chain(value := self.value(operand), decisive):
                return value
        return self.value(node.values[-1])

    def _ends_chain(self, value: Any, decisive: bool) -> bool:
        """Whether the rest of an `and`, an `or` or an `a < b < c` is left out."""
        return bool(value) is decisive

    def _compare(self, node: ast.Compare) -> Any:
        values = [self.value(node.left)]
        for operator, operand in zip(node.ops, node.comparators, strict=True):
            values.append(self.value(operand))
            outcome = self._relate(node, operator, *values[-2:])
            if self._ends_chain(outcome, False):
                break
        self._last_comparison = (node, values, outcome)
        return outcome

    def _relate(self, node: ast.Compare, operator: ast.cmpop, left: Any, right: Any) -> Any:
        return library.compare(self.budget, type(operator), left, right)
