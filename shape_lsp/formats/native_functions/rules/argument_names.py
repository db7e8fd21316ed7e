"""The names of arguments and returns."""

from __future__ import annotations

import keyword
import re

from shape_lsp.model.entry import Entry
from shape_lsp.rules.rule import ERROR, WARNING, Breaks, Dialect, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.text import Span

_CPP_KEYWORDS_TEXT = """alignas alignof asm auto bitand bitor bool case catch char compl concept const const_cast constexpr
    decltype default delete do double dynamic_cast enum explicit export extern false float friend goto inline int long
    mutable namespace new noexcept nullptr operator private protected public register reinterpret_cast requires short
    signed sizeof static static_assert static_cast struct switch template this throw true typedef typeid typename union
    unsigned using virtual void volatile xor"""
_PYTHON_KEYWORDS = frozenset(keyword.kwlist)
KEYWORDS = _PYTHON_KEYWORDS | frozenset(_CPP_KEYWORDS_TEXT.split())


@rule("invalid-argument-name", ERROR, breaks=Breaks.SCHEMA)
def invalid_argument_name(entry: Entry, argument: Argument) -> Reports:
    """The name of an argument or a return is not an identifier. The generator takes most such text, which makes it a warning.

    Bad:
        - func: trim(Tensor self, int dim,) -> Tensor
    Good:
        - func: trim(Tensor self, int dim) -> Tensor
    """
    name = argument.name
    if name is None or (name.isidentifier() and name.isascii()):
        return
    if sized := re.fullmatch(r"(\w+)(\[\d*\]|\?)", name):
        wanted = f"{argument.type_span.shift(-argument.start).of(argument.text)}{sized[2]} {sized[1]}"
        report = Report(
            entry.in_schema(Span(argument.start, argument.name_span.end)),
            f"{quote(sized[2])} belongs to the type. Write {quote(wanted)}.",
            accepted=True,
        )
        yield report.replaced_by(wanted, safe=False)
        return
    if name.endswith(",") and name[:-1].isidentifier():
        message = "The comma becomes part of the name. Remove it."
    elif "," in name:
        message = "Without a space after the comma, what follows becomes part of the name. Write `, `."
    else:
        message = f"{quote(name)} is no valid name in C++. Write an identifier."
    yield Report(
        entry.in_schema(argument.name_span if name else argument.span), message, accepted="::" not in name
    ).replaced_by(name.replace(",", ", ").removesuffix(", ") if "," in name else None, safe=True)


@rule("reserved-argument-name", ERROR)
def reserved_argument_name(entry: Entry, schema: Schema) -> Reports:
    """An argument is named after a keyword. The generator refuses Python's from 2.6 on; one of C++ is a warning, and stops the compiler.

    Bad:
        - func: blend(Tensor self, float lambda) -> Tensor
    Good:
        - func: blend(Tensor self, float weight) -> Tensor
    """
    release = entry.release
    for argument in schema.arguments:
        if argument.name in KEYWORDS:
            is_python = argument.name in _PYTHON_KEYWORDS
            if not is_python or (
                release.refuses_python_keywords
                and f"{schema.name.text} {argument.name}" not in release.keyword_exceptions
            ):
                message = f"`{argument.name}` is a keyword of {'Python' if is_python else 'C++'}. Choose another name."
                yield Report(entry.in_schema(argument.name_span), message, accepted=not is_python)


@rule("duplicate-argument", WARNING, dialect=Dialect.BOTH)
def duplicate_argument(entry: Entry, schema: Schema) -> Reports:
    """Two arguments have one name. The generator takes it, and the compiler does not.

    Bad:
        - func: trim(Tensor self, int dim, int dim) -> Tensor
    Good:
        - func: trim(Tensor self, int dim, int count) -> Tensor
    """
    seen: dict[str | None, Argument] = {}
    for argument in schema.arguments:
        first = seen.setdefault(argument.name, argument)
        if first is not argument and argument.name:
            message = f"Another argument is already named {quote(argument.name)}. Rename one."
            yield Report(
                entry.in_schema(argument.name_span), message, ((entry.in_schema(first.name_span), "The first."),)
            )
