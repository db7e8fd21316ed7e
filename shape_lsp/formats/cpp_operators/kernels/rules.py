"""The rules that compare a custom operator's kernel with its schema."""

from __future__ import annotations

from shape_lsp.formats.cpp_operators.kernels import types
from shape_lsp.formats.cpp_operators.kernels.conflicts import conflicting_kernels, differs_from_aten
from shape_lsp.formats.cpp_operators.kernels.pairing import Pairing, is_boxed
from shape_lsp.formats.cpp_operators.kernels.resolving import Site, have_same_parameters
from shape_lsp.formats.cpp_operators.kernels.types import are_same
from shape_lsp.formats.cpp_operators.kernels.writes import first_write
from shape_lsp.formats.kernels.comparing import swap_mistake
from shape_lsp.formats.kernels.rewriting import replacement, swap_edits
from shape_lsp.model.cpp.parameters import Parameter
from shape_lsp.model.custom_operators import CustomDeclaration
from shape_lsp.model.kernels.wanted import Wanted
from shape_lsp.rules.engine import Checks, FirstOf
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.cpp.directives import is_within
from shape_lsp.syntax.cpp.expansion import extent
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Location, Span


@rule("unusable-kernel", ERROR)
def overloaded_kernel(pairing: Pairing, others: list[Pairing]) -> Reports:
    """The compiler cannot make a kernel of what `impl` is given. The name has several overloads and no cast chooses
    one, or a block of the stable ABI lacks `TORCH_BOX` around a function that is not boxed by hand.

    Bad:
        at::Tensor halve(const at::Tensor& x) { return x / 2; }
        at::Tensor halve(const at::Tensor& x, int64_t times) { return x / (1 << times); }
        TORCH_LIBRARY(mylib, m) {
          m.def("halve(Tensor x) -> Tensor", &halve);
        }
    Good:
        at::Tensor halve(const at::Tensor& x) { return x / 2; }
        at::Tensor halve(const at::Tensor& x, int64_t times) { return x / (1 << times); }
        TORCH_LIBRARY(mylib, m) {
          m.def("halve(Tensor x) -> Tensor", static_cast<at::Tensor (*)(const at::Tensor&)>(&halve));
        }
    """
    kernel, site = pairing.kernel, pairing.site
    tokens = kernel.expression.tokens
    if kernel.expression.has_cast or not kernel.is_seen or any(each.text == "<" for each in tokens):
        return
    if not (pairing.is_compared and kernel.has_clear_scopes):
        return

    def is_always_seen(each: Site) -> bool:
        branches = each.declared.function.branches
        if each.declared.document.path == kernel.registration.location.document.path:
            return is_within(kernel.registration.branches, branches)
        return len(branches) <= 1 and all(branch.directive.startswith("#ifndef") for branch in branches)

    # The last site is one that the registration's file sees.
    seen = [each.sites[-1] for each in kernel.overloads if "template" not in each.sites[-1].head.words]
    seen = [
        each for each in seen if is_always_seen(each) and each.declared.function.scope == site.declared.function.scope
    ]
    own = pairing.overload.sites[-1]
    rivals = [each for each in seen if have_same_parameters(each.head, own.head) is False]
    paths = {each.declared.document.path for each in (own, *rivals)}
    headers = paths - {kernel.registration.location.document.path}
    # Two headers may be included in different builds, and so may one header and a block under an `#if`.
    is_one_build = len(paths) == 1 or (len(headers) == 1 and not kernel.registration.branches)
    if own in seen and rivals and is_one_build:
        name = quote(kernel.expression.path[-1])
        message = f"{name} has several overloads. Choose one with a `static_cast`, or give it a name of its own."
        related = tuple((each.declared.location, "One is declared here.") for each in (own, *rivals))
        yield Report(Location(kernel.registration.location.document, extent(tokens)), message, related)


