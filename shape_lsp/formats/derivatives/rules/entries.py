"""An entry of derivatives.yaml as a whole: its form, and the operator that its schema names."""

from __future__ import annotations

from shape_lsp.formats.derivatives.derivative import DIFFERENTIABILITY, names_in, schema_to_repeat
from shape_lsp.formats.derivatives.inheritance import owner_of
from shape_lsp.formats.derivatives.rules.subject import Subject
from shape_lsp.formats.name_rules import is_unknown, unknown_operator_report
from shape_lsp.formats.native_functions.rules.legacy_types import replacement_default
from shape_lsp.model.difference import Difference, Parameter, Parameters, parameter_difference
from shape_lsp.model.families import Operator
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.spelling import closest, did_you_mean
from shape_lsp.syntax.yaml.nodes import Node, pairs_of, string_of, visible_span
from shape_lsp.syntax.yaml.rewriting import rewrite_scalar
from shape_lsp.text import Span

# Keys of the dispatcher that stand for no backend's autograd.
_NOT_PER_BACKEND = ("Autograd", "AutogradOther", "AutogradFunctionality")


@rule("missing-key", ERROR)
def missing_key(subject: Subject) -> Reports:
    """A key that the generator needs is absent: `name` in a derivative, `backend` or `cpp_namespace` in a backend file,
    `op` or `func` in an ExecuTorch entry.

    Given:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve
          autogen: halve.out
    Bad:
        backend: XLA
        supported:
          - halve
    Good:
        backend: XLA
        cpp_namespace: torch_xla
        supported:
          - halve
    """
    derivative = subject.derivative
    if "name" in derivative.values:
        return
    for key, value in derivative.pairs:
        if closest(string_of(key) or "", ["name"]) or ") -> " in (string_of(value) or ""):
            yield Report(subject.at(key), "The schema goes under `name`.").replaced_by("name", safe=False)
            return
    first = derivative.pairs[0][0] if derivative.pairs else derivative.node
    yield Report(subject.at(first), "This entry has no `name` key. Start it with `- name: ` and the schema.")


@rule("wrong-value-type", ERROR)
def wrong_type_in_derivative(subject: Subject) -> Reports:
    derivative = subject.derivative
    values = derivative.values
    wrong: list[tuple[Node, Node, str]] = []
    if "name" in values and not derivative.name:
        wrong.append((derivative.keys["name"], values["name"], "`name` takes the schema as one string."))
    if "dispatch" in values:
        tables = [(derivative.keys["dispatch"], values["dispatch"]), *pairs_of(values["dispatch"])]
        message = "`dispatch` maps `Default` and autograd keys to formulas. Indent those below it."
        wrong += [(key, value, message) for key, value in tables if value.type != "mapping"]
    for key, value, message in wrong:
        yield Report(subject.file.in_derivative(derivative, visible_span(key, value)), message)


@rule("wrong-value-type", ERROR)
def formula_is_no_string(subject: Subject) -> Reports:
    derivative = subject.derivative
    for table in derivative.tables:
        for formula in table:
            key, value = formula.key, formula.value
            if value.type == "list" and key.value == DIFFERENTIABILITY:
                yield Report(subject.at(key), f"`{DIFFERENTIABILITY}` goes beside `dispatch`, not inside it.")
            elif value.type == "list" and closest(key.value, [DIFFERENTIABILITY]):
                report = Report(subject.at(key), f"A formula is a string. Did you mean `{DIFFERENTIABILITY}`?")
                yield report.replaced_by(DIFFERENTIABILITY, safe=False)
            elif value.type != "str":
                # The generator reads a forward formula only to look for the inputs that have a backward one.
                is_unread = (
                    bool(derivative.schema) and formula in subject.forward(table) and not subject.backward(table)
                )
                place = subject.file.in_derivative(derivative, visible_span(key, value))
                yield Report(place, "A formula is a string: C++, or `non_differentiable`.", accepted=is_unread)


