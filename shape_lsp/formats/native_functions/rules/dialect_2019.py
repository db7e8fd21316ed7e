"""Where the 2019 parser asks for other things than torchgen does. These checks report under the modern rules' names."""

from __future__ import annotations

import re
from itertools import groupby

from shape_lsp.formats.native_functions.rules.edits import set_key
from shape_lsp.formats.native_functions.rules.inplace import write_annotation
from shape_lsp.formats.native_functions.rules.tensor_options import span_over
from shape_lsp.model.entry import Entry
from shape_lsp.rules.rule import ERROR, Dialect, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import TENSOR_OPTIONS, Argument, Schema
from shape_lsp.syntax.yaml.nodes import items_of, string_of

_REQUIRED_OPTIONS = "ScalarType dtype, Layout layout, Device device, bool pin_memory=False"
_OPTIONAL_OPTIONS = "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"
_KEYWORD_OPTIONS = (_REQUIRED_OPTIONS, _OPTIONAL_OPTIONS, _OPTIONAL_OPTIONS.replace("None", "long", 1))


def _outs(schema: Schema) -> list[Argument]:
    return [argument for argument in schema.outs if argument.type.text.rstrip("?") == "Tensor"]


def _annotation(argument: Argument) -> str | None:
    return argument.annotation.text if argument.annotation else None


@rule("out-suffix", ERROR, keys=("name",), dialect=Dialect.LEGACY)
def name_key(entry: Entry) -> Reports:
    name = string_of(entry.values.get("name"))
    if "name" in entry.values and (name is None or name.endswith("_out")):
        yield Report(
            entry.at_value("name"), "`name` takes a name that does not end in `_out`; the generator adds that."
        )


@rule("invalid-tensor-options", ERROR, dialect=Dialect.LEGACY)
def option_forms(entry: Entry, schema: Schema) -> Reports:
    count = len(TENSOR_OPTIONS)
    for is_option, group in groupby(schema.inputs, lambda argument: argument.name in TENSOR_OPTIONS):
        run = list(group) if is_option else []
        for options in (run[start : start + count] for start in range(0, len(run) - count + 1, count)):
            written = ", ".join(re.sub(r"\?+\s+", "? ", " ".join(each.text.split())) for each in options).replace(
                "pin_memory=0", "pin_memory=False"
            )
            keywords = sum(each in schema.keyword_only for each in options)
            if written not in {0: (_REQUIRED_OPTIONS,), count: _KEYWORD_OPTIONS}.get(keywords, ()):
                message = (
                    f"The tensor options have a fixed form. Write `*, {_OPTIONAL_OPTIONS}`, or `{_REQUIRED_OPTIONS}`."
                )
                yield Report(entry.in_schema(span_over(options)), message)


@rule("out-return-mismatch", ERROR, dialect=Dialect.LEGACY)
def out_returns(entry: Entry, schema: Schema) -> Reports:
    outs = _outs(schema)
    for index, out in enumerate(outs):
        result = schema.returns[index] if index < len(schema.returns) else None
        if result is None or _annotation(result) != _annotation(out):
            message = f"Return {index + 1} is the out argument {quote(out.name or '')}. Write {quote(f'Tensor({_annotation(out)})')} there."
            span = result.type_span if result else schema.returns_span
            yield Report(
                entry.in_schema(span), message, ((entry.in_schema(out.span), "The out argument."),)
            ).replaced_by(
                f"Tensor({_annotation(out)})" if result else None, safe=bool(result and result.type.text == "Tensor")
            )
            return
    if outs and (extra := next((result for result in schema.returns[len(outs) :] if result.name), None)):
        yield Report(
            entry.in_schema(extra.span),
            f"The return {quote(extra.name or '')} has no out argument. Add one, or remove it.",
        )


@rule("out-as-method", ERROR, keys=("variants",), dialect=Dialect.LEGACY)
def out_variants(entry: Entry, schema: Schema) -> Reports:
    value = entry.values.get("variants")
    if value is None:
        return
    listed = [string_of(item) for item in items_of(value)] if value.type == "list" else [string_of(value)]
    if (outs := _outs(schema)) and listed not in ([], ["function"]):
        message = "An operator with out arguments is only a function. Write `variants: function`, or remove the line."
        yield Report(
            entry.at(value),
            message,
            ((entry.in_schema(outs[0].span), "The out argument."),),
            fix=set_key(entry, "variants", "function", safe=True),
        )


def _is_checked_inplace(schema: Schema) -> bool:
    return schema.name.is_inplace and schema.returns[0].type.text != "void"


@rule("inplace-without-self", ERROR, dialect=Dialect.LEGACY)
def inplace_has_self(entry: Entry, schema: Schema) -> Reports:
    if _is_checked_inplace(schema) and all(argument.name != "self" for argument in schema.arguments):
        yield Report(
            entry.at_name(), "An in-place operator writes to `self`. Start its arguments with `Tensor(a!) self`."
        )


@rule("inplace-self-not-mutable", ERROR, dialect=Dialect.LEGACY)
def inplace_writes_self(entry: Entry, schema: Schema) -> Reports:
    for argument in schema.arguments if _is_checked_inplace(schema) else ():
        if argument.name == "self" and not (argument.is_write and argument.type.text.rstrip("?") == "Tensor"):
            message = f"An in-place operator writes to one tensor, `self`. Write `Tensor({write_annotation(schema, argument)}) self`."
            yield Report(entry.in_schema(argument.type_span), message).replaced_by(
                f"Tensor({write_annotation(schema, argument)})",
                safe=argument.type.text == "Tensor" and any(each.is_write for each in schema.returns),
            )


@rule("inplace-return-mismatch", ERROR, dialect=Dialect.LEGACY)
def inplace_returns_self(entry: Entry, schema: Schema) -> Reports:
    outs = _outs(schema)
    ordered = outs + [argument for argument in schema.arguments if argument not in outs]
    for index, argument in enumerate(ordered if _is_checked_inplace(schema) else ()):
        if argument.name == "self":
            result = schema.returns[index] if index < len(schema.returns) else None
            if result is None:
                yield Report(
                    entry.in_schema(argument.span),
                    "`self` is matched with the return at its own position. Make it the first argument.",
                )
                return
            if result.name or result.type.text != "Tensor" or _annotation(result) != _annotation(argument):
                message = f"An in-place operator returns its `self`, without a name. Write {quote(f'Tensor({_annotation(argument)})')}."
                yield Report(
                    entry.in_schema(result.span),
                    message,
                    ((entry.in_schema(argument.span), "`self` is declared here."),),
                ).replaced_by(f"Tensor({_annotation(argument)})", safe=result.type.text == "Tensor")
                return
    for result in schema.returns if schema.name.is_inplace else ():
        if result.type.text == "Tensor" and not result.name and not result.is_write:
            yield Report(
                entry.in_schema(result.span),
                "Every unnamed tensor that an in-place operator returns is written to. Annotate it with `!`, or name it.",
            )
