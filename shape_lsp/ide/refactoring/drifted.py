"""Finds the variants that an edited schema has left behind. No history is kept, so the file itself has to tell."""

from __future__ import annotations

from shape_lsp.operators.difference import distance, shared_parameters
from shape_lsp.operators.families import Family, Operator
from shape_lsp.siblings.catalog import Catalog, variants_in
from shape_lsp.syntax.schema import Kind, Schema

#: How many arguments two variants may differ in if nothing else joins them. A changed one counts twice.
_NEAR = 4


def left_behind(edited: Operator, catalog: Catalog, former: Schema | None) -> list[Operator]:
    """The written variants whose signature it had. `former` is its schema as its derivative still spells it."""
    own = catalog.family_of(edited)
    partner = _partner(own, edited, former)
    families = [own, partner] if partner else [own]
    relatives = catalog.relatives_of(edited)
    stale = catalog.relatives_of(partner.written[0]) if partner else []
    if twin := _twin(families, catalog):
        stale = stale + catalog.relatives_of(twin)
    written = [each for each in dict.fromkeys(stale) if not each.is_generated and each not in relatives]
    # An in-place variant cannot do without `self`. That is why `dropout(input)` and `dropout_(self)` differ for good.
    if any(each.kind is Kind.INPLACE for each in [edited, *written]):
        return [each for each in written if edited.schema.self_argument and each.schema.self_argument]
    return written


def _stem(operator: Operator) -> str:
    overload = operator.schema.name.overload
    return overload.removesuffix("out").removesuffix("_") if operator.kind is Kind.OUT else overload


def _delegates_to(one: Family, other: Family) -> bool:
    return any(member.entry.delegate == target.name for member in one.written for target in other.written)


def _is_orphan(family: Family) -> bool:
    """No functional variant is written, or asked for under `autogen`."""
    functional = family.members.get(Kind.FUNCTIONAL)
    if functional and functional.is_generated:
        return all(word.text != functional.name for _, word in family.autogen())
    return functional is None


def _partner(own: Family, edited: Operator, former: Schema | None) -> Family | None:
    release = own.kin.release
    kinds = {member.kind for member in own.written}
    parameters = shared_parameters(edited.schema)
    ranked = []
    for index, other in enumerate(own.kin.families):
        members = [*own.written, *other.written]
        if any(member.kind in kinds for member in other.written):
            continue
        gap = distance(parameters, shared_parameters(other.written[0].schema))
        is_linked = _delegates_to(own, other) or _delegates_to(other, own)
        is_certain = is_linked or (former is not None and former.signature() == other.signature)
        is_exempt = any(member.name in release.lone_outs | release.lone_inplaces for member in members)
        is_namesake = any(_stem(ours) == _stem(theirs) for ours in own.written for theirs in other.written)
        orphans = [family for family in (own, other) if _is_orphan(family)]
        # An in-place operator often stands alone, and an out variant never does.
        has_lone_out = any(member.kind is Kind.OUT for family in orphans for member in family.written)
        has_lone_inplace = any(member.kind is Kind.INPLACE for family in orphans for member in family.written)
        is_near = (gap <= _NEAR and (is_namesake or has_lone_out)) or (gap <= 1 and has_lone_inplace)
        is_likely = bool(orphans) and is_near and not is_exempt
        if is_certain or is_likely:
            ranked.append((not is_certain, gap, not is_namesake, index))
    return own.kin.families[min(ranked)[-1]] if ranked else None


def _twin(families: list[Family], catalog: Catalog) -> Operator | None:
    """For a view, its `_copy` twin of the same overload name; for such a twin, the view."""
    for member in (each for family in families for each in variants_in(family)):
        name = member.schema.name
        overload = name.text[len(name.name) :]
        if member.is_view and not name.is_inplace:
            twin_name = (
                name.name.replace("_inverse", "_scatter") if name.name.endswith("_inverse") else f"{name.name}_copy"
            )
            twin = catalog.find(twin_name + overload)
            if twin and "view_copy" in twin.entry.tags:
                return twin
        elif "view_copy" in member.entry.tags and member.kind is Kind.FUNCTIONAL:
            view = catalog.find(catalog.file.root_of(name) + overload)
            if view and view.is_view:
                return view
    return None
