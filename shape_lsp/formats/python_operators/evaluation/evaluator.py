"""Follows calls, through the project's functions, down to `torch.library`."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shape_lsp.formats.python_operators import texts
from shape_lsp.formats.python_operators.evaluation import changes, classes, operations, torch_library
from shape_lsp.formats.python_operators.evaluation.binding import bind, defaults_of
from shape_lsp.formats.python_operators.evaluation.expressions import OutOfStepsError
from shape_lsp.formats.python_operators.evaluation.operations import items_of, keywords_of, unknown_from
from shape_lsp.formats.python_operators.evaluation.statements import Statements
from shape_lsp.formats.python_operators.guards import Guard
from shape_lsp.formats.python_operators.imports import find_module
from shape_lsp.formats.python_operators.library_names import METHODS
from shape_lsp.formats.python_operators.modules import Module, module_at
from shape_lsp.formats.python_operators.texts import Text, as_text, known_text
from shape_lsp.formats.python_operators.values import (
    NONE,
    UNKNOWN_VALUE,
    Arguments,
    Class,
    Constant,
    Decorator,
    Deferred,
    External,
    Function,
    FunctionNode,
    Given,
    Instance,
    Items,
    LibraryObject,
    Method,
    Mismatch,
    Operators,
    Pairs,
    Partial,
    ProjectModule,
    Scope,
    Unknown,
    Value,
    now,
)
from shape_lsp.limits import MAX_PYTHON_STEPS, MAX_WRAPPER_DEPTH
from shape_lsp.workspace.sources import Sources

#: All of a file gets the steps of one statement, and this share.
_STEPS_PER_CHARACTER = 2
#: An event takes much longer to check than to find.
_STEPS_PER_EVENT = 50
_YIELD = re.compile("yield")


class Site(NamedTuple):
    """A call or a decorator in the file that is read."""

    node: ast.expr
    arguments: tuple[Given, ...]


class Event(NamedTuple):
    """A call of `torch.library`. Its name is "unfollowed" if a library was given to code that we cannot read."""

    name: str
    receiver: Value | None
    arguments: Mapping[str, Given]
    mismatch: Mismatch | None
    result: Value
    #: The calls that led to it, outermost first.
    sites: tuple[Site, ...]
    guard: Guard
    statement: ast.stmt
    #: The innermost function that it stands in, and the one that was read on its own to get there.
    function: Function | None
    entry: Function | None


class Evaluator(Statements):
    """`meaning` and `member` answer questions about any module. Keep one only as long as its `Sources`."""

    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self.events: list[Event] = []
        #: Some code was too long or too deeply nested to follow.
        self.gave_up = False
        #: The first such code that registers or names an operator. Other code loses no check.
        self.gave_up_at: ast.stmt | ast.expr | None = None
        self._scopes: dict[Path, Scope | None] = {}
        self._sites: list[Site] = []
        self._given: dict[ast.expr, list[Given]] = {}
        self._followed: list[Function] = []
        self._called: set[ast.AST] = set()
        self._entry: Function | None = None
        #: The call that is being evaluated, if that happens only because its value is needed.
        self._late_call: Deferred | None = None

    def meaning(self, node: ast.expr, scope: Scope, time: int | None = None) -> Value:
        """Of an expression in a scope, at a moment or else once its module is imported."""
        return self._answer(partial(self.force, Deferred(node, scope, now() if time is None else time)))

    def member(self, owner: Value, name: str) -> Value:
        return self._answer(partial(self.attribute, owner, name))

    def value_of(self, given: Given) -> Value:
        return self._answer(partial(self.force, given.binding))

    def add_import(self, statement: ast.stmt, scope: Scope) -> None:
        self._attempt(partial(self.run, [statement], scope), MAX_PYTHON_STEPS)

    def _answer(self, question: Callable[[], Value]) -> Value:
        self.steps_left = MAX_PYTHON_STEPS
        try:
            return question()
        except (OutOfStepsError, RecursionError):
            return UNKNOWN_VALUE

    def read(self, module: Module) -> Scope:
        """Fills `events` and `mentions`: first with what an import does, then with what each function would do."""
        self.module, self.is_muted = module, False
        scope = self._scopes[module.document.path] = Scope(module)
        budget = MAX_PYTHON_STEPS + _STEPS_PER_CHARACTER * len(module.document.text)
        for statement in module.tree.body:
            budget -= self._attempt(partial(self.run, [statement], scope), budget, statement)
        for function in self.functions:
            if self.is_worth_a_look(function.node, module):
                budget -= self._attempt(partial(self._read_alone, function), budget, function.node)
        # A wrapper that was read on its own may have been called by a later function.
        self.events = [each for each in self.events if not (each.entry and each.entry.node in self._called)]
        self.is_muted = True
        return scope

    def _attempt(self, work: Callable[[], object], budget: int, node: ast.stmt | ast.expr | None = None) -> int:
        """Returns the steps that it took."""
        self.steps_left = allowed = min(budget, MAX_PYTHON_STEPS)
        try:
            work()
        except (OutOfStepsError, RecursionError):
            self.gave_up = True
            if not self.gave_up_at and isinstance(node, ast.stmt) and self._is_about_operators(node):
                self.gave_up_at = node
        return allowed - self.steps_left

    def _is_about_operators(self, node: ast.stmt) -> bool:
        assert self.module
        document, span = self.module.locate(node)
        scope = self._scopes[document.path]
        if node in self.registering or (scope and self.may_register(node, self.module.words_in(node), scope)):
            # That is only a suspicion, which any use of `torch._library` raises.
            words = "|".join(sorted({*METHODS, "custom_op", "triton_op"}))
            if self.events or re.search(rf"\b(?:{words})\(", document.text):
                return True
        return re.compile(r"\btorch\.ops\.\w++\.\w").search(document.text, *span) is not None

    def _read_alone(self, function: Function) -> None:
        assert not isinstance(function.node, ast.Lambda)
        scope = Scope(function.module, function.scope)
        parameters = function.node.args
        for name in (*defaults_of(parameters), *(each.arg for each in (parameters.vararg, parameters.kwarg) if each)):
            scope.bind(name, Unknown(from_parameter=True))
        self._entry, self._followed, self.returned = function, [function], []
        self.guard = Guard(may_never_run=True).under(function.node)
        self.run(function.node.body, scope)

    def scope_of(self, module: ProjectModule) -> Scope | None:
        path = find_module(self.sources, module.importer, module.name)
        return self.scope_at(path) if path else None

    def scope_at(self, path: Path) -> Scope | None:
        """The names of a module."""
        if path not in self._scopes:
            self._scopes[path] = self.sources.remembered(_names_of_module, path)
        return self._scopes[path]

    def evaluate_call(self, node: ast.Call, at: Deferred) -> Value:
        def deferred(each: ast.expr) -> Given:
            return Given(at.parts.get(each) or Deferred(each, at.scope, at.time, at.parts), each)

        positional: list[Given] = []
        keywords: list[tuple[str, Given]] = []
        is_open = False
        for each in node.args:
            if not isinstance(each, ast.Starred):
                positional += [] if is_open else [deferred(each)]
            elif (items := items_of(self.force(deferred(each.value).binding))) is None:
                is_open = True
            elif not is_open:
                positional += map(Given, items)
        for keyword in node.keywords:
            if keyword.arg:
                keywords.append((keyword.arg, deferred(keyword.value)))
            else:
                pairs = self.force(deferred(keyword.value).binding)
                is_open = is_open or not isinstance(pairs, Pairs) or "" in keywords_of(pairs)
                keywords += [(name, Given(value)) for name, value in keywords_of(pairs).items() if name]
        arguments = Arguments(tuple(positional), tuple(keywords), is_open)
        if not self.is_muted:
            self._given[node] = [*self._given.get(node.func, ()), *arguments.all]
        callee = self.force(deferred(node.func).binding)
        if (
            isinstance(callee, Unknown)
            and isinstance(node.func, ast.Attribute)
            and self._suits_library(node.func.attr, arguments)
        ):
            callee = Method(LibraryObject(callee, UNKNOWN_VALUE, UNKNOWN_VALUE), node.func.attr)
        outer = self._late_call
        self._late_call = at if self.is_muted else None
        try:
            return self.call(callee, arguments, node, at.scope)
        finally:
            self._late_call = outer

    def _suits_library(self, method: str, arguments: Arguments) -> bool:
        """Whether the object whose method is called can hardly be anything but a library."""
        if method not in ("define", "impl", "_register_fake") or not arguments.positional:
            return False
        first, *others = (self.force(each.binding) for each in arguments.positional)
        if method == "define":
            return isinstance(first, Text) and re.match(r"[\w:.{?}]++\(.*\)\s*+->", first.value, re.DOTALL) is not None
        return isinstance(first, Text) and bool(others) and isinstance(others[0], Function)

    def call(self, callee: Value, arguments: Arguments, node: ast.expr, scope: Scope) -> Value:
        if self.is_muted or scope.module is not self.module:
            return self._call(callee, arguments)
        self._sites.append(Site(node, tuple(self._given.get(node, ()))))
        try:
            return self._call(callee, arguments)
        finally:
            self._sites.pop()

    def _call(self, callee: Value, arguments: Arguments) -> Value:
        match callee:
            case Function():
                return self._follow(callee, arguments)
            case Class():
                instance = Instance(callee)
                if isinstance(initialiser := self.attribute(instance, "__init__"), Function):
                    self._follow(initialiser, arguments)
                return instance
            case Instance() if isinstance(method := self.attribute(callee, "__call__"), Function):
                return self._follow(method, arguments)
            case Partial(function, earlier):
                keywords = tuple({**dict(earlier.keywords), **dict(arguments.keywords)}.items())
                is_open = earlier.is_open or arguments.is_open
                return self._call(function, Arguments(earlier.positional + arguments.positional, keywords, is_open))
            case Decorator(name, receiver, given, mismatch) if arguments.positional:
                return self._record(name, receiver, {**given, "fn": arguments.positional[0]}, mismatch)
            case External(dotted) if api := torch_library.function_named(dotted):
                return self._call_library(api, None, torch_library.as_public(dotted, arguments))
            case Method(receiver, name) if api := torch_library.method_named(receiver, name):
                return self._call_library(api, receiver, arguments)
            case External("functools.partial") if arguments.positional:
                first, *others = arguments.positional
                return Partial(self.force(first.binding), arguments._replace(positional=tuple(others)))
            case External(dotted) if dotted.startswith("builtins.") and not arguments.keywords:
                return self._call_builtin(
                    dotted.partition(".")[2], [self.force(each.binding) for each in arguments.all]
                )
            case Method(Text() | Pairs() as receiver, name) if not arguments.is_open:
                values = [self.force(each.binding) for each in arguments.positional]
                if isinstance(receiver, Pairs):
                    return operations.call_dict_method(receiver, name, values)
                named = {keyword: self.force(each.binding) for keyword, each in arguments.keywords}
                return texts.call_method(receiver, name, values, named)
        return self._call_unknown(callee, arguments)

    def _call_unknown(self, callee: Value, arguments: Arguments) -> Value:
        values = [each.binding for each in arguments.all if isinstance(each.binding, Value)]
        if not (isinstance(callee, External) and callee.name.startswith("torch.")):
            for library in (each for each in values if isinstance(each, LibraryObject)):
                self._record("unfollowed", library, {}, None)
        match arguments.all:
            case [Given(Function() as function, None)]:  # A decorator.
                return replace(function, is_wrapped=True)
        return unknown_from(callee, *values)

    def _call_builtin(self, name: str, values: list[Value]) -> Value:
        match name, values:
            case "getattr", [Operators() as owner, member, *_]:
                return self.attribute(owner, as_text(member).value)
            case "getattr", [owner, member, *_] if attribute := known_text(member):
                return self.attribute(owner, attribute)
            case "map", [function, *sources] if self.leads_to_library(function):
                for row in items_of(operations.call_builtin("zip", sources)) or [UNKNOWN_VALUE]:
                    given = items_of(row) or [UNKNOWN_VALUE] * len(sources)
                    self._call(function, Arguments(tuple(map(Given, given))))
            case "hasattr", [External("torch.library"), member] if known_text(member) in ("custom_op", "register_fake"):
                return Constant(True)
        return operations.call_builtin(name, values)

    def _follow(self, function: Function, arguments: Arguments) -> Value:
        node = function.node
        if sum(each.node is node for each in self._followed) > 1:
            return self._call_unknown(UNKNOWN_VALUE, arguments)
        if self.depth >= MAX_WRAPPER_DEPTH:
            if node in self.registering and self._sites and not self.is_muted:
                self.gave_up_at = self.gave_up_at or self._sites[0].node
            return self._call_unknown(UNKNOWN_VALUE, arguments)
        if function.receiver:
            arguments = arguments._replace(positional=(Given(function.receiver), *arguments.positional))
        named, rest, _ = bind(node.args, arguments)
        scope, late = Scope(function.module, function.scope), self._late_call
        scope.called_at = (late.scope.called_at or late.time) if late and late.scope.module is scope.module else None
        for name, default in defaults_of(node.args).items():
            fallback = Deferred(default, function.scope, function.time) if default else UNKNOWN_VALUE
            if changes.is_mutable(fallback) and name in function.module.alterations.collections:
                fallback = UNKNOWN_VALUE  # All calls share it.
            scope.bind(name, named[name].binding if name in named else fallback)
        if node.args.vararg:
            items = Items(tuple(self.force(each.binding) for each in rest.positional))
            scope.bind(node.args.vararg.arg, UNKNOWN_VALUE if rest.is_open else items)
        if node.args.kwarg:
            pairs = Pairs(tuple((texts.plain(name), self.force(each.binding)) for name, each in rest.keywords))
            scope.bind(node.args.kwarg.arg, UNKNOWN_VALUE if rest.is_open else pairs)
        if not self.is_muted and function is not self._entry:
            self._called.add(node)
        outer, self.returned = self.returned, []
        self.depth += 1
        self._followed.append(function)
        try:
            with self.guarded(self._guard_inside(function)):
                if isinstance(node, ast.Lambda):
                    self.returned.append(self.defer(node.body, scope))
                elif self.run(node.body, scope):
                    self.returned.append(NONE)
            results = [self.force(each) for each in self.returned]
        finally:
            self.returned = outer
            self.depth -= 1
            self._followed.pop()
        if _is_generator(function):
            return UNKNOWN_VALUE
        return results[0] if len(results) == 1 else self._one_of(results)

    def _guard_inside(self, function: Function) -> Guard:
        guard = self.guard._replace(visit=now(), runs_later=self.guard.runs_later or _is_generator(function))
        if not function.is_wrapped:
            return guard
        # A cache skips a later call. Another decorator may skip any, or catch its failure.
        is_cached = classes.decorators_of(function.node) <= {"cache", "lru_cache", "staticmethod", "classmethod"}
        return guard.under(function.node)._replace(may_never_run=guard.may_never_run or not is_cached)

    def _one_of(self, results: list[Value]) -> Value:
        """A factory may return a decorator that does nothing, where the release is too old."""
        wrappers = [each for each in results if isinstance(each, Function) and each.node in self.registering]
        return wrappers[0] if len(wrappers) == 1 else operations.merged(results)

    def _call_library(self, name: str, receiver: Value | None, arguments: Arguments) -> Value:
        values = [self.force(each.binding) for each in arguments.positional]
        if name in ("define", "impl") and values and _is_given_library(name, values):
            name += "(lib)"
        given, _, mismatch = bind(torch_library.parameters_of(name), arguments)
        # A function in another place shows that the author expects no decorator back, which would never be applied.
        is_finished = any(isinstance(each, Function) for each in values)
        forced = {key: self.force(each.binding) for key, each in given.items()}
        if torch_library.returns_decorator(name, forced) and not is_finished:
            given = {key: each for key, each in given.items() if key not in torch_library.FUNCTION_PARAMETERS}
            return Decorator(name, receiver, given, mismatch)
        return self._record(name, receiver, given, mismatch)

    def _record(
        self, name: str, receiver: Value | None, given: Mapping[str, Given], mismatch: Mismatch | None
    ) -> Value:
        values = {key: self.force(each.binding) for key, each in given.items()}
        given = {key: Given(values[key], each.node) for key, each in given.items()}
        result = torch_library.result_of(name, values, given)
        if not self.is_muted and self._sites:
            self.steps_left -= _STEPS_PER_EVENT
            function = self._followed[-1] if self._followed else None
            sites = tuple(self._sites)
            place = self.guard, self.statement, function, self._entry
            self.events.append(Event(name, receiver, given, mismatch, result, sites, *place))
        return result


class _Outliner(Evaluator):
    """Binds the names of one module. It reads no other, so that a cycle of imports ends."""

    def scope_at(self, path: Path) -> Scope | None:
        return None

    def outline(self, module: Module) -> Scope:
        scope = Scope(module)
        self._attempt(partial(self.run, module.tree.body, scope), MAX_PYTHON_STEPS)
        return scope


def _names_of_module(sources: Sources, path: Path) -> Scope | None:
    module = sources.remembered(module_at, path)
    return _Outliner(sources).outline(module) if module else None


def _is_generator(function: Function) -> bool:
    waiting: list[ast.AST] = [function.node] if function.module.has_in(function.node, _YIELD) else []
    for node in waiting:
        waiting += (each for each in ast.iter_child_nodes(node) if not isinstance(each, FunctionNode))
    return any(isinstance(each, ast.Yield | ast.YieldFrom) for each in waiting)


def _is_given_library(name: str, values: list[Value]) -> bool:
    """`define` and `impl` take either a library or a qualified name first. The other arguments may tell which."""
    if isinstance(values[0], LibraryObject | Text):
        return isinstance(values[0], LibraryObject)
    second = known_text(values[1]) if len(values) > 1 else None
    if name == "define":
        return bool(second and not second.startswith("("))
    return len(values) == 3 and isinstance(values[2], Text)
