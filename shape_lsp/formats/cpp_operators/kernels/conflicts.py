"""The rule that all kernels of an operator have one C++ signature."""

from __future__ import annotations

from contextlib import suppress

from shape_lsp.formats.cpp_operators.kernels import types
from shape_lsp.formats.cpp_operators.kernels.pairing import Pairing, takes_key_set
from shape_lsp.formats.cpp_operators.kernels.resolving import have_same_parameters
from shape_lsp.formats.cpp_operators.kernels.types import are_same
from shape_lsp.model.cpp.parameters import Parameter, faithful_parameters
from shape_lsp.model.cpp.types import CppTypes, NoCppForm
from shape_lsp.model.custom_operators import is_known
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.kernels.wanted import Wanted
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.cpp.directives import exclude_each_other, is_within
from shape_lsp.syntax.problem import quote

#: The keys of which a build seldom has two.
_ACCELERATORS = ("CUDA", "HIP", "MPS", "XPU", "XLA", "HPU", "MTIA", "PrivateUse1")


@rule("conflicting-kernels", ERROR)
def conflicting_kernels(pairing: Pairing, others: list[Pairing]) -> Reports:
    """Two kernels of one operator have different C++ types, which stops the library from loading even if both fit the
    schema. `Tensor`, `Tensor&` and `const Tensor&` all differ. Kernels that take a `SymInt` are compared only with each
    other. It is a warning where the two may belong to different builds. A kernel for an `aten` operator is compared
    with PyTorch's own.

    Bad:
        at::Tensor halve_cpu(const at::Tensor& x) { return x / 2; }
        at::Tensor halve_meta(at::Tensor x) { return at::empty_like(x); }
        TORCH_LIBRARY(mylib, m) {
          m.def("halve(Tensor x) -> Tensor");
          m.impl("halve", torch::kCPU, &halve_cpu);
          m.impl("halve", torch::kMeta, &halve_meta);
        }
    Good:
        at::Tensor halve_cpu(const at::Tensor& x) { return x / 2; }
        at::Tensor halve_meta(const at::Tensor& x) { return at::empty_like(x); }
        TORCH_LIBRARY(mylib, m) {
          m.def("halve(Tensor x) -> Tensor");
          m.impl("halve", torch::kCPU, &halve_cpu);
          m.impl("halve", torch::kMeta, &halve_meta);
        }
    """
    if not _has_cpp_signature(pairing):
        return
    group = [each for each in others if each is pairing or (_has_cpp_signature(each) and _may_meet(pairing, each))]
    # The signature that most have counts as right, and of two the earlier.
    usual = max(group, key=lambda one: sum(not _differ(one, other) for other in group), default=pairing)
    if not _differ(pairing, usual):
        return
    model = usual.site
    parameters = list(map(Parameter, model.head.types, model.head.names))[takes_key_set(model.head) :]
    owner = f"that of {quote(model.declared.function.name.text)}"
    if report := _difference(pairing, parameters, model.head.result, owner):
        related = ((model.declared.location, "The other kernel is here."), *report.related)
        yield report._replace(related=related, accepted=report.accepted or not _are_built_together(pairing, usual))


@rule("conflicting-kernels", ERROR)
def differs_from_aten(pairing: Pairing, others: list[Pairing]) -> Reports:
    """PyTorch has registered kernels for its own operators, with the dispatcher's signature."""
    declaration = pairing.declaration
    if not (isinstance(declaration, NativeDeclaration) and _has_cpp_signature(pairing)):
        return
    operator, schema = declaration.operator, declaration.schema
    if operator.is_generated or _is_symbolic(pairing) != schema.takes("SymInt"):
        return
    spelling = CppTypes.of(operator, symint=True)
    with suppress(NoCppForm):
        parameters, result = faithful_parameters(schema, spelling), spelling.results(schema.returns)
        yield from filter(None, [_difference(pairing, parameters, result, "PyTorch's")])


def _difference(pairing: Pairing, parameters: list[Parameter], result: str, owner: str) -> Report | None:
    site, head = pairing.site, pairing.site.head
    parameters = list(map(Parameter, head.types, head.names))[: takes_key_set(head)] + parameters
    if len(parameters) != len(head.names):  # Both fit the schema, so one has a `DispatchKeySet` under another name.
        return None
    named = tuple(Parameter(each.type, name) for each, name in zip(parameters, head.names, strict=True))
    wanted = Wanted(site.declared.function.name.text, result, named, types.Identical())
    ending = f" All kernels of an operator need one C++ signature, here {owner}."
    if head.takes(wanted) is False:
        return pairing.parameter_report(site, wanted, ending)
    return pairing.result_report(site, result, ending) if are_same(head.result, result) is False else None


def _is_symbolic(pairing: Pairing) -> bool:
    return any(map(types.is_symbolic, pairing.site.head.types))


def _has_cpp_signature(pairing: Pairing) -> bool:
    """Whether the dispatcher compares it with the operator's other kernels, and we know which function it is."""
    is_known_function = len(pairing.kernel.overloads) == 1 and not pairing.site.head.is_open
    return is_known_function and pairing.is_compared and not pairing.is_stable and pairing.fits(pairing.site)


def _may_meet(one: Pairing, other: Pairing) -> bool:
    ours, theirs = one.kernel.registration, other.kernel.registration
    if _is_symbolic(one) != _is_symbolic(other):
        return False
    if ours.location.document.path == theirs.location.document.path:
        return not exclude_each_other(ours.branches, theirs.branches) and ours.guard == theirs.guard
    # Two files with a definition or a key in common are for different builds.
    return one.declaration is other.declaration and ours.dispatch_key != theirs.dispatch_key


def _differ(one: Pairing, other: Pairing) -> bool:
    ours, theirs = (each.site.head for each in (one, other))
    ours, theirs = (head._replace(types=head.types[takes_key_set(head) :]) for head in (ours, theirs))
    return have_same_parameters(ours, theirs) is False or are_same(ours.result, theirs.result) is False


def _are_built_together(one: Pairing, other: Pairing) -> bool:
    ours, theirs = one.kernel.registration, other.kernel.registration
    if not other.is_proved:
        return False
    if ours.location.document.path == theirs.location.document.path:
        return is_within(ours.branches, theirs.branches) or is_within(theirs.branches, ours.branches)
    are_rivals = all((each.dispatch_key or "").endswith(_ACCELERATORS) for each in (ours, theirs))
    return (
        bool(one.declaration) and is_known(ours.id.namespace) and not (ours.branches or theirs.branches or are_rivals)
    )
