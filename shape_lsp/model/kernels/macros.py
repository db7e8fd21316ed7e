"""The macros of one file, and their expansion."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.model.kernels.lexing import COMMENT, LITERAL, NAME
from shape_lsp.text import Span

#: How many characters one file may read as arguments and write as expansions. Real files need about a tenth.
_BUDGET = 1_000_000
#: What an expansion costs beyond its characters. Without it, macros with tiny bodies could double for seconds.
_OVERHEAD = 100
_DEFINE = re.compile(rf"#\s*define\s+({NAME})(?:\(([^()]*)\))?(.*)", re.DOTALL)
_NOISE = re.compile(rf"{COMMENT}|{LITERAL}|\\\r?\n")
_PASTE = re.compile(r"##\s*")
_PART = re.compile(rf"##|#\s*{NAME}|{NAME}")
_OPENING = re.compile(r"\s*\(")
_ARGUMENT_MARK = re.compile(rf"[(),]|{COMMENT}|{LITERAL}")
#: What ATen/TensorMeta.h makes of the macros of structured kernels, without the return types.
_STRUCTURED = (
    "#define TORCH_IMPL_FUNC(name) structured_##name::impl",
    "#define TORCH_META_FUNC(name) structured_##name::meta",
    "#define TORCH_META_FUNC2(name, overload) structured_##name##_##overload::meta",
    "#define TORCH_PRECOMPUTE_META_FUNC(name) TORCH_META_FUNC(name)",
    "#define TORCH_PRECOMPUTE_META_FUNC2(name, overload) TORCH_META_FUNC2(name, overload)",
)


class Macro(NamedTuple):
    #: None if it is used without parentheses.
    parameters: list[str] | None
    body: str


class Use(NamedTuple):
    arguments: list[Span]
    end: int


class Macros:
    def __init__(self) -> None:
        self.known: dict[str, Macro] = {}
        self._budget = _BUDGET
        for directive in _STRUCTURED:
            self.define(directive)

    def define(self, directive: str) -> None:
        match = _DEFINE.match(directive)
        if match is None:
            return
        name, listed, body = match.groups()
        if listed is not None:
            parameters = [each.strip() for each in _NOISE.sub(" ", listed).split(",")]
            self.known[name] = Macro(parameters, body)
        elif name.isupper():  # `#define f g` renames a function in some builds only, so it is not followed.
            self.known[name] = Macro(None, body)

    def use_at(self, macro: Macro, text: str, offset: int) -> Use | None:
        """The arguments that follow a macro's name. None if it needs some and has none."""
        if macro.parameters is None:
            return Use([], offset)
        opening = _OPENING.match(text, offset)
        if opening is None or self._budget < 0:
            return None
        arguments, start, depth = [], opening.end(), 1
        for mark in _ARGUMENT_MARK.finditer(text, start):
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
        self._budget -= len(macro.body) + _OVERHEAD
        if self._budget < 0:
            return ""
        parameters = macro.parameters or []
        arguments = [_NOISE.sub(" ", each).strip() for each in arguments]
        values = dict(zip(parameters, arguments, strict=False))
        if parameters[-1:] == ["..."]:
            values["__VA_ARGS__"] = ", ".join(arguments[len(parameters) - 1 :])

        def substitute(part: re.Match[str]) -> str:
            # `##` vanishes, which joins its neighbours. `#name` would be a string, and strings are dropped.
            value = "" if part[0][0] == "#" else values.get(part[0], part[0])
            self._budget -= len(value)
            return value if self._budget >= 0 else ""

        pasted = "##".join(piece.rstrip() for piece in _PASTE.split(_NOISE.sub(" ", macro.body)))
        expansion = _PART.sub(substitute, pasted)
        return expansion if self._budget >= 0 else ""


def _trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return Span(start, start + len(piece.strip()))
