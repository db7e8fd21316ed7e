"""The parts of C++ text in which brackets and names mean nothing."""

from __future__ import annotations

COMMENT = r"//(?:\\\r?\n|[^\n])*+|/\*(?s:.*?)(?:\*/|\Z)"
# Each alternative starts with a fixed character, which lets a search skip ahead quickly.
LITERAL = (
    r'"(?<=R")(?P<fence>[^\s()"\\]{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)'
    r'|"(?:\\\r?\n|\\.|[^"\\\n])*+"?'
    r"|'(?:\\.[^'\n]{0,8}|[^'\\\n])'"
)
#: With the lines that continue it.
DIRECTIVE = rf"#(?:\\\r?\n|{COMMENT}|{LITERAL.replace('fence', 'inner_fence')}|[^\n])*+"
#: `$` is `found.UNKNOWN`.
NAME = r"[A-Za-z_$][\w$]*+"
