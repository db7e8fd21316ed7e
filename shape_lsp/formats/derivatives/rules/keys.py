"""The keys of a derivative, and its `output_differentiability`."""

from __future__ import annotations

import re

from shape_lsp.formats.derivatives.derivative import DIFFERENTIABILITY, Formula
from shape_lsp.formats.derivatives.rules.subject import Subject
from shape_lsp.formats.derivatives.variables import result_names
from shape_lsp.model.entry import Word
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.syntax.spelling import closest
from shape_lsp.syntax.yaml.nodes import Scalar, items_of, visible_span


@rule("derivative-key", ERROR)
def derivative_key(subject: Subject) -> Reports:
    """A key of a derivative lists tensor arguments, for a backward formula, or results, for a forward one. An unnamed
    result is `result`, or `result0`, `result1` and so on. Where the generator skips a wrong name, it is a warning.

    Given:
        - func: scale(Tensor input, float factor) -> Tensor
          dispatch:
            CPU: scale
          autogen: scale.out
    Bad:
        - name: scale(Tensor input, float factor) -> Tensor
          self: grad * factor
    Good:
        - name: scale(Tensor input, float factor) -> Tensor
          input: grad * factor
    """
    derivative = subject.derivative
    if "dispatch" in derivative.values:
        for formula in derivative.direct:
            message = "Beside `dispatch`, the generator skips this key. Move it below `Default`."
            yield Report(subject.at(formula.key), message, accepted=True)
    for table in derivative.tables:
        for formula in table:
            if formula.names[0].text in subject.inputs:
                yield from _backward_key(subject, formula, table)
            else:
                yield from _forward_key(subject, formula, table)
        yield from _repeated_names(subject, table)


def _backward_key(subject: Subject, formula: Formula, table: list[Formula]) -> Reports:
    is_skipped = formula.is_non_differentiable or subject.is_unused
    for word in formula.names:
        if word.text not in subject.inputs:
            report = _unknown_name(subject, word, table, subject.tensor_inputs, "argument")
            # The name of the only result leaves the formulas nothing to differentiate.
            is_fatal = result_names(subject.schema) == [word.text] and subject.backward(table) and not subject.flags
            yield report._replace(accepted=is_skipped and not is_fatal)
        elif any(result.name == word.text for result in subject.schema.returns):
            message = f"{quote(word.text)} names both an argument and a return. Rename one in the schema."
            yield Report(subject.at(word), message)
        elif word.text not in subject.tensor_inputs and not formula.is_non_differentiable:
            message = f"{quote(word.text)} is not a tensor, so it has no gradient. Remove it here."
            yield Report(subject.at(word), message, accepted=is_skipped)


def _forward_key(subject: Subject, formula: Formula, table: list[Formula]) -> Reports:
    """The generator is content once one name leads to a return; the others then fail in the C++ compiler."""
    returns = subject.schema.returns
    results, names = result_names(subject.schema), [word.text for word in formula.names]
    indices = [int(name.removeprefix("result")) for name in names if re.fullmatch(r"result\d{1,9}", name)]
    is_accepted = (
        any(each.name in names for each in returns)
        or (names == ["result"] and len(returns) == 1)
        or (bool(indices) and max(indices) < len(returns))
    )
    has_inputs = not subject.inputs.keys().isdisjoint(names)
    is_meant_forward = is_accepted or (not has_inputs and any(name.startswith("result") for name in names))
    is_meant_backward = not is_meant_forward and (
        formula.is_non_differentiable or re.search(r"\bgrads?\b", formula.text) or has_inputs
    )
    if is_meant_backward:
        choices, role = subject.tensor_inputs, "argument"
    elif is_meant_forward:
        choices, role = results, "result"
    else:
        choices, role = subject.tensor_inputs + results, "argument or result"
    for word in formula.names:
        if word.text not in results and not (is_meant_backward and word.text in subject.inputs):
            yield _unknown_name(subject, word, table, choices, role)._replace(accepted=is_accepted)


def _unknown_name(subject: Subject, word: Word, table: list[Formula], choices: list[str], role: str) -> Report:
    if not word.text:
        return Report(subject.at(word), "A name is missing beside a comma in this key. Add it, or remove the comma.")
    taken = {each.text for formula in table for each in formula.names}
    free = [name for name in choices if name not in taken]
    meant = free[0] if len(free) == 1 else closest(word.text, free)
    if meant:
        advice = f"Did you mean {quote(meant)}?"
    elif free:
        advice = f"Use one of: {', '.join(free)}."
    else:
        advice = "Remove it."
    message = f"{quote(subject.schema.name.text)} has no {role} {quote(word.text)}. {advice}"
    return Report(subject.at(word), message).replaced_by(meant, safe=False)


