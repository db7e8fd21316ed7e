"""Code that may define operators and is not read: a generator's template, and a library without a block."""

from __future__ import annotations

import re
from collections.abc import Iterator

from shape_lsp.model.custom_operators import UNKNOWN
from shape_lsp.model.symbols import OperatorId
from shape_lsp.syntax.cpp.tokens import COMMENT, LITERAL, without_comments

_JINJA = r"\{%[-+]?\s*(?:if|for|set|macro|include|import|from|block|extends)\b"
#: Jinja's, Python's or CMake's placeholder, in the head of a block or in the name of an operator.
_PLACEHOLDER = r'(?:TORCH_LIBRARY\w{0,30}\([\w, ]{0,99}|\.(?:def|impl)\(\s{0,99}"[\w:.]{0,99})(?:\{\{|\$[{\w]|@\w+@)'
_DEFINING_HEAD = r"TORCH_LIBRARY(?!_IMPL)\w{0,30}\(\s*+(?:([a-z_]\w*+)\s*+,)?"
_MADE_LIBRARY = (
    r"MAKE_TORCH_LIBRARY\((?:([a-z_]\w*+)\))?|Library::(?:Kind::)?(?:DEF|FRAGMENT)\b\s*+,\s*+(?:\"(\w++)\")?"
)


def is_template(text: str) -> bool:
    marks = re.finditer(f"{COMMENT}|{LITERAL}|(?P<jinja>{_JINJA})", text) if "{%" in text else ()
    if any(each["jinja"] for each in marks):
        return True
    may_be_one = "TORCH_LIBRARY" in text and re.search(_PLACEHOLDER, text)
    return bool(may_be_one and re.search(_PLACEHOLDER, without_comments(text)))


def hidden_outside_blocks(text: str, is_read: bool) -> list[OperatorId]:
    return list(dict.fromkeys(_hidden(text, is_read)))


def _hidden(text: str, is_read: bool) -> Iterator[OperatorId]:
    if not is_read:
        yield from (OperatorId(each[1] or UNKNOWN, UNKNOWN, "") for each in re.finditer(_DEFINING_HEAD, text))
        yield from (OperatorId(UNKNOWN, each[1], "") for each in re.finditer(r'"(?:\w++::)?(\w++)[\w.]*+\(', text))
    if "MAKE_TORCH_LIBRARY" in text or "Library::" in text:
        for match in re.finditer(_MADE_LIBRARY, without_comments(text)):
            yield OperatorId(match[1] or match[2] or UNKNOWN, UNKNOWN, "")
    if "RegisterOperators" in text:  # The interface that came before `TORCH_LIBRARY`.
        yield from (OperatorId(each[1], each[2], "") for each in re.finditer(r'"(\w++)::(\w++)', text))
