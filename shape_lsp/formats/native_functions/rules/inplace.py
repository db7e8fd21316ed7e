"""In-place operators: `self` exists, is written to, and is what is returned."""

from __future__ import annotations

from shape_lsp.model.entry import Entry
from shape_lsp.rules.rule import ERROR, Breaks, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import ALIAS_LETTERS, Argument, Schema
from shape_lsp.text import Span


def write_annotation(schema: Schema, argument: Argument) -> str:
    """The annotation to suggest: the argument's own letter, that of a return without an argument, or an unused one."""
    if argument.annotation:
        return argument.annotation.aliases[0] + "!"
    return unused_letter(schema) + "!"


def unused_letter(schema: Schema) -> str:
    taken = {each.annotation.aliases[0] for each in schema.arguments if each.annotation}
    returned = [result.annotation.aliases[0] for result in schema.returns if result.annotation]
    return next((letter for letter in [*returned, *ALIAS_LETTERS] if letter not in taken), "a")


@rule("inplace-with-out", ERROR, breaks=Breaks.SCHEMA)
def inplace_with_out(entry: Entry, schema: Schema) -> Reports:
    """An operator is in-place or has out arguments, never both.

    Bad:
        - func: halve_.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    Good:
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    if schema.name.is_inplace and schema.outs:
        message = f"The name says in-place, but {quote(schema.outs[0].name or '')} is an out argument. Name it {quote(schema.name.base)}, or remove the out argument."
        yield Report(
            entry.at_name(), message, ((entry.in_schema(schema.outs[0].span), "The out argument."),)
        ).replaced_by(schema.name.base + schema.name.text[len(schema.name.name) :], safe=False)


@rule("inplace-without-self", ERROR, breaks=Breaks.SCHEMA)
def inplace_without_self(entry: Entry, schema: Schema) -> Reports:
    """A name that ends in `_` promises to write to a positional argument named `self`.

    Bad:
        - func: halve_(Tensor(a!) input) -> Tensor(a!)
    Good:
        - func: halve_(Tensor(a!) self) -> Tensor(a!)
    """
    if schema.name.is_inplace and schema.self_argument is None:
        tensors = schema.mutated or [each for each in schema.positional if each.type.base == "Tensor"]
        if tensors:
            message = f"An in-place operator writes to `self`. Rename {quote(tensors[0].name or '')} to `self`."
            yield Report(entry.in_schema(tensors[0].name_span), message).replaced_by("self", safe=False)
        else:
            yield Report(
                entry.at_name(), "An in-place operator writes to `self`. Start its arguments with `Tensor(a!) self`."
            )


@rule("inplace-self-not-mutable", ERROR, breaks=Breaks.SCHEMA)
def inplace_self_not_mutable(entry: Entry, schema: Schema) -> Reports:
    """The `self` of an in-place operator is annotated as written to.

    Bad:
        - func: halve_(Tensor self) -> Tensor(a!)
    Good:
        - func: halve_(Tensor(a!) self) -> Tensor(a!)
    """
    target = schema.self_argument
    if schema.name.is_inplace and target and not target.is_write:
        annotation = write_annotation(schema, target)
        wanted = target.annotated(annotation) if target.type.base == "Tensor" else f"Tensor({annotation})"
        message = f"An in-place operator writes to `self`. Write `{wanted} self`"
        if not target.type.suffixes and [result.type_span.of(schema.text) for result in schema.returns] != [wanted]:
            message += f", and return `{wanted}`"
        # Unless the returns agree with the name, it may be the `_` that is wrong.
        returns = [result.type_span.of(schema.text) for result in schema.returns]
        is_certain = (target.type.text, returns) in (("Tensor", [wanted]), ("Tensor[]", []))
        yield Report(entry.in_schema(target.type_span), message + ".").replaced_by(wanted, safe=is_certain)


@rule("inplace-return-mismatch", ERROR, breaks=Breaks.SCHEMA)
def inplace_return_mismatch(entry: Entry, schema: Schema) -> Reports:
    """An in-place operator returns exactly its `self`; if that is a list, it returns nothing.

    Bad:
        - func: halve_(Tensor(a!) self) -> Tensor
    Good:
        - func: halve_(Tensor(a!) self) -> Tensor(a!)
    """
    target = schema.self_argument
    if not (schema.name.is_inplace and target and target.is_write):
        return
    related = ((entry.in_schema(target.span), "`self` is declared here."),)
    if target.type.text != "Tensor":
        if schema.returns:
            message = f"An in-place operator on {quote(target.type.text)} returns nothing. Write `()`."
            is_certain = [result.type for result in schema.returns] == [target.type]
            yield Report(entry.in_schema(schema.returns_span), message, related).replaced_by("()", safe=is_certain)
    elif [(result.annotation, result.type.text) for result in schema.returns] != [(target.annotation, "Tensor")]:
        span = schema.returns[0].type_span if len(schema.returns) == 1 else schema.returns_span
        message = (
            f"An in-place operator returns its `self` and nothing else. Write `{target.type_span.of(schema.text)}`."
        )
        is_optional = [(result.annotation, result.type.text) for result in schema.returns] == [
            (target.annotation, "Tensor?")
        ]
        yield Report(entry.in_schema(span), message, related, accepted=is_optional).replaced_by(
            target.type_span.of(schema.text), safe=[result.type.text for result in schema.returns] == ["Tensor"]
        )


def lacks_underscore(schema: Schema) -> bool:
    target = schema.self_argument
    if schema.name.is_inplace or schema.outs or not (target and target.is_write):
        return False
    return [result.annotation for result in schema.returns] == [target.annotation]


@rule("inplace-name-missing", ERROR, breaks=Breaks.SCHEMA)
def inplace_name_missing(entry: Entry, schema: Schema) -> Reports:
    """An operator writes to `self` and returns it, but its name lacks the `_`. The generator takes it for a functional
    operator; where no other rule trips over that, it is a warning.

    Bad:
        - func: halve(Tensor(a!) self) -> Tensor(a!)
    Good:
        - func: halve_(Tensor(a!) self) -> Tensor(a!)
    """
    if lacks_underscore(schema):
        span = Span(0, len(schema.name.name)).shift(schema.name_span.start)
        message = f"This writes to `self` and returns it, so it is in-place. Name it {quote(schema.name.name + '_')}."
        yield Report(entry.in_schema(span), message, accepted="inplace_view" not in entry.tags).replaced_by(
            schema.name.name + "_", safe=False
        )
