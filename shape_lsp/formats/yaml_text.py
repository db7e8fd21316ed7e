"""What the YAML formats are told apart by. A name alone does not do: backends use `*native_functions.yaml` too."""

from __future__ import annotations

import re

from shape_lsp.text import Document

_SCHEMA_LINE = re.compile(r"\n[- ] func: ['\"]?(?P<name>[\w.:]+)\(.*->")
#: Well over a hundred entries.
_SAMPLE_LENGTH = 30_000
_LIST_START = re.compile(r"\ufeff?(?:\s|#[^\r\n]*+)*+- ")


def sample_of(document: Document) -> str:
    """Its lines, each after a line end. Of a long list only the start, so that no edit has to search all of it."""
    start = _LIST_START.match(document.text)
    return "\n" + document.text[: start.end() + _SAMPLE_LENGTH if start else None].lstrip("\ufeff")


def first_operator(sample: str) -> str | None:
    """The name in the first schema under `func`."""
    match = _SCHEMA_LINE.search(sample)
    return match["name"] if match else None
