"""Operators that collide."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules.links import OtherEntries
from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import NameGroup, Operator
from shape_lsp.rules.rule import ERROR, WARNING, Breaks, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import OperatorName


@rule("duplicate-operator", ERROR, breaks=Breaks.ENTRY)
def duplicate_operator(group: NameGroup) -> Reports:
    """Two entries have the same name and overload. If their signatures differ and they share no dispatch key, the
    generator lets it through, which makes it a warning. For a custom operator, two definitions in one file are an
    error, and in two files a warning.

    Bad:
        - func: trim(Tensor self) -> Tensor
        - func: trim(Tensor self, int dim) -> Tensor
    Good:
        - func: trim(Tensor self) -> Tensor
        - func: trim.dim(Tensor self, int dim) -> Tensor
    """
    earlier: dict[str, list[Operator]] = {}
    for operator in group.operators[:MAX_OVERLOADS]:
        if operator.is_generated:
            continue
        namesakes = earlier.setdefault(operator.name, [])
        if namesakes:
            clash = next((each for each in namesakes if _clash(each, operator)), None)
            message = (
                f"{quote(operator.name)} is already defined. Give this entry an overload name of its own, or remove it."
            )
            yield Report(
                operator.at_name(),
                message,
                (((clash or namesakes[0]).at_name(), "The first definition."),),
                accepted=not clash,
            )
        namesakes.append(operator)


def _clash(one: Operator, other: Operator) -> bool:
    """torchgen notices two namesakes only if they share a dispatch key, or a place in a family."""
    are_rivals = one.kind is other.kind and one.schema.signature() == other.schema.signature()
    return are_rivals or not one.dispatch_keys.isdisjoint(other.dispatch_keys)


@rule("duplicate-signature", ERROR, breaks=Breaks.ENTRY)
def duplicate_signature(group: NameGroup) -> Reports:
    """Two overloads take the same arguments and are of the same kind, so no call could tell them apart.

    Bad:
        - func: halve(Tensor self) -> Tensor
        - func: halve.again(Tensor self) -> Tensor
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    for family in group.families:
        for member in family.written:
            first = family.members[member.kind]
            if first is not member and first.name != member.name:
                message = f"{quote(first.name)} is already the {member.kind} variant with these arguments. Remove one, or change its arguments."
                yield Report(member.at_name(), message, ((first.at_name(), "The first."),))


@rule("header-name-clash", WARNING)
def header_name_clash(entry: Entry, rest: OtherEntries) -> Reports:
    """A build with per-operator headers writes `f_native.h` and `f_ops.h` for `f`, and fails if an operator has such a name.

    Bad:
        - func: halve(Tensor self) -> Tensor
        - func: halve_native(Tensor self) -> Tensor
    Good:
        - func: halve(Tensor self) -> Tensor
        - func: native_halve(Tensor self) -> Tensor
    """
    if entry.schema and (base := entry.schema.name.base).endswith(("_native", "_ops")):
        stem = base.rpartition("_")[0]
        near = rest.near(OperatorName(stem))
        if other := next((each for each in near if each.schema and each.schema.name.base == stem), None):
            message = f"With per-operator headers, {quote(stem)} also writes {quote(base + '.h')}, and the build fails. Rename this operator."
            yield Report(entry.at_name(), message, ((other.at_name(), "The other operator."),))
