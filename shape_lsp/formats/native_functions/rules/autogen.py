"""`autogen`, and the variants that it asks for."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules.edits import remove_key, remove_tag, set_autogen
from shape_lsp.formats.native_functions.rules.families import others, stranded_member
from shape_lsp.formats.native_functions.rules.schemas import name_refusal, without_out_suffix
from shape_lsp.model.autogen import obstacle_to_out
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Family
from shape_lsp.rules.rule import ERROR, WARNING, Breaks, Fix, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind, OperatorName
from shape_lsp.syntax.spelling import closest


@rule("invalid-autogen", ERROR, keys=("autogen",), breaks=Breaks.ENTRY)
def invalid_autogen(entry: Entry) -> Reports:
    """`autogen` lists operator names, and the generator can make an out variant of the entry.

    Bad:
        - func: ranked(Tensor self) -> (Tensor, int)
          dispatch:
            CPU: ranked_cpu
          autogen: ranked.out
    Good:
        - func: ranked(Tensor self) -> (Tensor, int)
          dispatch:
            CPU: ranked_cpu
    """
    for word in entry.autogen:
        name = OperatorName(word.text)
        if refusal := name_refusal(name):
            yield Report(entry.at(word), refusal).replaced_by(
                without_out_suffix(name) if name.name.endswith("_out") else None, safe=False
            )


@rule("invalid-autogen", ERROR)
def impossible_out(family: Family) -> Reports:
    base = family.base
    if not (base and family.wants_out()):
        return
    if obstacle := obstacle_to_out(base.schema):
        message = f"No out variant can be generated for {quote(base.name)}: {obstacle[1]}. Remove it from `autogen`."
        cause = base.at(obstacle[0].span), "This is in the way."
    elif "functional" in base.schema.name.overload:
        message = "The out variant would have `functional` in its overload name. Rename this overload."
        cause = base.at_name(), "The name."
    elif base.kind is Kind.MUTABLE and family.members[Kind.OUT].schema.signature() != family.signature:
        message = f"The out variant generated for {quote(base.name)} would order its results differently. Write that variant by hand."
        cause = base.at(base.schema.returns_span), "The results."
    else:
        return
    yield Report(base.entry.at_value("autogen"), message, (cause,), fix=remove_key(base.entry, "autogen", safe=False))


@rule("autogen-mismatch", ERROR)
def autogen_mismatch(family: Family) -> Reports:
    """For an operator with a functional and an out variant, `autogen` names exactly the variants that are not written.

    Bad:
        - func: trim.dim(Tensor self, int dim) -> Tensor
          dispatch:
            CPU: trim_cpu
          autogen: trim.out
    Good:
        - func: trim.dim(Tensor self, int dim) -> Tensor
          dispatch:
            CPU: trim_cpu
          autogen: trim.dim_out
    """
    if not family.is_group:
        return
    listed = family.autogen()
    made = [member for member in family.members.values() if member.is_generated or "generated" in member.entry.tags]
    names = sorted([member.name for member in made])
    words = {word.text for _, word in listed}
    if words == set(names):
        yield from _name_clashes(family)
        return
    wanted = f"Write {quote('autogen: ' + ', '.join(names))}." if names else "Remove it."

    def relisted(entry: Entry) -> Fix | None:
        elsewhere = {word.text for owner, word in listed if owner is not entry}
        # If it lists another operator's name, it may be the entry's own name that is wrong.
        is_certain = all(OperatorName(word.text.strip()).base == family.signature.base for word in entry.autogen)
        # A functional variant that is not listed may be written out under a misspelt name.
        is_certain &= all(each.name in words for each in made if each.kind is Kind.FUNCTIONAL)
        # Of two overload names that are spelt alike, either may be the misspelt one.
        stems = {OperatorName(word.text.strip()).overload.removesuffix("out").rstrip("_") for word in entry.autogen}
        own = entry.schema.name.overload if entry.schema else ""
        is_certain &= not (own and closest(own, stems - {own, ""}))
        return set_autogen(entry, [name for name in names if name not in elsewhere], safe=is_certain)

    if by_hand := next((each for each in made if not each.is_generated and each.name not in words), None):
        yield _tagged_by_hand(by_hand.entry)
    elif extra := next(((entry, word) for entry, word in listed if word.text not in names), None):
        entry, word = extra
        written = next((member for member in family.written if member.name == word.text), None)
        if written:
            message = (
                f"{quote(word.text)} is written out, so it is not generated. Remove it here, or remove that entry."
            )
        else:
            message = f"{quote(word.text)} is not a variant that is generated here. {wanted}"
        yield Report(
            entry.at(word),
            message,
            tuple((each.at_name(), f"The {each.kind} variant.") for each in ([written] if written else family.written)),
            fix=relisted(entry),
        )
    elif missing := next((member for member in made if member.name not in words), None):
        message = f"The generator also makes {quote(missing.name)}, which `autogen` must list. {wanted}"
        yield Report(
            missing.entry.at_value("autogen"),
            message,
            others(family, family.base or missing),
            fix=relisted(missing.entry),
        )


def _name_clashes(family: Family) -> Reports:
    operators = family.name_group.operators
    for member in family.members.values():
        for other in operators if member.is_generated else ():
            if other.name != member.name or other is member:
                continue
            # Of two generated namesakes, the later one is reported.
            if not other.is_generated or operators.index(other) < operators.index(member):
                message = f"This generates {quote(member.name)}, but another overload has that name. Give one of them another overload name."
                accepted = member.dispatch_keys.isdisjoint(other.dispatch_keys)
                yield Report(member.at_name(), message, ((other.at_name(), "The other overload."),), accepted)


@rule("autogen-mismatch", ERROR)
def generated_tag_by_hand(family: Family) -> Reports:
    for member in () if family.is_group else family.written:
        if "generated" in member.entry.tags:
            yield _tagged_by_hand(member.entry)


def _tagged_by_hand(entry: Entry) -> Report:
    message = "The generator sets the tag `generated` itself. Remove it."
    return Report(entry.at(entry.tags["generated"]), message, fix=remove_tag(entry, "generated", safe=True))


@rule("autogen-ignored", WARNING)
def autogen_ignored(family: Family) -> Reports:
    """`autogen` names a variant that the generator silently does not make.

    Bad:
        - func: halve(Tensor self) -> Tensor
          autogen: halve.out
    Good:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutograd: halve
          autogen: halve.out
    """
    if family.is_group or not family.autogen() or stranded_member(family):
        return
    if any(member.is_view for member in family.written):
        reason = "a view gets no generated variants"
    elif all(member.is_implicit for member in family.written):
        reason = "an operator without kernels of its own gets no generated variants"
    elif family.base is None:
        reason = "the generator passes this operator over"
    elif family.base.entry.autogen and not any("out" in word.text for word in family.base.entry.autogen):
        reason = "variants are generated only together with an out variant"
    else:
        reason = f"no out variant can be made from {quote(family.base.name)}"
    for member in family.written:
        if member.entry.autogen:
            yield Report(
                member.entry.at_value("autogen"),
                f"Nothing is generated here: {reason}. Remove `autogen`.",
                fix=remove_key(member.entry, "autogen", safe=False),
            )
