"""The value of an expression."""

from __future__ import annotations

import ast
import builtins
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace

from shape_lsp.formats.python_operators import texts
from shape_lsp.formats.python_operators.alterations import Alterations
from shape_lsp.formats.python_operators.evaluation import changes, classes, operations
from shape_lsp.formats.python_operators.evaluation.operations import items_of, truth_of, unknown_from
from shape_lsp.formats.python_operators.imports import find_module, submodule
from shape_lsp.formats.python_operators.modules import Module
from shape_lsp.formats.python_operators.texts import Piece, Text
from shape_lsp.formats.python_operators.values import (
    NONE,
    UNKNOWN_VALUE,
    Binding,
    Class,
    Constant,
    CustomOp,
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
    ProjectModule,
    Scope,
    Undefined,
    Value,
    now,
)
from shape_lsp.workspace.sources import Sources

Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp
#: Values that are plain data. A library or an operator that is assigned again is still taken for the same.
_DATA = (Constant, Text, Items, Pairs)


class OutOfStepsError(Exception):
    pass


def external(name: str) -> Value:
    if name == "torch.ops" or name.startswith("torch.ops."):
        return Operators(tuple(name.split(".")[2:5]))
    return Constant(False) if name in ("typing.TYPE_CHECKING", "typing_extensions.TYPE_CHECKING") else External(name)


