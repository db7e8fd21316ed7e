"""What a backward formula makes the generator save. It finds that by searching the text, and so do these checks."""

from __future__ import annotations

import re

from shape_lsp.formats.derivatives.derivative import Formula
from shape_lsp.formats.derivatives.inheritance import is_exempt
from shape_lsp.formats.derivatives.rules.subject import Subject
from shape_lsp.formats.derivatives.variables import any_use, result_names, saved_use
from shape_lsp.model.release import Release
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.text import Span

_CONCRETE_SIZE = re.compile(r"(?:\.|->)(sizes(?=\(\))|strides(?=\(\))|size(?=\(-?\d+\)))")
#: The lists that own their items in C++, or that the generator copies. Any other is only borrowed from the caller.
_SAVED_LISTS = re.compile(r"(int|SymInt|Dimname|Tensor|bool)\[\d*\]\??|(Tensor\?|Scalar)\[\d*\]|float\[\d*\]\?")


def _backward(subject: Subject) -> list[Formula]:
    return [formula for table in subject.derivative.tables for formula in subject.backward(table)]


def strides_of(name: str, formula: Formula, release: Release) -> Span | None:
    """Where a formula reads the strides of a variable."""
    method = "sym_strides" if release.formulas_need_symint else "strides"
    match = re.search(rf"{re.escape(name)}.{method}\(\)", formula.text) if method in formula.text else None
    return Span(*match.span()) if match else None


@rule("derivative-formula", ERROR)
def concrete_size(subject: Subject) -> Reports:
    for formula in _backward(subject) if subject.release.formulas_need_symint else ():
        for match in _CONCRETE_SIZE.finditer(formula.text):
            message = f"A backward formula has to work with symbolic shapes. Write `sym_{match[1]}` for `{match[1]}`."
            # The function that gets the result may have to become its `_symint` form.
            yield Report(subject.in_formula(formula, Span(*match.span(1))), message).replaced_by(
                f"sym_{match[1]}", safe=False
            )


@rule("derivative-formula", ERROR)
def saved_strides(subject: Subject) -> Reports:
    inplace = next((each for each in subject.served if each.kind is Kind.INPLACE), None)
    for formula in _backward(subject):
        for name in (*subject.inputs, *result_names(subject.schema)):
            if not (span := strides_of(name, formula, subject.release)):
                continue
            place = subject.in_formula(formula, span)
            if [word.text for word in formula.names] != [name]:
                message = f"The strides of {quote(name)} can be read only in a formula for {quote(name)} alone."
                yield Report(place, f"{message} Pass the tensor itself to a helper.")
                break
            if name == "self" and inplace:
                message = f"{quote(inplace.name)} gets this formula, and an in-place operator cannot save the strides of `self`."
                advice = (
                    "Do without them." if inplace is subject.owner else "Give it an entry of its own, without them."
                )
                yield Report(place, f"{message} {advice}", ((inplace.at_name(), "The in-place variant."),))


@rule("derivative-formula", ERROR)
def saved_borrowed_list(subject: Subject) -> Reports:
    schema, formulas = subject.schema, _backward(subject)
    for name, argument in subject.inputs.items():
        if argument and "[" in argument.type.text and not _SAVED_LISTS.fullmatch(argument.type.text):
            is_floats = re.fullmatch(r"float\[\d*\]", argument.type.text)
            advice = (
                f"Declare it as `{argument.type.text}?`, which is copied."
                if is_floats
                else "Change its type, or do without it."
            )
            message = f"A {quote(argument.type.text)} is only borrowed from the caller, so it cannot be saved for the backward pass."
            yield from _first_saved(subject, formulas, name, f"{message} {advice}")
    if subject.release.foreach_follows_formulas and not schema.name.base.startswith("_foreach_"):
        for name, result in zip(result_names(schema), schema.returns, strict=True):
            if re.fullmatch(r"Tensor\[\d*\]", result.type.text) and name not in subject.inputs:
                message = "Only a `_foreach_` operator can save a list of results. Compute this from the arguments and `grads`."
                yield from _first_saved(subject, formulas, name, message)


def _first_saved(subject: Subject, formulas: list[Formula], name: str, message: str) -> Reports:
    for formula in formulas:
        if use := saved_use(formula, name):
            yield Report(subject.in_formula(formula, Span(*use.span())), message)
            return


@rule("derivative-formula", ERROR)
def self_in_generated_variant(subject: Subject) -> Reports:
    """The generator looks for the letters `self` in the name of whatever is saved."""
    heirs = (each for each in subject.served if each.is_generated and each is not subject.owner)
    heir = next(heirs, None) if subject.schema.kind is not Kind.FUNCTIONAL else None
    for formula in _backward(subject) if heir else ():
        for name in subject.inputs:
            if heir and "self" in name and (use := any_use(formula, name)):
                message = (
                    f"The generated {quote(heir.name)} would take over this formula, and then it cannot read {quote(name)}. "
                    f"Give {quote(heir.name)} an entry of its own."
                )
                yield Report(
                    subject.in_formula(formula, Span(*use.span())), message, ((heir.at_name(), "The variant."),)
                )
                return


@rule("derivative-formula", ERROR)
def formula_of_exempt_operator(subject: Subject) -> Reports:
    formulas = _backward(subject)
    for variant in subject.generated_for if formulas else ():
        if variant.schema.returns and is_exempt(variant.schema, subject.surroundings.tables):
            message = (
                f"{quote(variant.name)} is listed in `DONT_REQUIRE_DERIVATIVE` of gen_variable_type.py, so this formula "
                "would never run. Remove one of the two."
            )
            yield Report(subject.at(formulas[0].key), message, ((variant.at_name(), "The operator."),))
            return
