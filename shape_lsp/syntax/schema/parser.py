"""Splits a schema into its name, arguments and returns, as native_functions.yaml spells it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.limits import MAX_SCHEMA_LENGTH
from shape_lsp.syntax.problem import Fault, Problem, quote
from shape_lsp.syntax.schema.arguments import Role, read_as_torchgen, read_leniently
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.syntax.schema.torchgen import ARROW, ArgumentList, parse_valid_schema, read_name, split_as_torchgen
from shape_lsp.text import Span

NO_PARENTHESES = "The arguments go in one pair of parentheses. Write `name(Tensor self) -> Tensor`."
_MISTYPED_ARROW = re.compile(r"\s*([-=<>:\u2013\u2014\u2192][-=<> ]*(?<! ))?\s*")
_NESTING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|->|[][(){}<>,]""")


class Parts(NamedTuple):
    """The three parts of `name(arguments) -> returns`."""

    name: Span
    arguments: Span
    returns: Span


def parse_schema(text: str) -> Schema:
    """A schema as native_functions.yaml spells it. It has problems only if torchgen cannot parse it."""
    if len(text) > MAX_SCHEMA_LENGTH:
        return too_long(text)
    return parse_valid_schema(text) or _parse_invalid_schema(text)


def _parse_invalid_schema(text: str) -> Schema:
    problems: list[Problem] = []
    body = text.rstrip("\n")
    if "\n" in text:
        at = min(text.index("\n"), len(body) - 1) if body else 0
        message = "The schema holds a line break, which `|` and `>` keep. Write it on one line, or use `>-`."
        problems.append(Problem(Fault.SYNTAX, Span(at, at + 1), message))
        body = body.replace("\n", " ")
    opening, arrow = body.find("("), body.rfind(ARROW)
    if 0 <= opening < arrow:
        parts = Parts(Span(0, opening), Span(opening + 1, arrow), Span(arrow + len(ARROW), len(body)))
    else:
        found = find_parts(body, problems)
        if found is None:
            return unreadable(text, problems)
        parts = found
    return _Parser(body, problems).schema(parts)


def unreadable(text: str, problems: list[Problem]) -> Schema:
    """A schema of which only the name can be read."""
    word = re.match(r"[\w.:]*", text)
    namespace, name, name_span = read_name(text, 0, word.end() if word else 0)
    return Schema(text, namespace, name, name_span, [], [], [], Span(len(text), len(text)), problems, False)


def too_long(text: str) -> Schema:
    message = f"A schema of more than {MAX_SCHEMA_LENGTH:,} characters is not read. Shorten it."
    return unreadable(text, [Problem(Fault.LIMIT, Span(0, 1), message)])


def trim(text: str, span: Span) -> Span:
    part = span.of(text)
    start = span.end - len(part.lstrip())
    return Span(start, start + len(part.strip()))


def find_parts(text: str, problems: list[Problem]) -> Parts | None:
    """Finds the parts by matching parentheses, even if the arrow is mistyped."""
    opening = text.find("(")
    closing = next((at for at, char, depth in _nesting(text, max(opening, 0), "()") if char == ")" and not depth), None)
    if opening < 0 or "->" in text[:opening] or (closing is not None and _closes_early(text, closing)):
        name = re.match(r"\s*\S*", text)
        span = Span(0, name.end() if name else 0)
        problems.append(Problem(Fault.SYNTAX, span, NO_PARENTHESES))
        return None
    if closing is None:
        problems.append(
            Problem(
                Fault.SYNTAX,
                Span(opening, opening + 1),
                "This `(` is never closed. End the schema with `) -> ` and its returns.",
            )
        )
        return None
    gap = _MISTYPED_ARROW.match(text, closing + 1)
    assert gap  # Every part of the pattern is optional.
    if gap.end() == len(text):
        message = "The returns are missing. End with `-> Tensor`, or with `-> ()` for none."
        problems.append(Problem(Fault.SYNTAX, Span(closing, len(text)), message))
        return None
    if gap[1] != "->":
        span = Span(*gap.span(1)) if gap[1] else Span(closing, gap.end())
        problems.append(
            Problem(
                Fault.SYNTAX,
                span,
                "Arguments and returns are joined by `) -> `.",
                replacement="->" if gap[1] else ") -> ",
                is_guess=True,
            )
        )
        if "->" in text[gap.end() :]:
            return None
    elif gap[0] != " -> ":
        problems.append(
            Problem(
                Fault.SPACING, Span(*gap.span()), "The arrow has one space on each side: `) -> `.", replacement=" -> "
            )
        )
    return Parts(Span(0, opening), Span(opening + 1, closing), Span(gap.end(), len(text)))


def _closes_early(text: str, closing: int) -> bool:
    """Whether the first parenthesis is an annotation's, because the one that opens the arguments is missing."""
    rest = text[closing + 1 :]
    return rest.count(")") > rest.count("(") and ")" in rest.partition("->")[0]


def _nesting(text: str, start: int, brackets: str, end: int | None = None) -> Iterator[tuple[int, str, int]]:
    """Each bracket and comma outside quotes, with the depth after it."""
    depth = 0
    for match in _NESTING.finditer(text, start, len(text) if end is None else end):
        char = match[0]
        if len(char) == 1 and char in brackets:
            depth += -1 if brackets.index(char) % 2 else 1
        yield match.start(), char, depth


