"""Parses a schema as the 2019 parser did. It refused little, so most problems here are marked as accepted."""

from __future__ import annotations

import re

from shape_lsp.limits import MAX_SCHEMA_LENGTH
from shape_lsp.syntax.problem import Fault, Problem
from shape_lsp.syntax.schema.arguments import Role, read_leniently
from shape_lsp.syntax.schema.nodes import Annotation, Argument, Layout, OperatorName, Schema, Type
from shape_lsp.syntax.schema.parser import too_long, trim, unreadable
from shape_lsp.text import Span

_INPLACE_NAME = re.compile(r"^__i|[^_]_$")
_ANNOTATED = re.compile(r"(Tensor.*)\((.+)\)(.*)")
# An argument or return runs to the next `, `. A C++ template is kept whole, so that it gets one finding.
_ITEM = re.compile(r"((?:std::array<[^<>]*>|.)*?)(, |\Z)", re.DOTALL)


def parse_legacy_schema(text: str) -> Schema:
    if len(text) > MAX_SCHEMA_LENGTH:
        return too_long(text)
    if problem := _structure_problem(text):
        return unreadable(text, [problem])
    arrow, opening = text.index("->"), text.index("(")
    head, tail = trim(text, Span(0, arrow)), trim(text, Span(arrow + 2, len(text)))
    problems = []
    if text[head.end : tail.start] != " -> ":
        message = "The arrow has one space on each side, and later releases insist on it. Write `) -> `."
        problems.append(Problem(Fault.SPACING, Span(head.end, tail.start), message, accepted=True, replacement=" -> "))

    positional: list[Argument] = []
    keyword_only: list[Argument] = []
    target = positional
    for span in _split(text, Span(opening + 1, head.end - 1)):
        if span.of(text) != "*":
            target.append(_read(text, span, "argument", problems))
        elif target is positional:
            target = keyword_only
        else:
            message = "An earlier `*` already starts the keyword-only arguments. Remove this one."
            problems.append(Problem(Fault.SYNTAX, span, message))
    inner = Span(tail.start + 1, tail.end - 1) if text[tail.start] + text[tail.end - 1] == "()" else tail
    returns = [_read(text, span, "result", problems) for span in _split(text, inner) or [inner]]

    name = text[head.start : opening]
    parsed = OperatorName(name)
    parsed.is_inplace = bool(_INPLACE_NAME.search(name))
    return Schema(text, "", parsed, Span(head.start, opening), positional, keyword_only, returns, tail, problems, True)


def _structure_problem(text: str) -> Problem | None:
    head, arrow, tail = text.partition("->")
    head = head.rstrip()
    if not arrow:
        span = Span(max(text.rfind(") "), 0), len(text))
        return Problem(
            Fault.SYNTAX, span, "The arrow is missing. End with `) -> Tensor`, or `) -> void` for no result."
        )
    if "->" in tail:
        at = len(text) - len(tail) + tail.index("->")
        message = "A 2019 schema has one `->`, even in annotations. Keep only the one before the returns."
        return Problem(Fault.SYNTAX, Span(at, at + 2), message)
    if "(" not in head or not head.endswith(")"):
        span = Span(head.rfind(" ") + 1, len(head))
        return Problem(Fault.SYNTAX, span, "The arguments go in parentheses right before `->`: `name(...) -> `.")
    if not tail.strip():
        return Problem(Fault.SYNTAX, Span(len(head), len(text)), "The returns are missing. Write a type, or `void`.")
    return None


def _split(text: str, span: Span) -> list[Span]:
    spans = []
    if span.of(text).strip():
        for match in _ITEM.finditer(text, span.start, span.end):
            spans.append(Span(*match.span(1)))
            if not match[2]:
                break
    return spans


def _read(text: str, span: Span, role: Role, problems: list[Problem]) -> Argument:
    item = span.of(text)
    cut = item.rfind(" ") if " " in item else len(item)
    type_span = trim(item, Span(0, cut))
    name, *defaults = item[cut + 1 :].split("=")
    name_span = Span(min(cut + 1, len(item)), min(cut + 1 + len(name), len(item)))
    default = defaults[0] if defaults else None
    default_span = Span(name_span.end + 1, name_span.end + 1 + len(default)) if default else Span(len(item), len(item))

    type_text, annotation = type_span.of(item), None
    if annotated := _ANNOTATED.match(type_text):
        type_text = annotated[1] + annotated[3]
        annotation = Annotation(annotated[2], (annotated[2].rstrip("!"),), annotated[2].endswith("!"))

    meant, errors = read_leniently(item.strip(), role)
    if meant and meant.type.text == type_text:
        type_, base_span = meant.type, meant.base_span.shift(type_span.start)
    else:
        type_, base_span = Type(type_text, type_text), type_span
    if not item:
        empty = f"This {role} is empty. Remove the comma, or write `void` for no result."
        errors = (Problem(Fault.SYNTAX, Span(-1, 1), empty),)
    elif joined := re.search(r",(?=[*A-Za-z])", item.partition("<")[0]):
        errors = (
            Problem(
                Fault.SPACING,
                Span(*joined.span()),
                "Without a space after this comma, two arguments are read as one. Write `, `.",
                replacement=", ",
            ),
        )
    problems.extend(
        error.shift(span.start)._replace(accepted=True)
        for error in errors
        if error.fault is not Fault.ANNOTATION  # `Tensor?(a!)` was the usual spelling in 2019.
    )
    is_write = annotation is not None and annotation.is_write
    layout = Layout(base_span, type_span, name_span, default_span)
    return Argument(item, type_, annotation, is_write, name or None, default, layout, span.start)
