"""Finds the mistake behind a YAML error. libyaml often stops a line later and describes its own state.

The advice applies to native_functions.yaml and to the other YAML files.
"""

from __future__ import annotations

import re

import yaml

from shape_lsp.syntax.problem import MERGE_CONFLICT, NO_BREAK_SPACE, TOO_DEEP, Fault, Problem, quote
from shape_lsp.text import Span, with_plain_line_ends

_CONFLICT_MARKER = re.compile(r"^(?:<{7}|={7}|>{7})(?=\s|$)", re.MULTILINE)
_CONTENT_LINE = re.compile(r"^(?![ \t]*(?:#|\r?$))[^\r\n]+", re.MULTILINE)
_KEY_LINE = re.compile(r"(?P<indent> *(?:- +)?)(?P<key>\w[\w, ]*):(?: +(?P<value>[^#\s].*)|\s|$)")

# Each pattern matches a line. Its first group is underlined, and replaced as the last item says.
_COMMON_MISTAKES = [
    (re.compile(r"[^#]*?(\xa0)"), NO_BREAK_SPACE, " "),
    (re.compile(r"(```)"), "This is a Markdown fence, not YAML. Remove the line.", None),
    (re.compile(r" *-?(\t+)"), "YAML does not indent with tabs. Use spaces.", None),
    (re.compile(r"\s*(//|/\*)"), "This is a C++ comment. YAML comments start with `#`.", "#"),
    (re.compile(r"(func|name|op):"), "An entry starts with a dash. Put `- ` before this key.", r"- \1"),
    (re.compile(r"(-)\w"), "Put a space after the dash.", "- "),
    (re.compile(r"[ -]*\w[\w, ]*(:)[^\s:]"), "Put a space after this colon.", ": "),
    (re.compile(r"(?:- | +)(\w+(?:, \w+)*)(?: [^:]*(?:::[^:]*)*)?$"), "This key lacks its colon. Add it.", r"\1:"),
]


def explain(text: str, error: Exception) -> Problem:
    text = with_plain_line_ends(text)
    if marker := _CONFLICT_MARKER.search(text):
        return Problem(Fault.CONFLICT, Span(*marker.span()), MERGE_CONFLICT)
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
        return _unclosed_bracket(text, opening, "]" if "sequence" in context else "}")

    lines = [line for line in _CONTENT_LINE.finditer(text) if line.start() <= stop]
    if not lines:
        return Problem(Fault.YAML, Span(stop, stop), f"This is not valid YAML: {error.problem}.")
    if problem := _common_mistake(lines) or _misplaced_colon_or_key(text, lines, stop):
        return problem
    end = lines[-1].end()
    return Problem(Fault.YAML, Span(min(stop, end - 1), end), f"This is not valid YAML: {error.problem}.")


def _unclosed_bracket(text: str, opening: int, closing: str) -> Problem:
    """The problem of an unclosed bracket. It has a fix only if the items clearly end on the bracket's own line."""
    message = f"This bracket is not closed after its last item. Add `{closing}`."
    lines = _CONTENT_LINE.finditer(text, text.rfind("\n", 0, opening) + 1)
    line, following = next(lines, None), next(lines, None)
    if line and _KEY_LINE.match(line[0]) and not (following and _continues_value(line[0], following[0])):
        written = text[opening : line.end()].partition(" #")[0].rstrip()
        if set(written[1:]).isdisjoint("[]{}"):
            span = Span(opening, opening + len(written))
            return Problem(Fault.YAML, span, message, replacement=written + closing, is_guess=True)
    return Problem(Fault.YAML, Span(opening, opening + 1), message)


def _common_mistake(lines: list[re.Match[str]]) -> Problem | None:
    """A common mistake on the line where libyaml stopped, or on the line that libyaml thinks it continues."""
    suspects = lines[-2:]
    if len(lines) > 2 and _continues_value(lines[-3][0], lines[-2][0]):
        suspects = lines[-1:]
    for line in suspects:
        for pattern, message, template in _COMMON_MISTAKES:
            if match := pattern.match(line[0]):
                span = Span(*match.span(1)).shift(line.start())
                return Problem(
                    Fault.YAML, span, message, replacement=template and match.expand(template), is_guess=True
                )
    return None


def _misplaced_colon_or_key(text: str, lines: list[re.Match[str]], stop: int) -> Problem | None:
    key = _KEY_LINE.match(lines[-1][0])
    is_in_value = key is None or (key["value"] and stop >= lines[-1].start() + key.start("value"))
    if not is_in_value:
        message = "This key is out of line. Align it with its neighbours, or indent it 2 spaces past its parent."
        return Problem(Fault.YAML, _misindented(lines), message)
    if not text.startswith(":", stop):
        return None
    # In a schema, the colon comes from Python's `name: type`. In a formula, from C++'s `a ? b : c`.
    is_schema = key is not None and key["key"] in ("func", "name")
    advice = "Write `type name`, with no colon." if is_schema else "Remove it, or put the value in double quotes."
    return Problem(Fault.YAML, Span(stop, stop + 1), f"YAML reads `: ` as the start of a mapping. {advice}")


def _continues_value(line: str, following: str) -> bool:
    key = _KEY_LINE.match(line)
    return bool(key and key["value"] and len(following) - len(following.lstrip(" ")) > key.start("key"))


def _misindented(lines: list[re.Match[str]]) -> Span:
    """The span of the misindented key: the last one read, unless the one before it is clearly misindented."""
    keys = [(line, key) for line in lines[-3:] if (key := _KEY_LINE.match(line[0]))]
    columns = [key.start("key") for _, key in keys]
    # Level with a key such as `dispatch:`, whose value should follow below it.
    is_unindented = len(keys) == 3 and not keys[0][1]["value"] and columns[0] == columns[1]
    line, key = keys[-2] if len(keys) > 1 and (columns[-2] % 2 or is_unindented) else keys[-1]
    return Span(*key.span("key")).shift(line.start())
