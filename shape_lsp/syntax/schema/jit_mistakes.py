"""Explains a text that the run-time grammar refuses. Each argument is read alone, so that each mistake is told once."""

from __future__ import annotations

import re

from shape_lsp.syntax.problem import NO_BREAK_SPACE, Fault, Problem, quote
from shape_lsp.syntax.schema.arguments import Role, explain_item, read_leniently
from shape_lsp.syntax.schema.jit_grammar import Builder, RefusedError, name_of, parse_tree
from shape_lsp.syntax.schema.nodes import Argument, Layout, OperatorName, Schema, Type
from shape_lsp.syntax.schema.parser import find_parts, split_at_commas, trim, unreadable
from shape_lsp.syntax.schema.torchgen import read_name
from shape_lsp.text import Span

_STRING_OR_COMMENT = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(#(?! type:)[^\n]*|\\\n)"""
_MARK = r"!|\(\w+!?\)"
_NOT_AN_ANNOTATION = "An alias annotation is `!`, `(a!)`, `(a)` or `(a -> *)`."
#: Marks in the wrong place or form: a pattern for the start of an argument, what is meant, why, and whether that is a
#: guess. A row counts only if the grammar takes its result.
_MISPLACED = (
    (rf"(\w+(?:\[\d*\])?) *\? *({_MARK})", r"\1\2?", "The annotation comes before the `?`.", False),
    (r"! *(\w+)", r"\1!", "The `!` comes after the type.", False),
    (rf"(\w+)(\??(?:\[\d*\])?) +(\w+) *({_MARK})", r"\1\4\2 \3", "The annotation belongs to the type.", False),
    (r"(\S+) +(\w+) *(\?|\[\d*\])", r"\1\3 \2", "The suffix belongs to the type.", True),
    (r"(\w+) *(?:\( *! *\)|!!+)", r"\1!", _NOT_AN_ANNOTATION, False),
    (r"(\w+) *[(\[] *(?:!+ *(\w+)|(\w+) *!+) *[)\]]", r"\1(\2\3!)", _NOT_AN_ANNOTATION, False),
    (r"(\w+) *\(\W?\d*!\)", r"\1!", "An alias set is named by a word, such as `a`.", True),
    (r"(\w+) *\((\w+) *, *(\w+)\)", r"\1(\2|\3)", "Alias sets are joined by `|`.", True),
    (r"(\w+) *\( *\)", r"\1", _NOT_AN_ANNOTATION, True),
)
_INTEGER_WORDS = r"(?:(?:const|unsigned|signed|long|short) +)+(?:int|long|short|char)\b"


def read_as_meant(text: str, refusal: Problem) -> Schema:
    """As much of the schema as can be read. `refusal` is where the grammar gave up, and speaks if nothing else does."""
    reader = _Reader(text)
    schema = reader.schema(refusal)
    schema.problems = list(dict.fromkeys(reader.problems)) or [refusal]
    return schema


def _parses(text: str, role: Role) -> bool:
    try:
        parse_tree(text, role, Span(0, len(text)))
    except RefusedError:
        return False
    return True


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        #: The text with spaces for its comments, which may hold commas and brackets.
        self.code = re.sub(_STRING_OR_COMMENT, lambda match: " " * len(match[0]) if match[1] else match[0], text)
        self.builder = Builder(text)
        self.problems = self.builder.problems
        self.is_complete = True

    def schema(self, refusal: Problem) -> Schema:
        found: list[Problem] = []
        parts = find_parts(self.code, found)
        found = [each for each in found if each.fault is Fault.SYNTAX]
        if refusal.message == NO_BREAK_SPACE:
            return self._unreadable(refusal._replace(replacement=" "))
        if parts is None:
            # A bracket that is left open inside the arguments is better shown where the grammar noticed it.
            is_inside = "(" in self.code[: refusal.span.start] and "->" in self.code[refusal.span.end :]
            return self._unreadable(refusal if is_inside or not found or not self.code.strip() else found[0])
        if found and parts.arguments.end >= refusal.span.start:
            return self._unreadable(refusal)
        self.problems += found
        name = self._name(trim(self.code, parts.name))
        positional, keyword_only = self._list(parts.arguments, "argument")
        returns_span = trim(self.code, parts.returns)
        returns = self._returns(returns_span)
        schema = Schema(self.text, *name, positional, keyword_only, returns, returns_span, [], self.is_complete)
        schema.nested_types = self.builder.nested_types
        return schema

    def _unreadable(self, problem: Problem) -> Schema:
        self.problems.append(problem)
        return unreadable(self.text, [])

    def _report(self, span: Span, message: str, replacement: str | None = None, is_guess: bool = False) -> None:
        # A fix would take a comment with it.
        replacement = replacement if span.of(self.code) == span.of(self.text) else None
        self.problems.append(Problem(Fault.SYNTAX, span, message, replacement=replacement, is_guess=is_guess))

    def _name(self, span: Span) -> tuple[str, OperatorName, Span]:
        try:
            return name_of(parse_tree(self.code, "name", span))
        except RefusedError as refusal:
            problem = refusal.problem
        written = span.of(self.code)
        if not written:
            problem = Problem(
                Fault.NAME, Span(span.end, span.end + 1), "The operator's name is missing. Write it first."
            )
        elif re.fullmatch(r"\w+:\w[\w.]*", written):
            colon = span.start + written.index(":")
            message = "A namespace is followed by two colons. Write `::`."
            problem = Problem(Fault.NAME, Span(colon, colon + 1), message, replacement="::")
        elif problem.fault is not Fault.KEYWORD:
            message = f"{quote(written)} is no valid name. Write `name`, `name.overload` or `namespace::name`."
            problem = Problem(Fault.NAME, span, message)
        self.problems.append(problem._replace(fault=Fault.NAME))
        return read_name(self.text, *span)

    def _returns(self, span: Span) -> list[Argument]:
        written = span.of(self.code)
        if not written.startswith("("):
            count = len(self.problems)
            returns, _ = self._list(span, "result")
            if len(returns) > 1 and len(self.problems) == count:
                self._report(span, f"Several returns go in parentheses. Write {quote(f'({written})')}.", f"({written})")
            return returns
        depth = 0
        for at, char in enumerate(written, span.start):
            depth += (char == "(") - (char == ")")
            if not depth:
                extra = trim(self.code, Span(at + 1, span.end))
                if extra.start < extra.end:
                    self._report(
                        extra, f"Nothing may follow the returns. Remove {quote(extra.of(self.code))}.", "", True
                    )
                return self._list(Span(span.start + 1, at), "result")[0]
        self._report(
            span, "The returns lack their closing `)`.", f"{written})", is_guess=not _parses(written + ")", "result")
        )
        self.is_complete = False
        return []

    def _list(self, span: Span, role: Role) -> tuple[list[Argument], list[Argument]]:
        """What stands before `*`, and after it."""
        before: list[Argument] = []
        after: list[Argument] = []
        current = before
        spans = split_at_commas(self.code, span) if span.of(self.code).strip() else []
        for index, outer in enumerate(spans):
            item = trim(self.code, outer)
            text = item.of(self.code)
            if not text:
                comma = outer.start - 1 if index else outer.end
                self._report(Span(comma, comma + 1), f"This comma has no {role} beside it. Remove it.", "")
            elif text == "*" and role == "argument":
                current = after
            elif text == "...":
                if any(each.of(self.code).strip() for each in spans[index + 1 :]):
                    self._report(item, "`...` comes last in its list. Move it there.")
            elif argument := self._item(item, role):
                current.append(argument)
            else:
                self.is_complete = False
        return before, after

    def _item(self, span: Span, role: Role) -> Argument | None:
        try:
            return self.builder.argument(parse_tree(self.code, role, span))
        except RefusedError as error:
            refusal = error.problem
        text = span.of(self.code)
        if argument := self._with_foreign_type(span, role):
            return argument
        shared = explain_item(text, role).shift(span.start)
        if shared.replacement == ", " and not self._are_two_items(span, shared.span, role):
            shared = refusal
        if problem := _misplaced_mark(text, role):
            self.problems.append(problem.shift(span.start))
        elif refusal.fault is Fault.KEYWORD:
            self.problems.append(refusal)
        elif shared.replacement is not None or (role == "argument" and _parses(text + " name", role)):
            self.problems.append(shared)
        elif role == "argument" and (argument := self._with_foreign_default(span, refusal)):
            return argument
        else:
            self.problems.append(refusal)
        return None

    def _are_two_items(self, span: Span, gap: Span, role: Role) -> bool:
        first, rest = self.code[span.start : gap.start], self.code[gap.end : span.end]
        return (first == "*" or _parses(first, role)) and (rest[0] == "*" or rest[0].isidentifier())

    def _with_foreign_type(self, span: Span, role: Role) -> Argument | None:
        """An argument whose type is spelt as in C++ or Python."""
        text = span.of(self.code)
        words = re.match(_INTEGER_WORDS, text)
        argument, _ = read_leniently("_" * words.end() + text[words.end() :] if words else text, role)
        if argument is None or not (words or re.search(r"[^\w.]", argument.type.base)):
            return None
        base = argument.base_span.of(text)
        argument = argument.at(span.start)  # A copy: the lenient parser keeps its own.
        argument.text = span.of(self.text)
        argument.type = Type(base + "".join(argument.type.suffixes), base, argument.type.suffixes)
        self.problems.append(Problem(Fault.TYPE, argument.base_span, f"{quote(base)} is not a schema type."))
        return argument

    def _with_foreign_default(self, span: Span, refusal: Problem) -> Argument | None:
        head, equals, _ = span.of(self.code).partition("=")
        if not equals or not _parses(head, "argument"):
            return None
        argument = self.builder.argument(parse_tree(self.code, "argument", Span(span.start, span.start + len(head))))
        default = trim(self.code, Span(span.start + len(head) + 1, span.end))
        argument.text, argument.default = span.of(self.text), default.of(self.text)
        argument.layout = Layout(*argument.layout[:3], default.shift(-span.start))
        message = f"{quote(argument.default)} is not a schema default. Write one number, string, word or list."
        is_open_string = refusal.span.start == default.start and argument.default[0] in "'\""
        self.problems.append(Problem(Fault.DEFAULT, default, refusal.message if is_open_string else message))
        return argument


def _misplaced_mark(text: str, role: Role) -> Problem | None:
    for pattern, template, reason, is_guess in _MISPLACED:
        if (match := re.match(pattern, text)) and _parses(
            (meant := match.expand(template)) + " " + text[match.end() :], role
        ):
            is_glued = text[match.end() : match.end() + 1].isidentifier()
            fault = Fault.SYNTAX if "suffix" in reason else Fault.ANNOTATION
            message = f"{reason} Write {quote(meant)}."
            return Problem(fault, Span(*match.span()), message, replacement=meant + " " * is_glued, is_guess=is_guess)
    return None