def split_at_commas(text: str, span: Span) -> list[Span]:
    """The spans between the commas that are outside brackets and quotes."""
    marks = _nesting(text, span.start, "()[]{}<>", span.end)
    commas = [at for at, char, depth in marks if char == "," and depth <= 0]
    return [Span(start + 1, end) for start, end in zip([span.start - 1, *commas], [*commas, span.end], strict=True)]


class _Parser:
    def __init__(self, text: str, problems: list[Problem]) -> None:
        self.text = text
        self.problems = problems
        self.is_complete = True

    def schema(self, parts: Parts) -> Schema:
        namespace, name, name_span = read_name(self.text, *parts.name)
        positional, keyword_only = self._arguments(parts.arguments)
        returns = self._returns(parts.returns)
        return Schema(
            self.text, namespace, name, name_span, positional, keyword_only, returns, parts.returns,
            self.problems, self.is_complete,
        )  # fmt: skip

    def _report(self, span: Span, message: str, replacement: str | None = None, is_guess: bool = False) -> None:
        self.problems.append(Problem(Fault.SYNTAX, span, message, replacement=replacement, is_guess=is_guess))

    def _spacing(self, span: Span, message: str, replacement: str = "") -> None:
        self.problems.append(Problem(Fault.SPACING, span, message, replacement=replacement))

    def _report_star(self, star: int, message: str) -> None:
        """Reports a `*` together with the comma before it. The fix removes both."""
        start = len(self.text[:star].rstrip().removesuffix(","))
        self._report(Span(start, star + 1), message, "", is_guess=True)

    def _arguments(self, span: Span) -> tuple[list[Argument], list[Argument]]:
        positional, keyword_only, stars = self._list(span, "argument")
        for star in stars[1:]:
            self._report_star(star, "An earlier `*` already starts the keyword-only arguments. Remove this one.")
        if len(stars) == 1 and not keyword_only and self.is_complete:
            self._report_star(stars[0], "No keyword-only argument follows this `*`. Remove it.")
        return positional, keyword_only

    def _returns(self, span: Span) -> list[Argument]:
        written = span.of(self.text)
        bare = written.strip()
        if not bare:
            self._report(Span(span.start - 3, span.end), "The returns are missing. Write a type, or `()` for none.")
            self.is_complete = False
            return []
        if not (bare[0] == "(" and bare[-1] == ")"):
            if bare[0] == "(" and bare.count("(") > bare.count(")"):
                self._report(trim(self.text, span), "The returns lack their closing `)`.", f"{bare})")
                self.is_complete = False
                return []
            if bare[0] == "(":
                extra = trim(self.text, Span(span.start + written.rindex(")") + 1, span.end))
                self._report(
                    extra, f"Nothing may follow the returns. Remove {quote(extra.of(self.text))}.", "", is_guess=True
                )
                self.is_complete = False
                return []
            returns, _, _ = self._list(span, "result")
            if len(returns) > 1:
                self._report(span, f"Several returns go in parentheses. Write {quote(f'({bare})')}.", f"({bare})")
            return returns
        if bare != written:
            self._spacing(span, "Remove the extra space around the returns.", bare)
            span = trim(self.text, span)
        returns, _, _ = self._list(Span(span.start + 1, span.end - 1), "result")
        if len(returns) == 1 and self.is_complete:
            [only] = returns
            # In `(Tensor Tensor)`, it is a comma that is missing.
            is_guess = only.name == only.type.base
            self._report(span, f"A single return has no parentheses. Write {quote(only.text)}.", only.text, is_guess)
        return returns

    def _list(self, span: Span, role: Role) -> ArgumentList:
        if span.start == span.end:
            return [], [], []
        return split_as_torchgen(span.of(self.text), span.start, role) or self._list_leniently(span, role)

    def _list_leniently(self, span: Span, role: Role) -> ArgumentList:
        result: ArgumentList = [], [], []
        before, after, stars = result
        spans = split_at_commas(self.text, span)
        for index, item in enumerate(spans):
            inner = trim(self.text, item)
            text = inner.of(self.text)
            if not text and len(spans) == 1:
                self._spacing(item, "Empty parentheses hold no space. Write `()`.")
                continue
            if not text:
                comma = item.start - 1 if index else item.end
                blank = Span(comma, item.end) if index else Span(comma, comma + 1)
                self._report(blank, f"This comma has no {role} beside it. Remove it.", "")
                continue
            self._check_spacing(item, inner, is_first=not index)
            if text == "*" and role == "argument":
                stars.append(inner.start)
                continue
            argument = read_as_torchgen(text, role)
            if argument is None:
                argument, problems = read_leniently(text, role)
                self.problems.extend(problem.shift(inner.start) for problem in problems)
            if argument:
                (after if stars else before).append(argument.at(inner.start))
            else:
                self.is_complete = False
        return result

    def _check_spacing(self, item: Span, inner: Span, is_first: bool) -> None:
        before = self.text[item.start : inner.start]
        if is_first and before:
            self._spacing(Span(item.start, inner.start), "Remove this space.")
        elif not is_first and before != " ":
            self._spacing(Span(item.start - 1, inner.start), "A comma is followed by one space: `, `.", ", ")
        if inner.end < item.end:
            self._spacing(Span(inner.end, item.end), "Remove this space.")
