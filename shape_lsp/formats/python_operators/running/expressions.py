"""Python's expressions, where a value may be a tensor or unknown."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any, NoReturn

from shape_lsp.formats.python_operators.running import tensors
from shape_lsp.formats.python_operators.running.paths import Path
from shape_lsp.formats.python_operators.running.values import (
    DTYPES,
    Depends,
    DynamicSize,
    Opaque,
    Tensor,
    Unknown,
    first_opaque,
    parts_of,
)
from shape_lsp.formats.python_operators.values import Scope
from shape_lsp.formats.shape_functions.interpreter import library
from shape_lsp.formats.shape_functions.interpreter.limits import Unsupported, check_size
from shape_lsp.formats.shape_functions.interpreter.machine import Frame
from shape_lsp.syntax.python import shown, span_of
from shape_lsp.text import Location

_ELEMENTWISE = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)
_ORDERINGS = (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE)


class Expressions(Frame):
    def __init__(self, path: Path, scope: Scope, depth: int, is_example: bool = False) -> None:
        super().__init__(path.budget, None if is_example else scope.module.document, depth)
        self.path = path
        self.scope = scope

    def _unsupported(self, node: ast.AST) -> NoReturn:
        raise Unsupported(f"{shown(node)} is outside the part of Python that can be run.")

    def _place(self, node: ast.expr | ast.stmt) -> Location | None:
        return Location(self.document, span_of(self.document, node)) if self.document else None

    def _unknown(self, node: ast.expr | ast.stmt) -> Unknown:
        named = node.func if isinstance(node, ast.Call) else node
        return Unknown(f"{shown(named)}, which is not supported", self._place(node))

    def _skip(self, node: ast.expr | ast.stmt) -> None:
        self.path.skipped += filter(None, [self._place(node)])

    def _computed(self, operands: Any, compute: Callable[[], Any], is_arithmetic: bool = False) -> Any:
        """An operation of Python's own. If it has to look into an opaque operand, its result is unknown."""
        try:
            return compute()
        except (Depends, TypeError):
            self.budget.weigh(operands)
            if (opaque := first_opaque(operands)) is None:
                raise
        # A dynamic size is an integer, and can repeat a list too.
        is_number = not any(isinstance(each, list | tuple | str) for each in operands)
        return DynamicSize() if is_arithmetic and is_number and isinstance(opaque, DynamicSize) else opaque.as_unknown()

    def _of_tensors(self, node: ast.expr | ast.stmt, operands: Any, compute: Callable[[], Any]) -> Any:
        """An operation of torch's. A form of it that is not known here gives an unknown value."""
        self.budget.weigh(operands)
        self.budget.spend(sum(len(each.shape) for each in parts_of(operands) if isinstance(each, Tensor)))
        try:
            return check_size(compute())
        except (Depends, TypeError, AttributeError, ValueError) as error:
            self._skip(node)
            return error.unknown.as_unknown() if isinstance(error, Depends) else self._unknown(node)

    def _holds(self, test: ast.expr) -> bool:
        return self._decided(self.value(test))

    def _decided(self, value: Any) -> bool:
        return self.path.choose(value.as_unknown()) if isinstance(value, Opaque) else bool(value)

    def _ends_chain(self, value: Any, decisive: bool) -> bool:
        return isinstance(value, Opaque) or bool(value) is decisive

    def _boolean(self, node: ast.BoolOp) -> Any:
        for operand in node.values[:-1]:
            if self._ends_chain(value := self.value(operand), isinstance(node.op, ast.Or)):
                return value.as_unknown() if isinstance(value, Opaque) else value
        return self.value(node.values[-1])

    def _unary(self, node: ast.UnaryOp) -> Any:
        operand, is_sign = self.value(node.operand), isinstance(node.op, ast.USub | ast.UAdd)
        if isinstance(operand, Tensor) and is_sign:
            return tensors.elementwise(operand)
        return self._computed([operand], lambda: library.UNARY[type(node.op)](operand), is_sign)

    def _operate(self, node: ast.BinOp | ast.AugAssign, left: Any, right: Any) -> Any:
        if isinstance(left, str) and (unknown := self._unknown_in(right)) is not None:
            return unknown
        if not isinstance(left, Tensor) and not isinstance(right, Tensor):
            result = self._computed(
                [left, right], lambda: library.binary(self.budget, type(node.op), left, right), True
            )
            if isinstance(node, ast.AugAssign) and isinstance(left, list) and isinstance(result, Unknown):
                raise Depends(result)
            return result
        if isinstance(node.op, ast.MatMult):
            return self._of_tensors(node, [], lambda: tensors.METHODS["matmul"](left, right))
        if not isinstance(node.op, _ELEMENTWISE):
            return self._unknown(node)
        result = self._of_tensors(node, [left, right], lambda: tensors.elementwise(left, right))
        if not (isinstance(node, ast.AugAssign) and isinstance(left, Tensor)):
            return result
        if isinstance(result, Tensor) and result.shape != left.shape:
            raise RuntimeError(f"{list(result.shape)} cannot be written to {list(left.shape)}")
        return left

    def _relate(self, node: ast.Compare, operator: ast.cmpop, left: Any, right: Any) -> Any:
        if isinstance(operator, ast.Is | ast.IsNot):
            for one, other in ((left, right), (right, left)):
                if isinstance(one, Unknown) and not (other is None and one.is_never_none):
                    return one.as_unknown()
            if left is not right and isinstance(left, Opaque) and isinstance(right, Opaque):
                return self._unknown(node)
        elif isinstance(operator, _ORDERINGS) and (isinstance(left, Tensor) or isinstance(right, Tensor)):
            return self._of_tensors(node, [left, right], lambda: tensors.elementwise(left, right, dtype=DTYPES["bool"]))
        return self._computed([left, right], lambda: library.compare(self.budget, type(operator), left, right))

    def _subscript(self, node: ast.Subscript) -> Any:
        container, key = self.value(node.value), self.value(node.slice)
        if isinstance(container, Tensor):
            return self._of_tensors(node, [container, key], lambda: tensors.indexed(container, key))
        if isinstance(container, Opaque):
            return container.as_unknown()
        self.budget.weigh([key, container] if isinstance(key, slice) else key)
        return self._computed([key], lambda: container[key])

    def _set(self, node: ast.Set) -> Any:
        items = self._items(node.elts)
        return self._computed(items, lambda: library.call_library(self.budget, set, [items], {}))

    def _named(self, node: ast.NamedExpr) -> Any:
        self._store(node.target, value := self.value(node.value))
        return value

    def _unknown_in(self, value: Any) -> Unknown | None:
        self.budget.weigh(value)
        opaque = first_opaque(value)
        return None if opaque is None else opaque.as_unknown()

    def _f_string(self, node: ast.JoinedStr) -> Any:
        """If a part is unknown, so is the string. It can still stand in a message."""
        text, unknown = "", None
        for part in node.values:
            value = self.value(part.value if isinstance(part, ast.FormattedValue) else part)
            if isinstance(part, ast.FormattedValue) and (part.format_spec or part.conversion != -1):
                unknown = self._unknown(node)
            elif (found := self._unknown_in(value)) is not None:
                unknown = found
            text = check_size(text + library.text_of(self.budget, value))
        if unknown is None:
            return text
        unknown.text = text
        return unknown