def _repeated_names(subject: Subject, table: list[Formula]) -> Reports:
    seen: dict[str, tuple[Word, Formula]] = {}
    for formula in table:
        for word in formula.names:
            first, first_formula = seen.setdefault(word.text, (word, formula))
            if first is not word and word.text in subject.inputs:
                contradicts = formula.is_non_differentiable != first_formula.is_non_differentiable
                message = f"{quote(word.text)} is listed twice in this derivative. Keep one."
                if contradicts:
                    message = f"{quote(word.text)} both has a formula and is `non_differentiable`. Keep one."
                yield Report(subject.at(word), message, ((subject.at(first), "The first."),), accepted=not contradicts)


@rule("reserved-argument-name", ERROR)
def name_of_the_generator(subject: Subject) -> Reports:
    schema = subject.derivative.schema
    for argument in schema.inputs if schema else ():
        if argument.name in ("result", "grad_input_mask"):
            message = f"In a formula, `{argument.name}` is the generator's own variable. Rename this argument, here and in native_functions.yaml."
            yield Report(subject.file.in_schema(subject.derivative, argument.name_span), message)


@rule("output-differentiability", ERROR)
def output_differentiability(subject: Subject) -> Reports:
    """`output_differentiability` has one boolean for each return, or one C++ condition for a single return. An in-place
    variant shares the list unless it has an entry of its own, and its result cannot be `False`.

    Given:
        - func: peaks(Tensor self) -> (Tensor values, Tensor positions)
          dispatch:
            CPU: peaks
          autogen: peaks.out
    Bad:
        - name: peaks(Tensor self) -> (Tensor values, Tensor positions)
          output_differentiability: [True]
          self: peaks_backward(grad, positions)
    Good:
        - name: peaks(Tensor self) -> (Tensor values, Tensor positions)
          output_differentiability: [True, False]
          self: peaks_backward(grad, positions)
    """
    derivative = subject.derivative
    value = derivative.values.get(DIFFERENTIABILITY)
    if value is None:
        return
    key, items = derivative.keys[DIFFERENTIABILITY], items_of(value)
    if not items:
        is_empty = (
            not isinstance(value, Scalar) or value.type == "null" or value.value.lower() in ("false", "no", "0", "")
        )
        # Without `dispatch`, the generator drops an empty value before it looks at it.
        is_dropped = value.type == "null" or (is_empty and "dispatch" not in derivative.values)
        message = f"`{DIFFERENTIABILITY}` takes a list with one boolean for each return, such as `[True, False]`."
        yield Report(subject.file.in_derivative(derivative, visible_span(key, value)), message, accepted=is_dropped)
        return
    if odd := next((item for item in items if item.type != "bool" and (item.type != "str" or len(items) > 1)), None):
        message = "Write `True` or `False`. A C++ condition is possible only for an operator with one return."
        yield Report(subject.at(odd), message, accepted=all(item.type != "str" for item in items))
    if odd is None or odd.type != "str":
        yield from _unfit_flags(subject)


def _unfit_flags(subject: Subject) -> Reports:
    flags, schema = subject.flags or [], subject.schema
    place = subject.at(subject.derivative.values[DIFFERENTIABILITY])
    if len(flags) != len(schema.returns):
        returns = "1 return" if len(schema.returns) == 1 else f"{len(schema.returns)} returns"
        message = (
            f"{quote(schema.name.text)} has {returns}, but this list has {len(flags)}. Write one boolean for each."
        )
        yield Report(place, message, accepted=subject.is_unused)
        return
    if not subject.operators and schema.kind is Kind.INPLACE and not all(flags):
        yield Report(
            place, "The result of an in-place operator cannot be `False` here. Remove this list.", accepted=True
        )
    for variant in subject.generated_for:
        related = ((variant.at_name(), f"The {variant.kind} variant."),)
        if variant.kind is Kind.INPLACE and not all(flags):
            message = "The result of an in-place operator cannot be `False` here, or autograd would miss the write. "
            if variant is not subject.owner:
                message = f"{quote(variant.name)} shares this list, and the result of an in-place operator cannot be `False`. "
            yield Report(place, message + "Give the inputs formulas such as `self: zeros_like(grad)` instead.", related)
            return
        if len(flags) != len(variant.schema.returns):
            message = f"{quote(variant.name)} shares this list, but has another number of returns. Remove the list."
            yield Report(place, message, related)
            return