@rule("unknown-dispatch-key", ERROR)
def unknown_autograd_key(subject: Subject) -> Reports:
    for key, _ in pairs_of(subject.derivative.values.get("dispatch")):
        names = subject.file.release.dispatch_key_names
        allowed = ["Default", *(each for each in names if each.startswith("Autograd") and each not in _NOT_PER_BACKEND)]
        name = string_of(key) or ""
        if name not in allowed:
            meant = f"Autograd{name}" if f"Autograd{name}" in allowed else closest(name, allowed)
            message = f"A derivative is for `Default` or for one backend's autograd key, such as `AutogradCUDA`; {quote(name)} is neither."
            advice = f" {did_you_mean(meant, allowed)}" if meant else ""
            yield Report(subject.at(key), message + advice).replaced_by(meant, safe=False)


def _after_name(schema: Schema) -> str:
    """The arguments and returns."""
    return schema.text[schema.name_span.end :]


def _is_declared(operator: Operator) -> bool:
    """Not a variant that the generator would make up because a family has drifted apart."""
    return not operator.is_generated or any(word.text == operator.name for word in operator.entry.autogen)


def _parameters(schema: Schema) -> Parameters:
    return [
        (Parameter(each.name, each.type.text, each.default, each in schema.keyword_only), each)
        for each in schema.arguments
    ]


def _difference(schema: Schema, operator: Operator) -> Difference:
    native = operator.schema
    if schema.problems:
        return Difference(schema.problems[0].span, native.name_span, schema.problems[0].message)
    if schema.namespace:
        return Difference(Span(0, schema.name_span.start), native.name_span, "Leave the namespace out.")
    if found := parameter_difference(schema, _parameters(schema), native, _parameters(native)):
        return found
    for ours, theirs in zip(schema.arguments, native.arguments, strict=False):
        if ours.text != theirs.text:
            return Difference(ours.span, theirs.span, f"There, this argument is {quote(theirs.text)}.")
    returns = quote(native.returns_span.of(native.text))
    return Difference(schema.returns_span, native.returns_span, f"There, the returns are {returns}.")


@rule("derivative-mismatch", ERROR)
def derivative_mismatch(subject: Subject) -> Reports:
    """The schema of a derivative differs from the one in native_functions.yaml. The generator compares them as text, so
    defaults, annotations and the names of returns count too.

    Given:
        - func: scale(Tensor self, float factor=2) -> Tensor
          dispatch:
            CPU: scale
          autogen: scale.out
    Bad:
        - name: scale(Tensor self, float factor) -> Tensor
          self: grad * factor
    Good:
        - name: scale(Tensor self, float factor=2) -> Tensor
          self: grad * factor
    """
    derivative, file, operators = subject.derivative, subject.file, subject.operators
    schema, scalar = derivative.schema, derivative.name
    operator = operators.find(schema.name.text) if operators and schema else None
    if not (schema and scalar and operators and operator):
        return
    # A schema that is broken in native_functions.yaml has its error there. Neither it nor a stand-in is a model.
    if not operator.entry.is_readable() or (operator.is_generated and operators.may_hide(schema.name)):
        return
    wanted = schema_to_repeat(operator.schema)
    if scalar.value == wanted:
        if subject.owner is None:
            message = (
                f"A derivative belongs to the functional or in-place variant, and {quote(operator.name)} has neither."
            )
            yield Report(file.at_name(derivative), message)
        return

    overloads = operators.group(schema.name.base).operators
    twins = (each for each in overloads if _after_name(each.schema) == _after_name(schema))
    others = (each for each in twins if each.name != operator.name and each.kind is operator.kind)
    if twin := next(filter(_is_declared, others), None):
        message = f"These are the arguments of {quote(twin.name)}, not of {quote(operator.name)}. Use that name."
        report = Report(file.at_name(derivative), message, ((twin.at_name(), "The overload with these arguments."),))
        yield report.replaced_by(twin.name, safe=False)
        return

    difference = _difference(schema, operator)
    message = f"This differs from the schema in {operators.document.path.name}. {difference.message}"
    related = ((operator.at(difference.other_span), f"The schema is {quote(wanted)}."),)
    report = Report(file.in_schema(derivative, difference.span), message, related)
    if scalar.source and not derivative.chunk.parsed.uses_anchors:
        span, text = rewrite_scalar(scalar, wanted)
        # With other names, the keys and formulas may have to change too.
        keeps_names = names_in(schema) <= names_in(operator.schema)
        is_native_wrong = any(map(replacement_default, operator.schema.arguments))
        report = report.fixed_by(
            "Copy the native schema",
            (file.in_derivative(derivative, span), text),
            safe=keeps_names and not is_native_wrong,
        )
    yield report


