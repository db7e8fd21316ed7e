"""What a Python module defines, registers and calls."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import NamedTuple

from shape_lsp.formats.python_operators.guards import Guard
from shape_lsp.formats.python_operators.texts import Text, known_text
from shape_lsp.formats.python_operators.values import Function, LibraryObject, Mismatch, Scope, Value
from shape_lsp.model.custom_operators import CALL, CustomDeclaration, Registration
from shape_lsp.model.symbols import Declaration, OperatorId, Reference
from shape_lsp.syntax.python import span_of
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.source_string import SourceString
from shape_lsp.text import Location, Span

# The kinds of `PythonRegistration`.
KERNEL = Registration.kind
FAKE = "fake"
BACKWARD = "backward"
SETUP_CONTEXT = "setup-context"
#: From `register_meta` and `register_decomposition`, which only fill a table.
META_FUNCTION = "meta-function"
DECOMPOSITION = "decomposition"
VMAP = "vmap"
AUTOCAST = "autocast"
TORCH_DISPATCH = "torch-dispatch"

#: The key of a kernel that is registered without naming a device.
EVERY_DEVICE = "CompositeExplicitAutograd"


class Argument(NamedTuple):
    """An argument that reaches a function of `torch.library`."""

    value: Value
    #: In the caller's file: the expression that gives it, or else the name of the wrapper that supplies it.
    location: Location
    #: That expression. None if the caller does not write it, and then no fix may touch `location`.
    node: ast.expr | None


class LibraryCall(NamedTuple):
    """A call of `torch.library`, made by a file or by a wrapper on its behalf."""

    #: `custom_op`, `Library.impl`, `CustomOp.register_fake`, or `impl(lib)` for the form that takes a library first.
    name: str
    #: The `LibraryObject` or `CustomOp` whose method it is.
    receiver: Value | None
    #: By the names of PyTorch's parameters. What a decorator is applied to is `fn`.
    arguments: Mapping[str, Argument]
    #: Set if Python refuses the call.
    mismatch: Mismatch | None
    #: The file's call or decorator, and the name of the function that it calls.
    node: ast.expr
    location: Location
    #: No wrapper stands between.
    is_direct: bool
    guard: Guard
    #: The calls of a file are numbered in the order in which they run.
    order: int

    def value(self, name: str) -> Value | None:
        return self.arguments[name].value if name in self.arguments else None

    @property
    def makes_custom_op(self) -> bool:
        return self.name in ("custom_op", "triton_op")

    @property
    def library(self) -> LibraryObject | None:
        library = self.value("lib") or self.receiver
        return library if isinstance(library, LibraryObject) else None


class Inference(NamedTuple):
    """What a schema is inferred from, by `custom_op`, `triton_op` or `infer_schema`."""

    #: None if it is unknown.
    function: Function | None
    mutates_args: Argument | None
    tags: Argument | None


class PythonDeclaration(CustomDeclaration):
    """`string` is set for a written schema, and `inference` for an inferred one."""

    def __init__(
        self,
        id_: OperatorId,
        schema: Schema,
        location: Location,
        call: LibraryCall,
        spelling: Text,
        string: SourceString | None = None,
        inference: Inference | None = None,
    ) -> None:
        super().__init__(schema, location, id_.namespace, string)
        self.id = id_
        self.call = call
        #: The name and the overload, with the literals that spell them.
        self.spelling = spelling
        self.inference = inference
        #: Otherwise `schema` has only the name.
        self.has_known_text = True
        self.is_replaceable = self.is_custom_op

    @property
    def is_custom_op(self) -> bool:
        return self.call.makes_custom_op

    @property
    def function(self) -> Function | None:
        """The one that `custom_op` decorates, or that the schema is inferred from."""
        function = self.inference.function if self.inference else self.call.value("fn")
        return function if isinstance(function, Function) else None

    def renamed(self, new: OperatorId) -> list[tuple[Location, str]]:
        """Empty if no one literal spells the name. That literal may stand in another file."""
        return respelled(self.spelling, new)


class PythonRegistration(Registration):
    """`kind` is one of the constants above. A kernel for `Meta` is a `KERNEL`."""

    def __init__(
        self, id_: OperatorId, location: Location, kind: str, call: LibraryCall, given: Value, spelling: Text | None
    ) -> None:
        super().__init__(id_, location)
        self.kind = kind
        if kind in (FAKE, META_FUNCTION, DECOMPOSITION):
            self.computes = "shapes"
        elif kind in (BACKWARD, SETUP_CONTEXT):
            self.computes = "gradients"
        self.call = call
        #: What it attaches, whatever that is.
        self.given = given
        #: The same, if it is a `def` or a lambda. Mind its `is_wrapped` and its `receiver`.
        self.attached = given if isinstance(given, Function) else None
        self.function = self.attached.location if self.attached else None
        #: None if the operator is given as an object rather than by name.
        self.spelling = spelling
        #: It is given `torch.ops.ns.name`, and so serves every overload.
        self.is_for_packet = False
        self.may_be_absent = call.guard.is_caught or call.guard.may_test_for(id_.name)

    @property
    def needs_operator(self) -> bool:
        return self.is_fake or self.kind in (BACKWARD, VMAP, AUTOCAST)

    @property
    def is_by_name(self) -> bool:
        return self.spelling is not None and self.kind != SETUP_CONTEXT

    @property
    def is_fake(self) -> bool:
        """It computes the results' shapes only."""
        if self.kind == DECOMPOSITION:
            return known_text(self.call.value("type")) == "meta"
        return self.kind in (FAKE, META_FUNCTION) or (self.kind == KERNEL and self.dispatch_key == "Meta")

    @property
    def is_definition(self) -> bool:
        """It is the function that a `custom_op` or `triton_op` is made of."""
        return self.call.makes_custom_op

    @property
    def label(self) -> str:
        is_everywhere = self.kind == KERNEL and self.is_definition and self.dispatch_key == EVERY_DEVICE
        return "any device" if is_everywhere else super().label

    def has_overload_of(self, declaration: Declaration) -> bool:
        return self.is_for_packet or super().has_overload_of(declaration)

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        return respelled(self.spelling, new) if self.spelling else []


