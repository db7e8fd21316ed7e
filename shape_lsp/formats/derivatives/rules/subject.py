"""Runs the checks of one derivative, and after an edit runs them only where something changed."""

from __future__ import annotations

from functools import cached_property
from weakref import WeakKeyDictionary

from shape_lsp.formats.derivatives.file import DIFFERENTIABILITY, Derivative, DerivativeFile, Formula
from shape_lsp.formats.derivatives.inheritance import derivatives_in_force, owner_of
from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.catalog import Catalog, is_only_composite
from shape_lsp.model.entry import Word
from shape_lsp.model.families import Operator
from shape_lsp.rules.rule import ERROR, Scope
from shape_lsp.rules.running import Result, plan, run
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.syntax.yaml.nodes import Node, Scalar, boolean_of, items_of
from shape_lsp.text import Location

#: Their autograd kernels are written by hand, so the generator reads their derivatives but writes no code from them.
_HANDWRITTEN = ("resize_", "resize_as_", "detach", "detach_", "copy_", "_fw_primal", "_make_dual", "set_data")


class Subject:
    """A derivative, and what the generator makes of it."""

    def __init__(
        self, file: DerivativeFile, derivative: Derivative, catalog: Catalog | None, earlier_misses: int
    ) -> None:
        self.file = file
        self.derivative = derivative
        self.catalog = catalog
        self.owner = owner_of(derivative, catalog) if catalog else None
        #: How many derivatives above it name no operator.
        self.earlier_misses = earlier_misses

    def at(self, part: Node | Word) -> Location:
        return self.file.locate(self.derivative, part.span)

    @cached_property
    def schema(self) -> Schema:
        """The one that its keys refer to."""
        assert self.derivative.schema
        return self.owner.schema if self.owner else self.derivative.schema

    @cached_property
    def inputs(self) -> dict[str, Argument | None]:
        """By their names in C++, where the four TensorOptions arguments are one."""
        schema = self.schema
        inputs: dict[str, Argument | None] = {
            each.name or "": each for each in schema.inputs if each not in schema.options
        }
        return inputs | {"options": None} if schema.options else inputs

    @cached_property
    def tensor_inputs(self) -> list[str]:
        return [name for name, argument in self.inputs.items() if argument and argument.type.base == "Tensor"]

    @cached_property
    def heirs(self) -> list[Operator]:
        """The variants that it serves, the owner first."""
        if not (self.catalog and self.owner):
            return []
        in_force = derivatives_in_force(self.schema.name.base, self.file, self.catalog)
        served = [each for each in in_force if in_force[each] is self.derivative]
        return sorted(served, key=lambda each: each is not self.owner)

    @cached_property
    def generated_for(self) -> list[Operator]:
        """The heirs for which the generator writes an autograd kernel. Most mistakes stop it only then."""
        has_formulas = any(self.differentiated(table) for table in self.derivative.tables)
        automatic = [each for each in self.heirs if each.schema.name.name not in _HANDWRITTEN]
        return [each for each in automatic if has_formulas or not is_only_composite(each)]

    @property
    def is_unused(self) -> bool:
        """Without the operators, it is taken to be used."""
        return bool(self.catalog) and not self.generated_for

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


# Each stage runs only if those before it found no error, so that one mistake gives one finding.
#: Is it a mapping with values of the right types?
form_rule: Scope[[Subject]] = Scope()
#: Does its schema name an operator?
match_rule: Scope[[Subject]] = Scope()
#: Do its keys and flags fit the schema?
key_rule: Scope[[Subject]] = Scope()
#: Do its formulas fit together?
formula_rule: Scope[[Subject]] = Scope()
STAGES = (form_rule, match_rule, key_rule, formula_rule)

#: For a derivative without findings, everything that this verdict depends on.
_passed: WeakKeyDictionary[Derivative, tuple[object, ...]] = WeakKeyDictionary()


def check_derivatives(file: DerivativeFile, catalog: Catalog | None) -> list[Result]:
    results: list[Result] = []
    misses = 0
    for derivative in file.derivatives:
        if derivative.schema and len(file.by_base[derivative.schema.name.base]) > MAX_OVERLOADS:
            continue
        context = _context_of(derivative, file, catalog)
        if derivative.chunk.parsed.problems or _passed.get(derivative) == context:
            continue
        subject = Subject(file, derivative, catalog, misses)
        misses += subject.owner is None
        found = _check(subject)
        # A missing or generated operator may be the trace of a broken entry, which the context does not hold.
        if not found and (not catalog or (subject.owner and not subject.owner.is_generated)):
            _passed[derivative] = context
        results += found
    return results


def _context_of(derivative: Derivative, file: DerivativeFile, catalog: Catalog | None) -> tuple[object, ...]:
    base = derivative.schema.name.base if derivative.schema else ""
    # Their chunks stand for the namesakes, which as values would keep their own keys alive.
    namesakes = [each.chunk for each in file.by_base.get(base, ())]
    return catalog.group(base) if catalog else None, file.release.name, namesakes


def _check(subject: Subject) -> list[Result]:
    results: list[Result] = []
    for stage in STAGES:
        results += run(plan(stage), subject)
        is_hidden = stage is match_rule and subject.catalog and not subject.owner
        if is_hidden or any(each.severity is ERROR for each in results):
            break
    return results
