"""Compares one C++ function with the signature that a generator declares for it, whichever generator that is.

A checker pairs each `Wanted` with a function: one whose `Head.takes` it, or else the one at the least `Head.distance`.
It then runs `SIGNATURE` on a `Comparison` of the two, and lists `SIGNATURE` among its `checks`.
"""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.formats.kernels.file import KernelFile
from shape_lsp.formats.kernels.rewriting import parameter_edits, replacement, swap_edits
from shape_lsp.model.kernels.wanted import Head, Wanted
from shape_lsp.rules.engine import Checks, FirstOf
from shape_lsp.rules.rule import ERROR, WARNING, Related, Report, Reports, rule
from shape_lsp.syntax.cpp.functions import Function
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Edit, Span


class Comparison(NamedTuple):
    file: KernelFile
    function: Function
    wanted: Wanted
    #: The entry that asks for the kernel.
    related: Related
    #: False if the right overload may be in a file that was not read. Other parameters are then only a warning.
    is_proved: bool = True
    #: The compiler sees the generated declaration, as it always does for a member. Only then does it refuse another
    #: result, `noexcept` or a repeated default.
    is_declared: bool = True

    @property
    def head(self) -> Head:
        return self.file.head_of(self.function)

    def report(self, span: Span, message: str, title: str, edits: list[Edit], is_safe: bool = False) -> Report:
        """Without a fix where a macro writes the parameters, since it may write other functions too."""
        report = Report(self.file.at(span), message, self.related)
        if self.function.is_from_macro or not edits:
            return report
        return report.fixed_by(title, *((self.file.at(span), text) for span, text in edits), safe=is_safe)


def parameter_mistake(head: Head, wanted: Wanted) -> tuple[int | None, str]:
    """The first written parameter that is wrong, or None for the end of the list, and what is wrong there."""
    partners, name = head.partners(wanted), quote(wanted.name)

    def called(index: int) -> str:
        return quote(head.names[index]) if head.names[index] else f"parameter {index + 1}"

    mistakes: list[tuple[int | None, str]] = []
    for position, (parameter, index) in enumerate(zip(wanted.parameters, partners, strict=True)):
        if index is None:
            following = next((each for each in partners[position:] if each is not None), None)
            where = "at the end" if following is None else f"before {called(following)}"
            mistakes.append((following, f"{name} lacks {quote(f'{parameter.type} {parameter.name}')}. Add it {where}."))
        elif wanted.types.are_equal(head.types[index], parameter.type) is False:
            message = f"{name} takes {called(index)} as {quote(head.types[index])}. Write {quote(parameter.type)}."
            mistakes.append((index, message))
    for index in range(len(head.types)):
        if index not in partners:
            mistakes.append((index, f"{name} takes {called(index)}, which the schema does not pass. Remove it."))
    kept = [each for each in partners if each is not None]
    moved = next(((ours, theirs) for ours, theirs in zip(sorted(kept), kept, strict=True) if ours != theirs), None)
    if moved:
        mistakes.append((moved[0], f"{name} takes {called(moved[0])} too early. Put {called(moved[1])} before it."))
    index, message = mistakes[0]
    if len(mistakes) > 1:
        listed = ", ".join(f"{each.type} {each.name}" for each in wanted.parameters)
        message += f" The whole list is `({listed})`."
    return index, message


@rule("kernel-signature", ERROR)
def kernel_parameters(comparison: Comparison) -> Reports:
    """A kernel's parameters or result are not those that the generator declares for its schema. Other parameters make
    another overload, so the build fails only when it links. A type that is not known is taken to be right.

    Given:
        - func: halve(Tensor self, int times) -> Tensor
          dispatch:
            CPU: halve_cpu
    Bad:
        namespace at::native {
        Tensor halve_cpu(const Tensor& self, int times) { return self; }
        }
    Good:
        namespace at::native {
        Tensor halve_cpu(const Tensor& self, int64_t times) { return self; }
        }
    """
    file, function, wanted, *_ = comparison
    head = comparison.head
    if head.takes(wanted) is not False:
        return
    index, message = parameter_mistake(head, wanted)
    span = function.parentheses()[1] if index is None else function.parameters()[index].span
    edits = []
    if not function.is_from_macro:
        edits = parameter_edits(file.document.text, function, head, wanted) + _result_edits(comparison)
    # `long long` is `int64_t` on some platforms.
    is_portable = head._replace(types=tuple(each.replace("long long", "long") for each in head.types))
    is_proved = comparison.is_proved and is_portable.takes(wanted) is False
    yield comparison.report(span, message, "Write the schema's signature", edits)._replace(accepted=not is_proved)


@rule("kernel-signature", ERROR)
def kernel_declaration(comparison: Comparison) -> Reports:
    """What the compiler refuses in a function that has the right parameters."""
    file, function, wanted, *_ = comparison
    head, name, text = comparison.head, quote(wanted.name), file.document.text
    if not head.takes(wanted):
        return
    reports = []
    if wanted.result and head.has_wrong_result(wanted):
        written = "const " * ("const" in head.words) + head.result
        message = f"{name} returns {quote(written)}. Write {quote(wanted.result)}."
        span = function.result_span() or function.name.locate()
        reports.append(comparison.report(span, message, f"Return {quote(wanted.result)}", _result_edits(comparison)))
    if "noexcept" in head.words:
        span = function.span_of("noexcept")
        message = f"The generator declares {name} without `noexcept`. Remove it."
        reports.append(comparison.report(span, message, "Remove it", [Edit(span, "")]))
    if repeated := [function.parameters()[index] for index in head.repeated_defaults(wanted)]:
        spans = [Span(each.span.end, each.end) for each in repeated]
        message = f"The generated declaration of {name} already gives this parameter a default. Remove this one."
        edits = [replacement(text, span, "") for span in spans]
        reports.append(comparison.report(Span(repeated[0].span.start, repeated[0].end), message, "Remove it", edits))
    for report in reports:
        yield report._replace(accepted=not comparison.is_declared)


def _result_edits(comparison: Comparison) -> list[Edit]:
    file, function, wanted, *_ = comparison
    span = function.result_span()
    # With a result, the body of a `void` function would end without a `return`.
    is_wrong = comparison.head.has_wrong_result(wanted) and comparison.head.result != "void"
    return [replacement(file.document.text, span, wanted.result)] if span and wanted.result and is_wrong else []


def swap_mistake(head: Head, wanted: Wanted, pair: tuple[int, int]) -> str:
    first, second = (quote(head.names[index]) for index in pair)
    return f"{quote(wanted.name)} takes {first} where the schema passes {second}, and the reverse. Exchange the two."


@rule("kernel-parameter-order", WARNING)
def kernel_parameter_order(comparison: Comparison) -> Reports:
    """Two parameters of one type have each other's names. That builds, and each gets the other's value.

    Given:
        - func: blend(Tensor self, Tensor other) -> Tensor
          dispatch:
            CPU: blend_cpu
    Bad:
        namespace at::native {
        Tensor blend_cpu(const Tensor& other, const Tensor& self) { return self - other; }
        }
    Good:
        namespace at::native {
        Tensor blend_cpu(const Tensor& self, const Tensor& other) { return self - other; }
        }
    """
    file, function, wanted, *_ = comparison
    head = comparison.head
    if head.takes(wanted) and (pair := head.swapped(wanted)):
        edits = swap_edits(file.document.text, function, pair)
        yield comparison.report(edits[0].span, swap_mistake(head, wanted, pair), "Exchange the two", edits)


SIGNATURE: Checks[[Comparison]] = Checks(FirstOf(kernel_parameters, kernel_declaration, kernel_parameter_order))
