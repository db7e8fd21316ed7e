"""`precomputed`: values that a meta function hands to its kernels."""

from __future__ import annotations

import re

from shape_lsp.formats.native_functions.rules.edits import respelt
from shape_lsp.formats.native_functions.rules.legacy_types import replacement_type
from shape_lsp.formats.native_functions.rules.types import missing_cpp_form, unknown_type_message
from shape_lsp.model.entry import Entry, Place
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.arguments import read_as_torchgen
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.spelling import advise
from shape_lsp.syntax.yaml.nodes import Scalar, items_of
from shape_lsp.text import Span

_ARROW = " -> "


@rule("invalid-precomputed", ERROR, keys=("precomputed",))
def invalid_precomputed(entry: Entry, schema: Schema) -> Reports:
    """Each item of `precomputed` is `argument -> Type a, Type b`, spaced exactly so; only the last may lack the arrow.
    The generator does not check that the argument exists, so that is a warning.

    Bad:
        - func: trim(Tensor self, int dim) -> Tensor
          structured_delegate: trim.out
        - func: trim.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          precomputed:
          - dim->int wrapped
          dispatch:
            CPU: trim_out
    Good:
        - func: trim(Tensor self, int dim) -> Tensor
          structured_delegate: trim.out
        - func: trim.out(Tensor self, int dim, *, Tensor(a!) out) -> Tensor(a!)
          structured: True
          precomputed:
          - dim -> int wrapped
          dispatch:
            CPU: trim_out
    """
    value = entry.values.get("precomputed")
    is_empty = isinstance(value, Scalar) and (
        value.type == "null" or value.value in ("", "0") or entry.flag("precomputed") is False
    )
    if value is None or not entry.is_structured or is_empty:
        return
    if value.type != "list":
        yield Report(
            entry.at_value("precomputed"), "`precomputed` takes a list. Write each item as `- argument -> Type name`."
        )
    items = items_of(value)
    replaced: set[str] = set()
    for item in items:
        if isinstance(item, Scalar) and item.type == "str":
            yield from _check_item(entry, schema, item, replaced, is_last=item is items[-1])
        else:
            yield Report(entry.at(item), "Each item is text of the form `argument -> Type name`.")


def _check_item(entry: Entry, schema: Schema, item: Scalar, replaced: set[str], is_last: bool) -> Reports:
    text = item.value
    source, arrow, values = text.partition(_ARROW) if _ARROW in text else ("", "", text)
    # A run of spaces is tried only from its start, or a long one would take quadratic time.
    tidy = re.sub(r"(?:(?<!\s)\s+)?->\s*", _ARROW, text)
    tidy = re.sub(r"(?:(?<!\s)\s+)?,\s*", ", ", tidy)
    if "->" in text and text != tidy:
        yield Report(entry.at(item), f"The spacing is fixed. Write {quote(tidy)}.").replaced_by(tidy, safe=True)
    elif not arrow and not is_last:
        yield Report(
            entry.at(item), "Only the last item may add values without replacing an argument. Move it to the end."
        )
    elif _ARROW in values:
        yield Report(entry.at(item), "An item has one arrow. Write `argument -> Type a, Type b`.")
    elif " " in source or (arrow and source in replaced):
        message = (
            f"Only the argument's name stands before the arrow. Write {quote(source.split()[-1])}."
            if " " in source
            else f"{quote(source)} is already replaced. Join the two items."
        )
        yield Report(Place(entry, item.locate(Span(0, len(source)))), message).replaced_by(
            source.split()[-1] if " " in source else None, safe=True
        )
    else:
        names = [argument.name or "" for argument in schema.inputs]
        if arrow and source not in names:
            message = f"There is no argument {quote(source)} to replace. {advise(source, names)}"
            yield respelt(
                Report(Place(entry, item.locate(Span(0, len(source)))), message, accepted=True), source, names
            )
        start = len(source + arrow)
        for part in values.split(","):
            span = Span(start + len(part) - len(part.lstrip()), start + len(part.rstrip()))
            if complaint := _value_complaint(entry, part.strip()):
                yield Report(Place(entry, item.locate(span)) if part.strip() else entry.at(item), complaint)
            start += len(part) + 1
    replaced.add(source)


def _value_complaint(entry: Entry, text: str) -> str | None:
    value, release = read_as_torchgen(text, "argument"), entry.release
    if value is None or not value.name:
        return f"{quote(text)} is not a value. Write `Type name`."
    if value.type.base not in release.types and (replacement := replacement_type(value.type.base, release.types)):
        return f"{quote(value.type.base)} is not a schema type. Write `{replacement}`."
    if value.name == value.name.upper():
        return f"The generator takes the name in capitals for a flag, so {quote(value.name)} needs a lowercase letter."
    return unknown_type_message(value.type, release) or missing_cpp_form(value.type, release)
