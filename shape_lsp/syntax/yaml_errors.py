"""Finds the slip behind a YAML error. libyaml often stops a line later and describes its own state."""

from __future__ import annotations

import re

import yaml

from shape_lsp.limits import MAX_DEPTH
from shape_lsp.syntax.problem import NO_BREAK_SPACE, Fault, Problem, quote
from shape_lsp.text import Span, with_plain_line_ends

TOO_DEEP = f"This is nested more than {MAX_DEPTH} levels deep; entries need three."
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|={7}|>{7})(?=\s|$)", re.MULTILINE)
_CONTENT_LINE = re.compile(r"^(?![ \t]*(?:#|\r?$))[^\r\n]+", re.MULTILINE)
_KEY_LINE = re.compile(r"(?P<indent> *(?:- +)?)(?P<key>\w[\w, ]*):(?: +(?P<value>[^#\s].*)|\s|$)")

# Each pattern matches a line. Its first group is underlined, and replaced as the last item says.
_SLIPS = [
    (re.compile(r"[^#]*?(\xa0)"), NO_BREAK_SPACE, " "),
    (re.compile(r"(```)"), "This is a Markdown fence, not YAML. Remove the line.", None),
    (re.compile(r" *-?(\t+)"), "YAML does not indent with tabs. Use spaces.", None),
    (re.compile(r"\s*(//|/\*)"), "This is a C++ comment. YAML comments start with `#`.", "#"),
    (re.compile(r"(func):"), "An entry starts with a dash. Write `- func:`.", "- func"),
    (re.compile(r"(-)\w"), "Put a space after the dash.", "- "),
    (re.compile(r"[ -]*\w[\w, ]*(:)[^\s:]"), "Put a space after this colon.", ": "),
    (re.compile(r"(?:- | +)(\w+(?:, \w+)*)(?: [^:]*(?:::[^:]*)*)?$"), "This key lacks its colon. Add it.", r"\1:"),
]


def explain(text: str, error: Exception) -> Problem:
    text = with_plain_line_ends(text)
    if marker := _CONFLICT_MARKER.search(text):
        message = "A merge conflict is unresolved here. Keep one side and remove the marker lines."
        return Problem(Fault.CONFLICT, Span(*marker.span()), message)
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return _explain_marked(text, error, min(error.problem_mark.index, len(text)))
    found = yaml.reader.Reader.NON_PRINTABLE.search(text)
    span = Span(*found.span()) if found else Span(0, 1)
    message = f"YAML does not allow the character {quote(span.of(text))}. Remove it."
    return Problem(Fault.YAML, span, message)


def _explain_marked(text: str, error: yaml.MarkedYAMLError, stop: int) -> Problem:
    context = error.context or ""
    opening = error.context_mark.index if error.context_mark else stop
    if "nesting" in (error.problem or ""):  # libyaml looks ahead, and may meet its own limit before we meet ours.
        return Problem(Fault.LIMIT, Span(stop - 1, stop), TOO_DEEP)
    if "quoted scalar" in context and "escape" not in (error.problem or ""):
        return Problem(Fault.YAML, Span(opening, opening + 1), "This quotation is never closed. Add the closing quote.")
    if "flow sequence" in context or "flow mapping" in context:
        closing = "]" if "sequence" in context else "}"
        return Problem(
            Fault.YAML, Span(opening, opening + 1), f"This bracket is not closed after its last item. Add `{closing}`."
        )

    lines = [line for line in _CONTENT_LINE.finditer(text) if line.start() <= stop]
    if not lines:
        return Problem(Fault.YAML, Span(stop, stop), f"This is not valid YAML: {error.problem}.")
    # The slip is on the line where libyaml stopped, or on the one that it took this line to continue.
    suspects = lines[-2:]
    if len(lines) > 2 and _continues_value(lines[-3][0], lines[-2][0]):
        suspects = lines[-1:]
    for line in suspects:
        for pattern, message, template in _SLIPS:
            if slip := pattern.match(line[0]):
                return Problem(
                    Fault.YAML,
                    Span(*slip.span(1)).shift(line.start()),
                    message,
                    replacement=template and slip.expand(template),
                    is_guess=True,
                )

    last = lines[-1]
    if key := _KEY_LINE.match(last[0]):
        if key["value"] and stop >= last.start() + key.start("value"):
            if text.startswith(":", stop):
                return Problem(
                    Fault.YAML,
                    Span(stop, stop + 1),
                    "YAML reads `: ` as the start of a mapping. Write `type name`, with no colon.",
                )
        elif culprit := _misindented(lines):
            return Problem(
                Fault.YAML,
                culprit,
                "This key is out of line. Indent keys by 2 spaces, and kernels by 4 below a `dispatch:` line.",
            )
    start = min(stop, last.end() - 1)
    return Problem(Fault.YAML, Span(start, last.end()), f"This is not valid YAML: {error.problem}.")


def _continues_value(line: str, following: str) -> bool:
    key = _KEY_LINE.match(line)
    return bool(key and key["value"] and len(following) - len(following.lstrip(" ")) > key.start("key"))


def _misindented(lines: list[re.Match[str]]) -> Span | None:
    """The key that is out of line: the last one read, unless the one before it is plainly so."""
    keys = [(line, key) for line in lines[-3:] if (key := _KEY_LINE.match(line[0]))]
    columns = [key.start("key") for _, key in keys]
    # Level with a key such as `dispatch:`, whose value should follow below it.
    is_unindented = len(keys) == 3 and not keys[0][1]["value"] and columns[0] == columns[1]
    culprit = -2 if len(keys) > 1 and (columns[-2] % 2 or is_unindented) else -1
    return Span(*keys[culprit][1].span("key")).shift(keys[culprit][0].start()) if keys else None
