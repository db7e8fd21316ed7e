"""Which variants a family must have, and what they have in common."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules.edits import add_entry, add_tag, remove_tag, set_autogen
from shape_lsp.model import autogen
from shape_lsp.model.families import Family, Operator, can_have_out
from shape_lsp.model.release import Release
from shape_lsp.rules.rule import ERROR, Related, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind, is_scratch
from shape_lsp.text import Span


def is_lone_out(family: Family) -> bool:
    return (
        family.base is not None
        and list(family.members) == [Kind.OUT]
        and family.base.name not in family.name_group.release.lone_outs
    )


def lacks_functional(family: Family) -> bool:
    return len(family.members) > 1 and Kind.FUNCTIONAL not in family.members


def _is_functionalized(member: Operator, release: Release) -> bool:
    return not member.is_implicit or (member.is_view and release.functionalizes_implicit_views)


def stranded_member(family: Family) -> Operator | None:
    """A member with kernels that writes to an argument, but that functionalization has no functional form for."""
    if family.is_group:
        return None
    release = family.name_group.release
    exempt = (release.not_functionalized, release.lone_outs, release.lone_inplaces, release.mutables_without_out)
    for member in family.written:
        schema = member.schema
        writes = member.kind is not Kind.FUNCTIONAL or (schema.self_argument and schema.self_argument.is_write)
        if not (writes and _is_functionalized(member, release)):
            continue
        is_exempt = any(member.name in names or schema.name.name in names for names in exempt)
        view_sets = (each for each in family.name_group.view_sets if each.view)
        if not is_exempt and not any(member in (each.view, each.inplace, each.twin) for each in view_sets):
            return member
    return None


def others(family: Family, member: Operator) -> Related:
    """The rest of the family, as related places."""
    return tuple((each.at_name(), f"The {each.kind} variant.") for each in family.written if each is not member)


@rule("missing-functional", ERROR)
def missing_functional(family: Family) -> Reports:
    """An out variant with kernels, and any operator with two or more variants, needs its functional variant.

    Bad:
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          dispatch:
            CPU: halve_out
    Good:
        - func: halve(Tensor self) -> Tensor
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          dispatch:
            CPU: halve_out
    """
    if is_lone_out(family) or lacks_functional(family):
        member = family.members.get(Kind.OUT) or family.written[-1]
        wanted = autogen.generate_functional(member.schema)
        overload = wanted.name.overload
        # An out variant's overload may be named after its results (`values`), which says nothing of the functional one.
        stem = (
            overload.removesuffix("out").rstrip("_") if member.kind is not Kind.OUT or overload.endswith("out") else ""
        )
        name = f"{wanted.name.name}.{stem}" if stem else wanted.name.name
        lines = [f"func: {name}{wanted.text[wanted.name_span.end :]}"]
        lines += [f"structured_delegate: {member.name}"] if member.entry.is_structured else []
        is_taken = any(each.name == name for each in family.name_group.operators)
        advice = (
            "Add one, with an overload name of its own."
            if is_taken
            else f"Add {quote(lines[0].removeprefix('func: '))}."
        )
        fix = None if is_taken else add_entry(member.entry, lines, safe=False)
        yield Report(
            member.at_name(),
            f"{quote(member.name)} has no functional variant. {advice}",
            others(family, member),
            fix=fix,
        )


@rule("no-tensor-result", ERROR)
def no_tensor_result(family: Family) -> Reports:
    """An operator with kernels, or one tagged `core`, must be able to have an out variant, so it returns a tensor.
    torchgen exempts a list of names.

    Bad:
        - func: is_tidy(Tensor self) -> bool
          dispatch:
            CPU: is_tidy_cpu
    Good:
        - func: is_tidy(Tensor self) -> bool
    """
    base, release = family.base, family.name_group.release
    if base and Kind.OUT not in family.members and not can_have_out(base.schema):
        if base.name in release.functionals_without_out or base.name in release.mutables_without_out:
            return
        cause = "tags" if base.is_implicit and "core" in base.entry.tags else "dispatch"
        kind = "MUTABLE" if base.kind is Kind.MUTABLE else "FUNCTIONAL"
        message = (
            f"An operator {'tagged `core`' if cause == 'tags' else 'with kernels'} must return a tensor. Return one, make it CompositeImplicitAutograd, "
            f"or add it to {kind}_OPS_THAT_CANNOT_GET_AN_OUT_VARIANT in torchgen."
        )
        yield Report(
            base.at(base.schema.returns_span),
            message,
            ((base.entry.at_key(cause), "This asks for an out variant."),),
            fix=remove_tag(base.entry, "core", safe=False) if cause == "tags" else None,
        )


@rule("missing-variants", ERROR)
def missing_variants(family: Family) -> Reports:
    """An operator with kernels that writes to an argument needs a functional and an out variant, written or under `autogen`.

    Bad:
        - func: halve_(Tensor(a!) self) -> Tensor(a!)
          dispatch:
            CPU: halve_
    Good:
        - func: halve_(Tensor(a!) self) -> Tensor(a!)
          dispatch:
            CPU: halve_
          autogen: halve, halve.out
    """
    member = stranded_member(family)
    if member is None:
        return
    related, fix = others(family, member), None
    if member.is_view:
        message = f"The in-place view {quote(member.name)} has no view with the same arguments. Add one, or remove the tag `inplace_view`."
        related += ((member.entry.at_key("tags"), "The tags."),)
        fix = remove_tag(member.entry, "inplace_view", safe=False)
    elif any(each.is_view for each in family.written):
        message = f"{quote(member.name)} is the in-place form of a view. Add the tag `inplace_view`."
        fix = add_tag(member.entry, "inplace_view", safe=True)
    elif member.kind is Kind.FUNCTIONAL:
        message = f"This writes to `self`, so it is in-place. Name it {quote(member.schema.name.name + '_')}."
    elif member.kind in (Kind.OUT, Kind.SCRATCH) or family.base is None:
        message = f"{quote(member.name)} has kernels and writes to an argument. Write its functional and out variants."
    else:
        names = [autogen.out_name(member.schema)]
        if Kind.FUNCTIONAL not in family.members:
            names.insert(0, autogen.functional_name(member.schema))
        message = f"{quote(member.name)} has kernels and writes to an argument, so it needs its other variants. Give it {quote('autogen: ' + ', '.join(names))}."
        namesakes = [each for each in family.name_group.operators if each.name in names]
        related += tuple(
            (each.at(Span(0, len(each.schema.text))), "This has the name, but is no such variant.")
            for each in namesakes
        )
        fix = None if namesakes else set_autogen(member.entry, names, safe=False)
        related += tuple(
            (entry.at(word), "Only the `autogen` of the variant that writes is read.")
            for entry, word in family.autogen()[:1]
        )
    if "dispatch" in member.entry.values:
        related += ((member.entry.at_key("dispatch"), "The kernels."),)
    yield Report(member.at_name(), message, related, fix=fix)


@rule("scratch-in-family", ERROR)
def scratch_in_family(family: Family) -> Reports:
    """A variant with a `_scratch_` argument cannot share its signature with another entry.

    Bad:
        - func: halve(Tensor self) -> (Tensor, Tensor)
        - func: halve.out(Tensor self, *, Tensor(a!) out, Tensor(b!) _scratch_work) -> Tensor(a!)
    Good:
        - func: halve(Tensor self) -> (Tensor, Tensor)
        - func: halve.out(Tensor self, *, Tensor(a!) out, Tensor(b!) work) -> (Tensor(a!), Tensor(b!))
    """
    if (member := family.members.get(Kind.SCRATCH)) and len(family.members) > 1:
        argument = next(filter(is_scratch, member.schema.outs))
        message = (
            "The generator cannot group a variant that has a `_scratch_` argument. Make it an ordinary out argument."
        )
        yield Report(member.at(argument.name_span), message, others(family, member))


@rule("family-namespace", ERROR)
def family_namespace(family: Family) -> Reports:
    """The variants of an operator share a namespace.

    Bad:
        - func: mylib::halve(Tensor self) -> Tensor
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    Good:
        - func: mylib::halve(Tensor self) -> Tensor
        - func: mylib::halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    namespaces = [member.namespace for member in family.written] if family.is_group else []
    if len(set(namespaces)) > 1:
        usual = max(namespaces, key=lambda namespace: (namespaces.count(namespace), namespace == "aten"))
        odd = next(member for member in family.written if member.namespace != usual)
        message = f"This variant is in the namespace {quote(odd.namespace)}, but another is in {quote(usual)}. Use one."
        yield Report(odd.at(Span(0, odd.schema.name_span.end)), message, others(family, odd))


