"""Dispatch tables, compared with the C++ of their checkout."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shape_lsp.model.file import OperatorFile
from shape_lsp.model.kernels.found import Role
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.text import changed_spans

if TYPE_CHECKING:  # A check of the operator file alone does not load these.
    from shape_lsp.formats.kernels.checkout import Checkout
    from shape_lsp.model.kernels.expected import Expected

#: Two swapped letters are a typo. `_cuda` for `_cpu` is none.
_MAX_TYPO = 2


@rule("missing-kernel", WARNING)
def missing_kernel(expected: Expected, file: OperatorFile, checkout: Checkout) -> Reports:
    """A kernel or a meta function is defined nowhere in the checkout's C++. The generator accepts that, and the build
    fails when it links. The rule is silent where the checkout lacks the backend's sources, or a macro may define the
    function. In a check of the operator file alone, it needs `--extend-select`.

    Given:
        namespace at::native {
        Tensor halve_cpu(const Tensor& self) { return self / 2; }
        }
    Bad:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: havle_cpu
    Good:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve_cpu
    """
    name, role, entry = expected.bare_name, expected.role, expected.operator.entry
    listed = ", ".join(f"{each.type} {each.name}" for each in expected.wanted.parameters)
    definition = f"Define `{expected.opening}({listed})` in `{'::'.join(expected.namespace)}`."
    # The C++ has a finding for such a function too, and the related place tells that the two are one.
    stray = checkout.stray_for(file, expected)
    location = stray and checkout.index.location_of(stray)
    related = ((location, "No entry names this function."),) if location else ()
    names = checkout.index.kernel_names(role is Role.IMPL)
    if role is Role.META:
        yield Report(expected.place, f"No C++ file defines the meta function of this operator. {definition}", related)
    elif name in names:
        yield Report(expected.place, f"No overload of {quote(name)} takes these arguments. {definition}")
    else:
        similar = _similar(name, names)
        message = f"No C++ file defines {quote(name)}."
        if not entry.has_table:
            message = f"Without a dispatch table, the kernel is {quote(name)}, which no C++ file defines."
        advice = f"Did you mean {quote(similar)}?" if similar else definition
        report = Report(expected.place, f"{message} {advice}", related)
        yield report.replaced_by(similar if entry.has_table else None, safe=False)


@rule("duplicate-kernel", ERROR)
def shared_structured_name(expected: Expected, checkout: Checkout) -> Reports:
    first = checkout.first_with_name(expected) if expected.role is Role.IMPL else expected
    if first.operator.entry is not expected.operator.entry:
        message = (
            f"{quote(first.operator.name)} already has the structured kernel {quote(expected.name)}, and each is a "
            "class of its own. Choose another name."
        )
        yield Report(expected.place, message, ((first.place, "The first."),))


@rule("kernel-linkage", ERROR)
def repeated_native(expected: Expected, checkout: Checkout) -> Reports:
    if checkout.repeats_native(expected):
        outer = [each for each in expected.namespace if each != "native"]
        meant = "::".join([*([] if outer == ["at"] else outer), expected.bare_name])
        whole = "::".join([*expected.namespace, expected.bare_name])
        message = f"The generator adds `native`, so this means {quote(whole)}. Write {quote(meant)}."
        # Another library may have such a namespace.
        yield Report(expected.place, message, accepted=outer not in ([], ["at"])).replaced_by(meant, safe=False)


@rule("kernel-linkage", ERROR)
def namespace_with_autogen(expected: Expected, checkout: Checkout) -> Reports:
    """The generator declares all kernels of a family in the namespace of its out variant's."""
    out = expected.family.members.get(Kind.OUT)
    if out and out.is_generated and expected.namespace != ("at", "native"):
        message = (
            f"Beside the generated {quote(out.name)}, this kernel is declared in `at::native` and called in "
            f"{quote('::'.join(expected.namespace))}. Drop the namespace, or write the out variant by hand."
        )
        yield Report(expected.place, message)


def _similar(name: str, names: frozenset[str]) -> str | None:
    """Only a typo counts: a kernel that is not written yet resembles many that are.

    `spelling.closest` would also outlast a keystroke on thousands of names.
    """
    kept = max(len(name) - _MAX_TYPO, 1) // 2
    start, end = name[:kept], name[len(name) - kept :]
    near = [each for each in names if each.startswith(start) or each.endswith(end)]
    typos = [(_changed_length(name, each), each) for each in near if abs(len(each) - len(name)) <= _MAX_TYPO]
    length, best = min(typos, default=(0, None))
    return best if length <= _MAX_TYPO < len(name) else None


def _changed_length(one: str, other: str) -> int:
    """How long the stretch is in which two names differ."""
    return max(span.end - span.start for span in changed_spans(one, other))
