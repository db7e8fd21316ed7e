"""What stands before the cursor in Python. It goes by the tokens, because half-typed code does not parse."""

from __future__ import annotations

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"#[^\r\n]*+"
    r"|(?P<triple>'''|\"\"\")(?P<long>(?:\\.?|(?!(?P=triple))[^\\])*+)(?:(?P=triple))?"
    r"""|(?P<quote>["'])(?P<short>(?:\\\r\n|\\.?|(?!(?P=quote))[^\\\r\n])*+)(?P=quote)?"""
    r"|[][(){},]"
    # No bracket can be open at these, so one that was left open further up does no harm.
    r"|(?P<statement>[\r\n][ \t]*+(?:def|class|return|import|while|with|assert|raise)\b)",
    re.DOTALL,
)
_COMMENT = r"#[^\r\n]*+"
_KEYWORD = re.compile(rf"(?:\s|{_COMMENT})*+(\w++)\s*+=(?!=)")
#: A dotted name, backwards.
_REVERSED_NAME = re.compile(r"\w*+(?:\.\w++)*+")
_LONGEST_NAME = 300


class OpenCall(NamedTuple):
    """A call that the cursor is in."""

    callee: str
    #: The text of each argument, up to the cursor. The last is the one being typed.
    arguments: list[str]

    @property
    def keywords(self) -> list[str]:
        """For each argument, its keyword, or nothing."""
        return [match[1] if (match := _KEYWORD.match(each)) else "" for each in self.arguments]

    @property
    def current(self) -> str:
        """The argument that is being typed, without comments and spaces before it."""
        return re.sub(rf"\A(?:\s|{_COMMENT})*+", "", self.arguments[-1])


class OpenString(NamedTuple):
    #: With the adjacent literals before it, up to the cursor.
    typed: str
    #: Where the text of the last literal starts.
    start: int


class Typed(NamedTuple):
    call: OpenCall | None
    string: OpenString | None
    is_in_comment: bool
    #: The offset of the first bracket that is still open.
    outermost: int | None


def typed_before(text: str, offset: int) -> Typed:
    #: For each open bracket, its own offset and those of its commas.
    brackets: list[list[int]] = []
    literals: list[re.Match[str]] = []
    last = None
    for token in _TOKEN.finditer(text, 0, offset):
        first = token[0][0]
        if first in "\"'":
            is_adjacent = last and brackets and text[last.end() : token.start()].strip() in ("", "f", "r")
            literals = [*literals[-_LONGEST_NAME:], token] if is_adjacent else [token]
        elif first != "#":
            literals = []
        if first in "([{":
            brackets.append([token.start()])
        elif first in ")]}":
            del brackets[-1:]
        elif first == "," and brackets:
            brackets[-1].append(token.start())
        elif token["statement"]:
            brackets.clear()
        last = token
    string = None
    if last and literals and offset in (last.end("long"), last.end("short")):
        typed = "".join(each["long"] or each["short"] or "" for each in literals)
        string = OpenString(typed, max(last.start("long"), last.start("short")))
    is_in_comment = last is not None and last[0].startswith("#") and last.end() == offset
    return Typed(_innermost_call(text, brackets, offset), string, is_in_comment, brackets[0][0] if brackets else None)


def name_before(text: str, offset: int) -> str:
    """The dotted name that ends there, such as `torch.ops.` or `ops.bl`. It starts with a dot after `f()`."""
    backwards = text[max(offset - _LONGEST_NAME, 0) : offset][::-1]
    match = _REVERSED_NAME.match(backwards)
    assert match
    return backwards[: match.end() + backwards.startswith(".", match.end())][::-1]


def _innermost_call(text: str, brackets: list[list[int]], offset: int) -> OpenCall | None:
    """Lists and tuples are parts of an argument."""
    ends = [each[0] for each in brackets[1:]] + [offset]
    for marks, end in zip(reversed(brackets), reversed(ends), strict=False):
        if text[marks[0]] == "(" and (
            (callee := name_before(text, marks[0])) or text.endswith((")", "]"), 0, marks[0])
        ):
            stops = [*marks[1:], end + (end < offset)]
            return OpenCall(callee, [text[start + 1 : stop] for start, stop in zip(marks, stops, strict=True)])
    return None