@rule("unusable-kernel", ERROR)
def missing_box(pairing: Pairing, others: list[Pairing]) -> Reports:
    kernel = pairing.kernel
    heads = [each.sites[0].head for each in kernel.overloads]
    if not pairing.is_stable or kernel.expression.has_box or any(each.is_open or is_boxed(each) for each in heads):
        return
    # A stack and two counts may be spelt in many ways.
    firsts = [each.types[0] for each in heads if len(each.types) == 3]
    if any(each.endswith("*") or types.parse_type(each) is None for each in firsts):
        return
    tokens, document = kernel.registration.kernel, kernel.registration.location.document
    span = extent(tokens)
    advice = "Put `TORCH_BOX(...)` around it." if kernel.expression.path else "Give a function to `TORCH_BOX(...)`."
    report = Report(
        Location(document, span), f"The stable ABI takes only boxed kernels. {advice}", (), not kernel.is_seen
    )
    if kernel.expression.path and all(each.is_written and each.text != "TORCH_FN" for each in tokens):
        start, end = (Location(document, Span(at, at)) for at in span)
        report = report.fixed_by("Add `TORCH_BOX`", (start, "TORCH_BOX("), (end, ")"), safe=False)
    yield report


@rule("kernel-signature", ERROR)
def differs_from_schema(pairing: Pairing, others: list[Pairing]) -> Reports:
    site, wanted = pairing.site, pairing.wanted
    if not (wanted and wanted.result):
        return
    reports = []
    if site.head.takes(wanted) is False:
        is_counted = len(site.head.types) != len(wanted.parameters)
        ending = " Every call fails." if is_counted else " `TORCH_BOX` checks no types, so it gets a wrong value."
        reports.append(pairing.parameter_report(site, wanted, ending * pairing.is_stable))
    if pairing.has_wrong_result(site):
        ending = " With `TORCH_BOX` this loads, and goes wrong at the call."
        reports.append(pairing.result_report(site, wanted.result, ending * pairing.is_stable))
    yield from (each._replace(accepted=each.accepted or pairing.is_stable) for each in reports)


@rule("kernel-signature", ERROR)
def required_generator(pairing: Pairing, others: list[Pairing]) -> Reports:
    """The dispatcher takes `at::Generator` for `Generator?`, so no C++ type fits a plain `Generator`."""
    site, wanted, declaration = pairing.site, pairing.wanted, pairing.declaration
    if pairing.is_stable or not (wanted and declaration) or site.head.takes(wanted) is not True:
        return
    parameters = site.declared.function.parameters()
    for argument, parameter in zip(declaration.schema.arguments[::-1], parameters[::-1], strict=False):
        if argument.type.text == "Generator":
            message = f"{quote(parameter.type)} fits only an optional. Write `Generator?` in the schema."
            yield pairing.report(site, parameter.span, message)


@rule("kernel-signature", ERROR)
def refused_type(pairing: Pairing, others: list[Pairing]) -> Reports:
    """With no schema to compare with, there are still types that fit none."""
    site = pairing.site
    if pairing.declaration or pairing.is_stable or not pairing.is_compared or site.head.is_open:
        return
    if len(pairing.kernel.overloads) > 1:
        return
    function, text = site.declared.function, site.declared.document.text
    for type_, parameter in zip(site.head.types, function.parameters(), strict=True):
        if types.inferred_parameter(type_) == types.REFUSED:
            better = types.accepted_instead(type_)
            message = (
                f"A kernel cannot take {quote(type_)}. Write {quote(better) if better else 'a type that schemas have'}."
            )
            edits = [replacement(text, parameter.span, f"{better} {parameter.name}".strip())] if better else []
            yield pairing.report(site, parameter.span, message, f"Write {quote(better or '')}", edits)
    if types.REFUSED in (types.inferred_results(site.head.result, False) or ()):
        if better := types.accepted_instead(site.head.result):
            yield pairing.result_report(site, better, "")
        else:
            message = f"A kernel cannot return {quote(site.head.result)}. Write a type that schemas have."
            yield pairing.report(site, function.result_span() or function.name.locate(), message)


