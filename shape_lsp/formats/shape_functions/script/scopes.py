"""The local names of a function. Unlike Python, TorchScript gives each branch and loop body a scope of its own."""

from __future__ import annotations

import ast
from typing import NamedTuple

from shape_lsp.formats.shape_functions.script.advice import mismatch
from shape_lsp.formats.shape_functions.script.refusal import Reason, Refusal, Region, refuse
from shape_lsp.formats.shape_functions.script.types import Type, unify, union_of, without_none
from shape_lsp.formats.shape_functions.script.values import Value, converted, either
from shape_lsp.syntax.problem import quote

#: The narrower types that some names have where a condition holds.
Narrowing = dict[str, Type]
Scope = dict[str, Value]


class Branch(NamedTuple):
    scope: Scope
    #: Every path through it returns or raises.
    exits: bool


class Scopes:
    def __init__(self) -> None:
        self._stack: list[Scope] = [{}]
        #: The error for each name that was set in a block and is undefined after it.
        self._undefined: dict[str, Refusal] = {}
        self._last_set: dict[str, Region] = {}

    def get(self, name: str) -> Value | None:
        for scope in reversed(self._stack):
            if name in scope:
                return scope[name]
        return None

    def types(self) -> dict[str, Type]:
        """The type of every name in scope."""
        return {name: value.type for scope in self._stack for name, value in scope.items()}

    def why_undefined(self, use: ast.Name) -> Refusal | None:
        refusal = self._undefined.get(use.id)
        return refusal and refusal._replace(region=Region.of(use))

    def declare(self, name: str, value: Value) -> None:
        self._stack[-1][name] = value

    def remove(self, name: str) -> None:
        for scope in self._stack:
            scope.pop(name, None)

    def assign(self, target: ast.Name, value: Value, *, is_annotated: bool = False) -> None:
        """Sets a name. Its type may change in the scope that it belongs to, but not in a nested one."""
        name = target.id
        outer = next((scope[name] for scope in reversed(self._stack[:-1]) if name in scope), None)
        type_: Type | None = value.type
        if outer and is_annotated:
            message = f"{quote(name)} exists outside this block, so it cannot be annotated here. Remove the annotation."
            raise refuse(Reason.TYPE, target, message)
        if outer:
            type_ = converted(value, outer.type)
        if type_ is None:
            assert outer
            message = f"{quote(name)} is `{outer.type}` outside this block, and cannot become `{value.type}` in it."
            wanted = outer._replace(type=without_none(outer.type))
            raise mismatch(target, message, wanted, value, otherwise="Convert the value, or use another name.")
        parts = value.parts if type_.name == "tuple" else ()
        self._stack[-1][name] = Value(type_, value.inputs, value.is_input, parts, value.origin)
        self._last_set[name] = Region.of(target)

    def narrow(self, narrowing: Narrowing) -> None:
        for name, type_ in narrowing.items():
            if value := self.get(name):
                self._stack[-1][name] = value._replace(type=type_)

    def enter(self, narrowing: Narrowing | None = None) -> None:
        self._stack.append({})
        if narrowing:
            self.narrow(narrowing)

    def leave(self) -> Scope:
        return self._stack.pop()

    def leave_loop(self) -> None:
        for name, value in self.leave().items():
            owner = next((scope for scope in reversed(self._stack) if name in scope), None)
            if owner is None:
                self._undefine(name, "is set only inside a loop. Give it a value before the loop.")
            else:
                before = owner[name]
                owner[name] = either(before, value, before.type)

    def join(self, statement: ast.If | ast.Assert, first: Branch, second: Branch) -> None:
        """Brings the names that two branches have set into the scope around them."""
        for name in first.scope | second.scope:
            before = self.get(name)
            values = [branch.scope.get(name, before) for branch in (first, second) if not branch.exits]
            match values:
                case [Value() as only]:
                    self.declare(name, only)
                case [Value() as one, Value() as other]:
                    self._join_values(statement, name, one, other, before)
                case [_, *_]:
                    self._undefine(name, "is not set on every path that leads here. Give it a value before the `if`.")

    def _join_values(self, statement: ast.stmt, name: str, one: Value, other: Value, before: Value | None) -> None:
        type_ = unify(one.type, other.type)
        if type_ is None and before and before.type.name == "Union":
            type_ = union_of((one.type, other.type))
        if type_:
            self.declare(name, either(one, other, type_))
            return
        message = f"{quote(name)} is `{one.type}` after one branch and `{other.type}` after the other."
        refused = mismatch(statement, message, one, other, otherwise="Give it one type.")
        branching = Region.of_keyword(statement, "if")
        refused.refusal = refused.refusal._replace(region=branching)
        if before:
            raise refused
        # This is an error only if the name is used afterwards.
        related = (*refused.refusal.related, (branching, "The branches."), *self._where_set(name))
        self._undefined[name] = refused.refusal._replace(related=related)

    def _where_set(self, name: str) -> tuple[tuple[Region, str], ...]:
        return ((self._last_set[name], "It is set here."),) if name in self._last_set else ()

    def _undefine(self, name: str, why: str) -> None:
        self._undefined[name] = Refusal(Reason.NAME, None, f"{quote(name)} {why}", self._where_set(name))
