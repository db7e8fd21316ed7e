"""An in-place `_foreach_x_` takes its derivative from an `x` whose arguments are the items of its lists."""

from __future__ import annotations

from shape_lsp.formats.derivatives.derivative import DIFFERENTIABILITY, Derivative
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.derivatives.inheritance import derivatives_in_force, owner_of
from shape_lsp.formats.derivatives.rules.saving import strides_of
from shape_lsp.formats.derivatives.surroundings import Surroundings
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.generator_tables import GeneratorTables
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind, OperatorName, Type
from shape_lsp.syntax.yaml.nodes import items_of
from shape_lsp.text import Span

_PREFIX = "_foreach_"


@rule("foreach-derivative", ERROR)
def foreach_derivative(file: DerivativeFile, around: Surroundings) -> Reports:
    """An in-place `_foreach_x_` has no derivative of its own. It needs an entry for an `x` that takes the items of its
    lists, and its other arguments as they are. Without any entry for `x`, the finding is at the top of the file.

    Given:
        - func: scale(Tensor self, Scalar factor) -> Tensor
          dispatch:
            CPU: scale
          autogen: scale.out
        - func: scale.int(Tensor self, int factor) -> Tensor
          dispatch:
            CPU: scale
          autogen: scale.int_out
        - func: _foreach_scale_(Tensor(a!)[] self, Scalar factor) -> ()
          device_check: NoCheck
          dispatch:
            CPU: foreach_scale_
          autogen: _foreach_scale, _foreach_scale.out
    Bad:
        - name: scale.int(Tensor self, int factor) -> Tensor
          self: grad * factor
    Good:
        - name: scale(Tensor self, Scalar factor) -> Tensor
          self: grad * factor
    """
    operators, release = around.project.operators, around.project.release
    if not (operators and around.is_whole and release.foreach_follows_formulas) or file.problems:
        return
    # An entry that names no operator may be the one that is meant, and has its own error.
    if any(each.schema is None for each in file.derivatives):
        return
    for base in operators.bases_starting(_PREFIX):
        inplaces = (each for each in operators.group(base).operators if each.kind is Kind.INPLACE)
        found = (_mistake(each, file, operators, around) for each in inplaces if not each.is_only_composite)
        if report := next(filter(None, found), None):
            name = OperatorName(base.rpartition(_PREFIX)[2])
            if not (
                operators.may_hide(name)
                or operators.may_hide(OperatorName(base))
                or _is_misnamed(name, file, operators)
            ):
                yield report


def _is_misnamed(name: OperatorName, file: DerivativeFile, operators: OperatorFile) -> bool:
    """Whether an entry that names no operator may be meant for this one."""
    strays = (each.schema for each in file.derivatives if each.schema and not owner_of(each, operators))
    return any(each.name.base == name.base or name.base not in file.by_base for each in strays)


def _mistake(foreach: Operator, file: DerivativeFile, operators: OperatorFile, around: Surroundings) -> Report | None:
    name, related = foreach.schema.name, ((foreach.at_name(), "The `_foreach_` operator."),)
    single, listed = name.base.rpartition(_PREFIX)[2], f"{name.base} {name.overload}"
    if name.base in file.by_base and (own := derivatives_in_force(name.base, file.by_base, operators).get(foreach)):
        message = (
            f"{quote(foreach.name)} is in-place, so it takes its derivative from {quote(single)}. Remove this entry."
        )
        return Report(file.at_name(own), message, related)
    namesakes = [(each, owner) for each in file.by_base.get(single, []) if (owner := owner_of(each, operators))]
    derivative, owner = _model_of(foreach, namesakes, around.tables) or (None, None)
    if derivative is None and listed in around.tables.foreach_without_formula:
        return None
    items = [_item(each.type) for each in foreach.schema.inputs]
    types = [each.type.text for each in owner.schema.inputs] if owner else []
    count = min(len(items), len(types)) if listed in around.tables.foreach_with_fewer_arguments else None
    if derivative is None or items[:count] != types[:count]:
        nearest = derivative or next((each for each, _ in namesakes), None)
        message = (
            f"{quote(foreach.name)} takes its derivative from an entry for {quote(single)} with the arguments "
            f"({', '.join(items)}). Add that entry, or give the two operators the same types."
        )
        return Report(file.at_name(nearest) if nearest else file.at(Span(0, 0)), message, related)
    sharing = f"{quote(foreach.name)} takes over this derivative"
    if items_of(flags := derivative.values.get(DIFFERENTIABILITY)) and flags and not foreach.schema.returns:
        return Report(
            file.in_derivative(derivative, flags.span), f"{sharing}, and has no result. Remove this list.", related
        )
    for formula in derivative.formulas:
        if formula.key.value == "self" and (span := strides_of("self", formula, around.project.release)):
            message = f"{sharing}, and an in-place operator cannot save the strides of `self`. Write the formula without them."
            return Report(file.in_formula(derivative, formula, span), message, related)
    return None


def _model_of(
    foreach: Operator, namesakes: list[tuple[Derivative, Operator]], tables: GeneratorTables
) -> tuple[Derivative, Operator] | None:
    """The first that roughly fits. The generator takes it, and compares the types exactly only then."""
    candidates = [each for each in namesakes if each[1].kind is Kind.FUNCTIONAL]
    if foreach.name in tables.foreach_of_inplace:
        candidates += namesakes
    # A release without this table never compares the counts.
    takes_any_count = not tables.foreach_of_any_count or foreach.name in tables.foreach_of_any_count
    ours = [each.type for each in foreach.schema.inputs]
    for derivative, owner in candidates:
        theirs = [each.type for each in owner.schema.inputs]
        pairs = zip(ours, theirs, strict=False)
        fits = all(other == one or (one.suffixes and other == one.element) for one, other in pairs)
        if fits and (takes_any_count or len(ours) == len(theirs)):
            return derivative, owner
    return None


def _item(type_: Type) -> str:
    return type_.element.text if type_.text.endswith("]") else type_.text