@rule("unknown-operator", ERROR)
def derivative_of_nothing(subject: Subject) -> Reports:
    derivative, operators, schema = subject.derivative, subject.operators, subject.derivative.schema
    if not (schema and operators and is_unknown(schema.name.text, operators)) or schema.problems:
        return
    place = subject.file.at_name(derivative)
    namesakes = [
        each for each in operators.group(schema.name.base).operators if each.schema.name.name == schema.name.name
    ]
    if meant := next((each for each in namesakes if _after_name(each.schema) == _after_name(schema)), None):
        message = f"There is no operator {quote(schema.name.text)}. These are the arguments of {quote(meant.name)}."
        report = Report(place, message, ((meant.at_name(), "The operator."),))
        yield report.replaced_by(meant.name, safe=True)
    else:
        yield unknown_operator_report(schema.name.text, place, operators, subject.earlier_misses)


@rule("schema-syntax", ERROR)
def unreadable_derivative(subject: Subject) -> Reports:
    """Where the operator is known, `derivative-mismatch` says this, and has the fix."""
    schema = subject.derivative.schema
    if schema and schema.problems and not (subject.operators and subject.operators.find(schema.name.text)):
        problem = schema.problems[0]
        yield Report(subject.file.in_schema(subject.derivative, problem.span), problem.message)


@rule("duplicate-derivative", WARNING)
def duplicate_derivative(subject: Subject) -> Reports:
    """An operator has two entries in derivatives.yaml. The generator silently uses the later one.

    Given:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve
          autogen: halve.out
    Bad:
        - name: halve(Tensor self) -> Tensor
          self: grad / 2
        - name: halve(Tensor self) -> Tensor
          self: grad * 0.5
    Good:
        - name: halve(Tensor self) -> Tensor
          self: grad / 2
    """
    derivative, file, operators, schema = subject.derivative, subject.file, subject.operators, subject.derivative.schema
    if schema is None or (operators and not subject.owner):
        return
    namesakes = file.by_base[schema.name.base]
    for earlier in namesakes[: namesakes.index(derivative)]:
        is_repeat = earlier.schema and earlier.schema.text == schema.text
        is_variant = earlier.schema and earlier.schema.name != schema.name
        if is_repeat or (is_variant and operators and owner_of(earlier, operators) is subject.owner):
            message = f"{quote(subject.schema.name.text)} already has a derivative, which this one replaces. Keep one."
            yield Report(file.at_name(derivative), message, ((file.at_name(earlier), "The first."),))
            return


@rule("derivative-of-composite", ERROR)
def derivative_of_composite(subject: Subject) -> Reports:
    """An operator has a formula, but only a CompositeImplicitAutograd kernel, which is what no `dispatch` means. The
    in-place and out variants share the formula, so they need kernels too.

    Given:
        - func: halve(Tensor self) -> Tensor
        - func: third(Tensor self) -> Tensor
          dispatch:
            CompositeExplicitAutograd: third
          autogen: third.out
    Bad:
        - name: halve(Tensor self) -> Tensor
          self: grad / 2
    Good:
        - name: third(Tensor self) -> Tensor
          self: grad / 3
    """
    if composite := next((each for each in subject.generated_for if each.is_only_composite), None):
        sharing = "" if composite is subject.owner else ", which shares this formula,"
        message = (
            f"{quote(composite.name)}{sharing} is CompositeImplicitAutograd, so it cannot have a formula. Give it a "
            "kernel under `dispatch`, such as CompositeExplicitAutograd, or remove this entry."
        )
        related = ((composite.at_name(), "The composite operator."),)
        yield Report(subject.file.at_name(subject.derivative), message, related)
