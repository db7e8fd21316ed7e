"""Out arguments: keyword-only, written to, last, and matched one by one with the returns."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.formats.native_functions.rules.edits import remove_key, set_arguments, texts_of
from shape_lsp.formats.native_functions.rules.inplace import write_annotation
from shape_lsp.formats.native_functions.rules.keys import function_only
from shape_lsp.model.entry import Entry
from shape_lsp.rules.engine import Result
from shape_lsp.rules.rule import ERROR, Breaks, Dialect, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema, is_scratch


def _unbound_writes(schema: Schema) -> list[Argument]:
    """The returns that are marked as written to, but that no argument is."""
    annotations = [argument.annotation for argument in schema.arguments]
    return [result for result in schema.returns if result.is_write and result.annotation not in annotations]


@rule("out-not-keyword-only", ERROR, dialect=Dialect.BOTH, breaks=Breaks.SCHEMA)
def out_not_keyword_only(entry: Entry, schema: Schema) -> Reports:
    """An argument that is written to and returned is an out argument, and stands after `*`.

    Bad:
        - func: halve.out(Tensor self, Tensor(a!) out) -> Tensor(a!)
    Good:
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    returned = [result.annotation for result in schema.returns]
    outs = [argument for argument in schema.mutated if argument.annotation in returned]
    for argument in outs[:1] if not schema.name.is_inplace else ():
        is_last = all(each.is_write for each in schema.positional[schema.positional.index(argument) :])
        advice = (
            "Put `*, ` before it." if is_last and not schema.keyword_only else "Move it behind the `*`, to the end."
        )
        message = f"{quote(argument.name or '')} is written to and returned, so it is an out argument, which is keyword-only. {advice}"
        yield Report(
            entry.in_schema(argument.span),
            message,
            accepted=entry.release.is_legacy,
            fix=set_arguments(
                entry,
                schema,
                texts_of(each for each in schema.positional if each not in outs),
                texts_of([*schema.keyword_only, *outs]),
                safe=is_last,
            ),
        )


def with_star_as_in(variants: Iterable[Entry], entry: Entry, result: Result) -> Result:
    """Where the `*` is missing altogether, it goes where another variant has it, which may be before further arguments."""
    schema, fix = entry.schema, result.report.fix
    if not (result.check is out_not_keyword_only and schema and fix and fix.is_safe) or schema.keyword_only:
        return result
    names = [each.name for each in schema.positional if each not in schema.mutated]
    for other in (each.schema for each in variants if each.schema and each.schema.name.base == schema.name.base):
        keywords = other.shared_keywords()
        if keywords and [each.name for each in other.positional + keywords] == names:
            texts, star = texts_of(schema.positional), len(other.positional)
            fix = set_arguments(entry, schema, texts[:star], texts[star:], safe=True)
            message = f"An out argument is keyword-only. Put `*, ` before {quote(keywords[0].name or '')}, as in {quote(other.name.text)}."
            return result._replace(report=result.report._replace(message=message, fix=fix))
    return result


def is_written_as_in_cpp(schema: Schema) -> bool:
    """It is named as an out variant and ends in `Tensor out`, with neither `*` nor an annotation."""
    last = schema.positional[-1].text if schema.positional and not schema.keyword_only else ""
    return (
        last == "Tensor out"
        and schema.name.has_out_overload
        and texts_of(schema.returns) == ["Tensor"]
        and "Tensor(" not in schema.text
    )


@rule("out-not-keyword-only", ERROR, breaks=Breaks.SCHEMA)
def out_as_in_cpp(entry: Entry, schema: Schema) -> Reports:
    if not schema.name.is_inplace and is_written_as_in_cpp(schema):
        place = entry.in_schema(schema.positional[-1].span)
        message = "An out argument is keyword-only and written to. Write `*, Tensor(a!) out`, and return `Tensor(a!)`."
        edits = (place, "*, Tensor(a!) out"), (entry.in_schema(schema.returns_span), "Tensor(a!)")
        yield Report(place, message, accepted=not entry.is_structured).fixed_by(
            "Make it an out argument", *edits, safe=False
        )


