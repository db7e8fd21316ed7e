"""One renderer per output format."""

from __future__ import annotations

import json
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from shape_lsp.cli.terminal import printable, shown_path, wants_colour
from shape_lsp.rules.checker import Finding
from shape_lsp.rules.rule import ERROR, HINT, WARNING, Severity
from shape_lsp.text import Location

_COLOURS = {ERROR: "1;31", WARNING: "1;33", HINT: "1;36"}
_MARGIN, _BOLD = "1;34", "1"
_EXCERPT_WIDTH = 110


class Outcome(NamedTuple):
    files: list[Path]
    findings: list[Finding]


def _paint(text: str, colour: str) -> str:
    return f"\033[{colour}m{text}\033[0m" if wants_colour(sys.stdout) else text


def _place(location: Location) -> dict[str, Any]:
    document, span = location
    start, end = document.position(span.start), document.position(span.end)
    return {
        "path": shown_path(document.path),
        "line": start.line + 1,
        "column": start.column + 1,
        "end_line": end.line + 1,
        "end_column": end.column + 1,
    }


def _address(location: Location) -> str:
    return printable("{path}:{line}:{column}".format_map(_place(location)))


def _headline(finding: Finding) -> str:
    return f"{_paint(f'{finding.severity}[{finding.rule}]', _COLOURS[finding.severity])}: {printable(finding.message)}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _summary(outcome: Outcome) -> str:
    counts = Counter(finding.severity for finding in outcome.findings)
    found = ", ".join(_count(counts[severity], severity) for severity in Severity if counts[severity])
    return f"Found {found or 'nothing'} in {_count(len(outcome.files), 'file')}.\n"


def _cells(text: str) -> int:
    """How many columns of a terminal a text fills."""
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _excerpt(location: Location, arrow: str, marker: str, colour: str, label: str = "") -> list[str]:
    """The span's first line with marks under it. A long line is cut to the part around the span."""
    document, span = location
    number = document.position(span.start).line
    line = document.line_span(number)
    text = printable(line.of(document.text))
    start, end = span.start - line.start, min(span.end, line.end) - line.start
    left = max(0, min(start - _EXCERPT_WIDTH // 3, len(text) - _EXCERPT_WIDTH))
    right = left + _EXCERPT_WIDTH
    lead = "…" * bool(left) + text[left:start]
    marks = marker * max(_cells(text[start : min(end, right)]), 1)
    underline = " " * _cells(lead) + _paint(f"{marks} {printable(label)}".rstrip(), colour)
    gutter = " " * max(len(str(number + 1)), 2)
    return [
        f"{gutter}{_paint(arrow, _MARGIN)} {_address(location)}",
        f"{_paint(f'{number + 1:>{len(gutter)}} |', _MARGIN)} {lead}{text[start:right]}{'…' * (right < len(text))}",
        f"{_paint(f'{gutter} |', _MARGIN)} {underline}",
    ]


def render_full(outcome: Outcome) -> str:
    blocks = []
    for finding in outcome.findings:
        lines = [_headline(finding), *_excerpt(finding.location, "-->", "^", _COLOURS[finding.severity])]
        for location, message in finding.related:
            lines += _excerpt(location, ":::", "-", _MARGIN, message)
        blocks.append("\n".join(lines) + "\n\n")
    return "".join(blocks) + _summary(outcome)


def render_concise(outcome: Outcome) -> str:
    return "".join(f"{_paint(_address(each.location), _BOLD)}: {_headline(each)}\n" for each in outcome.findings)


def render_json(outcome: Outcome) -> str:
    records = [
        {
            **_place(finding.location),
            "severity": finding.severity,
            "rule": finding.rule,
            "message": finding.message,
            "related": [{**_place(location), "message": message} for location, message in finding.related],
        }
        for finding in outcome.findings
    ]
    return json.dumps(records, indent=2) + "\n"


RENDERERS: dict[str, Callable[[Outcome], str]] = {"full": render_full, "concise": render_concise, "json": render_json}
