"""One renderer per output format."""

from __future__ import annotations

import io
import os
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from shape_lsp.cli.folding import fold
from shape_lsp.cli.terminal import complain, printable, shown_path, wants_colour
from shape_lsp.rules.checker import Finding
from shape_lsp.rules.rule import ERROR, HINT, WARNING, Severity
from shape_lsp.syntax.line_diff import hunks
from shape_lsp.syntax.problem import counted
from shape_lsp.text import Location
from shape_lsp.workspace.files import repository_of

_COLOURS = {ERROR: "1;31", WARNING: "1;33", HINT: "1;36"}
_MARGIN, _BOLD = "1;34", "1"
_EXCERPT_WIDTH = 110
#: Of each level, in one step of a workflow.
_GITHUB_ANNOTATIONS = 10


class Rewrite(NamedTuple):
    """A whole file before and after its fixes."""

    before: bytes
    after: bytes


class Outcome(NamedTuple):
    files: list[Path]
    findings: list[Finding]
    #: The fixes that have been worked out and not written.
    rewrites: Mapping[Path, Rewrite] = MappingProxyType({})
    #: What the rewrites do away with, if `findings` has only what they leave.
    fixable: Sequence[Finding] = ()
    #: The rules that the text formats do not fold.
    whole_rules: Sequence[str] = ()


def paint(text: str, colour: str) -> str:
    return f"\033[{colour}m{text}\033[0m" if wants_colour(sys.stdout) else text


def place_of(location: Location) -> dict[str, Any]:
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
    return printable("{path}:{line}:{column}".format_map(place_of(location)))


def _headline(finding: Finding) -> str:
    return f"{paint(f'{finding.severity}[{finding.rule}]', _COLOURS[finding.severity])}: {printable(finding.message)}"


def _summary(outcome: Outcome) -> str:
    counts = Counter(finding.severity for finding in outcome.findings)
    found = ", ".join(counted(counts[severity], severity) for severity in Severity if counts[severity])
    summary = f"Found {found or 'nothing'} in {counted(len(outcome.files), 'file')}."
    fixes = Counter(finding.fix.is_safe for finding in outcome.findings if finding.fix and finding.fix.is_automatic)
    for is_safe, options in ((True, "--fix"), (False, "--fix --unsafe-fixes")):
        if fixes[is_safe]:
            summary += f" {fixes[is_safe]}{' more' * (not is_safe and fixes[True] > 0)} can be fixed with `{options}`."
    return summary + "\n"