@rule("out-not-mutable", ERROR, breaks=Breaks.SCHEMA)
def out_not_mutable(entry: Entry, schema: Schema) -> Reports:
    """An out argument is annotated as written to. With no `!` anywhere the generator takes the entry for a functional
    one, which alone is a warning.

    Bad:
        - func: halve.out(Tensor self, *, Tensor out) -> Tensor(a!)
    Good:
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    plain = [each for each in schema.keyword_only if each.type.text in ("Tensor", "Tensor[]") and not each.is_write]
    if not plain or schema.name.is_inplace:
        return
    unbound = _unbound_writes(schema)
    if unbound or (schema.outs and len(schema.outs) < len(schema.returns)):
        suspects, accepted = plain[-max(len(schema.returns) - len(schema.outs), 1) :], False
    elif not schema.outs and schema.name.has_out_overload:
        suspects, accepted = plain[-max(len(schema.returns), 1) :], True
    else:
        return
    argument = suspects[0]
    wanted = argument.annotated(write_annotation(schema, argument))
    also = "" if unbound or argument.type.suffixes else f", and return `{wanted}`"
    edits = [(entry.in_schema(argument.type_span), wanted)]
    if accepted and len(suspects) == len(schema.returns) == 1:
        edits.append((entry.in_schema(schema.returns[0].type_span), "()" if argument.type.suffixes else wanted))
    message = f"An out argument is written to. Write {quote(f'{wanted} {argument.name}')}{also}."
    is_certain = len(unbound) == len(suspects) == len(schema.returns) - len(schema.outs) and schema.name.overload
    yield Report(entry.in_schema(argument.type_span), message, accepted=accepted).fixed_by(
        f"Write `{wanted}`", *edits, safe=bool(is_certain) and argument.type.text == "Tensor"
    )


@rule("out-not-last", ERROR, breaks=Breaks.SCHEMA)
def out_not_last(entry: Entry, schema: Schema) -> Reports:
    """Only out arguments follow the first out argument.

    Bad:
        - func: trim.out(Tensor self, *, Tensor(a!) out, int dim=0) -> Tensor(a!)
    Good:
        - func: trim.out(Tensor self, *, int dim=0, Tensor(a!) out) -> Tensor(a!)
    """
    for argument in schema.keyword_only if schema.outs else ():
        if argument.start > schema.outs[0].start and not argument.is_write:
            message = (
                f"Out arguments come last. Move {quote(argument.name or '')} before {quote(schema.outs[0].name or '')}."
            )
            yield Report(
                entry.in_schema(argument.span),
                message,
                fix=set_arguments(
                    entry,
                    schema,
                    texts_of(schema.positional),
                    texts_of(sorted(schema.keyword_only, key=lambda each: each.is_write)),
                    safe=True,
                ),
            )
            return


def _with_names(types: list[str], schema: Schema) -> list[str]:
    """A return for each out argument. If any return has a name, each keeps its own or takes its argument's."""
    if not any(each.name for each in schema.returns):
        return types
    annotations = [out.annotation for out in schema.outs]
    names = {each.annotation: each.name for each in schema.returns}
    # A return with a wrong annotation, or none, belongs to the argument in its position.
    by_position = {at: each.name for at, each in enumerate(schema.returns) if each.annotation not in annotations}
    return [
        f"{type_} {names.get(out.annotation) or by_position.get(at) or out.name}"
        for at, (type_, out) in enumerate(zip(types, schema.outs, strict=False))
    ]


