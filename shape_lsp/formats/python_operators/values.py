"""What an expression may be known to mean without running it."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from shape_lsp.formats.python_operators.modules import Module
from shape_lsp.model.symbols import OperatorId
from shape_lsp.text import Location

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
#: Orders all assignments, so that a name can be looked up as it was at an earlier statement.
_clock = count()


def now() -> int:
    return next(_clock)


class Value:
    """Any of the classes below, or a `Text`."""


@dataclass(frozen=True)
class Unknown(Value):
    #: It comes from a parameter of a function that is read on its own, so a caller may know it.
    from_parameter: bool = False


@dataclass(frozen=True)
class Undefined(Value):
    """A name that nothing binds when the module runs."""

    name: str
    #: It is bound under `if TYPE_CHECKING:`.
    is_for_type_checkers: bool = False


@dataclass(frozen=True)
class Constant(Value):
    """None, a bool, a number, bytes or `...`. A string is a `Text`."""

    value: object


@dataclass(frozen=True)
class External(Value):
    """Something outside the project, by the name under which it was imported: `torch.Tensor`, `builtins.int`."""

    name: str


@dataclass(frozen=True)
class Items(Value):
    """A tuple, list or set."""

    items: tuple[Value, ...]
    kind: type = tuple


@dataclass(frozen=True)
class Pairs(Value):
    """A dictionary."""

    pairs: tuple[tuple[Value, Value], ...]


@dataclass(frozen=True)
class Subscripted(Value):
    """`Optional[int]`, or `int | None`, whose base is `typing.Union`."""

    base: External
    arguments: tuple[Value, ...]


@dataclass(frozen=True)
class ProjectModule(Value):
    #: As `importer` spells it.
    name: str
    importer: Path


@dataclass(frozen=True, eq=False)
class Function(Value):
    """A `def` or a lambda of the project."""

    node: FunctionNode
    module: Module
    #: The scope around it, and the moment at which it was defined there.
    scope: Scope
    time: int
    #: A decorator that we do not follow stands between, so its parameters and results may be others.
    is_wrapped: bool = False
    #: What a method's first parameter is bound to.
    receiver: Value | None = None

    @property
    def name(self) -> str:
        return "<lambda>" if isinstance(self.node, ast.Lambda) else self.node.name

    @property
    def location(self) -> Location:
        """Its name, or the word `lambda`."""
        return self.module.locate_name(self.node)


@dataclass(frozen=True, eq=False)
class Class(Value):
    node: ast.ClassDef
    module: Module
    members: Scope
    bases: tuple[Binding, ...]


@dataclass(frozen=True, eq=False)
class Instance(Value):
    of: Class
    attributes: dict[str, Binding] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Partial(Value):
    """From `functools.partial`."""

    function: Value
    arguments: Arguments


@dataclass(frozen=True)
class Operators(Value):
    """`torch.ops`, and the names after it: the namespace, the operator, the overload. `{?}` is unknown."""

    names: tuple[str, ...] = ()

    @property
    def id(self) -> OperatorId:
        namespace, name, overload = (*self.names, "", "", "")[:3]
        return OperatorId(namespace, name, "" if overload == "default" else overload)


@dataclass(frozen=True, eq=False)
class LibraryObject(Value):
    """A `torch.library.Library`, with the arguments that made it."""

    namespace: Value
    kind: Value
    dispatch_key: Value


@dataclass(frozen=True, eq=False)
class CustomOp(Value):
    """What `custom_op` and `triton_op` return."""

    name: Value
    function: Value


@dataclass(frozen=True, eq=False)
class Method(Value):
    """Of a string, a dictionary, a library or a `CustomOp`."""

    receiver: Value
    name: str


@dataclass(frozen=True, eq=False)
class Decorator(Value):
    """A function of `torch.library` that still waits for the function to register."""

    name: str
    receiver: Value | None
    arguments: Mapping[str, Given]
    mismatch: Mismatch | None


UNKNOWN_VALUE = Unknown()
NONE = Constant(None)


@dataclass(frozen=True, eq=False)
class Deferred:
    """An expression or a decorated definition, which is evaluated only if its value is needed."""

    node: ast.expr | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    scope: Scope
    time: int
    #: The parts of it that have been evaluated already.
    parts: Mapping[ast.AST, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Imported:
    """`from module import name`, before that module is read."""

    module: ProjectModule
    name: str


@dataclass(frozen=True, eq=False)
class Either:
    """What a name is bound to after branches that disagree."""

    options: tuple[Binding, ...]


Binding = Value | Deferred | Imported | Either


class Given(NamedTuple):
    """An argument. It has no node if a decorator, a default or `*` supplies it."""

    binding: Binding
    node: ast.expr | None = None


class Arguments(NamedTuple):
    positional: tuple[Given, ...] = ()
    keywords: tuple[tuple[str, Given], ...] = ()
    #: An unknown `*` or `**` may supply more.
    is_open: bool = False

    @property
    def all(self) -> list[Given]:
        return [*self.positional, *(each for _, each in self.keywords)]


class Mismatch(NamedTuple):
    """Why a call does not fit a function's parameters."""

    #: "missing", "surplus", "unknown" (a keyword), "positional" (only, but given by keyword) or "repeated".
    kind: str
    name: str
    node: ast.expr | None = None


class Scope:
    """The names of a module, a class or a call, with all that each has been bound to."""

    def __init__(self, module: Module, parent: Scope | None = None, *, is_class: bool = False) -> None:
        self.module = module
        self.parent = parent
        self.is_class = is_class
        #: For a call that is evaluated late, the moment at which it saw the names of its module.
        self.called_at: int | None = parent.called_at if parent else None
        self.history: dict[str, list[tuple[int, Binding]]] = {}
        #: The names in the order of their assignments.
        self.assigned: list[str] = []
        #: The modules of `from module import *`, by the moment of that import.
        self.starred: dict[int, Value] = {}
        #: Those declared `global` or `nonlocal`.
        self.outer_names: set[str] = set()

    def bind(self, name: str, binding: Binding) -> None:
        self.history.setdefault(name, []).append((now(), binding))
        self.assigned.append(name)

    def own(self, name: str, time: int | None = None) -> Binding | None:
        for bound_at, binding in reversed(self.history.get(name, ())):
            if time is None or bound_at < time:
                return binding
        return None

    def find(self, name: str, time: int | None = None) -> Binding | None:
        scope: Scope | None = self
        while scope:
            if not scope.parent and self.called_at is not None:
                time = self.called_at
            if name in scope.history and (scope is self or not scope.is_class) and (found := scope.own(name, time)):
                return found
            scope = scope.parent
        return None

    def is_global(self, name: str) -> bool:
        """Whether no function around binds it."""
        is_own = name in self.history and name not in self.outer_names
        return not self.parent or (not is_own and self.parent.is_global(name))

    @property
    def outermost(self) -> Scope:
        return self.parent.outermost if self.parent else self
