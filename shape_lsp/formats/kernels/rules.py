"""What keeps a function from being ATen's kernel, beside its signature."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.formats.kernels.comparing import Comparison
from shape_lsp.formats.kernels.file import KernelFile
from shape_lsp.model.kernels.expected import Expected
from shape_lsp.model.kernels.found import Definition, Role
from shape_lsp.model.kernels.pairing import Pair, has_form, hiding_word, is_in_namespace
from shape_lsp.rules.engine import Checks, FirstOf
from shape_lsp.rules.rule import ERROR, WARNING, Related, Report, Reports, rule
from shape_lsp.syntax.cpp.functions import ANONYMOUS
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Edit, Location, Span


class Placed(NamedTuple):
    pair: Pair
    comparison: Comparison
    #: Where the pair's twin stands.
    twin: Location | None

    def report(self, message: str, is_proved: bool) -> Report:
        location = self.comparison.file.at(self.pair.site.definition.span)
        return Report(location, message, self.comparison.related, accepted=not is_proved)


@rule("kernel-linkage", ERROR)
def kernel_form(placed: Placed) -> Reports:
    """A kernel is defined where the generated code cannot link to it. It is in another namespace, `static` or `inline`,
    or written without the macro that its entry calls for.

    Given:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve_cpu
    Bad:
        namespace at::native {
        static Tensor halve_cpu(const Tensor& self) { return self; }
        }
    Good:
        namespace at::native {
        Tensor halve_cpu(const Tensor& self) { return self; }
        }
    """
    expected, site, is_proved, _ = placed.pair
    if has_form(site.definition, expected):
        return
    if expected.role is Role.META:
        reason = f"has {'' if expected.is_precomputed else 'no '}`precomputed` values"
    else:
        reason = "is a structured kernel" if expected.role is Role.IMPL else "is not a structured kernel"
    yield placed.report(f"{quote(expected.name)} {reason}. Define it as {quote(expected.opening)}.", is_proved)


@rule("kernel-linkage", ERROR)
def kernel_namespace(placed: Placed) -> Reports:
    expected, (_, definition), is_proved, _ = placed.pair
    if is_in_namespace(definition, expected):
        return
    macros = placed.comparison.file.scanned.unknown_macros
    if any(re.search(r"NAMESPACE|BEGIN|(\b|_)NS(\b|_)", each.name.text) for each in macros):
        return
    scope = "::".join(each for each in definition.scope if each != ANONYMOUS)
    where = f"in {quote(scope)}" if scope else "outside all namespaces"
    message = f"{quote(expected.bare_name)} is defined {where}. Move it into {quote('::'.join(expected.namespace))}."
    # A file without any namespace may be included inside one.
    yield placed.report(message, is_proved and bool(scope))


@rule("kernel-linkage", ERROR)
def hidden_kernel(placed: Placed) -> Reports:
    (expected, site, is_proved, _), comparison, _ = placed
    word, name = hiding_word(site.definition), quote(expected.bare_name)
    if word == ANONYMOUS:
        yield placed.report(
            f"{name} is in an unnamed namespace, which hides it from the linker. Move it out.", is_proved
        )
    elif word:
        span, text = comparison.function.span_of(word), comparison.file.document.text
        spaces = re.compile(r"[ \t]*").match(text, span.end)
        edits = [Edit(Span(span.start, spaces.end()), "")] if spaces and span.of(text) == word else []
        message = f"{name} is `{word}`, so the generated code cannot link to it. Remove `{word}`."
        # A compiler may still export an inline function that its file calls.
        yield comparison.report(span, message, "Remove it", edits)._replace(accepted=not is_proved or word != "static")


@rule("duplicate-kernel", ERROR)
def duplicate_kernel(placed: Placed) -> Reports:
    """A kernel is defined twice, or two structured operators give their kernels one name. Definitions in two files are
    a warning, since a build may leave one out.

    Given:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve_cpu
    Bad:
        namespace at::native {
        Tensor halve_cpu(const Tensor& self) { return self; }
        Tensor halve_cpu(const Tensor& input) { return input / 2; }
        }
    Good:
        namespace at::native {
        Tensor halve_cpu(const Tensor& self) { return self / 2; }
        }
    """
    if twin := placed.twin:
        is_here = twin.document.path == placed.comparison.file.document.path
        where = "above" if is_here else f"in {quote(twin.document.path.name)}"
        message = f"{quote(placed.pair.expected.bare_name)} is already defined {where}. Remove one of the two."
        report = placed.report(message, is_here)
        yield report._replace(related=((twin, "The other definition."), *report.related))


@rule("unknown-kernel", WARNING)
def unknown_kernel(file: KernelFile, definition: Definition, meant: Expected | None, related: Related) -> Reports:
    """`TORCH_IMPL_FUNC` or `TORCH_META_FUNC` names a class that no entry makes, so the file does not compile.

    Given:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve_cpu
    Bad:
        namespace at::native {
        TORCH_IMPL_FUNC(halve_out)(const Tensor& self, const Tensor& out) {}
        Tensor halve_cpu(const Tensor& self) { return self; }
        }
    Good:
        namespace at::native {
        Tensor halve_cpu(const Tensor& self) { return self; }
        }
    """
    if meant is None:
        what = "structured operator is called" if definition.role is Role.META else "entry has the structured kernel"
        message = f"No {what} {quote(definition.bare_name)}. Correct the name, or remove this function."
        yield Report(file.at(definition.span), message)


@rule("missing-kernel", WARNING)
def misnamed_kernel(file: KernelFile, definition: Definition, meant: Expected | None, related: Related) -> Reports:
    if meant:
        message = (
            f"{quote(meant.operator.name)} needs {quote(meant.opening)}, which no file defines, and no entry needs "
            f"{quote(definition.bare_name)}. Use one name in both places."
        )
        yield Report(file.at(definition.span), message, related)


PLACEMENT: Checks[[Placed]] = Checks(FirstOf(kernel_form, kernel_namespace, hidden_kernel, duplicate_kernel))
#: A structured function that no entry names, and the one without a definition that it may be meant for.
STRAYS = Checks(unknown_kernel, misnamed_kernel)
