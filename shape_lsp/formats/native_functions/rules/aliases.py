"""Alias annotations beyond those of in-place and out variants."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules.inplace import unused_letter
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Family
from shape_lsp.rules.rule import ERROR, Breaks, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema


@rule("mutable-before-self", ERROR, breaks=Breaks.SCHEMA)
def mutable_before_self(entry: Entry, schema: Schema) -> Reports:
    """No argument before `self` is written to.

    Bad:
        - func: track(Tensor(a!) total, Tensor self) -> Tensor
    Good:
        - func: track(Tensor self, Tensor(a!) total) -> Tensor
    """
    if schema.mutated and schema.self_argument and schema.mutated[0].start < schema.self_argument.start:
        argument = schema.mutated[0]
        yield Report(
            entry.in_schema(argument.span),
            f"{quote(argument.name or '')} is written to, so it goes after `self`. Move it.",
        )


@rule("unbound-return-alias", ERROR, breaks=Breaks.SCHEMA)
def unbound_return_alias(entry: Entry, schema: Schema) -> Reports:
    """An annotated return is, or is a view of, an argument with the same letter. Without `!` the generator does not
    check this, which makes it a warning.

    Bad:
        - func: halve(Tensor self) -> Tensor(a!)
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    writable = [each.annotation for each in schema.arguments if each.name == "self" or each in schema.outs]
    for result in schema.returns:
        if result.is_write and result.annotation not in writable:
            message = f"{quote(result.type_span.of(schema.text))} is neither `self` nor an out argument. Annotate one of them alike, or return {quote(result.type.text)}."
            yield Report(entry.in_schema(result.type_span), message).replaced_by(result.type.text, safe=False)
            return
        if result.annotation and not result.is_write and _letters_in(schema).isdisjoint(result.annotation.aliases):
            letter = result.annotation.aliases[0]
            message = f"No argument is in the alias set `{letter}`. Annotate the one that this is a view of, or return {quote(result.type.text)}."
            report = Report(entry.in_schema(result.type_span), message, accepted=True)
            first = next(
                (each for each in schema.arguments[:1] if each.type.text == "Tensor" and not each.annotation), None
            )
            wanted = f"Tensor({letter} -> *)" if result.type.suffixes == ("[]",) else f"Tensor({letter})"
            if first:
                edit = entry.in_schema(first.type_span), wanted
                report = report.fixed_by(f"Write `{wanted} {first.name}`", edit, safe=False)
            yield report
            return


def _letters_in(schema: Schema) -> set[str]:
    annotations = (each.annotation for each in schema.arguments if each.annotation)
    return {letter for annotation in annotations for letter in annotation.aliases + annotation.aliases_after}


@rule("mixed-returns", ERROR, breaks=Breaks.SCHEMA)
def mixed_returns(entry: Entry, schema: Schema) -> Reports:
    """Either every return is written to or none is, and a list that is written to is never returned.

    Bad:
        - func: step(Tensor(a!) self) -> (Tensor(a!), Tensor)
    Good:
        - func: step_(Tensor(a!) self) -> Tensor(a!)
    """
    written = [result for result in schema.returns if result.is_write]
    if written and len(written) < len(schema.returns):
        message = "Either all returns are mutable (`!`) or none is. Stop returning this one."
        yield Report(entry.in_schema(written[0].span), message)
    elif listed := next((result for result in written if result.type.text == "Tensor[]"), None):
        yield Report(entry.in_schema(listed.span), "A list that is written to is not returned. Write `()`.")


def _sharing(schema: Schema) -> list[Argument]:
    """The arguments that one return claims to be, if they are several."""
    for result in schema.returns:
        if result.annotation:
            sharing = [argument for argument in schema.arguments if argument.annotation == result.annotation]
            if len(sharing) > 1:
                return sharing
    return []


def _shared_alias_report(entry: Entry, sharing: list[Argument], accepted: bool) -> Report:
    first, second = sharing[:2]
    assert entry.schema
    own = second.annotated(unused_letter(entry.schema) + "!" if second.is_write else None)
    message = (
        f"A return cannot be both {quote(first.name or '')} and {quote(second.name or '')}. Give each its own letter."
    )
    return Report(
        entry.in_schema(second.type_span),
        message,
        ((entry.in_schema(first.type_span), "The same annotation."),),
        accepted,
    ).replaced_by(own, safe=False)


@rule("shared-alias", ERROR, breaks=Breaks.SCHEMA)
def shared_alias(entry: Entry, schema: Schema) -> Reports:
    """A return aliases at most one argument. The generator checks this only for an operator with a functional and an out
    variant; elsewhere it is a warning.

    Bad:
        - func: bounds.out(Tensor self, *, Tensor(a!) low, Tensor(a!) high) -> (Tensor(a!), Tensor(a!))
    Good:
        - func: bounds.out(Tensor self, *, Tensor(a!) low, Tensor(b!) high) -> (Tensor(a!), Tensor(b!))
    """
    if sharing := _sharing(schema):
        yield _shared_alias_report(entry, sharing, accepted=not any(each in schema.mutated for each in sharing))


@rule("shared-alias", ERROR)
def shared_alias_in_group(family: Family) -> Reports:
    for member in family.written if family.is_group else ():
        if sharing := _sharing(member.schema):
            yield _shared_alias_report(member.entry, sharing, accepted=False)