def _cells(text: str) -> int:
    """How many columns of a terminal a text fills."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _excerpt(location: Location, arrow: str, marker: str, colour: str, label: str = "") -> list[str]:
    """The span's first line with marks under it. A long line is cut to the part around the span."""
    document, span = location
    number = document.line_of(span.start)
    line = document.line_span(number)
    # Only the part that is shown is copied: a JSON file may be one line.
    start, end = span.start, min(span.end, line.end)
    left = max(line.start, min(start - _EXCERPT_WIDTH // 3, line.end - _EXCERPT_WIDTH))
    right = min(left + _EXCERPT_WIDTH, line.end)
    lead = "…" * (left > line.start) + printable(document.text[left : min(start, right)])
    rest = printable(document.text[start:right])
    marks = marker * max(_cells(rest[: max(end - start, 0)]), 1)
    underline = " " * _cells(lead) + paint(f"{marks} {printable(label)}".rstrip(), colour)
    gutter = " " * max(len(str(number + 1)), 2)
    return [
        f"{gutter}{paint(arrow, _MARGIN)} {_address(location)}",
        f"{paint(f'{number + 1:>{len(gutter)}} |', _MARGIN)} {lead}{rest}{'…' * (right < line.end)}",
        f"{paint(f'{gutter} |', _MARGIN)} {underline}",
    ]


def render_full(outcome: Outcome) -> str:
    blocks = []
    shown, notes = fold(outcome.findings, outcome.whole_rules)
    for finding in shown:
        lines = [_headline(finding), *_excerpt(finding.location, "-->", "^", _COLOURS[finding.severity])]
        for location, message in finding.related:
            lines += _excerpt(location, ":::", "-", _MARGIN, message)
        blocks.append("\n".join(lines) + "\n\n")
    return "".join(blocks) + "".join(f"{note}\n" for note in notes) + _summary(outcome)


def render_concise(outcome: Outcome) -> str:
    """What is folded is told on standard error, so that each line of the output is a finding."""
    shown, notes = fold(outcome.findings, outcome.whole_rules)
    for note in notes:
        complain(note, "note")
    return "".join(f"{paint(_address(each.location), _BOLD)}: {_headline(each)}\n" for each in shown)


def _json_line(value: object, indent: int | None = None) -> str:
    import json  # The default format never needs it.

    return json.dumps(value, indent=indent) + "\n"


def render_json(outcome: Outcome) -> str:
    records = [
        {
            **place_of(finding.location),
            "severity": finding.severity,
            "rule": finding.rule,
            "message": finding.message,
            "related": [{**place_of(location), "message": message} for location, message in finding.related],
        }
        for finding in outcome.findings
    ]
    return _json_line(records, indent=2)


def _described(finding: Finding) -> str:
    """The message with its related places, for a format that has only one place."""
    related = (f"{_address(location)}: {printable(message)}" for location, message in finding.related)
    return "\n".join([printable(finding.message), *related])


def _escaped(text: str, special: str) -> str:
    return "".join(f"%{ord(char):02X}" if char in special else char for char in text)


def _path_in_repository(path: Path) -> str:
    """GitHub finds a file from the top of the repository, whichever folder the step runs in."""
    tops = (repository_of(folder) for folder in (Path.cwd(), path.parent))
    top = next((each for each in tops if each and path.is_relative_to(each)), None)
    return path.relative_to(top).as_posix() if top else shown_path(path)


def _github_overflow(findings: list[Finding]) -> str:
    """A notice of how many annotations GitHub will leave out. It comes first, and takes the place of one hint."""
    counts = Counter(finding.severity for finding in findings)
    if max(counts.values(), default=0) <= _GITHUB_ANNOTATIONS:
        return ""
    hidden = {severity: counts[severity] + (severity is HINT) - _GITHUB_ANNOTATIONS for severity in Severity}
    more = ", ".join(counted(number, f"more {severity}") for severity, number in hidden.items() if number > 0)
    return f"::notice title=shape-lsp::This step's log has {more}. GitHub shows {_GITHUB_ANNOTATIONS} of each level.\n"


def render_github(outcome: Outcome) -> str:
    lines = [_github_overflow(outcome.findings)]
    for finding in outcome.findings:
        place = place_of(finding.location)
        fields = {
            "title": f"shape-lsp ({finding.rule})",
            "file": _path_in_repository(finding.location.document.path),
            "line": place["line"],
            "endLine": place["end_line"],
        }
        if place["line"] == place["end_line"]:  # GitHub drops an annotation that has columns and several lines.
            fields |= {"col": place["column"], "endColumn": place["end_column"]}
        properties = ",".join(name + "=" + _escaped(printable(str(value)), "%:,") for name, value in fields.items())
        level = "notice" if finding.severity is HINT else finding.severity
        lines.append(f"::{level} {properties}::" + _escaped(_described(finding), "%\n") + "\n")
    return "".join(lines)


def render_lintrunner(outcome: Outcome) -> str:
    """Hints are left out, because lintrunner fails on advice too.

    It takes one replacement for a file, and after applying it shows every record that had none. So all that the
    replacement fixes goes into one record.
    """
    fixable: dict[Path, list[Finding]] = {path: [] for path in outcome.rewrites}
    for finding in outcome.fixable:
        if finding.severity is not HINT:
            fixable.get(finding.location.document.path, []).append(finding)
    patches = [_lintrunner_record(each, outcome.rewrites[path]) for path, each in fixable.items() if each]
    return "".join(patches + [_lintrunner_record([each]) for each in outcome.findings if each.severity is not HINT])


def _lintrunner_record(findings: list[Finding], rewrite: Rewrite | None = None) -> str:
    first, *others = sorted(findings, key=lambda each: (each.severity is not ERROR, each.location.span))
    place = place_of(first.location)
    listed = (f"{_address(each.location)}: {each.severity}[{each.rule}]: {_described(each)}" for each in others)
    record = {
        "path": str(first.location.document.path),
        "line": place["line"],
        "char": place["column"],
        "code": "SHAPE",
        "severity": first.severity,
        "name": first.rule,
        "description": "\n".join([_described(first), *listed]),
        "original": rewrite and rewrite.before.decode(),
        "replacement": rewrite and rewrite.after.decode(),
    }
    return _json_line(record)


def render_diff(outcome: Outcome) -> bytes:
    """A patch for `git apply`. On a terminal, control characters are not passed on."""
    lines = []
    for path, rewrite in outcome.rewrites.items():
        name = os.fsencode(printable(shown_path(path)).lstrip("/"))
        name += b"\t" * (b" " in name)  # Without it, `patch` ends the name at the space.
        before, after = (io.BytesIO(data).readlines() for data in rewrite)
        for line in (b"--- a/%s\n" % name, b"+++ b/%s\n" % name, *hunks(before, after)):
            shown = (
                (printable(line.decode(errors="replace").rstrip("\r\n")) + "\n").encode()
                if sys.stdout.isatty()
                else line
            )
            lines.append(shown if shown.endswith(b"\n") else shown + b"\n\\ No newline at end of file\n")
    return b"".join(lines)


RENDERERS: dict[str, Callable[[Outcome], str]] = {
    "full": render_full,
    "concise": render_concise,
    "json": render_json,
    "github": render_github,
    "lintrunner": render_lintrunner,
}
