"""The macros of one file, and their expansion."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.limits import EXPANSION_BUDGET
from shape_lsp.syntax.cpp.directives import Directive
from shape_lsp.syntax.cpp.tokens import COMMENT, LITERAL, NAME, without_comments
from shape_lsp.text import Span

#: What an expansion costs beyond its characters. Without it, macros with tiny bodies could double for seconds.
_OVERHEAD = 100
_DEFINITION = rf"(?s)\s*({NAME})(?:\(([^()]*)\))?(.*)"
_BODY_PART = rf"R?(?:{LITERAL})|(?P<paste>(?<!\s)\s*+##\s*|##\s*)|(?P<hash>#\s*)?(?P<name>{NAME})"
_ARGUMENT_MARK = rf"[(),]|{COMMENT}|{LITERAL}"


class Macro(NamedTuple):
    #: None if it is used without parentheses.
    parameters: list[str] | None
    body: str
    #: Where the string literals of its body stand in the file, for a reader that keeps track of them.
    literals: tuple[Span, ...] = ()


class Use(NamedTuple):
    arguments: list[Span]
    end: int


def definition_in(directive: Directive) -> tuple[str, Macro | None] | None:
    """The name and the macro of a `#define`, or the name of an `#undef`."""
    match = re.match(_DEFINITION, directive.rest) if directive.keyword in ("define", "undef") else None
    if match is None:
        return None
    name, listed, body = match.groups()
    parameters = None if listed is None else [each.strip() for each in listed.split(",")]
    return name, Macro(parameters, body.strip()) if directive.keyword == "define" else None


class Macros:
    def __init__(self) -> None:
        self.known: dict[str, Macro] = {}
        self._budget = EXPANSION_BUDGET

    def read(self, directive: Directive) -> None:
        """Follows a `#define` or an `#undef`."""
        if (definition := definition_in(directive)) is None:
            return
        name, macro = definition
        if macro is None:
            self.known.pop(name, None)
        # `#define f g` renames a function in some builds only, so it is not followed.
        elif macro.parameters is not None or name.isupper():
            self.known[name] = macro

    def use_at(self, macro: Macro, text: str, offset: int) -> Use | None:
        """The arguments that follow a macro's name. None if it needs some and has none."""
        if macro.parameters is None:
            return Use([], offset)
        opening = re.compile(r"\s*\(").match(text, offset)
        if opening is None or self._budget < 0:
            return None
        arguments, start, depth = [], opening.end(), 1
        for mark in re.compile(_ARGUMENT_MARK).finditer(text, start):
            depth += {"(": 1, ")": -1}.get(mark[0], 0)
            if depth == 0 or (depth == 1 and mark[0] == ","):
                arguments.append(_trimmed(text, start, mark.start()))
                start = mark.end()
            if depth == 0:
                self._budget -= start - offset
                return Use(arguments, start)
        self._budget -= len(text) - offset
        return None

    def expand(self, macro: Macro, arguments: list[str]) -> str:
        """One level of expansion. Once the budget is spent, every macro expands to nothing."""
        parameters = macro.parameters or []
        self._budget -= len(macro.body) + len(parameters) + _OVERHEAD
        if self._budget < 0:
            return ""
        arguments = [without_comments(each).strip() for each in arguments]
        values = dict(zip(parameters, arguments, strict=False))
        if parameters and parameters[-1].endswith("..."):
            values[parameters[-1][:-3].strip() or "__VA_ARGS__"] = ", ".join(arguments[len(parameters) - 1 :])

        def substitute(part: re.Match[str]) -> str:
            if part["paste"] or self._budget < 0:  # `##` vanishes, which joins its neighbours.
                return ""
            value = values.get(part["name"], part["name"] or part[0])
            self._budget -= len(value)
            return _stringified(value) if part["hash"] else value

        expansion = re.sub(_BODY_PART, substitute, macro.body)
        return expansion if self._budget >= 0 else ""


def _stringified(argument: str) -> str:
    """The literal that `#` makes of an argument."""
    spaced = re.sub(rf"{LITERAL}|\s+", lambda match: " " if match[0].isspace() else match[0], argument)
    return '"' + spaced.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _trimmed(text: str, start: int, end: int) -> Span:
    argument = text[start:end]
    start += len(argument) - len(argument.lstrip())
    return Span(start, start + len(argument.strip()))
