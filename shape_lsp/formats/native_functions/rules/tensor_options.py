"""The four arguments that C++ folds into one TensorOptions."""

from __future__ import annotations

from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Family
from shape_lsp.rules.rule import ERROR, WARNING, Breaks, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import TENSOR_OPTIONS, Argument, Kind, Schema
from shape_lsp.text import Span


def span_over(arguments: list[Argument]) -> Span:
    return Span(arguments[0].start, arguments[-1].span.end)


@rule("invalid-tensor-options", ERROR, breaks=Breaks.SCHEMA)
def invalid_tensor_options(entry: Entry, schema: Schema) -> Reports:
    """The keyword-only `dtype`, `layout`, `device` and `pin_memory` stand once, on a functional schema, and are optional,
    as is a `memory_format` beside them.

    Bad:
        - func: copy_to(Tensor self, *, ScalarType dtype, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    Good:
        - func: copy_to(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    """
    if not schema.options:
        return
    count = len(TENSOR_OPTIONS)
    if len(schema.options) > count:
        yield Report(
            entry.in_schema(span_over(schema.options[count:])), "The tensor options are already given. Remove these."
        )
    elif schema.kind is not Kind.FUNCTIONAL:
        message = f"Only a functional schema takes the tensor options; this one is {schema.kind}, and gets them from its tensor. Remove them."
        yield Report(entry.in_schema(span_over(schema.options)), message)
    elif required := [each for each in schema.options if not each.type.suffixes]:
        wanted = ", ".join(f"{each.type.text}? {each.name}" for each in required)
        yield Report(
            entry.in_schema(span_over(required)), f"Each of the tensor options is optional. Write {quote(wanted)}."
        ).fixed_by(
            "Make them optional",
            *((entry.in_schema(each.type_span), each.type.text + "?") for each in required),
            safe=False,
        )
    else:
        for argument in schema.arguments:
            if argument.name == "memory_format" and argument.type.text != "MemoryFormat?":
                message = "Beside the tensor options, `memory_format` is optional. Write `MemoryFormat?`."
                yield Report(entry.in_schema(argument.type_span), message).replaced_by("MemoryFormat?", safe=False)


@rule("tensor-options-order", WARNING)
def tensor_options_order(entry: Entry, schema: Schema) -> Reports:
    """All four tensor options are there, but out of order. They are then four plain arguments, and C++ gets no `TensorOptions`.

    Bad:
        - func: copy_to(Tensor self, *, ScalarType? dtype=None, Device? device=None, Layout? layout=None, bool? pin_memory=None) -> Tensor
    Good:
        - func: copy_to(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor
    """
    if "pin_memory" not in schema.text:
        return
    found = [each for each in schema.arguments if TENSOR_OPTIONS.get(each.name or "") == each.type.base]
    if sorted(each.name or "" for each in found) == sorted(TENSOR_OPTIONS):
        misplaced = [each for each, name in zip(found, TENSOR_OPTIONS, strict=True) if each.name != name]
        if misplaced:
            message = "The tensor options are recognised only in the order `dtype`, `layout`, `device`, `pin_memory`. Reorder them."
            yield Report(entry.in_schema(span_over(misplaced)), message)


@rule("invalid-tensor-options", ERROR)
def options_need_out(family: Family) -> Reports:
    functional = family.members.get(Kind.FUNCTIONAL)
    if not (functional and family.is_group and not functional.is_generated and functional.schema.options):
        return
    if not any(member.is_structured for member in family.written):
        for member in family.members.values():
            if member is not functional and not any(
                (each.name, each.type.text) == ("out", "Tensor") for each in member.schema.arguments
            ):
                message = f"{quote(member.name)} takes the tensor options of {quote(functional.name)} from a Tensor named `out`, but has none. Give it one."
                yield Report(
                    member.at_name(),
                    message,
                    ((functional.at(span_over(functional.schema.options)), "The tensor options."),),
                )
