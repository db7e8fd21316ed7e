"""Variants that were meant as one family, but whose arguments have drifted apart."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules.edits import set_arguments, texts_of
from shape_lsp.formats.native_functions.rules.families import is_lone_out, lacks_functional, stranded_member
from shape_lsp.model.difference import distance, shared_parameters, variant_difference
from shape_lsp.model.families import Family, Operator, intended_base, share_overload_name
from shape_lsp.rules.rule import ERROR, Fix, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Kind


def _are_linked(one: Family, other: Family) -> bool:
    names = {member.name for member in other.written}
    return any(member.entry.delegate in names for member in one.written) or any(
        word.text in names for _, word in one.autogen()
    )


def _is_refused_alone(family: Family) -> bool:
    functional = family.members.get(Kind.FUNCTIONAL)
    unlisted = (
        functional and functional.is_generated and all(word.text != functional.name for _, word in family.autogen())
    )
    return bool(unlisted or is_lone_out(family) or lacks_functional(family) or stranded_member(family))


def _partner(family: Family, by_name_only: bool) -> Family | None:
    """The family that holds the variants which this one lacks, and that is the most like it.

    With `by_name_only`, there is none unless a name ties this family to another.
    """
    kinds = {member.kind for member in family.written}
    own = shared_parameters(family.written[0].schema)
    ranked, is_named = [], False
    for index, other in enumerate(family.name_group.families):
        if intended_base(other.signature.base) != intended_base(family.signature.base) or any(
            member.kind in kinds for member in other.written
        ):
            continue
        is_linked = _are_linked(family, other) or _are_linked(other, family)
        is_namesake = share_overload_name(family, other)
        theirs = shared_parameters(other.written[0].schema)
        gap = distance(own, theirs)
        is_near = gap <= 2 and (Kind.OUT in kinds or any(member.kind is Kind.OUT for member in other.written))
        is_named |= is_linked or (is_namesake and gap <= 2)
        if is_linked or is_near or (is_namesake and (gap <= 2 or not by_name_only)):
            # Unlike the gap, this counts a changed argument once, as it does a new one.
            changes = (gap + abs(len(own) - len(theirs))) // 2
            ranked.append((not is_linked, changes, not is_namesake, gap, index))
    return family.name_group.families[min(ranked)[-1]] if ranked and (is_named or not by_name_only) else None


def _realigned(member: Operator, reference: Operator) -> Fix:
    """Gives a variant the arguments of another. Which of the two is right is a guess."""
    schema = member.schema
    annotations = {each.name: each.annotation.text for each in schema.positional if each.annotation}

    def spelt(argument: Argument) -> str:
        return argument.with_annotation(annotations.get(argument.name))

    keywords = [*map(spelt, reference.schema.shared_keywords()), *texts_of(schema.options + schema.outs)]
    return set_arguments(member.entry, schema, [*map(spelt, reference.schema.positional)], keywords, safe=False)


def _names(family: Family) -> set[str | None]:
    return {parameter.name for parameter, _ in shared_parameters(family.written[0].schema)}


def _authority(family: Family) -> tuple[int, bool, str]:
    """Of two families that disagree, the larger is taken to be right; of equals, the one with the functional variant."""
    has_functional = any(member.kind is Kind.FUNCTIONAL for member in family.written)
    return len(family.written), has_functional, family.written[0].name


def _reunited(odd: Family, model: Family, reference: Operator) -> Fix | None:
    """An argument that only one side has is carried over to the other, and never deleted."""
    is_tied = share_overload_name(odd, model) or _are_linked(odd, model) or _are_linked(model, odd)
    if _names(odd) > _names(model):
        odd, reference = model, odd.written[0]
    # A family that is whole by itself may merely look like the other.
    if not is_tied and {Kind.FUNCTIONAL, Kind.OUT} <= {member.kind for member in odd.written}:
        return None
    fixes = [_realigned(member, reference) for member in odd.written]
    names = " and ".join(quote(member.name) for member in odd.written)
    edits = tuple(edit for fix in fixes for edit in fix.edits)
    return Fix(f"Give {names} the arguments of {quote(reference.name)}", edits, is_safe=False)


def _report(family: Family, partner: Family, accepted: bool) -> Reports:
    """The same report from either side."""
    odd, model = sorted((family, partner), key=_authority)
    member = odd.written[0]
    reference = next((each for each in model.written if each.kind in (Kind.FUNCTIONAL, Kind.OUT)), model.written[0])
    if odd.signature.base != model.signature.base:
        message = f"This is meant as a variant of {quote(reference.name)}, but the names differ. Use the same name."
        yield Report(
            member.at_name(), message, tuple((each.at_name(), "Another variant.") for each in model.written), accepted
        )
    elif difference := variant_difference(member.schema, reference.schema):
        message = f"This {member.kind} variant differs from its {reference.kind} one: {difference.message}"
        related = ((reference.at(difference.other_span), f"The {reference.kind} variant, {quote(reference.name)}."),)
        yield Report(
            member.at(difference.span),
            message,
            related,
            accepted,
            fix=_reunited(odd, model, reference) if difference.span != member.schema.returns_span else None,
        )


@rule("variant-drift", ERROR)
def variant_drift(family: Family) -> Reports:
    """The functional, in-place and out variants of an operator take the same arguments: same names, types, defaults and
    `*`. If all of them are CompositeImplicitAutograd the generator does not insist, which makes it a warning.

    Bad:
        - func: trim(Tensor self, int dim=0) -> Tensor
          dispatch:
            CPU: trim
        - func: trim.out(Tensor self, int dim=-1, *, Tensor(a!) out) -> Tensor(a!)
          dispatch:
            CPU: trim_out
    Good:
        - func: trim(Tensor self, int dim=0) -> Tensor
          dispatch:
            CPU: trim
        - func: trim.out(Tensor self, int dim=0, *, Tensor(a!) out) -> Tensor(a!)
          dispatch:
            CPU: trim_out
    """
    if len(family.name_group.families) == 1 or list(family.members) == [Kind.FUNCTIONAL]:
        return
    if _is_refused_alone(family):
        if partner := _partner(family, by_name_only=False):
            yield from _report(family, partner, accepted=False)
    elif list(family.members) == [Kind.OUT] and family.written[0].name not in family.name_group.release.lone_outs:
        partner = _partner(family, by_name_only=True)
        if partner and Kind.OUT not in partner.members and not _is_refused_alone(partner):
            yield from _report(family, partner, accepted=True)
