"""Goes through statements in order. Where a condition is unknown, it goes through every branch."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from shape_lsp.formats.python_operators.alterations import changed_collections
from shape_lsp.formats.python_operators.evaluation import changes, classes
from shape_lsp.formats.python_operators.evaluation.assignments import MAX_OPTIONS, Assignments, either
from shape_lsp.formats.python_operators.evaluation.expressions import external
from shape_lsp.formats.python_operators.evaluation.operations import items_of, truth_of, unknown_from
from shape_lsp.formats.python_operators.guards import Guard
from shape_lsp.formats.python_operators.imports import find_module, submodule
from shape_lsp.formats.python_operators.values import (
    NONE,
    UNKNOWN_VALUE,
    Arguments,
    Binding,
    Class,
    Deferred,
    Function,
    Given,
    Imported,
    Instance,
    ProjectModule,
    Scope,
    Undefined,
    Value,
    now,
)
from shape_lsp.workspace.sources import Sources

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_EXPECTS_FAILURE = r"(?i)raises|suppress"
#: They leave a function's parameters and results as they are.
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "no_grad", "inference_mode", "no_type_check")


class Statements(Assignments):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        #: What the function that is being followed may return.
        self.returned: list[Binding] = []
        #: The functions of the module that is read, which are read on their own afterwards.
        self.functions: list[Function] = []

    def run(self, body: Sequence[ast.stmt], scope: Scope) -> bool:
        """Whether its end may be reached. An exit that is only possible stays in `guard`."""
        outer = self.statement
        try:
            for self.statement in body:
                self.step()
                if not self._run(self.statement, scope):
                    return False
            return True
        finally:
            self.statement = outer

    def _run(self, node: ast.stmt, scope: Scope) -> bool:
        match node:
            case ast.Expr(value):
                self.binding_of(value, scope)
                self.hand_on(value, scope)
            case ast.Assign(targets, value):
                binding = self.binding_of(value, scope)
                self.hand_on(value, scope)
                for target in targets:
                    self.assign(target, binding, scope)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.binding_of(value, scope), scope)
            case ast.AugAssign(target, operator, value):
                self.binding_of(value, scope)
                self.assign(target, Deferred(ast.BinOp(target, operator, value), scope, now()), scope)
            case ast.Delete(targets):
                for target in targets:
                    self.delete(target, scope)
            case ast.Return(value):
                self.returned.append(self.binding_of(value, scope) if value else NONE)
                return False
            case ast.Raise() | ast.Break() | ast.Continue():
                return False
            case ast.Assert(test):
                self.binding_of(test, scope)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                if scope.parent and not scope.is_class:  # Whoever calls it may change the collections around it.
                    for name in changed_collections(scope.module.text_of(node)) & scope.history.keys():
                        self.forget_contents(name, scope)
                at = Deferred(node, scope, now())
                self.bind(node.name, at if self.is_muted else self.evaluate_definition(at), scope)
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope)
            case ast.Global(names) | ast.Nonlocal(names):
                scope.outer_names.update(names)
            case ast.If():
                return self._run_if(node, scope)
            case ast.For() | ast.AsyncFor():
                self._run_for(node, scope)
            case ast.While(test):
                self.binding_of(test, scope)
                self._run_unknown_rounds(node, test, scope)
            case ast.With() | ast.AsyncWith():
                return self._run_with(node, scope)
            case ast.Try() | ast.TryStar():
                return self._run_try(node, scope)
            case ast.Match(subject, cases):
                self.binding_of(subject, scope)
                for each in (part for case in cases for part in ast.walk(case.pattern)):
                    if captured := getattr(each, "name", None):
                        self.bind(captured, UNKNOWN_VALUE, scope)
                return self._run_branches(subject, [*(each.body for each in cases), []], scope)
        return True

    def evaluate_definition(self, at: Deferred) -> Value:
        node, scope = at.node, at.scope
        assert isinstance(node, Definition)
        value: Value
        words = [] if self.is_muted else scope.module.words_in(node)
        if words and self.may_register(node, words, scope):
            self.registering.add(node)
        if isinstance(node, ast.ClassDef):
            members = Scope(scope.module, scope, is_class=True)
            value = Class(node, scope.module, members, tuple(Deferred(each, scope, at.time) for each in node.bases))
            self.run(node.body, members)
        else:
            value = Function(node, scope.module, scope, at.time)
            if words and not self.depth:
                self.functions.append(value)
                for default in filter(None, (*node.args.defaults, *node.args.kw_defaults)):
                    self.binding_of(default, scope)
        for decorator in reversed(node.decorator_list):
            value = self._decorate(value, decorator, at)
        return value

    def _decorate(self, value: Value, decorator: ast.expr, at: Deferred) -> Value:
        binding = Deferred(decorator, at.scope, at.time) if self.is_muted else self.defer(decorator, at.scope)
        if isinstance(binding, Value) or self.matters(decorator, at.scope):
            return self.call(self.force(binding), Arguments((Given(value),)), decorator, at.scope)
        if classes.last_name(decorator) in _PLAIN_DECORATORS or isinstance(value, Class):
            return value
        return replace(value, is_wrapped=True) if isinstance(value, Function) else UNKNOWN_VALUE

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        path = scope.module.document.path

        def module_named(name: str, inner: str) -> Value:
            is_ours = name.startswith(".") or any(find_module(self.sources, path, each) for each in (name, inner))
            return ProjectModule(name, path) if is_ours else external(name)

        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                self.bind(alias.asname or name, module_named(name, alias.name), scope)
                continue
            name = "." * node.level + (node.module or "")
            module = module_named(name, submodule(name, alias.name))
            if alias.name == "*":
                scope.starred[now()] = module
            elif isinstance(module, ProjectModule):
                self.bind(alias.asname or alias.name, Imported(module, alias.name), scope)
            else:
                self.bind(alias.asname or alias.name, self.attribute(module, alias.name), scope)

    def _run_if(self, node: ast.If, scope: Scope) -> bool:
        test = self.binding_of(node.test, scope)
        inner = node.test.operand if isinstance(node.test, ast.UnaryOp) else node.test
        is_for_type_checkers = (getattr(inner, "id", None) or getattr(inner, "attr", "")) == "TYPE_CHECKING"
        is_decidable = (
            is_for_type_checkers
            or isinstance(test, Value)
            or ((self.depth or self.loop_names) and _is_local(node.test, scope))
        )
        truth = truth_of(self.force(test)) if is_decidable else None
        if truth is None:
            return self._run_undecided(node, test, scope)
        taken, skipped = (node.body, node.orelse) if truth else (node.orelse, node.body)
        if is_for_type_checkers:
            unseen = Scope(scope.module, scope)
            was_muted, self.is_muted = self.is_muted, True
            try:
                self.run(skipped, unseen)
            finally:
                self.is_muted = was_muted
            for name in unseen.history:
                if not scope.find(name):
                    scope.bind(name, Undefined(name, is_for_type_checkers=True))
        return self.run(taken, scope)

    def _run_undecided(self, node: ast.If, test: Binding, scope: Scope) -> bool:
        """Any machine may take either branch. But a wrapper's arguments, a loop's item or a constant rule one out."""
        guards = [self.guard.under(node.test, each) for each in (0, 1)]
        chooses = not self.is_muted and self.may_register(node, scope.module.words_in(node), scope)
        is_about_values = self.asks_loop(node.test) or (chooses and self.asks_arguments(node.test, scope))
        if is_about_values and not _prevents_repeat(node.test, scope):
            guards = [each.doubted for each in guards]
        elif chooses and _is_local(node.test, scope) and (truth := truth_of(self.force(test))) is not None:
            guards[truth] = guards[truth].doubted
        return self._run_each([(guards[0], node.body), (guards[1], node.orelse)], scope)

    def _run_branches(self, node: ast.AST, bodies: Sequence[Sequence[ast.stmt]], scope: Scope) -> bool:
        return self._run_each([(self.guard.under(node, index), body) for index, body in enumerate(bodies)], scope)

    def _run_each(self, branches: Sequence[tuple[Guard, Sequence[ast.stmt]]], scope: Scope) -> bool:
        """Each starts from the present bindings. Afterwards a name may have those of any branch that went on."""
        start = now()
        outcomes: list[tuple[Guard, dict[str, Binding | None]]] = []
        has_exit = False
        for guard, body in branches:
            first = len(scope.assigned)
            with self.guarded(guard):
                goes_on = self.run(body, scope)
                has_exit = has_exit or not goes_on or self.guard != guard
            changed = {name: scope.own(name) for name in scope.assigned[first:]}
            for name in changed:
                scope.bind(name, scope.find(name, start) or Undefined(name))
            del scope.assigned[first:]
            if goes_on:
                outcomes.append((guard, changed))
        for name in dict.fromkeys(name for _, changed in outcomes for name in changed):
            options = [changed.get(name) or scope.find(name, start) or Undefined(name) for _, changed in outcomes]
            scope.bind(name, either(options))
        if has_exit and outcomes:
            first_guard = outcomes[0][0]
            node, branch, _ = first_guard.conditions[-1]
            self.guard = self.guard.under(node, branch if len(outcomes) == 1 else -1)
            self.guard = self.guard._replace(may_never_run=all(each.may_never_run for each, _ in outcomes))
        return bool(outcomes)

    def _run_for(self, node: ast.For | ast.AsyncFor, scope: Scope) -> None:
        binding = self.binding_of(node.iter, scope)
        is_needed = self.depth or (not self.is_muted and self.may_register(node, scope.module.words_in(node), scope))
        source = self.force(binding) if is_needed else UNKNOWN_VALUE
        # An empty collection is likely to be filled elsewhere.
        if items := items_of(source):
            self._run_rounds(node, items, scope)
        else:
            self.assign(node.target, unknown_from(source), scope)
            self._run_unknown_rounds(node, node, scope)
        collections = {name for name in changes.names_in(node.iter) if changes.is_mutable(scope.find(name))}
        if collections and changes.assigned_in(node.target) & changed_collections(scope.module.text_of(node)):
            for name in collections:  # Their items were changed.
                self.forget_contents(name, scope)

    def _run_rounds(self, node: ast.For | ast.AsyncFor, items: Sequence[Value], scope: Scope) -> None:
        jumps = {type(each) for each in ast.walk(node)} & {ast.Break, ast.Continue}
        start, outer = now(), self.loop_names
        self.loop_names = outer | changes.assigned_in(node.target)
        try:
            for index, item in enumerate(items):
                self.assign(node.target, item, scope)
                guard = self.guard._replace(visit=now())
                with self.guarded(guard.under(node, index) if ast.Break in jumps else guard):
                    goes_on = self.run(node.body, scope)
                if jumps:
                    self._merge_since(start, node, scope)
                if not goes_on and ast.Continue not in jumps:
                    break
        finally:
            self.loop_names = outer
        self._run_each([(self.guard.under(node, -1), node.orelse), (self.guard.under(node, -2), [])], scope)

    def _run_unknown_rounds(self, node: ast.For | ast.AsyncFor | ast.While, condition: ast.AST, scope: Scope) -> None:
        """One round stands for all, so it cannot know what an earlier one assigned."""
        start = now()
        for name in set().union(*map(changes.assigned_in, node.body)):
            if (old := scope.own(name)) and not self.leads_to_library(old):
                scope.bind(name, unknown_from(old) if isinstance(old, Value) else UNKNOWN_VALUE)
        self._run_branches(condition, [node.body, []], scope)
        self._merge_since(start, node, scope)
        self._run_each([(self.guard.under(condition, 1), node.orelse), (self.guard.under(condition, -2), [])], scope)

    def _merge_since(self, start: int, node: ast.stmt, scope: Scope) -> None:
        """After a statement that may be left early, a name may have any binding that it has had in there."""
        for name in changes.assigned_in(node):
            self.step()
            recent = [each for time, each in scope.history.get(name, [])[-MAX_OPTIONS - 1 :] if time > start]
            if recent:
                scope.bind(name, either([scope.own(name, start) or Undefined(name), *recent]))

    def _run_with(self, node: ast.With | ast.AsyncWith, scope: Scope) -> bool:
        is_caught = was_caught = self.guard.is_caught
        for item in node.items:
            binding = self.binding_of(item.context_expr, scope)
            if isinstance(binding, Instance) and isinstance(enter := self.attribute(binding, "__enter__"), Function):
                binding = self.call(enter, Arguments(), item.context_expr, scope)
            if item.optional_vars:
                self.assign(item.optional_vars, binding if isinstance(binding, Value) else UNKNOWN_VALUE, scope)
            callee = getattr(item.context_expr, "func", None)
            name = getattr(callee, "id", None) or getattr(callee, "attr", "")
            is_caught = is_caught or re.search(_EXPECTS_FAILURE, name) is not None
        self.guard = self.guard._replace(is_caught=is_caught)
        start = now()
        goes_on = self.run(node.body, scope)
        if is_caught and not was_caught:
            self._merge_since(start, node, scope)
        self.guard = self.guard._replace(is_caught=was_caught)
        return goes_on or is_caught

    def _run_try(self, node: ast.Try | ast.TryStar, scope: Scope) -> bool:
        if not node.handlers:
            goes_on = self.run(node.body, scope)
        else:
            is_caught = self.guard.is_caught or any(map(_may_catch_refusal, node.handlers))
            branches = [(self.guard.under(node)._replace(is_caught=is_caught), [*node.body, *node.orelse])]
            for index, handler in enumerate(node.handlers, 1):
                if handler.name:
                    scope.bind(handler.name, UNKNOWN_VALUE)
                branches.append((self.guard.under(node, index), handler.body))
            goes_on = self._run_each(branches, scope)
        return self.run(node.finalbody, scope) and goes_on


def _is_local(test: ast.expr, scope: Scope) -> bool:
    """A test that asks the project's other code is about the machine or the settings, and is not worth following."""
    bindings = (scope.find(each.id) for each in ast.walk(test) if isinstance(each, ast.Name))
    return not any(isinstance(each, Imported | ProjectModule) for each in bindings)


def _prevents_repeat(test: ast.expr, scope: Scope) -> bool:
    """Whether it asks `torch.ops`, or a table that the module fills. The first call gets past such a test."""
    tables = (name for name in changes.names_in(test) if scope.is_global(name))
    is_about_ops = any(isinstance(each, ast.Attribute) and each.attr == "ops" for each in ast.walk(test))
    return is_about_ops or not scope.module.alterations.collections.isdisjoint(tables)


def _may_catch_refusal(handler: ast.ExceptHandler) -> bool:
    types = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
    return any(getattr(each, "id", "") not in ("ImportError", "ModuleNotFoundError") for each in types)
