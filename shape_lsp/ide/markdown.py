"""Puts users' text into Markdown so that it stays text."""

from __future__ import annotations

import re

from shape_lsp.text import Location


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
    """A file's name and a line. An `__init__.py`, of which `torch/_refs` has several, comes with its package."""
    document, path = location.document, location.document.path
    name = f"{path.parent.name}/{path.name}" if path.name == "__init__.py" else path.name
    return inline_code(f"{name}:{document.line_of(location.span.start) + 1}")


def plain(text: str) -> str:
    """One line of prose in which nothing is taken for a link, an image or HTML."""
    return re.sub(r"[\\`*_\[\]<>&#!|~$:@]", r"\\\g<0>", " ".join(text.split()))
