"""The generator's own words in formulas: `grad`, `grads`, `x_p`, `x_t` and `auto_…`."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.formats.derivatives.derivative import DIFFERENTIABILITY, Formula
from shape_lsp.formats.derivatives.rules.subject import Subject
from shape_lsp.formats.derivatives.variables import result_names
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.text import Location, Span


class Use(NamedTuple):
    formula: Formula
    match: re.Match[str]

    @property
    def text(self) -> str:
        return self.match[0]


def _uses(formulas: list[Formula], *names: str) -> list[Use]:
    """Whole words, wherever they stand: the generator does not know comments or strings either."""
    suspects = [formula for formula in formulas if any(name in formula.text for name in names)]
    return [Use(each, word) for each in suspects for word in re.finditer(r"\w+", each.text) if word[0] in names]


def _at(subject: Subject, use: Use) -> Location:
    return subject.in_formula(use.formula, Span(*use.match.span()))


@rule("derivative-formula", ERROR)
def derivative_formula(subject: Subject) -> Reports:
    """The formulas of a derivative do not fit the operator. Backward ones read `grad`, `grads[i]` or `grad_<return>`,
    and only one of the three. Forward ones cover every differentiable result, and read an input as `x_p` (its value)
    or `x_t` (its tangent).

    A backward formula also decides what is saved. It reads `sym_sizes()`, `sym_size(0)` and `sym_strides()`, not their
    plain forms, and strides only of its own argument. It cannot save a borrowed list such as `float[]`, or a list of
    results.

    Given:
        - func: square(Tensor self) -> Tensor
          dispatch:
            CPU: square
          autogen: square.out
    Bad:
        - name: square(Tensor self) -> Tensor
          self: 2 * self * grad
          result: 2 * self * self_t
    Good:
        - name: square(Tensor self) -> Tensor
          self: 2 * self * grad
          result: 2 * self_p * self_t
    """
    for table in subject.derivative.tables:
        mistakes = list(_gradients(subject, subject.backward(table)))
        mistakes += [report for formula in subject.forward(table) for report in _forward(subject, formula, table)]
        # One missing or misplaced key makes every forward formula wrong.
        if reports := mistakes or list(_coverage(subject, table)):
            yield reports[0]
            return


def _gradients(subject: Subject, formulas: list[Formula]) -> Reports:
    returns = subject.schema.returns
    flagged = zip(returns, subject.flags or [True] * len(returns), strict=False)
    named = [f"grad_{each.name}" for each, flag in flagged if flag and each.name and each.type.base == "Tensor"]
    lists = _uses(formulas, "grads")
    indexed = [Use(each, match) for each in formulas for match in re.finditer(r"\bgrads\[(\d{1,9})\]", each.text)]
    spellings = [uses for uses in (lists, _uses(formulas, *named), _uses(formulas, "grad")) if uses]
    if beyond := next((use for use in indexed if int(use.match[1]) >= len(returns)), None):
        message = f"{quote(subject.schema.name.text)} has no return with this index. They count from 0, and there are {len(returns)}."
        yield Report(_at(subject, beyond), message)
    elif len(spellings) > 1:
        usual, odd = spellings[0][0], spellings[-1][0]
        message = f"This derivative reads both {quote(odd.text)} and {quote(usual.text)}. Use one of `grad`, `grads[i]` and `grad_<return>` throughout."
        yield Report(_at(subject, odd), message, ((_at(subject, usual), "The other spelling."),))
    elif indexed and len(indexed) == len(lists) and all(int(match[1]) == 0 for _, match in indexed):
        report = Report(_at(subject, indexed[0]), "Only the first gradient is read, which is written `grad`.")
        yield report.fixed_by("Write `grad`", *((_at(subject, use), "grad") for use in indexed), safe=False)


def _forward(subject: Subject, formula: Formula, table: list[Formula]) -> Reports:
    schema, inputs = subject.schema, subject.differentiated(table)
    is_alone = len(subject.forward(table)) == 1 and len(formula.names) == 1
    # A list of tensors is passed whole, under its own name.
    singles = [name for name in inputs if schema.name.base.startswith("_foreach_") or not _is_list(subject, name)]
    message = None
    if bare := _uses([formula], *singles):
        name = bare[0].text
        message = f"{quote(name)} is ambiguous in a forward formula. Write {quote(name + '_p')} for its value, or {quote(name + '_t')} for its tangent."
        yield Report(_at(subject, bare[0]), message).replaced_by(name + "_p", safe=False)
        return
    if formula.text == "auto_element_wise":
        if schema.kind is Kind.INPLACE or len(inputs) != 1 or not is_alone or len(subject.backward(table)) != 1:
            message = "`auto_element_wise` needs one result, one input with a backward formula, and an operator that is not in-place."
    elif formula.text == "auto_linear":
        if not inputs or not is_alone:
            message = "`auto_linear` needs one result, and an input with a backward formula."
    elif schema.kind is Kind.INPLACE and (overwritten := _uses([formula], "self_p")):
        message = "`self` is overwritten by the time this runs. Use `result`, or `original_self_p` for a copy of the old value."
        yield Report(_at(subject, overwritten[0]), message)
        return
    elif not subject.is_unused and not _uses([formula], *(name + "_t" for name in singles)):
        candidates = _differentiable_inputs(subject, table)
        is_one_list = len(candidates) == 1 and _is_list(subject, candidates[0])
        if candidates and not is_one_list and _differentiable_results(subject, table):
            message = (
                "A forward formula must use the tangent (such as `self_t`) of an input that has a backward formula."
            )
    if message:
        yield Report(subject.at(formula.value), f"{message} Change the formula, or remove it.")


def _is_list(subject: Subject, name: str) -> bool:
    argument = subject.inputs[name]
    return argument is not None and argument.type.text == "Tensor[]"


def _differentiable_inputs(subject: Subject, table: list[Formula]) -> list[str]:
    excluded = {word.text for formula in table if formula.is_non_differentiable for word in formula.names}
    return [name for name in subject.tensor_inputs if name not in excluded]


def _differentiable_results(subject: Subject, table: list[Formula]) -> list[str]:
    names = result_names(subject.schema)
    if subject.flags:
        return [name for name, flag in zip(names, subject.flags, strict=False) if flag]
    tensors = [name for name, each in zip(names, subject.schema.returns, strict=True) if each.type.base == "Tensor"]
    # A derivative that reads the plain `grad` has only one.
    return tensors[:1] if _uses(subject.backward(table), "grad") else tensors


def _coverage(subject: Subject, table: list[Formula]) -> Reports:
    if subject.is_unused or not subject.schema.returns:
        return
    results = _differentiable_results(subject, table)
    backward, forward = subject.backward(table), subject.forward(table)
    covered = [word.text for formula in forward for word in formula.names]
    if backward and not results:
        message = (
            f"No result is differentiable, so this formula would never run. Remove it, or change `{DIFFERENTIABILITY}`."
        )
        flags = subject.derivative.values.get(DIFFERENTIABILITY)
        yield Report(subject.at(backward[0].key), message, ((subject.at(flags), "The list."),) if flags else ())
    elif forward and results and len(covered) != len(results) and _differentiable_inputs(subject, table):
        message = (
            f"Forward formulas cover exactly the differentiable results ({', '.join(results)}), but these cover "
            f"({', '.join(covered)}). Change them, or `{DIFFERENTIABILITY}`."
        )
        yield Report(subject.at(forward[0].key), message)
