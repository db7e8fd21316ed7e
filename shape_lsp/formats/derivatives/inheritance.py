"""Which derivative an operator gets. One entry in derivatives.yaml usually serves a whole family."""

from __future__ import annotations

from collections.abc import Mapping

from shape_lsp.formats.derivatives.derivative import Derivative
from shape_lsp.model.cpp.names import function_name
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.generator_tables import GeneratorTables
from shape_lsp.syntax.schema.nodes import Kind, Schema, Signature


def is_exempt(schema: Schema, tables: GeneratorTables) -> bool:
    """Whether the generator lists an operator as one that has no gradient."""
    return not tables.without_derivative.isdisjoint((schema.name.base, function_name(schema)))


def owner_of(derivative: Derivative, operators: OperatorFile) -> Operator | None:
    """The variant that a derivative is filed under. One written for an out variant goes to the functional."""
    named = operators.find(derivative.schema.name.text) if derivative.schema else None
    family = named and operators.family_of(named)
    if not (named and family):
        return None
    name = named.schema.name.name
    inputs_only = [each for each in family.variants if each.kind not in (Kind.OUT, Kind.SCRATCH)]
    namesakes = [
        each for each in inputs_only if each.schema.name.name == name and "functional" not in each.schema.name.overload
    ]
    inplaces = [each for each in inputs_only if each.schema.name.name == name + "_"]
    return next(iter(namesakes + inplaces), None)


def derivatives_in_force(
    base: str, by_base: Mapping[str, list[Derivative]], operators: OperatorFile
) -> dict[Operator, Derivative]:
    """For the operators of one name. Of two derivatives for one operator, the later counts."""
    own = {owner: each for each in by_base.get(base, []) if (owner := owner_of(each, operators))}
    functional = {_without_defaults(owner): each for owner, each in own.items() if owner.kind is Kind.FUNCTIONAL}
    mutating = {_without_defaults(owner): each for owner, each in own.items() if owner.kind is not Kind.FUNCTIONAL}
    in_force = {}
    for operator in operators.group(base).operators if own else ():
        if operator.is_generated and operator.kind is Kind.OUT:
            continue
        found = own.get(operator)
        if found is None and not base.startswith("_foreach_"):
            found = functional.get(_without_defaults(operator))
        if found is None and operator.is_generated:
            found = mutating.get(_without_defaults(operator))
        if found:
            in_force[operator] = found
    return in_force


def derivative_of(
    operator: Operator, by_base: Mapping[str, list[Derivative]], operators: OperatorFile
) -> Derivative | None:
    """A view's `_copy` twin falls back on the derivative of the view."""
    views = [each for each in operators.relatives_of(operator) if each.is_view and each.kind is not Kind.INPLACE]
    may_fall_back = not operator.is_view and not (operator.is_generated and operator.kind is Kind.OUT)
    for each in [operator, *views] if may_fall_back else [operator]:
        if found := derivatives_in_force(each.schema.name.base, by_base, operators).get(each):
            return found
    return None


def _without_defaults(operator: Operator) -> Signature:
    signature = operator.schema.signature()
    return signature._replace(
        positional=tuple((name, type_, None) for name, type_, _ in signature.positional),
        keyword_only=tuple((name, type_, None) for name, type_, _ in signature.keyword_only),
    )
