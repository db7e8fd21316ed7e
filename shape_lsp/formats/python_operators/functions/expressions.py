"""The values of a function's expressions, and what evaluating them does to tensors."""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from typing import NamedTuple

from shape_lsp.formats.python_operators.functions import values
from shape_lsp.formats.python_operators.functions.values import NONE, NUMBER, SHAPE, UNKNOWN, Kind, Value, either
from shape_lsp.syntax.python import is_none, root_name
from shape_lsp.syntax.schema.nodes import Argument

#: Each needs a tensor's elements, if only to know the size of its result.
_READS = ("item", "tolist", "numpy", "data_ptr", "equal", "allclose", "is_nonzero")
_SIZED_BY_DATA = ("nonzero", "argwhere", "unique", "unique_consecutive", "masked_select", "bincount")
_TAKE_SIZES = ("empty", "zeros", "ones", "new_empty", "new_zeros", "new_ones")
_IN_PLACE_MODULES = ("torch", "torch.nn.init", "torch.nn.functional")


class Write(NamedTuple):
    node: ast.expr
    argument: Argument


class Expressions:
    def __init__(self, variables: dict[str, Value], qualified_name: Callable[[ast.expr], str | None]) -> None:
        self.variables = variables
        self._qualified_name = qualified_name
        #: The names whose truth is the same in every call.
        self.flags: Mapping[str, bool] = {}
        self.writes: list[Write] = []
        #: Where a tensor's elements are needed.
        self.reads: list[ast.expr] = []

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(name):
                return self.variables.get(name, UNKNOWN)
            case ast.Constant(constant):
                if constant is None:
                    return NONE
                return Value(Kind.STRING) if isinstance(constant, str) else NUMBER
            case ast.Tuple(elements) | ast.List(elements):
                items = tuple(map(self.value, elements))
                is_counted = not any(isinstance(each, ast.Starred) for each in elements)
                return Value(
                    Kind.TUPLE if isinstance(node, ast.Tuple) else Kind.LIST, None, items if is_counted else None
                )
            case ast.Attribute(owner, name):
                tensor = self.value(owner)
                return values.attribute_of(tensor, name) if tensor.kind is Kind.TENSOR else UNKNOWN
            case ast.Subscript():
                return self._item(node)
            case ast.Call():
                return self._call(node)
            case ast.BinOp(left, _, right):
                return _combined(node, [self.value(left), self.value(right)])
            case ast.UnaryOp(ast.Not(), operand):
                self.test(operand)
                return NUMBER
            case ast.UnaryOp(_, operand):
                return _combined(node, [self.value(operand)])
            case ast.Compare(left, operators, others):
                compared = _combined(node, [self.value(each) for each in (left, *others)])
                is_by_element = not isinstance(operators[0], ast.Is | ast.IsNot | ast.In | ast.NotIn)
                is_by_element &= not any(map(is_none, others))
                return compared._replace(is_mask=True) if is_by_element and compared.kind is Kind.TENSOR else UNKNOWN
            case ast.IfExp(test, first, second):
                outcome = self.test(test)
                if outcome is not None:
                    return self.value(first if outcome else second)
                return either(self.value(first), self.value(second))
            case ast.NamedExpr(ast.Name(name), assigned):
                self.variables[name] = self.value(assigned)
                return self.variables[name]
            case ast.ListComp():
                return Value(Kind.LIST)
            case ast.Dict() | ast.DictComp():
                return Value(Kind.DICT)
            case ast.Lambda() | ast.GeneratorExp() | ast.SetComp():
                return UNKNOWN
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.value(child)
        return UNKNOWN

    def test(self, node: ast.expr) -> bool | None:
        """Evaluates a condition. None unless its outcome is certain."""
        match node:
            case ast.Constant(constant):
                return bool(constant)
            case ast.Name(name) if name in self.flags:
                return self.flags[name]
            case ast.BoolOp(operator, operands):
                deciding = isinstance(operator, ast.Or)
                return deciding if any(self.test(each) is deciding for each in operands) else None
            case ast.UnaryOp(ast.Not(), operand):
                outcome = self.test(operand)
                return None if outcome is None else not outcome
            case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [right]) if is_none(right):
                return isinstance(operator, ast.Is) if self.value(left).kind is Kind.NONE else None
        kind = self.value(node).kind
        if kind is Kind.TENSOR:
            self.reads.append(node)
        return False if kind is Kind.NONE else None

    def write(self, node: ast.expr, target: Value) -> None:
        if target.kind is Kind.TENSOR and isinstance(target.storage, Argument):
            self.writes.append(Write(node, target.storage))

    def _item(self, node: ast.Subscript) -> Value:
        owner = self.value(node.value)
        indexes = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        found = [self.value(each) for each in indexes]
        is_slice = isinstance(node.slice, ast.Slice)
        if owner.kind is Kind.SHAPE:
            return SHAPE if is_slice else NUMBER
        if owner.kind in (Kind.LIST, Kind.TUPLE):
            return item_of(owner) if found[0].kind is Kind.NUMBER else UNKNOWN
        if owner.kind is not Kind.TENSOR:
            return UNKNOWN
        if any(each.is_mask for each in found) and isinstance(node.ctx, ast.Load):
            self.reads.append(node)
        is_view = all(
            isinstance(index, ast.Slice) or each.kind in (Kind.NUMBER, Kind.NONE)
            for index, each in zip(indexes, found, strict=True)
        )
        item = values.view_of(owner, is_strided=True) if is_view else Value(Kind.TENSOR)
        return item._replace(may_be_scalar=True)

    def _call(self, call: ast.Call) -> Value:
        function = call.func
        receiver = self.value(function.value) if isinstance(function, ast.Attribute) else UNKNOWN
        given = [self.value(each) for each in call.args]
        keywords = {each.arg: self.value(each.value) for each in call.keywords}
        first = given[0] if given else UNKNOWN
        if isinstance(function, ast.Attribute) and function.attr in _TAKE_SIZES:
            sizes = (size for each in given for size in each.items or (each,))
            self.reads += [call] * any(each.kind is Kind.TENSOR for each in sizes)
        if isinstance(function, ast.Attribute) and receiver.kind is Kind.TENSOR:
            return self._operation(function.attr, receiver, call, call.args)
        if isinstance(function, ast.Attribute) and receiver.kind is Kind.LIST:
            self.forget_lists()
        if root_name(function) in self.variables:
            return UNKNOWN
        if any(each.kind is Kind.LIST and each.items is not None for each in (*given, *keywords.values())):
            self.forget_lists()
        module, _, name = (self._qualified_name(function) or "").rpartition(".")
        if module not in _IN_PLACE_MODULES:
            return self._builtin(call, first)
        if "out" in keywords and keywords["out"].kind is not Kind.NONE:
            for each in keywords["out"].items or (keywords["out"],):
                self.write(call, each)
            return keywords["out"] if keywords["out"].kind is Kind.TENSOR else UNKNOWN
        if any(each.arg == "inplace" and self.test(each.value) for each in call.keywords):
            self.write(call, first)
            return first
        if name.startswith("_foreach_") and values.is_in_place(name):
            self.write(call, item_of(first))
        if module != "torch" and not values.is_in_place(name):
            return UNKNOWN
        if name in values.FACTORIES:
            is_placed = not {"device", "pin_memory", None}.isdisjoint(keywords)
            return Value(Kind.TENSOR, call, may_be_scalar=True, allocation=None if is_placed else call)
        return self._operation(name, first, call, call.args[1:])

    def _operation(self, name: str, tensor: Value, call: ast.Call, others: list[ast.expr]) -> Value:
        if values.is_in_place(name):
            self.write(call, tensor)
        is_read = name in _READS or name in _SIZED_BY_DATA or (name == "where" and len(call.args) == 1)
        if is_read and tensor.kind is Kind.TENSOR and not (name == "where" and (others or call.keywords)):
            self.reads.append(call)
        return values.result_of(name, tensor, call, others)

    def _builtin(self, call: ast.Call, first: Value) -> Value:
        name = call.func.id if isinstance(call.func, ast.Name) else ""
        if name in ("int", "float", "bool", "range") and first.kind is Kind.TENSOR:
            self.reads.append(call)
        if name in ("int", "float", "bool", "len"):
            return NUMBER
        if name in ("tuple", "list"):
            storage = first.storage if first.kind is Kind.LIST else None
            return Value(Kind.TUPLE if name == "tuple" else Kind.LIST, storage, first.items)
        return UNKNOWN

    def forget_lists(self) -> None:
        """A list may have changed, and other names may stand for the same one."""
        for name, each in self.variables.items():
            if each.kind is Kind.LIST and each.items is not None:
                self.variables[name] = Value(Kind.LIST)


def item_of(sequence: Value) -> Value:
    """Any one of its items."""
    is_argument = sequence.kind in (Kind.LIST, Kind.TUPLE) and sequence.storage
    return (
        Value(Kind.TENSOR, sequence.storage, is_strided=sequence.kind is Kind.TUPLE, may_be_scalar=True)
        if is_argument
        else UNKNOWN
    )


def _combined(node: ast.expr, operands: list[Value]) -> Value:
    tensors = [each for each in operands if each.kind is Kind.TENSOR]
    if tensors:
        # `+x` is `x` itself.
        is_same = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.UAdd)
        is_scalar = all(each.may_be_scalar for each in tensors)
        return tensors[0] if is_same else Value(Kind.TENSOR, node, may_be_scalar=is_scalar)
    return NUMBER if all(each.kind is Kind.NUMBER for each in operands) else UNKNOWN