@rule("functional-suffix-missing", ERROR)
def functional_suffix_missing(family: Family) -> Reports:
    """If a variant writes to a positional argument other than `self`, the functional one is named `*_functional`.

    Bad:
        - func: track.pure(Tensor self, Tensor total) -> (Tensor, Tensor)
        - func: track(Tensor self, Tensor(a!) total) -> Tensor
        - func: track.out(Tensor self, Tensor(a!) total, *, Tensor(b!) out) -> Tensor(b!)
    Good:
        - func: track_functional(Tensor self, Tensor total) -> (Tensor, Tensor)
        - func: track(Tensor self, Tensor(a!) total) -> Tensor
        - func: track.out(Tensor self, Tensor(a!) total, *, Tensor(b!) out) -> Tensor(b!)
    """
    if not (family.is_group and Kind.MUTABLE in family.members):
        return
    functional = family.members[Kind.FUNCTIONAL]
    if not functional.schema.name.name.endswith("_functional"):
        name = functional.schema.name
        wanted = name.base + "_functional"
        message = f"Beside the mutable {quote(family.members[Kind.MUTABLE].name)}, the functional variant is named {quote(wanted)}."
        renamed = None if functional.is_generated else functional.name.replace(name.name, wanted, 1)
        yield Report(functional.at_name(), message, others(family, functional)).replaced_by(renamed, safe=False)