@rule("out-return-mismatch", ERROR, breaks=Breaks.SCHEMA)
def out_return_mismatch(entry: Entry, schema: Schema) -> Reports:
    """The i-th return is the i-th out argument, with the same annotation. If an out argument is a list, nothing is returned.

    Bad:
        - func: bounds.out(Tensor self, *, Tensor(a!) low, Tensor(b!) high) -> (Tensor(b!), Tensor(a!))
    Good:
        - func: bounds.out(Tensor self, *, Tensor(a!) low, Tensor(b!) high) -> (Tensor(a!), Tensor(b!))
    """
    if not schema.outs:
        return
    if odd := next((out for out in schema.outs if out.type.text != "Tensor"), None):
        if schema.returns:
            message = f"With an out argument of type {quote(odd.type.text)}, nothing is returned. Write `()`."
            yield Report(
                entry.in_schema(schema.returns_span), message, ((entry.in_schema(odd.span), "The out argument."),)
            ).replaced_by("()", safe=[each.type for each in schema.returns] == [out.type for out in schema.outs])
        return
    count = sum(not is_scratch(out) for out in schema.outs)
    if [(each.annotation, each.type) for each in schema.returns] == [
        (out.annotation, out.type) for out in schema.outs[:count]
    ]:
        return
    types = [out.type_span.of(schema.text) for out in schema.outs[:count]]
    named = _with_names(types, schema)
    returns = named[0] if count == 1 else f"({', '.join(named)})"
    wanted = quote(returns)
    if len(schema.returns) != count:
        annotations = [out.annotation for out in schema.outs]
        only_adds = all(each.annotation in annotations and each.type.text == "Tensor" for each in schema.returns)
        message = (
            f"Each out argument is returned, and nothing else: {count} here, not {len(schema.returns)}. Write {wanted}."
        )
        yield Report(
            entry.in_schema(schema.returns_span),
            message,
            ((entry.in_schema(schema.outs[0].span), "The out arguments start here."),),
        ).replaced_by(returns, safe=only_adds and 0 < len(schema.returns) < count)
        return
    for index, (out, result) in enumerate(zip(schema.outs, schema.returns, strict=False)):
        if out.annotation == result.annotation and result.type.text != "Tensor[]":
            continue
        related = ((entry.in_schema(out.span), "The out argument."),)
        by_name = {each.name: each for each in schema.outs}
        if result.name != out.name and sorted(each.name or "" for each in schema.returns) == sorted(map(str, by_name)):
            order = texts_of(by_name[each.name] for each in schema.returns)
            keywords = texts_of(each for each in schema.keyword_only if each not in schema.outs)
            message = f"The returns name the out arguments in another order. Write them as {quote(', '.join(order))}."
            fix = set_arguments(entry, schema, texts_of(schema.positional), keywords + order, safe=False)
            yield Report(
                entry.in_schema(out.span),
                message,
                ((entry.in_schema(result.span), "The return in its place."),),
                fix=fix,
            )
            return
        advice = f"Write {quote(types[index])}." if count == 1 else f"Return {wanted}."
        which = "The return" if count == 1 else f"Return {index + 1}"
        message = f"{which} is the out argument {quote(out.name or '')}, so it has the same annotation. {advice}"
        # If it has the letter of another out argument, the arguments may be what is out of order.
        is_swapped = any(each.annotation == result.annotation for each in schema.outs)
        is_shared = sum(each.annotation == out.annotation for each in schema.arguments) > 1
        is_certain = result.type.text == "Tensor" and bool(schema.name.overload) and not (is_swapped or is_shared)
        report = Report(entry.in_schema(result.type_span), message, related)
        yield report.replaced_by(out.type_span.of(schema.text), safe=is_certain)
        return


@rule("out-as-method", ERROR, keys=("variants",))
def out_as_method(entry: Entry, schema: Schema) -> Reports:
    """An out variant is only a function.

    Bad:
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          variants: function, method
    Good:
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    if schema.outs and not schema.name.is_inplace and (method := entry.method_variant()):
        message = "An operator with out arguments cannot be a method. Write `variants: function`, or remove the line."
        yield Report(
            entry.at(method),
            message,
            ((entry.in_schema(schema.outs[0].span), "The out argument."),),
            fix=function_only(entry, safe=True),
        )


@rule("out-with-const-ref", ERROR, keys=("use_const_ref_for_mutable_tensors",))
def out_with_const_ref(entry: Entry, schema: Schema) -> Reports:
    """From 2.7 on, an out variant cannot take its tensors by const reference.

    Bad:
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
          use_const_ref_for_mutable_tensors: True
    Good:
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    key = "use_const_ref_for_mutable_tensors"
    if schema.outs and entry.release.const_ref_excludes_out and entry.flag(key):
        yield Report(
            entry.at_key(key),
            f"An operator with out arguments cannot set `{key}`. Remove the line.",
            fix=remove_key(entry, key, safe=False),
        )
