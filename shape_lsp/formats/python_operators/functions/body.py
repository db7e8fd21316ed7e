"""Follows a function's statements once, to learn what it returns and what it does to its tensors."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from shape_lsp.formats.python_operators.functions.expressions import Expressions, Write, item_of
from shape_lsp.formats.python_operators.functions.values import NONE, NUMBER, UNKNOWN, Kind, Value, either, view_of
from shape_lsp.syntax.python import is_none

#: Each branch copies the variables, so a function with more is not followed.
_MAX_VARIABLES = 500
#: Words in the name of a function that never returns.
_RAISING = re.compile("raise|error|fail|abort|exit|unsupported|not_?(implemented|supported)|unreachable", re.IGNORECASE)
#: Words in a condition by which a fake tells real tensors from others.
_ASKS_FOR_DATA = re.compile("meta|fake|compiling|tracing|^is_cpu$|^device$", re.IGNORECASE)


class Return(NamedTuple):
    node: ast.expr | ast.Return
    value: Value


class Body(NamedTuple):
    returns: Sequence[Return] = ()
    #: Some path plainly gets to the end without a `return`.
    reaches_end: bool = False
    writes: Sequence[Write] = ()
    #: Where it needs a tensor's elements, and is not prepared for their absence.
    reads: Sequence[ast.expr] = ()


class _TooLargeError(Exception):
    pass


def follow(
    statements: list[ast.stmt],
    parameters: dict[str, Value],
    qualified_name: Callable[[ast.expr], str | None],
    flags: Mapping[str, bool],
) -> Body:
    follower = _Follower(parameters, qualified_name)
    follower.flags = flags
    try:
        continues = follower.block(statements)
    except (RecursionError, _TooLargeError):
        return Body()
    return Body(follower.returns, continues and not _may_never_end(statements[-1]), follower.writes, follower.reads)


def _may_never_end(last: ast.stmt) -> bool:
    """Whether its author may know that no run gets past a statement: the cases are complete, or a call raises."""
    match last:
        case ast.If(orelse=[]) | ast.With():
            return _may_never_end(last.body[-1])
        case ast.If(orelse=[ast.If(orelse=[])]):
            return any(isinstance(each, ast.Return) for each in ast.walk(last))
        case ast.If():
            return _may_never_end(last.body[-1]) or _may_never_end(last.orelse[-1])
        case ast.For() | ast.While() | ast.Match() | ast.Try():
            return any(isinstance(each, ast.Return) for each in ast.walk(last))
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(attr=name))):
            return bool(_RAISING.search(name))
    return False


class _Follower(Expressions):
    def __init__(self, parameters: dict[str, Value], qualified_name: Callable[[ast.expr], str | None]) -> None:
        super().__init__(parameters, qualified_name)
        self.returns: list[Return] = []
        #: A `with` may have set the default device.
        self._is_in_with = False
        self._has_asked_for_data = False

    def block(self, statements: list[ast.stmt]) -> bool:
        """False if no run gets to its end."""
        return all(map(self._statement, statements))

    def _statement(self, node: ast.stmt) -> bool:
        if len(self.variables) > _MAX_VARIABLES:
            raise _TooLargeError
        reads = len(self.reads)
        continues = self._run(node)
        if self._has_asked_for_data or isinstance(node, ast.Try):
            del self.reads[reads:]
        return continues

    def _run(self, node: ast.stmt) -> bool:
        match node:
            case ast.Return(result):
                self._return(result or node)
                return False
            case ast.Raise() | ast.Break() | ast.Continue():
                return False
            case ast.Assert(test):
                return self.test(test) is not False
            case ast.Expr(ast.Call(ast.Attribute(attr="_check" | "_assert"), [test, *_])):
                return self.test(test) is not False
            case ast.Expr(expression):
                self.value(expression)
            case ast.Assign(targets, assigned):
                value = self._placed(self.value(assigned))
                for target in targets:
                    self._assign(target, value)
            case ast.AnnAssign(target, _, assigned) if assigned:
                self._assign(target, self._placed(self.value(assigned)))
            case ast.AugAssign(target, _, operand):
                self._augment(target, self.value(operand))
            case ast.If():
                return self._if(node)
            case ast.With(items, body):
                for item in items:
                    if item.optional_vars:
                        self._assign(item.optional_vars, UNKNOWN)
                outer, self._is_in_with = self._is_in_with, True
                continues = self.block(body)
                self._is_in_with = outer
                return continues
            case ast.For() | ast.While():
                self._loop(node)
            case ast.Try(body, handlers, orelse, finalbody):
                ends = [self._apart(node, each) for each in (body + orelse, *(each.body for each in handlers))]
                return self.block(finalbody) and any(ends)
            case ast.Match(cases=cases):
                for case in cases:
                    self._apart(node, case.body)
            case _:
                self._forget(node)
        return True

    def _return(self, node: ast.expr | ast.Return) -> None:
        if isinstance(node, ast.IfExp):
            outcome = self.test(node.test)
            for is_taken, branch in ((True, node.body), (False, node.orelse)):
                if outcome in (None, is_taken):
                    before = self._assume(node.test, is_taken)
                    self._return(branch)
                    self.variables = before
            return
        value = NONE if isinstance(node, ast.Return) else self._placed(self.value(node))
        # Answering a missing tensor with `None` is meant, and works: both stand for an undefined tensor.
        is_passed_on = value.kind is Kind.NONE and any(each is _TESTED_NONE for each in self.variables.values())
        self.returns.append(Return(node, UNKNOWN if is_passed_on else value))

    def _placed(self, value: Value) -> Value:
        if not self._is_in_with:
            return value
        return value._replace(allocation=None, items=value.items and tuple(map(self._placed, value.items)))

    def _assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.variables[name] = value
            case ast.Tuple(parts) | ast.List(parts):
                is_counted = value.items and len(value.items) == len(parts)
                each = NUMBER if value.kind is Kind.SHAPE else item_of(value)
                for index, part in enumerate(parts):
                    self._assign(part, value.items[index] if value.items and is_counted else each)
            case ast.Starred(inner):
                self._assign(inner, UNKNOWN)
            case ast.Subscript(owner):
                container = self.value(owner)
                self.write(target, container)
                if container.kind is Kind.LIST:
                    self._forget_names([owner.id] if isinstance(owner, ast.Name) else [])

    def _augment(self, target: ast.expr, operand: Value) -> None:
        is_item = isinstance(target, ast.Subscript)
        owner = self.value(target.value) if isinstance(target, ast.Subscript) else self.value(target)
        self.write(target, item_of(owner) if is_item and owner.kind is Kind.LIST else owner)
        if isinstance(target, ast.Name) and owner.kind is not Kind.TENSOR:
            self.forget_lists()
            self.variables[target.id] = NUMBER if owner.kind is operand.kind is Kind.NUMBER else UNKNOWN

    def _if(self, node: ast.If) -> bool:
        outcome = self.test(node.test)
        words = (getattr(each, "attr", getattr(each, "id", "")) for each in ast.walk(node.test))
        self._has_asked_for_data |= any(map(_ASKS_FOR_DATA.search, words))
        ends = []
        for is_taken, statements in ((True, node.body), (False, node.orelse)):
            if outcome in (None, is_taken):
                before = self._assume(node.test, is_taken)
                if self.block(statements):
                    ends.append(self.variables)
                self.variables = before
        if ends:
            first, last = ends[0], ends[-1]
            self.variables = {name: either(first.get(name, UNKNOWN), last.get(name, UNKNOWN)) for name in first | last}
            for name, value in before.items():
                # An optional tensor that was only tested is still the argument.
                if all(end[name] is value or end[name] is _TESTED_NONE for end in ends) and len(ends) > 1:
                    self.variables[name] = value
        return bool(ends)

    def _assume(self, test: ast.expr, outcome: bool) -> dict[str, Value]:
        """Starts a branch, and returns the variables as they were."""
        before, self.variables = self.variables, self.variables.copy()
        match test:
            case ast.Compare(ast.Name(name), [ast.Is() | ast.IsNot() as operator], [right]) if is_none(right):
                if isinstance(operator, ast.Is) is outcome and name in before:
                    self.variables[name] = _TESTED_NONE
            case ast.UnaryOp(ast.Not(), ast.Compare() | ast.Call() as operand):
                self._assume(operand, not outcome)
            case ast.Call(ast.Attribute(ast.Name(name), "is_contiguous")) if not outcome and name in before:
                self.variables[name] = view_of(before[name], is_strided=True)
        return before

    def _loop(self, node: ast.For | ast.While) -> None:
        item = UNKNOWN
        if isinstance(node, ast.For):
            is_range = isinstance(node.iter, ast.Call) and getattr(node.iter.func, "id", "") == "range"
            item = item_of(self.value(node.iter))
            item = NUMBER if is_range else item
        self._forget(node)
        before = self.variables.copy()
        if isinstance(node, ast.For):
            self._assign(node.target, item if isinstance(node.target, ast.Name) else UNKNOWN)
        else:
            self.test(node.test)
        self.block(node.body)
        self.variables = before
        self._apart(node, node.orelse)

    def _apart(self, owner: ast.stmt, statements: list[ast.stmt]) -> bool:
        """Follows a part of a statement that may run in any order with its other parts, or not at all."""
        self._forget(owner)
        before = self.variables.copy()
        continues = self.block(statements)
        self.variables = before
        return continues

    def _forget(self, node: ast.stmt) -> None:
        self._forget_names([*self._rebound(node)])

    def _forget_names(self, names: list[str]) -> None:
        self.variables |= dict.fromkeys(names, UNKNOWN)
        self.forget_lists()

    def _rebound(self, node: ast.stmt) -> Iterator[str]:
        in_place = set()
        for each in ast.walk(node):
            match each:
                case ast.AugAssign(ast.Name(name) as target) if self.variables.get(name, UNKNOWN).kind is Kind.TENSOR:
                    in_place.add(target)
                case ast.Name(name, ast.Store() | ast.Del()) if each not in in_place:
                    yield name
                case ast.FunctionDef(name) | ast.ClassDef(name) | ast.MatchAs(name=str(name)):
                    yield name


#: Equal to `NONE`, but told from it by identity.
_TESTED_NONE = Value(Kind.NONE)
