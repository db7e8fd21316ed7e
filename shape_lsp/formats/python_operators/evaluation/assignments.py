"""Gives names their values, and takes a value back where a statement may change it."""

from __future__ import annotations

import ast
import re
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from shape_lsp.formats.python_operators.evaluation import changes
from shape_lsp.formats.python_operators.evaluation.operations import items_of, unknown_from
from shape_lsp.formats.python_operators.evaluation.scanning import Scanning
from shape_lsp.formats.python_operators.values import (
    UNKNOWN_VALUE,
    Arguments,
    Binding,
    Deferred,
    Either,
    Function,
    Instance,
    LibraryObject,
    Method,
    Pairs,
    Scope,
    Unknown,
    Value,
    now,
)

MAX_OPTIONS = 8
_WALRUS = re.compile(":=")


class Assignments(Scanning):
    @abstractmethod
    def call(self, callee: Value, arguments: Arguments, node: ast.expr, scope: Scope) -> Value: ...

    def binding_of(self, node: ast.expr, scope: Scope) -> Binding:
        """It also notes what the expression does to collections."""
        if isinstance(node, ast.Constant):
            return Deferred(node, scope, now())
        changed = changes.changed_by_methods(node) if scope.module.has_in(node, changes.CHANGING_CALL) else set()
        for name in changed:
            if changes.count_uses(name, node) > 1:  # As in `f(options.pop("a"), **options)`.
                self.forget_contents(name, scope)
        is_needed = self.depth or self.is_worth_a_look(node, scope.module)
        binding = self.defer(node, scope) if is_needed else Deferred(node, scope, now())
        if (self.is_muted or not is_needed) and scope.module.has_in(node, _WALRUS):
            for each in ast.walk(node):
                if isinstance(each, ast.NamedExpr):
                    self.assign(each.target, UNKNOWN_VALUE, scope)
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), "pop"), [key, *_]):
                self._set_item(name, key, None, scope)
                changed.discard(name)
        # The words are quicker to get than the names, and mostly name no collection.
        words = scope.module.words_in(node) if self.depth else ()
        if mutable := {word for word in words if changes.is_mutable(scope.find(word))}:
            changed |= mutable & changes.handed_on(node)
        for name in changed:
            self.forget_contents(name, scope)
        return binding

    def delete(self, target: ast.expr, scope: Scope) -> None:
        match target:
            case ast.Subscript(ast.Name(name), key):
                self._set_item(name, key, None, scope)
            case ast.Name(name) if isinstance(library := scope.own(name), LibraryObject):
                self.call(Method(library, "_destroy"), Arguments(), target, scope)  # It is likely to be collected.
            case ast.Name(name) if changes.is_literal(scope.own(name)):
                scope.bind(name, UNKNOWN_VALUE)

    def hand_on(self, node: ast.expr, scope: Scope) -> None:
        """A helper may change what it is given, and so may the holder of a second name."""
        for name in changes.handed_on_by_statement(node):
            binding = scope.find(name)
            if isinstance(binding, Function) and scope.module.alterations.functions:
                changed: Value = replace(binding, is_wrapped=True)
            elif changes.is_mutable(binding):
                changed = UNKNOWN_VALUE
            else:
                continue
            if not isinstance(node, ast.Call) or self._is_helper(node.func, scope):
                scope.bind(name, changed)

    def _is_helper(self, callee: ast.expr, scope: Scope) -> bool:
        """Whether it may be a function of the project other than a wrapper of `torch.library`."""
        is_ours = isinstance(self.force(Deferred(callee, scope, now())), Function | Unknown)
        return is_ours and not self.matters(callee, scope)

    def _set_item(self, name: str, key: ast.expr, binding: Binding | None, scope: Scope) -> None:
        """A `binding` of None removes the key. Wrappers do both to the keywords that they pass on."""
        old, new = scope.own(name), None
        if self.depth and old and changes.is_mutable(old) and isinstance(key, ast.Constant):
            pairs = self.force(old)
            if isinstance(pairs, Pairs) and isinstance(key.value, str):
                new = changes.with_item(pairs, key.value, self.force(binding) if binding else None)
        if new:
            scope.bind(name, new)
        else:
            self.forget_contents(name, scope)

    def forget_contents(self, name: str, scope: Scope) -> None:
        binding = scope.find(name)
        if self.depth and isinstance(binding, Deferred | Either):
            binding = self.force(binding)
        if changes.may_be_collection(binding):
            scope.bind(name, UNKNOWN_VALUE)

    def bind(self, name: str, binding: Binding, scope: Scope) -> None:
        self.note_name(name, binding, scope.module)
        if name in scope.outer_names and scope.parent and scope.module is self.module and not self.is_muted:
            owner = scope.parent
            while owner.parent and name not in owner.history:
                owner = owner.parent
            owner.bind(name, binding)
        scope.bind(name, binding)

    def assign(self, target: ast.expr, binding: Binding, scope: Scope) -> None:
        match target:
            case ast.Name(name):
                self.bind(name, binding, scope)
            case ast.Tuple(elements) | ast.List(elements):
                is_written = isinstance(binding, Deferred) and isinstance(binding.node, ast.Tuple)
                value = self.force(binding) if is_written or self.depth or isinstance(binding, Value) else UNKNOWN_VALUE
                items = items_of(value) or ()
                fits = len(items) == len(elements) and not any(isinstance(each, ast.Starred) for each in elements)
                for index, each in enumerate(elements):
                    self.assign(each, items[index] if fits else unknown_from(value), scope)
            case ast.Starred(inner):
                self.assign(inner, UNKNOWN_VALUE, scope)
            case ast.Subscript(ast.Name(name), key):
                self._set_item(name, key, binding, scope)
            case ast.Subscript() if container := changes.container_of(target):
                self.forget_contents(container, scope)
            case ast.Attribute(ast.Name(name), attribute) if isinstance(owner := scope.find(name), Instance):
                is_repeated = attribute in owner.attributes and self.guard.conditions
                owner.attributes[attribute] = either([owner.attributes[attribute], binding]) if is_repeated else binding


def either(options: Sequence[Binding]) -> Binding:
    flat = {id(each): each for one in options for each in (one.options if isinstance(one, Either) else (one,))}
    if len(flat) == 1:
        return options[0]
    return Either(tuple(flat.values())) if len(flat) <= MAX_OPTIONS else UNKNOWN_VALUE
