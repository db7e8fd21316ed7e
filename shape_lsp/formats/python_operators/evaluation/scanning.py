"""Finds the parts of an expression that may register or name an operator, and evaluates only those."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import NamedTuple

from shape_lsp.formats.python_operators import library_names
from shape_lsp.formats.python_operators.evaluation.changes import names_in
from shape_lsp.formats.python_operators.evaluation.expressions import Comprehension, Expressions
from shape_lsp.formats.python_operators.evaluation.operations import truth_of
from shape_lsp.formats.python_operators.evaluation.torch_library import is_library_function
from shape_lsp.formats.python_operators.guards import Guard
from shape_lsp.formats.python_operators.modules import Module
from shape_lsp.formats.python_operators.values import (
    Binding,
    Class,
    CustomOp,
    Decorator,
    Deferred,
    Either,
    External,
    Function,
    Imported,
    Instance,
    Items,
    LibraryObject,
    Method,
    Operators,
    Pairs,
    Partial,
    ProjectModule,
    Scope,
    Undefined,
    Unknown,
    Value,
    now,
)
from shape_lsp.workspace.sources import Sources

#: These pass on what they are given.
_FORWARDING = ("getattr", "hasattr", "partial", "map")
_WORDS_OF_CALLS = frozenset({*library_names.METHODS, "library", "_library"})
_LIBRARY_CALL = re.compile(
    r"\.(?:_?library\.(?!get_ctx|wrap_triton|opcheck|fake_class_registry)"
    rf"|(?:define|impl)\(|_?register_(?:{'|'.join(library_names.REGISTERED)})\b)"
)


class Mention(NamedTuple):
    """An expression in the file that is read, whose value is an operator or a member of a `CustomOp`."""

    node: ast.expr
    value: Operators | CustomOp | Method
    call: ast.Call | None
    statement: ast.stmt
    scope: Scope
    time: int
    guard: Guard


class Words:
    """The names that make code of one module worth a look. They grow as it is read, and ignore its scopes."""

    def __init__(self, from_text: library_names.Names) -> None:
        self.from_text = from_text
        #: Those that may lead to a registration.
        self.registering = {name for name, registers in from_text.items() if registers}
        #: Those, and the ones that may lead to an operator.
        self.all = {*from_text, *_WORDS_OF_CALLS, "ops"}


class Scanning(Expressions):
    def __init__(self, sources: Sources) -> None:
        super().__init__(sources)
        self.mentions: dict[ast.expr, Mention] = {}
        self.guard = Guard()
        self.statement: ast.stmt = ast.Pass()
        #: How many calls of the project's functions are being followed.
        self.depth = 0
        #: The functions and classes whose bodies may register something.
        self.registering: set[ast.AST] = set()
        #: The variables of the loops whose rounds are followed one by one.
        self.loop_names: set[str] = set()
        #: A fake is given to an object that was not worked out.
        self.has_stray_fake = False
        self._words: dict[Module, Words] = {}

    def words_of(self, module: Module) -> Words:
        if module not in self._words:
            path = module.document.path
            imported = library_names.imported_names(self.sources, path) if module is self.module else {}
            self._words[module] = Words({**library_names.own_names(self.sources, path), **imported})
        return self._words[module]

    def is_worth_a_look(self, node: ast.stmt | ast.expr, module: Module) -> bool:
        return not self.is_muted and not self.words_of(module).all.isdisjoint(module.words_in(node))

    def note_name(self, name: str, binding: Binding, module: Module) -> None:
        if not self.is_muted and self.leads_to_library(binding):
            words = self.words_of(module)
            words.all.add(name)
            if not _is_only_operator(binding):
                words.registering.add(name)

    def may_register(self, node: ast.stmt, words: Iterable[str], scope: Scope) -> bool:
        """Whether code with these words may call `torch.library`, or a function that does."""
        known, used = self.words_of(scope.module), set(words)
        for name in known.registering & used:
            binding = scope.find(name)
            if known.from_text.get(name) or (
                binding and self.leads_to_library(binding) and not _is_only_operator(binding)
            ):
                return True
        document, span = scope.module.locate(node)
        return not used.isdisjoint(_WORDS_OF_CALLS) and _LIBRARY_CALL.search(document.text, *span) is not None

    def leads_to_library(self, binding: Binding | None) -> bool:
        match binding:
            case Operators() | LibraryObject() | CustomOp() | Decorator():
                return True
            case External(name):
                return is_library_function(name)
            case Function() | Class():
                return binding.node in self.registering
            case Instance():
                return binding.of.node in self.registering
            case Method():
                return self.leads_to_library(binding.receiver)
            case Partial():
                return self.leads_to_library(binding.function)
            case Deferred():
                return any(map(self.leads_to_library, binding.parts.values()))
            case Either(options):
                return any(map(self.leads_to_library, options))
        return False

    @contextmanager
    def guarded(self, guard: Guard) -> Iterator[None]:
        outer, self.guard = self.guard, guard
        try:
            yield
        finally:
            self.guard = outer

    def asks_arguments(self, test: ast.expr, scope: Scope) -> bool:
        """Whether a test in a followed call is about that call, rather than about the machine."""
        bindings = (scope.find(name) for name in names_in(test) if not scope.is_global(name)) if self.depth else ()
        return any(not isinstance(each, Imported | ProjectModule | External) for each in bindings)

    def asks_loop(self, test: ast.expr) -> bool:
        return bool(self.loop_names and self.loop_names & names_in(test))

    def defer(self, node: ast.expr, scope: Scope) -> Binding:
        """Evaluates the parts that matter now, and leaves the rest for when it is needed."""
        parts: dict[ast.AST, Value] = {}
        if not self.is_muted:
            self._scan(node, scope, parts)
        return parts.get(node) or Deferred(node, scope, now(), parts)

    def matters(self, node: ast.expr, scope: Scope) -> bool:
        """Whether a name, `a.b.c`, or what such a function returns, may be an operator or lead to a registration."""
        names = []
        while isinstance(node, ast.Attribute | ast.Call):
            if isinstance(node, ast.Attribute):
                names.append(node.attr)
            node = node.value if isinstance(node, ast.Attribute) else node.func
        words = self.words_of(scope.module)
        if names and (names[0] in library_names.METHODS or not words.from_text.keys().isdisjoint(names)):
            return True
        if not isinstance(node, ast.Name):
            return False
        if node.id not in words.all and words.all.isdisjoint(names) and not self.is_muted and not self.depth:
            return False
        root = scope.find(node.id)
        if isinstance(root, External) and names:
            dotted = ".".join([root.name, *reversed(names)])
            return dotted.startswith("torch.ops") or is_library_function(dotted)
        return self.leads_to_library(root) or (node.id in words.from_text and not isinstance(root, Unknown))

    def _scan(self, node: ast.AST, scope: Scope, parts: dict[ast.AST, Value], call: ast.Call | None = None) -> None:
        """`call` is the one that calls this node."""
        match node:
            case ast.Constant():
                return
            case ast.Name() | ast.Attribute():
                owner: ast.expr = node
                while isinstance(owner, ast.Attribute):
                    owner = owner.value
                if not isinstance(owner, ast.Name):
                    self._scan(owner, scope, parts)
                if owner in parts or self.matters(node, scope):
                    parts[node] = self._evaluate_chain(node, Deferred(node, scope, now(), parts), call)
            case ast.Call():
                self._scan_call(node, scope, parts, call)
            case ast.IfExp(test, body, orelse):
                self._scan(test, scope, parts)
                for branch, each in enumerate((body, orelse)):
                    if guard := self._guard_of_branch(test, branch, each, Deferred(node, scope, now(), parts)):
                        with self.guarded(guard):
                            self._scan(each, scope, parts)
            case ast.BoolOp(connective, operands):
                self._scan(operands[0], scope, parts)
                branch, at = int(isinstance(connective, ast.Or)), Deferred(node, scope, now(), parts)
                with self.guarded(self.guard):
                    for test, each in pairwise(operands):
                        if not (guard := self._guard_of_branch(test, branch, node, at)):
                            break
                        self.guard = guard
                        self._scan(each, scope, parts)
            case ast.Lambda():
                self._scan_lambda(node, scope)
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                self._scan_comprehension(node, scope, parts)
            case ast.NamedExpr(target, value):
                self._scan(value, scope, parts)
                self.assign(target, Deferred(value, scope, now(), parts), scope)
            case _:
                for child in ast.iter_child_nodes(node):
                    self._scan(child, scope, parts)

    def _guard_of_branch(self, test: ast.expr, branch: int, guarded: ast.expr, at: Deferred) -> Guard | None:
        """None if a wrapper's arguments or a loop's item rule it out. Branch 0 is that of a true test."""
        guard, scope = self.guard.under(test, branch), at.scope
        if not (self.depth or self.loop_names) or not self.is_worth_a_look(guarded, scope.module):
            return guard
        if not (self.asks_arguments(test, scope) or self.asks_loop(test)):
            return guard
        truth = truth_of(self.force(Deferred(test, scope, at.time, at.parts)))
        return guard.doubted if truth is None else None if truth == bool(branch) else guard

    def _scan_call(self, node: ast.Call, scope: Scope, parts: dict[ast.AST, Value], call: ast.Call | None) -> None:
        self._scan(node.func, scope, parts, node)
        inner: dict[ast.AST, Value] = {}
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        # What `hasattr` and `getattr` are given need not exist.
        with self.guarded(self.guard.under(node.func) if name in _FORWARDING[:2] else self.guard):
            for each in (*node.args, *(keyword.value for keyword in node.keywords)):
                self._scan(each, scope, inner)
        parts.update(inner)
        if isinstance(callee := parts.get(node.func), Operators | CustomOp):
            parts[node] = Unknown()
        elif callee or (inner and (name in _FORWARDING or LibraryObject in map(type, inner.values()))):
            at = Deferred(node, scope, now(), parts)
            parts[node] = self.evaluate_call(node, at)
            self._mention(node, parts[node], call, at)
        match node:
            case ast.Call(ast.Name("hasattr"), [owner, ast.Constant(str(member))]) if isinstance(
                inner.get(owner), Operators
            ):
                # After a rename that left it out, the test would turn false without any error.
                with self.guarded(self.guard.under(node.func)):
                    self._mention(node, self.attribute(inner[owner], member), None, Deferred(node, scope, now()))

    def _scan_lambda(self, node: ast.Lambda, scope: Scope) -> None:
        inner = Scope(scope.module, scope)
        for each in ast.walk(node.args):
            if isinstance(each, ast.arg):
                inner.bind(each.arg, Unknown(from_parameter=True))
        is_expected = self.guard.is_caught or "raises" in " ".join(scope.module.first_words(self.statement, 3)).lower()
        with self.guarded(self.guard.under(node)._replace(may_never_run=True, runs_later=True, is_caught=is_expected)):
            self._scan(node.body, inner, {})

    def _scan_comprehension(self, node: Comprehension, scope: Scope, parts: dict[ast.AST, Value]) -> None:
        if not self.is_worth_a_look(node, scope.module):
            return
        self._scan(node.generators[0].iter, scope, parts)
        inner = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        inner += [test for each in node.generators for test in each.ifs]
        with self.guarded(self.guard._replace(runs_later=True) if isinstance(node, ast.GeneratorExp) else self.guard):
            for round_ in self.rounds(node.generators, Deferred(node, scope, now(), parts)):
                if round_ is None:
                    self.guard = self.guard.under(node.generators[0])
                    self.guard = self.guard.doubted if any(each.ifs for each in node.generators) else self.guard
                for each in inner if round_ else ():
                    self._scan(each, round_ or scope, {})

    def _evaluate_chain(self, node: ast.expr, at: Deferred, call: ast.Call | None) -> Value:
        if isinstance(node, ast.Attribute):
            value = self.attribute(self._evaluate_chain(node.value, at, None), node.attr)
            self.has_stray_fake |= node.attr == "register_fake" and value == Unknown()
        elif node in at.parts:
            return at.parts[node]
        else:
            value = self.force(Deferred(node, at.scope, at.time, at.parts))
        self._mention(node, value, call, at)
        return value

    def _mention(self, node: ast.expr, value: Value, call: ast.Call | None, at: Deferred) -> None:
        if at.scope.module is not self.module or not isinstance(value, Operators | CustomOp | Method):
            return
        # What a function names through its parameters differs from call to call.
        if not self.depth:
            self.mentions.setdefault(node, Mention(node, value, call, self.statement, at.scope, at.time, self.guard))


def _is_only_operator(binding: Binding) -> bool:
    if isinstance(binding, Deferred | Either):
        return all(map(_is_only_operator, binding.options if isinstance(binding, Either) else binding.parts.values()))
    return isinstance(binding, Operators | CustomOp | Unknown | Undefined | Items | Pairs)
