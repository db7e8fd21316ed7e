"""Helpers that check texts in memory.

In a fixture, a line of carets under the text marks a finding: `^^^ error rule-name`. `$0` marks the cursor.
"""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker
from shape_lsp.text import Document
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace

FOLDER = Path("/project-in-memory").resolve()
YAML, PYTHON = "native_functions.yaml", "_shape_functions.py"
_MARKER = re.compile(r"( *)(\^+) (\w+) ([\w-]+)\n?")


def dedent(text):
    return textwrap.dedent(text).lstrip("\n")


def workspace_of(files, release=None):
    workspace = Workspace(Settings(torch_version=release), RULES)
    for name, text in files.items():
        workspace.open[FOLDER / name] = Document(FOLDER / name, text)
    return workspace


def findings_in(text, release="2.13", name=YAML, beside=None):
    return Checker().findings(workspace_of({**(beside or {}), name: text}, release).snapshot(FOLDER / name))


def underlined(location):
    return location.span.of(location.document.text)


def brief(findings):
    return [(finding.severity, finding.rule, underlined(finding.location)) for finding in findings]


def described(findings):
    """All that a user sees of them, in a form that can be compared between two versions of a document."""
    return [
        (each.location.span, *each[1:4], [(place.span, note) for place, note in each.related], each.fix)
        for each in findings
    ]


def check(fixture, **options):
    """Asserts that the findings are exactly the marked ones, and returns them."""
    lines, expected = [], []
    for line in dedent(fixture).splitlines(keepends=True):
        if marker := _MARKER.fullmatch(line):
            start = len("".join(lines[:-1])) + len(marker[1])
            expected.append(((start, start + len(marker[2])), marker[3], marker[4]))
        else:
            lines.append(line)
    findings = findings_in("".join(lines), **options)
    assert [(each.location.span, each.severity, each.rule) for each in findings] == sorted(expected), brief(findings)
    return findings


def cursor_in(files):
    """The snapshot of the file that holds `$0`, and its offset."""
    files = {name: dedent(text) for name, text in files.items()}
    name = next(name for name, text in files.items() if "$0" in text)
    workspace = workspace_of({name: text.replace("$0", "") for name, text in files.items()})
    return workspace.snapshot(FOLDER / name), files[name].index("$0")


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
    return folder


def shape_lsp(*arguments, cwd=None, stdin=None):
    """Runs the real command."""
    command = [sys.executable, "-m", "shape_lsp", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, encoding="utf-8")
