"""Says where two schemas that should agree do not."""

from __future__ import annotations

from itertools import zip_longest
from typing import NamedTuple

from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.text import Span


class Parameter(NamedTuple):
    """What is compared of an argument."""

    name: str | None
    type: str
    default: str | None
    is_keyword: bool


Parameters = list[tuple[Parameter, Argument]]


class Difference(NamedTuple):
    #: In the schema that is taken to be wrong.
    span: Span
    #: In the schema that it is compared with.
    other_span: Span
    message: str


def shared_parameters(schema: Schema) -> Parameters:
    """The arguments that the variants of a family have in common."""
    groups = ((schema.positional, False), (schema.shared_keywords(), True))
    return [(Parameter(a.name, a.type.text, a.default, is_keyword), a) for group, is_keyword in groups for a in group]


def distance(one: Parameters, other: Parameters) -> int:
    """The number of arguments that only one side has; a changed one counts twice."""
    return len({parameter for parameter, _ in one} ^ {parameter for parameter, _ in other})


def parameter_difference(schema: Schema, own: Parameters, other: Schema, theirs: Parameters) -> Difference | None:
    there = quote(other.name.text)
    own_names, their_names = [each.name for each, _ in own], [each.name for each, _ in theirs]
    for index, (ours, wanted) in enumerate(zip_longest(own, theirs)):
        if ours and wanted and ours[0] == wanted[0]:
            continue
        if wanted and wanted[0].name not in own_names[index:] and (not ours or ours[0].name in their_names[index:]):
            span = (ours or own[-1])[1].span if own else schema.name_span
            where = f" before {quote(ours[0].name or '')}" if ours else ""
            return Difference(span, wanted[1].span, f"{there} also takes {quote(wanted[1].text)}. Add it{where}.")
        if not wanted or (ours[0].name not in their_names[index:] and wanted[0].name in own_names[index:]):
            message = f"{there} does not take {quote(ours[1].text)}. Remove it here, or add it there."
            return Difference(ours[1].span, other.name_span, message)
        return _argument_difference(ours, wanted, there, is_moved=ours[0].name in their_names)
    return None


def _argument_difference(
    ours: tuple[Parameter, Argument], wanted: tuple[Parameter, Argument], there: str, is_moved: bool
) -> Difference:
    (parameter, argument), (model, other) = ours, wanted
    name = quote(parameter.name or "")
    if parameter.name != model.name:
        advice = "Use the same order." if is_moved else "Use the same name."
        return Difference(
            argument.name_span,
            other.name_span,
            f"{there} has {quote(model.name or '')} in the place of {name}. {advice}",
        )
    if parameter.type != model.type:
        message = (
            f"{name} is {quote(argument.type.text)} here but {quote(other.type.text)} in {there}. Use the same type."
        )
        return Difference(argument.type_span, other.type_span, message)
    if parameter.default != model.default:
        has = f"defaults to {quote(model.default)}" if model.default else "has no default"
        message = f"{name} {has} in {there}. Write {quote(other.text)}."
        return Difference(argument.default_span if parameter.default else argument.span, other.span, message)
    side = "keyword-only" if model.is_keyword else "positional"
    return Difference(argument.span, other.span, f"{name} is {side} in {there}. Put `*` in the same place.")


def variant_difference(schema: Schema, other: Schema) -> Difference | None:
    """Why two variants do not share a signature, their names aside."""
    if found := parameter_difference(schema, shared_parameters(schema), other, shared_parameters(other)):
        return found
    own, theirs = schema.signature().results, other.signature().results
    if own == theirs:
        return None
    message = (
        f"This returns or writes ({', '.join(own)}), but {quote(other.name.text)} does ({', '.join(theirs)}). "
        "Give both the same results."
    )
    return Difference(schema.returns_span, other.returns_span, message)
