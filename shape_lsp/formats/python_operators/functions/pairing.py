"""A Python function, together with an operator that it is registered for."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from enum import StrEnum
from functools import cached_property

from shape_lsp.formats.python_operators.functions.body import Body, follow
from shape_lsp.formats.python_operators.functions.implementation import Implementation, Parameter
from shape_lsp.formats.python_operators.functions.values import NONE, UNKNOWN, Kind, Value, value_of_argument
from shape_lsp.model.custom_operators import CustomDeclaration
from shape_lsp.model.symbols import ATEN, Declaration
from shape_lsp.rules.rule import Report
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.text import Location, Span


class Role(StrEnum):
    KERNEL = "kernel"
    #: A Meta kernel too.
    FAKE = "fake"
    #: It stands for the operator while a graph is traced, so the dispatcher never sees its results.
    DECOMPOSITION = "decomposition"
    BACKWARD = "backward"
    SETUP_CONTEXT = "setup_context"


class Pairing:
    #: The function serves other overloads or operators too, so a part of it may not be meant for this one.
    is_shared = False
    #: `out_wrapper` takes the out arguments, and the function never sees them.
    has_out_wrapper = False
    #: The schema is inferred from this very function.
    is_definition = False
    #: The schema is inferred, so `mutates_args` marks what is written to.
    has_mutates_args = False
    #: What the results of such a schema are inferred from.
    result_annotation: Location | None = None
    #: The operator is a composite, or its tags say that it returns what it writes to.
    may_return_inputs = False
    #: The operator's kernels are all for the CPU, or ignore the device of their inputs.
    has_only_cpu_kernels = False
    #: One of its kernels makes its results without a device.
    returns_on_default_device = False
    #: For a `backward` its `setup_context`, and the reverse.
    partner: Implementation | None = None
    #: A `backward` is registered alone. If not, and there is no `partner`, that could not be followed.
    is_alone = False
    #: The release counts the `None`s after the last gradient too.
    refuses_surplus_gradients = False

    def __init__(self, role: Role, function: Implementation, declaration: Declaration, registration: Location) -> None:
        self.role = role
        self.function = function
        self.declaration = declaration
        self.schema = declaration.schema
        self.registration = registration

    @property
    def subject(self) -> str:
        """How a message starts."""
        name = quote(self.declaration.id.text)
        return f"The {quote(self.role) if self.is_gradient else self.role} of {name}"

    @property
    def is_gradient(self) -> bool:
        return self.role in (Role.BACKWARD, Role.SETUP_CONTEXT)

    @property
    def is_aten(self) -> bool:
        return self.declaration.id.namespace == ATEN

    @property
    def keywords(self) -> list[Argument]:
        """The keyword-only arguments that reach the function."""
        return [each for each in self.schema.keyword_only if not (self.has_out_wrapper and each.is_write)]

    @cached_property
    def bound(self) -> list[tuple[Argument, Parameter]]:
        """Each argument with the parameter that receives it."""
        named = self.function.by_keyword(len(self.schema.positional))
        by_position = zip(self.schema.positional, self.function.positional, strict=False)
        return [*by_position, *((each, named[each.name]) for each in self.keywords if each.name in named)]

    @cached_property
    def droppable(self) -> set[Argument]:
        return droppable_arguments(self.schema)

    @cached_property
    def body(self) -> Body:
        function = self.function
        values = {}
        for parameter in function.positional + function.keyword_only:
            is_none = isinstance(parameter.default, ast.Constant) and parameter.default.value is None
            values[parameter.name] = NONE if is_none and not (self.is_gradient or self.has_out_wrapper) else UNKNOWN
        if self.role is Role.BACKWARD:
            for result, parameter in zip(self.schema.returns, function.positional[1:], strict=False):
                values[parameter.name] = Value(Kind.TENSOR) if result.type.text == "Tensor" else UNKNOWN
        elif not self.is_gradient:
            values |= {parameter.name: value_of_argument(argument) for argument, parameter in self.bound}
        return follow(function.statements, values, function.qualified_name, self._flags)

    @property
    def _flags(self) -> dict[str, bool]:
        """Those of the factory that made the function, and the defaults of parameters that the schema lacks."""
        function, flags = self.function, {**self.function.flags}
        if not (self.is_gradient or self.has_out_wrapper):
            given = {parameter for _, parameter in self.bound}
            for each in function.positional + function.keyword_only:
                if each not in given and isinstance(each.default, ast.Constant):
                    flags[each.name] = bool(each.default.value)
        return {name: truth for name, truth in flags.items() if not function.assigns(name)}

    def report(self, place: ast.stmt | ast.expr | ast.arg | Location, message: str, part: Span | None = None) -> Report:
        """`part` is what it concerns in the schema."""
        location = place if isinstance(place, Location) else self.function.locate(place)
        declaration = self.declaration
        declared_at = (
            declaration.locate(part) if part and isinstance(declaration, CustomDeclaration) else declaration.location
        )
        if part == self.schema.returns_span and self.result_annotation:
            declared_at = self.result_annotation
        related = [(declared_at, f"The schema is {quote(declaration.qualified_schema)}.")]
        if self.registration != self.declaration.location:
            related.append((self.registration, "It is registered here."))
        return Report(location, message, tuple(related))


def droppable_arguments(schema: Schema) -> set[Argument]:
    """Those that the dispatcher leaves out when they equal their defaults."""
    last_required = max((index for index, each in enumerate(schema.positional) if each.default is None), default=-1)
    return {each for each in schema.arguments[last_required + 1 :] if each.default is not None}


def listed(names: Iterable[str | None]) -> str:
    *others, last = (quote(each or "") for each in names)
    return f"{', '.join(others)} and {last}" if others else last
