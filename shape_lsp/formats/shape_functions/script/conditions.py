"""Conditions: what they say about the types of names, and whether TorchScript decides them while compiling."""

from __future__ import annotations

import ast
from typing import NamedTuple

from shape_lsp.formats.shape_functions.script.advice import mismatch
from shape_lsp.formats.shape_functions.script.annotations import type_of
from shape_lsp.formats.shape_functions.script.evaluator import Evaluator
from shape_lsp.formats.shape_functions.script.refusal import Reason, Rewrite, Unsure, code_of, refuse
from shape_lsp.formats.shape_functions.script.scopes import Narrowing
from shape_lsp.formats.shape_functions.script.types import (
    ANY,
    BOOL,
    NONE,
    NUMBER,
    UNKNOWN,
    Type,
    alternatives,
    is_optional,
    union_of,
    without_none,
)
from shape_lsp.formats.shape_functions.script.values import Meaning, Value
from shape_lsp.syntax.python import is_none

_TESTABLE = ("bool", "int", "float", "list", "str", "dict", "Tensor", "unknown")


class Condition(NamedTuple):
    if_true: Narrowing
    if_false: Narrowing
    #: Its value, if that follows from the types. The other branch is then not compiled at all.
    known: bool | None = None
    #: We cannot tell whether TorchScript knows its value, or what it narrows.
    is_uncertain: bool = False
    #: Its type when used as a value. Comparing tensors gives a tensor.
    type: Type = BOOL

    def negated(self) -> Condition:
        return Condition(self.if_false, self.if_true, None if self.known is None else not self.known, self.is_uncertain)


def _plain(known: bool | None = None, *, is_uncertain: bool = False, type_: Type = BOOL) -> Condition:
    return Condition({}, {}, known, is_uncertain, type_)


def branching(checker: Evaluator, node: ast.expr) -> Condition:
    """The condition of an `if` or an `assert`."""
    test = condition(checker, node)
    if test.is_uncertain:
        raise Unsure
    return test


def condition(checker: Evaluator, node: ast.expr) -> Condition:
    match node:
        case ast.BoolOp():
            return _chain(checker, node.values, isinstance(node.op, ast.Or))
        case ast.UnaryOp(op=ast.Not()):
            return condition(checker, node.operand).negated()
        case ast.Compare(ops=[_]):
            return _comparison(checker, node)
        case ast.Compare():
            return _chain(checker, _split_chain(node), is_or=False)
        case ast.Constant(value=bool(known)):
            return _plain(known)
        case ast.Call(func=ast.Name(id="isinstance"), args=[subject, classes]):
            return _instance_test(checker, subject, classes)
    value = checker.value(node)
    check_truth(node, value)
    match node:
        case ast.Call(func=ast.Name(id=name)) if checker.lookup(name).meaning is Meaning.FUNCTION:
            return _plain()
        case ast.IfExp(test=test):
            decider = condition(checker, test)
            return _plain(is_uncertain=decider.known is not None)
        case ast.Call(func=ast.Name(id="bool"), args=[argument]):
            return _plain(is_uncertain=not isinstance(argument, ast.Name))
    # Such as `torch.jit.is_scripting()`.
    return _plain(is_uncertain=value.type == UNKNOWN and isinstance(node, ast.Call | ast.Attribute))


def check_truth(node: ast.expr, value: Value) -> None:
    if value.type.name not in _TESTABLE and value.type != NUMBER:
        message = f"In TorchScript `{value.type}` is not a condition."
        raise mismatch(node, message, value, otherwise="Write a comparison.")


def _split_chain(chain: ast.Compare) -> list[ast.expr]:
    operands = [chain.left, *chain.comparators]
    return [
        ast.copy_location(ast.Compare(left, [operator], [right]), chain)
        for left, operator, right in zip(operands, chain.ops, chain.comparators, strict=False)
    ]


def _chain(checker: Evaluator, operands: list[ast.expr], is_or: bool) -> Condition:
    """The condition of an `and` or an `or`. `a or b` is treated as `not (not a and not b)`."""
    so_far: Condition | None = None
    for operand in operands:
        if so_far and so_far.is_uncertain:
            raise Unsure
        checker.scopes.enter(so_far.if_true if so_far else None)
        test = condition(checker, operand)
        checker.scopes.leave()
        test = test.negated() if is_or else test
        so_far = _both(so_far, test) if so_far else test
    assert so_far
    return so_far.negated() if is_or else so_far


def _both(first: Condition, second: Condition) -> Condition:
    conflicting = {name for name, type_ in second.if_true.items() if first.if_true.get(name, type_) != type_}
    if_true = {name: type_ for name, type_ in (first.if_true | second.if_true).items() if name not in conflicting}
    if_false = {name: type_ for name, type_ in first.if_false.items() if second.if_false.get(name) == type_}
    known = False if False in (first.known, second.known) else first.known and second.known
    return Condition(if_true, if_false, known, second.is_uncertain)


def _comparison(checker: Evaluator, node: ast.Compare) -> Condition:
    operator, right_node = node.ops[0], node.comparators[0]
    left, right = checker.value(node.left), checker.value(right_node)
    if isinstance(operator, ast.Is | ast.IsNot):
        test = _identity(node.left, left.type, right_node, right.type)
        return test if isinstance(operator, ast.Is) else test.negated()
    if isinstance(operator, ast.Eq | ast.NotEq) and is_none(right_node) and left.type != UNKNOWN:
        identity = ast.Is() if isinstance(operator, ast.Eq) else ast.IsNot()
        meant = code_of(ast.Compare(node.left, [identity], [right_node]))
        # One comparison in a chain has the span of the whole chain, so it cannot be rewritten there.
        is_whole = (node.col_offset, node.end_col_offset) == (node.left.col_offset, right_node.end_col_offset)
        message = "TorchScript compares with None only by `is` and `is not`."
        # Over several lines, it may hold a comment.
        rewrite = Rewrite.of(node, meant, is_safe=node.lineno == node.end_lineno)
        raise refuse(Reason.TYPE, node, message, rewrite if is_whole else None)
    type_ = checker.operate(node, operator, left, right).type
    return _plain(type_=BOOL if isinstance(operator, ast.NotIn) else type_)


def _identity(left_node: ast.expr, left: Type, right_node: ast.expr, right: Type) -> Condition:
    if UNKNOWN in (left, right):
        return _plain(is_uncertain=True)
    if NONE in (left, right) and not is_optional(left) and not is_optional(right):
        return _plain(known=left == right)
    for subject, type_, other in ((left_node, left, right_node), (right_node, right, left_node)):
        if isinstance(subject, ast.Name) and is_none(other):
            return Condition({}, {subject.id: without_none(type_)})
    return _plain()


def _instance_test(checker: Evaluator, subject: ast.expr, classes: ast.expr) -> Condition:
    actual = checker.value(subject).type
    nodes = classes.elts if isinstance(classes, ast.Tuple) else [classes]
    tested = alternatives(union_of(type_of(node, checker.lookup) for node in nodes))
    is_unsupported = any(each.name in ("unknown", "Any", "tuple") for each in tested)
    if actual in (UNKNOWN, NUMBER) or is_unsupported:
        return _plain(is_uncertain=True)
    if actual == ANY:
        passing, failing = list(tested), [ANY]
    else:
        passing = [each for each in alternatives(actual) if each in tested]
        failing = [each for each in alternatives(actual) if each not in tested]
    if not passing or not failing:
        return _plain(known=not failing)
    if isinstance(subject, ast.Name):
        return Condition({subject.id: union_of(passing)}, {subject.id: union_of(failing)})
    return _plain()
