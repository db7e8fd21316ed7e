"""Puts users' text into Markdown so that it stays text."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.text import Location, Span


class Hover(NamedTuple):
    span: Span
    markdown: str


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code_block(text: str, language: str) -> str:
    fence = _fence(text, 3)
    lines = re.sub(r"\r\n?", "\n", text)
    return f"{fence}{language}\n{lines}\n{fence}"


def inline_code(text: str) -> str:
    fence, padding = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{padding}{' '.join(text.splitlines())}{padding}{fence}"


def address(location: Location) -> str:
    return inline_code(f"{location.document.path.name}:{location.document.line_of(location.span.start) + 1}")


def plain(text: str) -> str:
    """One line of prose in which nothing is taken for a link, an image or HTML."""
    return re.sub(r"[\\`*_\[\]<>&#!|~$:@]", r"\\\g<0>", " ".join(text.split()))


def describe_entry(file: OperatorFile, operator: Operator) -> list[str]:
    """The paragraphs that show an operator's entry to somebody in another file."""
    entry = operator.entry
    assert entry.node
    location = file.locate(entry.at(entry.node))
    parts = [f"{inline_code(operator.name)}, {address(location)}"]
    if operator.is_generated:
        parts += [code_block(operator.schema.text, "text"), "Generated from:"]
    return [*parts, code_block("- " + location.span.of(file.document.text).rstrip(), "yaml")]
