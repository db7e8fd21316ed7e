"""Gives a YAML scalar another value, and keeps as much as possible of how it was written."""

from __future__ import annotations

import json

from shape_lsp.syntax.yaml.nodes import Scalar, pairs_of, string_of
from shape_lsp.syntax.yaml.reader import parse_yaml
from shape_lsp.text import Edit, Span, changed_spans


def changed_part(old: str, new: str) -> Edit:
    """The smallest edit from one text to the other. It replaces at least one character, so that it can be located."""
    (head, end), _ = changed_spans(old, new)
    tail = len(old) - end
    if head + tail == len(old):
        if head:
            head -= 1
        elif tail:
            tail -= 1
    return Edit(Span(head, len(old) - tail), new[head : len(new) - tail])


def rewrite_scalar(scalar: Scalar, value: str) -> Edit:
    part, text = changed_part(scalar.value, value)
    span = scalar.locate(part)
    patched = scalar.source[scalar.start : span.start] + text + scalar.source[span.end : scalar.end]
    if scalar.source and _reads_as(patched, value):
        return Edit(span, text)
    # The span of a block scalar takes in the line ends after it.
    written = scalar.span.of(scalar.source)
    whole = Span(scalar.start, scalar.end - (len(written) - len(written.rstrip())))
    return Edit(whole, json.dumps(value, ensure_ascii=False) if needs_quotes(value) else value)


def needs_quotes(value: str) -> bool:
    return not _reads_as(value, value)


def _reads_as(written: str, value: str) -> bool:
    return [string_of(node) for _, node in pairs_of(parse_yaml(f"key: {written}", {}).root)] == [value]
