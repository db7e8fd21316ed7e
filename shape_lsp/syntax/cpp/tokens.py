"""The tokens of C++, as patterns.

This package compiles its patterns where it uses them, because most runs import it and read no C++.
"""

from __future__ import annotations

import re

#: In a name, stands for text that a macro of another file pastes in.
UNKNOWN = "$"
NAME = r"[A-Za-z_$][\w$]*+"
CONTINUATION = r"\\(?:\r\n?|\n)"
# In the next four, each alternative starts with a fixed character, which lets a search skip ahead quickly.
COMMENT = rf"//(?:[^\\\r\n]++|{CONTINUATION}|\\)*+|/\*(?s:.*?)(?:\*/|\Z)"
#: Without a prefix such as `R`. The group `raw` or `plain` holds what stands between the quotes.
STRING = (
    r'"(?<=R")(?P<delimiter>[^\s()"\\]{0,16})\((?P<raw>(?s:.*?))(?:\)(?P=delimiter)"|\Z)'
    r'|"(?P<plain>(?:[^"\\\r\n]++|\\\r\n|\\(?s:.))*+)"?'
)
LITERAL = rf"{STRING}|'(?:\\.[^'\r\n]{{0,8}}|[^'\\\r\n])'"
# A pattern cannot have two groups of one name.
_INNER_LITERAL = LITERAL.replace("(?P<", "(?P<inner_").replace("(?P=", "(?P=inner_")
#: With its comments, and the lines that continue it.
DIRECTIVE = rf"#(?:{CONTINUATION}|{COMMENT}|{_INNER_LITERAL}|[^\r\n])*+"
#: Any token or comment. Of the operators with two characters, only `::` and `->` are one token. A BOM is none.
TOKEN = rf'(?!R")[\w$]++|::|->|{COMMENT}|R?(?:{LITERAL})|{DIRECTIVE}|[^\s\\\ufeff]'

COMMENT_STARTS = ("//", "/*")
LITERAL_STARTS = ('"', 'R"', "'")


def is_name(token: str) -> bool:
    return token[0].isalpha() or token[0] in "_$"


def without_comments(text: str) -> str:
    """The text with a space for each comment and each line continuation."""
    pattern = rf"{LITERAL}|{COMMENT}|{CONTINUATION}"
    return re.sub(pattern, lambda match: match[0] if match[0].startswith(LITERAL_STARTS) else " ", text)