@rule("kernel-signature", ERROR)
def differs_from_prototype(pairing: Pairing, others: list[Pairing]) -> Reports:
    """It is only a warning, since generated code may hold the right definition."""
    prototype = pairing.site
    if not pairing.overload.strays or not pairing.is_compared:
        return
    parameters = tuple(map(Parameter, prototype.head.types, prototype.head.names))
    wanted = Wanted(prototype.declared.function.name.text, prototype.head.result, parameters, types.Identical())
    stray = min(pairing.overload.strays, key=lambda each: each.head.distance(wanted))
    ending = " The function that is declared and registered has no definition, so the library cannot load."
    if stray.declared.function.scope != prototype.declared.function.scope:
        home = quote("::".join(prototype.declared.scope)) if prototype.declared.scope else "the global namespace"
        message = f"{quote(wanted.name)} is defined in another namespace than it is declared in. Move it to {home}."
        yield pairing.report(stray, stray.declared.location.span, message + ending)._replace(accepted=True)
    elif stray.head.takes(wanted) is False:
        yield pairing.parameter_report(stray, wanted, ending)._replace(accepted=True)
    elif are_same(stray.head.result, prototype.head.result) is False:
        ending = " That is the result in its declaration."
        yield pairing.result_report(stray, prototype.head.result, ending)._replace(accepted=True)


@rule("kernel-parameter-order", WARNING)
def exchanged_parameters(pairing: Pairing, others: list[Pairing]) -> Reports:
    site, wanted = pairing.site, pairing.wanted
    if wanted and site.head.takes(wanted) and (pair := site.head.swapped(wanted)):
        edits = swap_edits(site.declared.document.text, site.declared.function, pair)
        yield pairing.report(site, edits[0].span, swap_mistake(site.head, wanted, pair), "Exchange the two", edits)


@rule("undeclared-write", WARNING)
def undeclared_write(pairing: Pairing, others: list[Pairing]) -> Reports:
    """A kernel writes to a tensor that its schema does not mark with `!`. That works when it is called directly, but
    `torch.compile` may drop or reorder the call, and autograd does not notice the change. Only plain writes in the
    kernel's own body are seen: in-place methods, `out` functions and assignments, in C++ also through its data pointer.
    For `custom_op` in Python, the mark is the tensor's name in `mutates_args`.

    Bad:
        void clear(at::Tensor& x) { x.zero_(); }
        TORCH_LIBRARY(mylib, m) {
          m.def("clear(Tensor x) -> ()", &clear);
        }
    Good:
        void clear(at::Tensor& x) { x.zero_(); }
        TORCH_LIBRARY(mylib, m) {
          m.def("clear(Tensor(a!) x) -> ()", &clear);
        }
    """
    site, wanted, declaration = pairing.site, pairing.wanted, pairing.declaration
    document, body = site.declared.document, site.declared.body
    if not (body and wanted and isinstance(declaration, CustomDeclaration)) or site.head.takes(wanted) is False:
        return
    if site.head.is_open or site.head.swapped(wanted):
        return
    code = body.of(document.text)
    for argument, name in zip(declaration.schema.arguments[::-1], site.head.names[::-1], strict=False):
        is_read_only = argument.type.text in ("Tensor", "Tensor?") and not argument.is_write
        if name and is_read_only and (span := first_write(code, name)):
            marked = declaration.schema.write_annotation(argument)
            message = (
                f"{quote(wanted.name)} writes to {quote(name)}, but the schema does not say so. "
                f"Write {quote(f'{argument.annotated(marked)} {argument.name}')} there."
            )
            report = pairing.report(site, span.shift(body.start), message)
            string = declaration.string
            if string and declaration.location.document is document:
                edits = [
                    (Location(document, at), new)
                    for at, new in string.edits(argument.type_span, argument.annotated(marked))
                ]
                report = report.fixed_by("Mark it in the schema", *edits, safe=False) if edits else report
            yield report


KERNEL: Checks[[Pairing, list[Pairing]]] = Checks(
    FirstOf(
        overloaded_kernel,
        missing_box,
        differs_from_schema,
        required_generator,
        refused_type,
        differs_from_prototype,
        differs_from_aten,
        conflicting_kernels,
        exchanged_parameters,
    ),
    undeclared_write,
)