class OperatorUse(Reference):
    """`torch.ops.ns.name`, an alias of it, or the object that `custom_op` returned. It need not be called."""

    kind = CALL

    def __init__(
        self,
        id_: OperatorId,
        location: Location,
        node: ast.expr,
        statement: ast.stmt,
        scope: Scope,
        time: int,
        guard: Guard,
    ) -> None:
        super().__init__(id_, location)
        #: All of the expression, with the overload.
        self.node = node
        self.statement = statement
        #: For `Evaluator.meaning`.
        self.scope, self.time = scope, time
        self.guard = guard
        self.call: ast.Call | None = None
        #: It names no overload, not even `default`, and so may mean any.
        self.is_packet = False
        #: It is the object that `custom_op` returned.
        self.is_custom_op = False
        #: The attribute that is asked of that object, if one is: `default`, `register_fake`.
        self.member: str | None = None
        #: `location` spells the operator's name, rather than an alias.
        self.is_spelled = False
        #: Where this expression spells the namespace and the overload, if it does.
        self.namespace_location: Location | None = None
        self.overload_location: Location | None = None

    @property
    def expression(self) -> Location:
        return Location(self.location.document, span_of(self.location.document, self.node))

    def has_overload_of(self, declaration: Declaration) -> bool:
        return self.is_packet or super().has_overload_of(declaration)

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        edits = [(self.location, new.name)] if self.is_spelled else []
        if self.overload_location and old.overload != new.overload:
            edits.append((self.overload_location, new.overload or "default"))
        return edits


def respelled(spelling: Text, new: OperatorId) -> list[tuple[Location, str]]:
    """The edits that make `name.overload` another. A part that stays need not be written out."""
    old = OperatorId.parse(spelling.value)
    if old.overload == new.overload:
        spelling, text = spelling.part(0, len(old.name)), new.name
    elif old.name == new.name and old.overload:
        spelling, text = spelling.part(len(old.name) + bool(new.overload)), new.overload
    else:
        text = new.text
    if len(spelling.pieces) != 1 or not (piece := spelling.pieces[0]).module or not (string := piece.string):
        return []
    return [
        (Location(piece.module.document, span), each) for span, each in string.edits(Span(0, len(piece.text)), text)
    ]