@rule("aliasing-functional", ERROR)
def aliasing_functional(family: Family) -> Reports:
    """A functional variant returns new tensors, so a view has no out variant.

    Bad:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
        - func: flip_view.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    Good:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
    """
    if not family.is_group:
        return
    functional, out, release = family.members[Kind.FUNCTIONAL], family.members[Kind.OUT], family.name_group.release
    returned = (
        [] if functional.is_generated else [each.annotation for each in functional.schema.returns if each.annotation]
    )
    aliasing = (
        [functional] if returned and any(each.annotation in returned for each in functional.schema.arguments) else []
    )
    for member in family.written:
        is_exempt = member.schema.name.name in release.groupable_views or member.name == "lift"
        if member.is_view and _is_functionalized(member, release) and not is_exempt:
            aliasing.append(member)
    if aliasing and aliasing[0].kind is Kind.INPLACE and (tag := aliasing[0].entry.tags.get("inplace_view")):
        entry = aliasing[0].entry
        message = (
            f"`inplace_view` marks the in-place form of a view, but {quote(functional.name)} is none. Remove the tag."
        )
        yield Report(entry.at(tag), message, others(family, aliasing[0]), fix=remove_tag(entry, tag.text, safe=False))
        return
    for member in aliasing[:1]:
        message = f"{quote(member.name)} aliases its input, so it cannot have an out variant. Remove this one, or give it to a `_copy` variant."
        yield Report(out.at_name(), message, ((member.at(member.schema.returns_span), "The alias."),))


@rule("cumulative-without-dtype", ERROR)
def cumulative_without_dtype(family: Family) -> Reports:
    """From 2.12 on, the generator treats `cumsum.out` and `cumprod.out` specially, and needs one out argument and a `dtype`.

    Bad:
        - func: cumsum(Tensor self, int dim) -> Tensor
        - func: cumsum.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
    Good:
        - func: cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor
        - func: cumsum.out(Tensor self, int dim, *, ScalarType? dtype=None, Tensor(a!) out) -> Tensor(a!)
    """
    out = family.members.get(Kind.OUT)
    if not (out and family.is_group and out.name in family.name_group.release.cumulative_outs):
        return
    arguments = family.members[Kind.FUNCTIONAL].schema.arguments
    if len(out.schema.outs) != 1 or all(argument.name != "dtype" for argument in arguments):
        message = f"The generator needs {quote(out.name)} to have one out argument and an argument named `dtype`. Restore them."
        yield Report(out.at_name(), message, others(family, out))
