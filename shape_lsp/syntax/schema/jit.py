"""A schema as PyTorch's run-time parser reads it: that of a custom operator, or of a shape mapping.

It takes more types than torchgen does, and fewer defaults. The language is in grammar/runtime_schema.lark.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from shape_lsp.limits import MAX_SCHEMA_LENGTH
from shape_lsp.syntax.problem import Fault, Problem, quote
from shape_lsp.syntax.schema.jit_grammar import Builder, RefusedError, parse_tree
from shape_lsp.syntax.schema.jit_mistakes import read_as_meant
from shape_lsp.syntax.schema.jit_usual import USUAL_NAME, usual_schema
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.schema.parser import NO_PARENTHESES, too_long, unreadable
from shape_lsp.text import Span


@lru_cache(maxsize=1024)
def parse_jit_schema(text: str) -> Schema:
    """The schema, with a problem for each mistake that PyTorch refuses. Unknown type names are left to the rules."""
    # A string is one token, and costs little however long it is.
    if len(text) > MAX_SCHEMA_LENGTH and len(re.sub(r'="[^"\\\']*+"', "", text)) > MAX_SCHEMA_LENGTH:
        return too_long(text)
    schema = _name_alone(text) if USUAL_NAME.fullmatch(text) else usual_schema(text) or _by_grammar(text)
    schema.problems = sorted([*schema.problems, *_reserved_overload(schema), *_late_required(schema)], key=_start)
    return schema


def _start(problem: Problem) -> int:
    return problem.span.start


def _name_alone(text: str) -> Schema:
    return unreadable(text, [Problem(Fault.ONLY_A_NAME, Span(0, len(text)), NO_PARENTHESES)])


def _by_grammar(text: str) -> Schema:
    try:
        return Builder(text).schema(parse_tree(text, "schema"))
    except RefusedError as refusal:
        problem = refusal.problem
    try:
        parse_tree(text, "name")
    except RefusedError:
        return read_as_meant(text, problem) if len(text) <= MAX_SCHEMA_LENGTH else unreadable(text, [problem])
    return _name_alone(text)


def _reserved_overload(schema: Schema) -> Iterator[Problem]:
    overload = schema.name.overload
    if (overload == "default" or overload.startswith("__")) and all(
        each.fault is not Fault.NAME for each in schema.problems
    ):
        start, end = schema.name_span
        message = f"PyTorch reserves the overload name {quote(overload)}. Choose another, or leave it out with its dot."
        yield Problem(Fault.NAME, Span(start + len(schema.name.name), end), message)


def _late_required(schema: Schema) -> Iterator[Problem]:
    first = None
    for argument in schema.positional if schema.is_complete else ():
        if argument.default:
            first = first or argument
        # PyTorch lets lists pass, whose defaults were once left out of saved schemas.
        elif first and not argument.type.text.endswith("]"):
            message = (
                f"{quote(argument.name or '')} has no default but follows {quote(first.text)}. "
                "Give it one, move it forward, or put `*` before it."
            )
            yield Problem(Fault.ORDER, argument.span, message)
            return
