"""The syntax of a schema, and the operator's name."""

from __future__ import annotations

import re
from collections.abc import Iterable

from shape_lsp.model.entry import Entry
from shape_lsp.rules.rule import ERROR, Breaks, Dialect, Report, Reports, rule
from shape_lsp.syntax.problem import NO_BREAK_SPACE, Fault, quote
from shape_lsp.syntax.schema.nodes import AUGMENTED_OPERATORS, Argument, Kind, OperatorName, Schema
from shape_lsp.text import Span

_WELL_FORMED_NAME = re.compile(r"[A-Za-z_]\w*(\.\w+)?", re.ASCII)


def _problems(entry: Entry, fault: Fault) -> Reports:
    for problem in entry.schema.problems if entry.schema else ():
        if problem.fault is fault:
            place = entry.in_schema(problem.span)
            message = NO_BREAK_SPACE if "\xa0" in place.span.of(entry.chunk.text) else problem.message
            yield Report(place, message, accepted=problem.accepted).replaced_by(
                problem.replacement, safe=not problem.is_guess
            )


@rule("schema-syntax", ERROR, dialect=Dialect.BOTH, breaks=Breaks.SCHEMA)
def schema_syntax(entry: Entry) -> Reports:
    """A schema has the form `name.overload(Type name, *, Type name=default) -> (Type, Type)`.

    Bad:
        - func: halve(Tensor self) -> (Tensor)
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    return _problems(entry, Fault.SYNTAX)


@rule("schema-spacing", ERROR, dialect=Dialect.BOTH, breaks=Breaks.SCHEMA)
def schema_spacing(entry: Entry) -> Reports:
    """The generator cuts a schema at fixed separators, so every space counts.

    Bad:
        - func: trim(Tensor self,int dim) -> Tensor
    Good:
        - func: trim(Tensor self, int dim) -> Tensor
    """
    return _problems(entry, Fault.SPACING)


@rule("invalid-annotation", ERROR, breaks=Breaks.SCHEMA)
def invalid_annotation(entry: Entry) -> Reports:
    """An alias annotation is `(a)`, `(a!)`, `(a|b)` or `(a -> *)`, right after `Tensor`.

    Bad:
        - func: halve_(Tensor(!a) self) -> Tensor(a!)
    Good:
        - func: halve_(Tensor(a!) self) -> Tensor(a!)
    """
    return _problems(entry, Fault.ANNOTATION)


def without_out_suffix(name: OperatorName, outs: Iterable[Argument] = ()) -> str:
    """An overload name that says `out` already, or is an out argument's, stays: other entries may refer to it."""
    says_out = "out" in name.overload.lower() or any(out.name == name.overload for out in outs)
    overload = name.overload if says_out else f"{name.overload}_out".removeprefix("_")
    return f"{name.name.removesuffix('_out')}.{overload}"


def name_refusal(name: OperatorName, outs: Iterable[Argument] = ()) -> str | None:
    """Why the generator cannot parse an operator's name, wherever it stands."""
    if not name.name:
        return "The operator's name is missing. Write it before the overload."
    if name.text.endswith(".") and not name.overload:
        return f"A dot is followed by an overload name. Add one, or write {quote(name.name)}."
    if name.name.endswith("_out"):
        meant = quote(without_out_suffix(name, outs))
        return f"A name does not end in `_out`; the generator adds that in C++. Write {meant}."
    if name.name.endswith("_functional_"):
        return "A name cannot be both `_functional` and in-place. Remove one of the two endings."
    if name.name.startswith("__i") and re.fullmatch(r"__i[^_]*__", name.name) and not name.is_inplace:
        return f"A name like `__i…__` is read as in-place, and must be one of {', '.join(f'__i{each}__' for each in AUGMENTED_OPERATORS)}."
    return None


@rule("out-suffix", ERROR, dialect=Dialect.BOTH, breaks=Breaks.SCHEMA)
def out_suffix(entry: Entry) -> Reports:
    """An out variant has the name of its functional variant. The generator adds `_out` in C++.

    Bad:
        - func: halve_out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    Good:
        - func: halve.out(Tensor self, *, Tensor(a!) out) -> Tensor(a!)
    """
    schema = entry.schema
    if schema is None or "_out" not in schema.name.text:
        return
    if entry.release.is_legacy:
        if schema.name.text.endswith("_out") and "name" not in entry.values:
            message = f"A name does not end in `_out`; the generator adds that. Write {quote(schema.name.text[:-4])}."
            yield Report(entry.in_schema(Span(schema.name_span.end - 4, schema.name_span.end)), message).replaced_by(
                "", safe=True
            )
    elif schema.name.name.endswith("_out"):
        end = schema.name_span.start + len(schema.name.name)
        yield Report(entry.in_schema(Span(end - 4, end)), name_refusal(schema.name, schema.outs) or "").fixed_by(
            "Move `out` to the overload name",
            (entry.at_name(), without_out_suffix(schema.name, schema.outs)),
            safe=False,
        )


@rule("invalid-operator-name", ERROR, breaks=Breaks.SCHEMA)
def invalid_operator_name(entry: Entry, schema: Schema) -> Reports:
    """A name is an identifier, with at most one namespace and one overload. The generator lets other text through,
    and the build or the loader then fails on it; that is a warning.

    Bad:
        - func: halve.(Tensor self) -> Tensor
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    name = schema.name
    if "::" in schema.namespace:
        yield Report(entry.in_schema(Span(0, len(schema.namespace))), "A name has at most one namespace. Keep one.")
    elif name.name.endswith("_out"):
        return
    elif refusal := name_refusal(name):
        yield Report(entry.at_name() if name.text else entry.in_schema(Span(0, 1)), refusal)
    elif "functional" in name.overload and schema.kind is not Kind.FUNCTIONAL:
        message = f"Only a functional schema may have `functional` in its overload name; this one is {schema.kind}. Rename it."
        yield Report(entry.at_name(), message)
    elif not _WELL_FORMED_NAME.fullmatch(name.text):
        if name.text != name.text.strip():
            message = "The space becomes part of the operator's name. Remove it."
        else:
            message = f"{quote(name.text)} is no valid name for C++ or the JIT. Write an identifier, with at most one `.overload`."
        yield Report(entry.at_name(), message, accepted=True).replaced_by(
            name.text.strip() if name.text != name.text.strip() else None, safe=True
        )
    elif name.overload == "default" or name.overload.startswith("__"):
        message = f"The JIT reserves the overload name {quote(name.overload)}. Choose another, or leave it out."
        yield Report(entry.at_name(), message, accepted=True)
