"""Puts users' text into Markdown so that it stays text."""

from __future__ import annotations

import re


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code_block(text: str, language: str) -> str:
    fence = _fence(text, 3)
    lines = re.sub(r"\r\n?", "\n", text)
    return f"{fence}{language}\n{lines}\n{fence}"


def inline_code(text: str) -> str:
    fence, padding = _fence(text, 1), " " * ("`" in text)
    return f"{fence}{padding}{' '.join(text.splitlines())}{padding}{fence}"
