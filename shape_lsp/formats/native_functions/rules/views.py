"""Views, their in-place forms, and the `_copy` twins that functionalization needs."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules.edits import add_tag, remove_tag
from shape_lsp.formats.native_functions.rules.inplace import lacks_underscore
from shape_lsp.formats.native_functions.rules.tags import lacks_tag
from shape_lsp.formats.native_functions.rules.tensor_options import span_over
from shape_lsp.model.difference import distance, shared_parameters, variant_difference
from shape_lsp.model.entry import IMPLICIT, IMPLICIT_NESTED, NON_FUNCTIONAL, Entry
from shape_lsp.model.families import Operator, ViewSet, view_root
from shape_lsp.model.symbols import without_namespace
from shape_lsp.rules.rule import ERROR, WARNING, Breaks, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind, Schema

_TAG = "inplace_view"


@rule("inplace-view-tag", ERROR, breaks=Breaks.ENTRY)
def inplace_view_tag(entry: Entry, schema: Schema) -> Reports:
    """The tag `inplace_view` marks exactly the in-place forms of views. Leaving it off one without kernels is a warning.

    Bad:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
          tags: inplace_view
    Good:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
        - func: flip_view_(Tensor(a!) self) -> Tensor(a!)
          tags: inplace_view
    """
    if not entry.is_view:
        return
    if _TAG in entry.tags and not schema.name.is_inplace and not lacks_underscore(schema):
        yield Report(
            entry.at(entry.tags[_TAG]),
            f"`{_TAG}` is for an in-place operator, whose name ends in `_`. Remove the tag.",
            ((entry.at_name(), "The name."),),
            fix=remove_tag(entry, _TAG, safe=False),
        )
    elif schema.name.is_inplace and all(result.is_write for result in schema.returns) and lacks_tag(entry, _TAG):
        yield Report(
            entry.at_name(),
            f"This in-place operator is annotated as a view. Add the tag `{_TAG}`.",
            fix=add_tag(entry, _TAG, safe=False),
        )


@rule("inplace-view-tag", ERROR)
def inplace_view_without_view(views: ViewSet) -> Reports:
    inplace, group = views.inplace, views.name_group
    if inplace and inplace.schema.name.name not in group.release.groupable_views:
        base = inplace.schema.name.base
        if not any(each.schema.name.name == base and not each.is_generated for each in group.operators):
            message = f"`{_TAG}` marks the in-place form of a view, but there is no {quote(base)}. Add that view, or remove the tag."
            yield Report(
                inplace.entry.at(inplace.entry.tags[_TAG]),
                message,
                ((inplace.at_name(), "The name."),),
                fix=remove_tag(inplace.entry, _TAG, safe=False),
            )
    untagged = next((each for each in views.operators if each.kind is Kind.INPLACE and not each.is_view), None)
    if (
        views.view
        and untagged
        and untagged.schema.name.base == views.view.schema.name.base
        and untagged.name not in group.release.false_views
    ):
        message = f"{quote(untagged.name)} is the in-place form of a view. Add the tag `{_TAG}`."
        yield Report(
            untagged.at_name(),
            message,
            ((views.view.at_name(), "The view."),),
            accepted=True,
            fix=add_tag(untagged.entry, _TAG, safe=False),
        )


@rule("view-clash", ERROR)
def view_clash(views: ViewSet) -> Reports:
    """The generator reads `f_copy` as the copy variant of `f`. With the same arguments, exactly one of the two is a view.

    Bad:
        - func: halve(Tensor self) -> Tensor
        - func: halve_copy(Tensor self) -> Tensor
    Good:
        - func: halve(Tensor self) -> Tensor
        - func: halve_clone(Tensor self) -> Tensor
    """
    roles: dict[tuple[bool, object], Operator] = {}
    for operator in views.operators:
        first = roles.setdefault(
            (operator.is_view, operator.kind is Kind.INPLACE if operator.is_view else operator.kind), operator
        )
        if first is not operator:
            plain, twin = sorted((first, operator), key=lambda each: len(each.schema.name.base))
            if plain.is_view:
                message = f"{quote(twin.name)} counts as the copy variant of {quote(plain.name)}, so it cannot be a view too. Remove its annotations."
            else:
                message = f"{quote(twin.name)} counts as the copy variant of {quote(plain.name)}, which is not annotated as a view. Annotate that, or rename one."
            yield Report(twin.at_name(), message, ((plain.at_name(), "The other."),))
            return


def _drifted_twin(views: ViewSet, view: Operator) -> Operator | None:
    """The twin that this view was meant to have, if one stands without its view."""
    strays = [
        each.twin
        for each in views.name_group.view_sets
        if each.twin and not each.view and each.twin.schema.name.base != view.schema.name.base
    ]
    own = shared_parameters(view.schema)
    return min(strays, key=lambda twin: distance(own, shared_parameters(twin.schema)), default=None)


@rule("missing-view-copy", ERROR)
def missing_view_copy(views: ViewSet) -> Reports:
    """A view with kernels has a variant named `*_copy` that takes the same arguments and returns a copy.

    Bad:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
          dispatch:
            CompositeExplicitAutograd: flip_view
    Good:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
          dispatch:
            CompositeExplicitAutograd: flip_view
        - func: flip_view_copy(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: flip_view_copy
          tags: view_copy
    """
    view = views.view
    if view is None or view.is_implicit or views.twin:
        return
    twin = _drifted_twin(views, view)
    if twin and (difference := variant_difference(twin.schema, view.schema)):
        message = f"This copy variant differs from its view: {difference.message}"
        yield Report(twin.at(difference.span), message, ((view.at(difference.other_span), "The view."),))
    else:
        base = view.schema.name.base
        name = (
            base.replace("inverse", "scatter")
            if base.endswith("_inverse") and views.name_group.release.inverse_views
            else f"{base}_copy"
        )
        message = f"A view with kernels needs a variant that returns a copy. Add {quote(name)}, with the same arguments and the tag `view_copy`."
        yield Report(view.at_name(), message, ((view.entry.at_key("dispatch"), "The kernels."),))


@rule("invalid-view-copy", ERROR)
def invalid_view_copy(views: ViewSet) -> Reports:
    """The copy variant of a view is named `*_copy` or `*_scatter` and is tagged `view_copy`. A `*_copy` has a
    CompositeExplicitAutogradNonFunctional kernel, which the generator writes.

    Bad:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
        - func: flip_view_copy(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: flip_view_copy
    Good:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
        - func: flip_view_copy(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: flip_view_copy
          tags: view_copy
    """
    view, twin, release = views.view, views.twin, views.name_group.release
    if view is None or twin is None:
        return
    entry, related = twin.entry, ((view.at_name(), "The view."),)
    if not twin.schema.name.base.endswith(("_copy", "_scatter")) or view.schema.name.base != view_root(
        twin.schema.name.base, release
    ):
        message = f"This takes the arguments of the view {quote(view.name)}, so it counts as its copy variant. Name the view `f` and this `f_copy`."
        yield Report(twin.at_name(), message, related)
    elif "view_copy" not in entry.tags:
        yield Report(
            entry.at_key("tags"),
            f"{quote(twin.name)} is the copy variant of a view. Add the tag `view_copy`.",
            related,
            fix=add_tag(entry, "view_copy", safe=True),
        )
    elif twin.schema.name.base == f"{view.schema.name.name}_copy" and release.view_copy_needs_kernel:
        kernel = None if twin.is_generated else entry.kernel(NON_FUNCTIONAL)
        if kernel is None:
            message = f"The generator writes the kernel of a view's copy variant under one key. Use {quote(f'{NON_FUNCTIONAL}: {twin.schema.name.name}')}."
            yield Report(
                entry.at(entry.kernels[0].key) if entry.kernels else twin.at_name(), message, related
            ).replaced_by(NON_FUNCTIONAL if len(entry.kernels) == 1 else None, safe=False)
        elif twin.name == "view_copy" and without_namespace(kernel.name.value) != "view_copy_symint":
            yield Report(
                entry.at(kernel.name), "The generator writes this kernel under a fixed name. Write `view_copy_symint`."
            ).replaced_by("view_copy_symint", safe=True)


@rule("invalid-view", ERROR)
def invalid_view(views: ViewSet) -> Reports:
    """A view aliases its first argument, a Tensor, and no other, and returns one `Tensor` or `Tensor[]`. Without kernels
    or a copy variant the generator does not insist, which makes a second alias a warning.

    Bad:
        - func: view_like(Tensor(a) self, Tensor(b) other) -> Tensor(a)
          dispatch:
            CompositeImplicitAutograd, CPU: view_like
    Good:
        - func: view_like(Tensor(a) self, Tensor other) -> Tensor(a)
          dispatch:
            CompositeImplicitAutograd, CPU: view_like
    """
    view, twin = views.view, views.twin
    if view is None:
        return
    results = [result.type.text for result in view.schema.returns]
    if twin and twin.schema.name.base == f"{view.schema.name.name}_copy" and results not in (["Tensor"], ["Tensor[]"]):
        message = "A view with a `_copy` variant returns one `Tensor` or one `Tensor[]`. Change the returns of both."
        yield Report(view.at(view.schema.returns_span), message, ((twin.at_name(), "The copy variant."),))
        return
    if twin and bool(twin.schema.options) != bool(view.schema.options):
        # The view's kernel calls its twin, and the twin's generated kernel calls the view.
        odd, other = (view, twin) if view.schema.options else (twin, view)
        is_called = not view.is_implicit or odd is view
        message = f"{quote(other.name)} does not take the tensor options. A view and its copy variant take the same arguments."
        yield Report(odd.at(span_over(odd.schema.options)), message, ((other.at_name(), "The other."),), not is_called)
        return
    for member in filter(None, (view, views.inplace)):
        if report := _alias_report(member, accepted=view.is_implicit):
            yield report
            return
    if not view.is_implicit:
        if not results or any(result.type.base != "Tensor" for result in view.schema.returns):
            yield Report(
                view.at(view.schema.returns_span), "A view with kernels returns only tensors, and at least one."
            )
        elif not views.name_group.release.str_in_views and (
            text := next((each for each in view.schema.arguments if each.type.text == "str"), None)
        ):
            yield Report(
                view.at(text.type_span),
                f"In {views.name_group.release.title} a view with kernels cannot take a `str`. Use another type.",
            )


def _alias_report(member: Operator, accepted: bool) -> Report | None:
    first = next(iter(member.schema.inputs), None)
    if not accepted and (first is None or first.type.text != "Tensor" or not first.annotation):
        message = "A view with kernels aliases its first argument. Start with `Tensor(a) self`."
        related = ((member.at(member.schema.returns_span), "This makes it a view."),)
        return Report(member.at(first.type_span) if first else member.at_name(), message, related)
    returned = {letter for result in member.schema.returns if result.annotation for letter in result.annotation.aliases}
    for argument in member.schema.inputs[1:]:
        if argument.annotation and not (
            accepted and (argument.is_write or returned.intersection(argument.annotation.aliases))
        ):
            return Report(
                member.at(argument.type_span),
                f"A view aliases only its first argument. Write {quote(argument.type.text)}.",
                accepted=accepted,
            ).replaced_by(argument.type.text, safe=False)
    return None


@rule("inplace-view-kernels", ERROR)
def inplace_view_kernels(views: ViewSet) -> Reports:
    """If a view is CompositeImplicitAutograd, so is its in-place form.

    Bad:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
        - func: flip_view_(Tensor(a!) self) -> Tensor(a!)
          tags: inplace_view
          dispatch:
            CPU: flip_view_
    Good:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
        - func: flip_view_(Tensor(a!) self) -> Tensor(a!)
          tags: inplace_view
    """
    view, inplace = views.view, views.inplace
    if view and inplace:
        related = (
            (view.entry.at_key("dispatch"), "The view."),
            *((inplace.entry.at(kernel.key), "A kernel.") for kernel in inplace.entry.kernels),
        )
        if view.schema.name.base != inplace.schema.name.base:
            yield Report(
                inplace.at_name(),
                f"This counts as the in-place form of {quote(view.name)}. Name it {quote(view.schema.name.base + '_')}.",
                related[:1],
            )
        elif key := next(
            (key for key in (IMPLICIT, IMPLICIT_NESTED) if key in view.dispatch_keys - inplace.dispatch_keys), None
        ):
            yield Report(
                inplace.entry.at_key("dispatch"),
                f"{quote(view.name)} has a {key} kernel, so its in-place form needs one too. Dispatch both alike.",
                related,
            )


@rule("view-copy-without-view", WARNING)
def view_copy_without_view(views: ViewSet) -> Reports:
    """An operator is tagged `view_copy` and leaves its kernel to the generator, which writes one only beside a view.

    Bad:
        - func: flip_view_copy(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: flip_view_copy
          tags: view_copy
    Good:
        - func: flip_view(Tensor(a) self) -> Tensor(a)
        - func: flip_view_copy(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutogradNonFunctional: flip_view_copy
          tags: view_copy
    """
    twin = views.twin
    if twin and not views.view and "view_copy" in twin.entry.tags and twin.schema.name.base.endswith("_copy"):
        is_drifted = any(
            each.view and not each.twin and not each.view.is_implicit for each in views.name_group.view_sets
        )
        kernel, name = twin.entry.kernel(NON_FUNCTIONAL), twin.schema.name.name
        # A kernel of another name is written by hand.
        if kernel and kernel.name.value in (name, f"{name}_symint", twin.name.replace(".", "_")) and not is_drifted:
            message = f"No view {quote(twin.schema.name.base.removesuffix('_copy'))} takes these arguments, so the kernel of this copy variant is not generated. Add the view."
            yield Report(twin.entry.at(twin.entry.tags["view_copy"]), message)
