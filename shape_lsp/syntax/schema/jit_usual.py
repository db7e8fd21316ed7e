"""Reads an everyday, valid run-time schema without the grammar, which takes longer to load than a small check to run.

Any other text goes to the grammar, and a test compares the two.
"""

from __future__ import annotations

import re
from functools import lru_cache

from shape_lsp.syntax.schema.jit_defaults import default_error
from shape_lsp.syntax.schema.nodes import Annotation, Argument, Layout, OperatorName, Schema, Type
from shape_lsp.text import Span

_SPECIAL = """and as assert break class continue def del elif else for global if import in is not or pass raise return
    while with True False None NoneType Ellipsis Dict Union Future Await RRef __torch__"""
_WORD = rf"(?!(?:{'|'.join(_SPECIAL.split())})\b)[A-Za-z_]\w*+"
_NAME = rf"\s*+(?:(?P<namespace>{_WORD})::)?(?P<name>{_WORD}(?:\.{_WORD})?) *+"
USUAL_NAME = re.compile(_NAME, re.ASCII)
_ITEM = re.compile(r"\s*+((?:[^,()\[\]]|\([^()]*+\)|\[[^\[\]]*+\])*+)([,)]|\Z)", re.ASCII)
_ARROW = re.compile(r" *+-> *+")
_ARGUMENT = re.compile(
    rf"""(?P<type>(?P<base>{_WORD})
        (?:\ ?(?P<mark>!|\((?P<alias>{_WORD})!?(?:\ ->\ \*)?\)))?
        (?P<suffixes>\??(?:\[\]\??)*+(?:\[[0-9]{{1,9}}\]\??)?))
    (?:\ *+(?P<name>{_WORD})
        (?:\ *+=\ *+(?P<default>[A-Za-z]\w*+|-?[0-9]++(?:\.[0-9]*+)?(?:e-?[0-9]++)?|'\w*+'|"\w*+"
            |\[(?:-?[0-9]++(?:,\ ?-?[0-9]++)*+)?\]))?)?""",
    re.ASCII | re.VERBOSE,
)


def usual_schema(text: str) -> Schema | None:
    name = USUAL_NAME.match(text)
    if not name or not text.startswith("(", name.end()):
        return None
    items, end = _items(text, name.end() + 1)
    arrow = _ARROW.match(text, end) if end else None
    if not arrow:
        return None
    start, last = arrow.end(), len(text.rstrip(" \n"))
    results, end = _items(text, start + 1) if text.startswith("(", start) else ([(start, text[start:last])], last)
    positional: list[Argument] = []
    keyword_only: list[Argument] = []
    returns: list[Argument] = []
    current = positional
    for at, item in items:
        if item == "*":
            current = keyword_only
        elif (argument := _argument(item)) and argument.name:
            current.append(argument.at(at))
        else:
            return None
    for at, item in results:
        if not (result := _argument(item)) or result.default:
            return None
        returns.append(result.at(at))
    if end != last:
        return None
    return Schema(
        text, name["namespace"] or "", OperatorName(name["name"]), Span(*name.span("name")),
        positional, keyword_only, returns, Span(start, end), [], True,
    )  # fmt: skip


def _items(text: str, start: int) -> tuple[list[tuple[int, str]], int]:
    """The texts between the commas up to `)`, each with its start, and the end of the `)`: 0 if there is none."""
    items: list[tuple[int, str]] = []
    while (match := _ITEM.match(text, start)) and match[2]:
        start = match.end()
        if match[1] or items or match[2] == ",":
            items.append((match.start(1), match[1].rstrip(" \n")))
        if match[2] == ")":
            return items, start
    return [], 0


@lru_cache(maxsize=4096)
def _argument(text: str) -> Argument | None:
    match = _ARGUMENT.fullmatch(text)
    if not match:
        return None
    base, mark, default = match["base"], match["mark"], match["default"]
    type_ = Type(base + match["suffixes"], base, tuple(re.findall(r"\?|\[[0-9]*\]", match["suffixes"])))
    if default and default_error(type_, re.findall(r"-?[0-9]+", default) if default[0] == "[" else default):
        return None
    annotation = None
    if mark == "!":
        annotation = Annotation("!", (), True)
    elif mark:
        annotation = Annotation(mark[1:-1], (match["alias"],), "!" in mark, ("*",) if "*" in mark else ())
    groups = ("base", "type", "name", "default")
    spans = (Span(*match.span(group)) if match[group] else Span(len(text), len(text)) for group in groups)
    return Argument(text, type_, annotation, "!" in (mark or ""), match["name"], default, Layout(*spans))