class Expressions(ABC):
    """Evaluating an expression here records nothing."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        #: The module that is read, if one is.
        self.module: Module | None = None
        self.steps_left = 0
        #: What is evaluated now only gives a value: its registrations are another file's, or have been seen.
        self.is_muted = True
        # Kept here rather than in the bindings, which outlive the other files that their values depend on.
        self._forced: dict[Deferred | Imported | Either, Value] = {}

    @abstractmethod
    def scope_of(self, module: ProjectModule) -> Scope | None: ...

    @abstractmethod
    def evaluate_call(self, node: ast.Call, at: Deferred) -> Value: ...

    @abstractmethod
    def evaluate_definition(self, at: Deferred) -> Value: ...

    @abstractmethod
    def assign(self, target: ast.expr, binding: Binding, scope: Scope) -> None: ...

    def step(self) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            raise OutOfStepsError

    def force(self, binding: Binding) -> Value:
        if isinstance(binding, Value):
            return binding
        if binding not in self._forced:
            self._forced[binding] = UNKNOWN_VALUE  # For one that needs itself.
            was_muted, self.is_muted = self.is_muted, True
            try:
                self._forced[binding] = self._compute(binding)
            finally:
                self.is_muted = was_muted
        return self._forced[binding]

    def _compute(self, binding: Deferred | Imported | Either) -> Value:
        if isinstance(binding, Imported):
            return self.attribute(binding.module, binding.name)
        if isinstance(binding, Either):
            return operations.merged([self.force(each) for each in binding.options])
        return (
            self.evaluate(binding.node, binding)
            if isinstance(binding.node, ast.expr)
            else self.evaluate_definition(binding)
        )

    def evaluate(self, node: ast.expr, at: Deferred) -> Value:
        """`at` gives the scope and the moment."""
        if node in at.parts:
            return at.parts[node]
        self.step()
        match node:
            case ast.Constant(str(text)):
                return Text((Piece(text, node, at.scope.module),))
            case ast.Constant(value):
                return Constant(value)
            case ast.Name(name):
                return self.look_up(name, at.scope, at.time)
            case ast.Attribute(owner, name):
                return self.attribute(self.evaluate(owner, at), name)
            case ast.Call():
                return self.evaluate_call(node, at)
            case ast.JoinedStr():
                return texts.joined(self._parts_of(node, at))
            case ast.Lambda():
                return Function(node, at.scope.module, at.scope, at.time)
            case ast.Tuple(elements) | ast.List(elements) | ast.Set(elements):
                return self._collection(elements, {ast.Tuple: tuple, ast.List: list, ast.Set: set}[type(node)], at)
            case ast.Dict(keys, values) if None not in keys:
                pairs = zip(keys, values, strict=True)
                return operations.paired(
                    (self.evaluate(key, at), self.evaluate(each, at)) for key, each in pairs if key
                )
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
                return self._comprehension(node, at)
            case ast.Subscript(owner, ast.Slice(lower, upper, None)):
                bounds = [self.evaluate(each, at) if each else NONE for each in (lower, upper)]
                return operations.sliced(self.evaluate(owner, at), *bounds)
            case ast.Subscript(owner, index):
                return operations.item_at(self.evaluate(owner, at), self.evaluate(index, at))
            case ast.BinOp(left, operator, right):
                return operations.combine(operator, self.evaluate(left, at), self.evaluate(right, at))
            case ast.Compare(left, [comparison], [right]):
                return operations.compare(comparison, self.evaluate(left, at), self.evaluate(right, at))
            case ast.UnaryOp(ast.Not(), operand):
                truth = truth_of(self.evaluate(operand, at))
                return UNKNOWN_VALUE if truth is None else Constant(not truth)
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                return Constant(-number)
            case ast.BoolOp(connective, operands):
                return self._first_deciding(operands, isinstance(connective, ast.Or), at)
            case ast.IfExp(test, body, orelse):
                truth = truth_of(self.evaluate(test, at))
                branches = [body, orelse] if truth is None else [body if truth else orelse]
                options = [self.evaluate(each, at) for each in branches]
                return operations.merged(options) if truth is None else options[0]
            case ast.NamedExpr(_, inner):
                return self.evaluate(inner, at)
        return UNKNOWN_VALUE

    def look_up(self, name: str, scope: Scope, time: int | None) -> Value:
        binding, module = scope.find(name, time), scope.module
        value = Undefined(name) if binding is None else self.force(binding)
        if binding and (source := self._starred_over(name, binding, scope, time)):
            newer = self.force(Imported(source, name))
            if newer != UNKNOWN_VALUE or isinstance(value, _DATA):
                return newer
        if self._may_be_stale(name, value, scope):
            return UNKNOWN_VALUE
        if isinstance(value, Function) and (
            name in module.alterations.functions or name in module.alterations.variables
        ):
            return replace(value, is_wrapped=True)
        if not isinstance(value, Undefined):
            return value
        starred = [*scope.outermost.starred.values()]
        for each in reversed(starred):
            other = self.scope_of(each) if isinstance(each, ProjectModule) else None
            may_have_it = other and (other.own(name) or other.starred) and self._exports(other, name)
            if may_have_it and isinstance(each, ProjectModule) and self.force(Imported(each, name)) != UNKNOWN_VALUE:
                return self.force(Imported(each, name))
        if name.startswith("__"):
            return UNKNOWN_VALUE
        if hasattr(builtins, name):
            return External(f"builtins.{name}")
        if module.alterations.adds_globals:
            return UNKNOWN_VALUE
        if len(starred) == 1 and starred[0] in (External("typing"), External("torch.library")):
            return self.attribute(starred[0], name)
        return UNKNOWN_VALUE if starred else value

    def _starred_over(self, name: str, binding: Binding, scope: Scope, time: int | None) -> ProjectModule | None:
        """The module whose `import *` has replaced a binding above it."""
        top = scope.outermost
        for moment, each in reversed(top.starred.items()):
            if top.own(name, moment) is not binding:
                break
            if isinstance(each, ProjectModule) and (time is None or moment < time) and scope.is_global(name):
                other = self.scope_of(each)
                if other and other.own(name) and self._exports(other, name):
                    return each
        return None

    def _exports(self, scope: Scope, name: str) -> bool:
        """Whether `import *` may take a name from a module."""
        if not scope.own("__all__"):
            return not name.startswith("_")
        listed = self.look_up("__all__", scope, None)
        return operations.compare(ast.In(), texts.plain(name), listed) != Constant(False)

    def _may_be_stale(self, name: str, value: Value, scope: Scope) -> bool:
        """Whether code that is not followed may have changed a variable. A function's own changes are followed."""
        if not isinstance(value, (*_DATA, Undefined)):
            return False
        module = scope.module
        if name in module.alterations.variables:
            return True
        if not scope.is_global(name):
            return False
        if self.module and self.module is not module and self.module.alterations.reassigns(name):
            return True
        return changes.is_collection(value) and any(name in each.collections for each in self._alterations(module))

    def _alterations(self, module: Module) -> list[Alterations]:
        """Of the module that made a value, and of the one that uses it."""
        return [each.alterations for each in (module, self.module) if each]

    def attribute(self, owner: Value, name: str) -> Value:
        match owner:
            case External(dotted):
                return external(f"{dotted}.{name}")
            case Operators(names) if len(names) < 3 and not _is_python_attribute(names, name):
                return Operators((*names, name))
            case Operators((_, _, _)) if name == "overloadpacket":
                return Operators(owner.names[:2])
            case ProjectModule():
                return self._member_of_module(owner, name)
            case Function(ast.FunctionDef() as node) if name == "__name__":
                return self._name_of(owner, node)
            case LibraryObject() if name in ("ns", "kind", "dispatch_key"):
                return {"ns": owner.namespace, "kind": owner.kind, "dispatch_key": owner.dispatch_key}[name]
            case CustomOp() if name == "_qualname":
                return owner.name
            case Text() | Pairs() | LibraryObject() | CustomOp():
                return Method(owner, name)
            case Instance() | Class():
                return self._member_of_class(owner, name)
            case Undefined():
                return owner
        return unknown_from(owner)

    def _name_of(self, function: Function, node: ast.FunctionDef) -> Value:
        module = function.module
        if node.name in module.alterations.functions or any(
            each.reassigns("__name__") for each in self._alterations(module)
        ):
            return UNKNOWN_VALUE
        for each in node.decorator_list:
            if isinstance(each, ast.Call) and each.args and classes.last_name(each) == "wraps":
                self.step()
                return self.attribute(self.force(Deferred(each.args[0], function.scope, function.time)), "__name__")
        return Text((Piece(node.name, node, module),))

    def _member_of_module(self, module: ProjectModule, name: str) -> Value:
        scope = self.scope_of(module)
        found = self.look_up(name, scope, None) if scope and (scope.own(name) or scope.starred) else UNKNOWN_VALUE
        if found != UNKNOWN_VALUE and not isinstance(found, Undefined):
            return found
        inner = ProjectModule(submodule(module.name, name), module.importer)
        if find_module(self.sources, inner.importer, inner.name):
            return inner
        # A folder without `__init__.py` cannot be told from another package.
        return UNKNOWN_VALUE if scope or module.name.startswith(".") else inner

    def _member_of_class(self, owner: Instance | Class, name: str) -> Value:
        class_ = owner.of if isinstance(owner, Instance) else owner
        lineage = classes.lineage(class_, self.force)
        inherited = next(filter(None, (each.members.own(name) for each in lineage)), None)
        member = self.force(inherited) if inherited else UNKNOWN_VALUE
        if isinstance(member, Function) and classes.is_property(member.node):
            return UNKNOWN_VALUE
        own = owner.attributes.get(name) if isinstance(owner, Instance) else None
        member = self.force(own) if own else member
        if isinstance(member, _DATA):
            alterations = {one for each in lineage for one in self._alterations(each.module)}
            is_stale = any(
                (each.may_set(name) if owner is not class_ and not own else each.reassigns(name))
                or (changes.is_collection(member) and name in each.collections)
                for each in alterations
            )
            is_default = not own and any(
                classes.may_replace_values(each, in_instance=owner is not class_) for each in lineage
            )
            return UNKNOWN_VALUE if is_stale or is_default else member
        if own or not isinstance(member, Function):
            return member
        decorators = classes.decorators_of(member.node)
        if "classmethod" in decorators:
            return replace(member, receiver=class_)
        return member if "staticmethod" in decorators or owner is class_ else replace(member, receiver=owner)

    def _parts_of(self, node: ast.JoinedStr, at: Deferred) -> Iterator[Value]:
        start = 0
        for part in node.values:
            if isinstance(part, ast.Constant) and isinstance(part.value, str):
                yield Text((Piece(part.value, node, at.scope.module, start),))
                start += len(part.value)
            elif isinstance(part, ast.FormattedValue):
                value = self.evaluate(part.value, at)
                yield value if part.conversion in (-1, ord("s")) and not part.format_spec else unknown_from(value)

    def _collection(self, elements: Sequence[ast.expr], kind: type, at: Deferred) -> Value:
        items: list[Value] = []
        for each in elements:
            more = (
                items_of(self.evaluate(each.value, at)) if isinstance(each, ast.Starred) else [self.evaluate(each, at)]
            )
            if more is None or len(items) > operations.MAX_ITEMS:
                return UNKNOWN_VALUE
            items += more
        return operations.collected(items, kind)

    def _first_deciding(self, operands: Sequence[ast.expr], decides: bool, at: Deferred) -> Value:
        undecided = []
        for each in operands:
            value = self.evaluate(each, at)
            truth = truth_of(value)
            if truth is None:
                undecided.append(value)
            elif truth is decides:
                break
        return unknown_from(*undecided) if undecided and value is not undecided[0] else value

    def _comprehension(self, node: Comprehension, at: Deferred) -> Value:
        results: list[Value] = []
        for scope in self.rounds(node.generators, at):
            if scope is None:
                return UNKNOWN_VALUE
            parts = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
            results += [self.evaluate(each, Deferred(each, scope, now())) for each in parts]
        if isinstance(node, ast.DictComp):
            return operations.paired(zip(results[::2], results[1::2], strict=True))
        return operations.collected(results, set if isinstance(node, ast.SetComp) else list)

    def rounds(self, generators: Sequence[ast.comprehension], at: Deferred) -> Iterator[Scope | None]:
        """The scope of each round of a comprehension. None comes first wherever the rounds are not known."""
        if not generators:
            yield at.scope
            return
        first, *others = generators
        source = self.force(Deferred(first.iter, at.scope, at.time, at.parts))
        if not (items := items_of(source)):
            yield None
        for item in items or [unknown_from(source)]:
            self.step()
            scope = Scope(at.scope.module, at.scope)
            self.assign(first.target, item, scope)
            truths = [truth_of(self.force(Deferred(each, scope, now()))) for each in first.ifs]
            if False not in truths:
                if None in truths:
                    yield None
                yield from self.rounds(others, Deferred(first.iter, scope, now()))


def _is_python_attribute(names: tuple[str, ...], name: str) -> bool:
    """Whether it is a member of the object at `torch.ops`, a namespace or a packet, rather than the next name."""
    if len(names) == 2:
        return name in ("overloads", "op") or name.startswith("_")
    if not names and name in ("load_library", "import_module", "loaded_libraries"):
        return True
    return name in ("__name__", "__dict__", "__class__", "__file__", "__doc__", "__getattr__", "_dir", "name")
