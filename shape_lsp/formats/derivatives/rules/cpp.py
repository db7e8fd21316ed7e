"""The C++ of a formula, which the generator pastes unread: its brackets, its names and its calls."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from shape_lsp.formats.derivatives import calls
from shape_lsp.formats.derivatives.derivative import Formula, names_in
from shape_lsp.formats.derivatives.rules.subject import Subject
from shape_lsp.formats.derivatives.variables import BACKWARD_WORDS, FORWARD_WORDS, Variable, variables_in
from shape_lsp.model.cpp.names import function_name, variants_of
from shape_lsp.model.families import Operator
from shape_lsp.rules.rule import ERROR, Related, Report, Reports, rule
from shape_lsp.syntax.cpp.expressions import CLOSERS, Expression, Name
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.syntax.spelling import closest
from shape_lsp.text import Location, Span

#: A search for a similar function takes about 20 ms.
_MAX_SUGGESTIONS = 10
_LANGUAGE = re.compile(
    r"true|false|nullptr|nullopt|this|return|if|else|for|while|switch|throw|new|and|or|not|auto|const|sizeof|decltype"
    r"|void|bool|char|short|int|long|float|double|signed|unsigned|u?int\d+_t|s?size_t|variable_list"
    # Types, constants and macros, which may come from any header.
    r"|[A-Z][a-z]\w+|k[A-Z]\w*|[A-Z][A-Z\d]*_[A-Z\d_]+|[A-Z]{3,}|__\w+"
)
#: These are in the C library too, where they take numbers.
_MATHEMATICS = re.compile(
    r"a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p|b)?|pow|sqrt|cbrt|hypot|erfc?|[lt]gamma|f?abs|ceil|floor|trunc"
    r"|l?l?(round|rint)|fm(od|in|ax|a)|remainder|copysign|nextafter|(ld|fr)exp|is(nan|inf|finite)|signbit|div|m(in|ax)"
)
#: Functions of other headers that PyTorch's formulas call, and those that the generator replaces.
_WELL_KNOWN = ("fmap", "sum_to", "to_args_sizes", "to_args_sizes_symint", "to_args_scalartypes")
#: Members of the standard library's classes, and of Scalar and other small classes, that a formula may call.
_OTHER_MEMBERS = re.compile(
    r"\w*[A-Z]\w*|(get|is|has|sym)_\w+|value(_or)?|size|empty|at|front|back|c?r?(begin|end)|data|vec|get|c_str|count"
    r"|find|substr|compare|length|(starts|ends)_with|real|imag|insert|(push|pop|emplace)_back|reset|test|any|all|none"
)
#: The generator declares these for its own use. A formula can read them, but they are not offered.
_INTERNAL = re.compile(
    r"any_grad_defined|needs_input_grad|grad_inputs|grad_fn|ks|original_selfs?|_any_\w+"
    r"|(?P<stem>\w+?)_(|ix|size_|t_raw|tensor|sym_\w+|args_\w+|options|info|numel|geometry|scalar_type|dim|layout|conjugate)"
)


def _compiled(subject: Subject) -> Iterator[tuple[Formula, list[Formula], Expression]]:
    """The formulas that reach the compiler, each with its table."""
    for table in subject.derivative.tables:
        forward = (
            [] if subject.is_unused else [each for each in subject.forward(table) if each.text not in FORWARD_WORDS]
        )
        for formula in subject.backward(table) + forward:
            yield formula, table, subject.derivative.expressions[formula]


@rule("formula-syntax", ERROR)
def misspelt_word(subject: Subject) -> Reports:
    """A formula has a bracket without its partner, or is nearly `non_differentiable`, `auto_element_wise` or
    `auto_linear`. The generator pastes it into C++, which then does not compile.

    Given:
        - func: square(Tensor self) -> Tensor
          dispatch:
            CPU: square
          autogen: square.out
    Bad:
        - name: square(Tensor self) -> Tensor
          self: 2 * self * grad
          result: auto_elementwise
    Good:
        - name: square(Tensor self) -> Tensor
          self: 2 * self * grad
          result: auto_element_wise
    """
    for formula, table, expression in _compiled(subject):
        text = formula.text.strip()
        if not re.fullmatch(r"[\w -]{8,40}", text) or formula.is_non_differentiable:
            continue
        variables = variables_in(formula, table, subject.schema)
        if any(name.text in variables for name in expression.names):
            continue
        meant = closest(text, [*BACKWARD_WORDS, *FORWARD_WORDS])
        place = subject.in_formula(formula, Span(0, len(text)).shift(formula.text.index(text)))
        if meant in FORWARD_WORDS and formula.names[0].text in subject.inputs:
            message = (
                f"`{meant}` is a forward formula, so its key is a result. An argument needs C++ that reads `grad`."
            )
            yield Report(place, message)
        elif meant == text:
            yield Report(
                place, f"`{meant}` counts only without spaces or a line end around it. Write it beside the key."
            )
        elif meant:
            yield Report(place, f"{quote(text)} means nothing here. Did you mean `{meant}`?").replaced_by(
                meant, safe=False
            )


@rule("formula-syntax", ERROR)
def unmatched_bracket(subject: Subject) -> Reports:
    for formula, _, expression in _compiled(subject):
        if bracket := expression.stray:
            opener = next(key for key, closer in CLOSERS.items() if closer == bracket.text)
            message = (
                f"This `{bracket.text}` closes no `{opener}`. Remove it, or add the bracket that is missing before it."
            )
        elif bracket := expression.unclosed:
            message = f"This `{bracket.text}` is never closed. Add a `{CLOSERS[bracket.text]}`."
        else:
            continue
        yield Report(subject.in_formula(formula, bracket.span), message)


@rule("unknown-formula-name", ERROR)
def unknown_variable(subject: Subject) -> Reports:
    """A formula uses a name that is no argument, result, variable of the generator, operator or helper of
    FunctionsManual.h. Without that header, functions are not looked up. It is an error once PyTorch's other headers
    are at hand and do not declare the name either, and a warning otherwise.

    Given:
        - func: scale(Tensor self, float factor) -> Tensor
          dispatch:
            CPU: scale
          autogen: scale.out
    Bad:
        - name: scale(Tensor self, float factor) -> Tensor
          self: grad * factr
    Good:
        - name: scale(Tensor self, float factor) -> Tensor
          self: grad * factor
    """
    around = subject.surroundings
    for formula, table, expression in _compiled(subject):
        if expression.may_declare:
            continue
        variables = variables_in(formula, table, subject.schema)
        free = (each for each in expression.names if not (each.is_called or each.is_member or each.scope))
        for name in _first_of_each(each for each in free if each.text not in variables and not each.is_template):
            text, internal = name.text, _INTERNAL.fullmatch(name.text)
            if _LANGUAGE.fullmatch(text) or (internal and internal["stem"] in (None, *variables)):
                continue
            if around.helpers(text) or any(text in header.other_names for header in around.headers):
                continue
            is_declared = subject.is_declared_elsewhere(text) if around.headers else None
            if not is_declared:
                advice, meant = _advice_on_variable(subject, text, formula, variables)
                report = Report(
                    subject.in_formula(formula, name.span), f"{quote(text)} is not known in this formula. {advice}"
                )
                yield report._replace(accepted=is_declared is None).replaced_by(meant, safe=False)


def _advice_on_variable(
    subject: Subject, name: str, formula: Formula, variables: dict[str, Variable]
) -> tuple[str, str | None]:
    """With the name that is meant, if there is one."""
    stem, is_backward = name[:-2], formula.names[0].text in subject.inputs
    if name.endswith(("_p", "_t")) and stem in names_in(subject.schema):
        if is_backward:
            return f"Only a forward formula has values and tangents. Here it is {quote(stem)}.", None
        return (
            f"Only an argument with a backward formula has a value and a tangent. Add one, or read {quote(stem)}.",
            None,
        )
    if name in ("grad", "grads"):
        return "A forward formula has no gradients. Use an input's tangent, such as `self_t`.", None
    if name == "grad_input_mask":
        return "Only a backward formula for several arguments has it. Remove it.", None
    meant = closest(name, variables)
    return f"Did you mean {quote(meant)}?" if meant else "Use an argument or a result of the schema.", meant


def _first_of_each(names: Iterable[Name]) -> list[Name]:
    first: dict[tuple[str, bool], Name] = {}
    for name in names:
        first.setdefault((name.text, name.is_member), name)
    return list(first.values())


def _calls(subject: Subject) -> Iterator[tuple[Formula, list[Name]]]:
    """Those that can only mean an operator, a helper, or a function or member that PyTorch writes by hand."""
    operators = subject.operators
    for formula, _, expression in _compiled(subject) if operators else ():
        own = {each.text for each in expression.names if expression.may_declare and not each.is_called}
        found = [each for each in expression.names if calls.may_call_operator(each, subject.schema)]
        yield formula, [each for each in found if each.text not in own]


def _is_plain(call: Name) -> bool:
    return not (call.is_member or call.scope)


@rule("unknown-formula-name", ERROR)
def unknown_function(subject: Subject) -> Reports:
    around, operators = subject.surroundings, subject.operators
    if not (operators and around.headers):
        return
    for formula, found in _calls(subject):
        for call in _first_of_each(each for each in found if _is_unknown(subject, each)):
            is_declared: bool | None = False
            if not call.is_member:
                is_declared = subject.is_declared_elsewhere(call.text)
            elif not calls.is_on_tensor(call, subject.schema, operators):
                is_declared = bool(_OTHER_MEMBERS.fullmatch(call.text)) or subject.may_be_member(call.text) or None
            if not (is_declared or subject.may_be_hidden(calls.operator_name(call))):
                report = _unknown_function_report(subject, call, subject.in_formula(formula, call.span))
                yield report._replace(accepted=is_declared is None)


def _is_unknown(subject: Subject, call: Name) -> bool:
    around, operators, text = subject.surroundings, subject.operators, call.text
    assert operators
    if calls.overloads_called(call, operators) or _LANGUAGE.fullmatch(text):
        return False
    if call.is_member:
        # The generator replaces `sym_blocksize`.
        return bool(around.tensor_headers) and text != "sym_blocksize" and not around.is_tensor_member(text)
    if text in _WELL_KNOWN:
        return False
    return bool(call.scope) or not (
        around.helpers(text) or _MATHEMATICS.fullmatch(text) or any(text in each.other_names for each in around.headers)
    )


def _unknown_function_report(subject: Subject, call: Name, place: Location) -> Report:
    around, operators, text = subject.surroundings, subject.operators, call.text
    assert operators
    if call.scope and around.helpers(text):
        return Report(place, f"{quote(text)} is a helper, which is not in `at::`. Leave the namespace out.")
    name, variant = calls.operator_name(call), "method" if call.is_member else "function"
    if namesakes := operators.overloads(OperatorName(name)):
        advice = f"Add `{variant}` to its `variants`, or call it the other way."
        if any(variant in variants_of(each) for each in namesakes):
            advice = f"Call {quote(function_name(namesakes[0].schema))}."
        related = ((namesakes[0].at_name(), "The operator."),)
        return Report(place, f"{quote(name)} has no C++ {variant} {quote(text)}. {advice}", related)
    around.misses += 1
    helpers = [each for header in around.headers for each in header.helpers] if _is_plain(call) else []
    meant = closest(text, [*operators.names(), *helpers]) if around.misses <= _MAX_SUGGESTIONS else None
    message = f"There is no operator {quote(text)}" + (", and no such helper in FunctionsManual.h." if helpers else ".")
    # No fix: a function with a similar name computes something else.
    return Report(
        place, f"{message} Declare it, or change the formula." + (f" The nearest is {quote(meant)}." if meant else "")
    )


@rule("formula-arguments", ERROR)
def wrong_count_of_arguments(subject: Subject) -> Reports:
    """A formula calls an operator or a helper with a number of arguments that none of its overloads takes. Their types
    are not checked. Where the object of a method may be something else than a tensor, it is a warning.

    Given:
        - func: scale(Tensor self, float factor, bool exact) -> Tensor
          dispatch:
            CPU: scale
          autogen: scale.out
    Bad:
        - name: scale(Tensor self, float factor, bool exact) -> Tensor
          self: at::scale(grad, factor)
    Good:
        - name: scale(Tensor self, float factor, bool exact) -> Tensor
          self: at::scale(grad, factor, exact)
    """
    around, operators = subject.surroundings, subject.operators
    for formula, found in _calls(subject):
        assert operators
        for call in found:
            if _is_plain(call) and (not around.headers or _MATHEMATICS.fullmatch(call.text)):
                continue
            overloads = calls.overloads_called(call, operators)
            helpers = around.helpers(call.text) if _is_plain(call) else []
            counts = {count for each in overloads for count in calls.argument_counts(call, each)}
            counts.update(*(each.counts for each in helpers))
            if not counts or call.arguments is None or call.arguments in counts:
                continue
            if (is_proved := _is_mismatch_proved(subject, call, overloads)) is None:
                continue
            related: Related = (
                *((each.at_name(), f"The schema is {quote(each.schema.text)}.") for each in overloads),
                *((each.location, "The helper.") for each in helpers),
            )
            role = "the method " if call.is_member else ""
            message = f"This call has {_arguments([call.arguments])}, but {role}{quote(call.text)} takes {_arguments(sorted(counts))}."
            yield Report(subject.in_formula(formula, call.span), f"{message} Change the call.", related, not is_proved)


def _is_mismatch_proved(subject: Subject, call: Name, overloads: list[Operator]) -> bool | None:
    """None if the call may well mean something else."""
    assert subject.operators
    if calls.has_handwritten_overloads(overloads) or subject.may_be_hidden(calls.operator_name(call)):
        return None
    if not call.is_member:
        return None if subject.is_declared_elsewhere(call.text) and not overloads else True
    if calls.is_on_tensor(call, subject.schema, subject.operators):
        return True
    return None if call.text in calls.SHARED_MEMBERS else False


def _arguments(counts: list[int]) -> str:
    if len(counts) > 2 and counts[-1] - counts[0] == len(counts) - 1:
        return f"{counts[0]} to {counts[-1]} arguments"
    return " or ".join(map(str, counts)) + (" argument" if counts == [1] else " arguments")
