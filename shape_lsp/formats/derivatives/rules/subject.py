"""What the checks of one derivative look at."""

from __future__ import annotations

from functools import cached_property

from shape_lsp.formats.derivatives.derivative import DIFFERENTIABILITY, Derivative, Formula
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.derivatives.inheritance import derivatives_in_force, owner_of
from shape_lsp.formats.derivatives.surroundings import Surroundings
from shape_lsp.formats.derivatives.variables import cpp_inputs
from shape_lsp.model.cpp.names import function_name
from shape_lsp.model.entry import Word
from shape_lsp.model.families import Operator
from shape_lsp.syntax.schema.nodes import Argument, OperatorName, Schema
from shape_lsp.syntax.yaml.nodes import Node, Scalar, boolean_of, items_of
from shape_lsp.text import Location, Span


class Subject:
    """A derivative, and what the generator makes of it."""

    def __init__(
        self, file: DerivativeFile, derivative: Derivative, surroundings: Surroundings, earlier_misses: int
    ) -> None:
        self.file = file
        self.derivative = derivative
        self.surroundings = surroundings
        self.release = surroundings.project.release
        self.operators = operators = surroundings.project.operators
        self.owner = owner_of(derivative, operators) if operators else None
        #: How many derivatives above it name no operator.
        self.earlier_misses = earlier_misses
        #: A check has looked further than the checker keeps track of, so the result cannot be reused.
        self.has_looked_far = False

    def at(self, part: Node | Word) -> Location:
        return self.file.in_derivative(self.derivative, part.span)

    def in_formula(self, formula: Formula, span: Span) -> Location:
        return self.file.in_formula(self.derivative, formula, span)

    def may_be_hidden(self, name: str) -> bool:
        """Whether an operator of this name may stand in an entry that has an error of its own."""
        self.has_looked_far = True
        return self.operators is None or self.operators.may_hide(OperatorName(name))

    def may_be_member(self, name: str) -> bool:
        self.has_looked_far = True
        return self.surroundings.may_be_member(name)

    def is_declared_elsewhere(self, name: str) -> bool | None:
        self.has_looked_far = True
        return self.surroundings.declares_elsewhere(name)

    @cached_property
    def schema(self) -> Schema:
        """The one that its keys refer to."""
        assert self.derivative.schema
        return self.owner.schema if self.owner else self.derivative.schema

    @cached_property
    def inputs(self) -> dict[str, Argument | None]:
        return cpp_inputs(self.schema)

    @cached_property
    def tensor_inputs(self) -> list[str]:
        return [name for name, argument in self.inputs.items() if argument and argument.type.base == "Tensor"]

    @cached_property
    def served(self) -> list[Operator]:
        """The variants that it serves, the owner first."""
        if not (self.operators and self.owner):
            return []
        in_force = derivatives_in_force(self.schema.name.base, self.file.by_base, self.operators)
        served = [each for each in in_force if in_force[each] is self.derivative]
        return sorted(served, key=lambda each: each is not self.owner)

    @cached_property
    def generated_for(self) -> list[Operator]:
        """The served variants for which the generator writes an autograd kernel. Most mistakes stop it only then."""
        has_formulas = any(self.differentiated(table) for table in self.derivative.tables)
        handwritten = self.surroundings.tables.manual_autograd
        automatic = [each for each in self.served if function_name(each.schema) not in handwritten]
        return [each for each in automatic if has_formulas or not each.is_only_composite]

    @property
    def is_unused(self) -> bool:
        """Without the operators, it is taken to be used."""
        return bool(self.operators) and not self.generated_for

    @cached_property
    def flags(self) -> list[bool] | None:
        """For each output, whether it is differentiable, if that is stated."""
        return [_is_true(item) for item in items_of(self.derivative.values.get(DIFFERENTIABILITY))] or None

    def backward(self, table: list[Formula]) -> list[Formula]:
        """The first name of a key decides which way its formula goes."""
        return [each for each in table if each.names[0].text in self.inputs and not each.is_non_differentiable]

    def forward(self, table: list[Formula]) -> list[Formula]:
        return [each for each in table if each.names[0].text not in self.inputs]

    def differentiated(self, table: list[Formula]) -> list[str]:
        """The inputs that have a backward formula."""
        names = {word.text for formula in self.backward(table) for word in formula.names}
        return [name for name in self.inputs if name in names]


def _is_true(flag: Node) -> bool:
    is_falsy = isinstance(flag, Scalar) and (flag.type == "null" or (flag.type, flag.value) == ("int", "0"))
    return boolean_of(flag) is not False and not is_falsy
