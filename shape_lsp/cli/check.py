"""`shape-lsp check`"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from shape_lsp.cli.formats import RENDERERS, Outcome
from shape_lsp.cli.main import COULD_NOT_RUN
from shape_lsp.cli.project import add_project_arguments, workspace_for
from shape_lsp.cli.terminal import complain, shown_path
from shape_lsp.rules.checker import Checker
from shape_lsp.rules.rule import ERROR, WARNING
from shape_lsp.workspace.files import UserError, decode, resolve
from shape_lsp.workspace.kinds import FileKind
from shape_lsp.workspace.workspace import Snapshot, Workspace


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files, folders to search, or - (default: this folder)")
    add_project_arguments(parser)
    for option, summary in (("--select", "only these"), ("--extend-select", "these too"), ("--ignore", "not these")):
        add(option, metavar="RULES", type=_names, action="extend", help=f"{summary}, joined by commas")
    add("--error-on-warning", action="store_true", default=None, help="exit 1 on warnings too")
    add("--exit-zero", action="store_true", help="exit 0 whatever is found")
    add("--stdin-filename", metavar="PATH", help="the file that standard input stands for")
    add("--output-format", choices=RENDERERS, default="full")


def run(options: Namespace) -> int:
    workspace, checker = workspace_for(options), Checker()
    outcome = Outcome([], [])
    troubles: set[str] = set()
    has_failed = False

    for path, is_named in dict(_targets(options, workspace)).items():
        try:
            snapshot = workspace.snapshot(path, with_shapes=False)
            notices = snapshot.notices
        except UserError as error:
            snapshot, notices = None, (str(error),)
        for notice in notices:
            if notice not in troubles:
                troubles.add(notice)
                complain(notice)
        if snapshot is None:
            continue
        if note := _note(snapshot, is_named):
            complain(f"{shown_path(path)}: {note}", "note")
        if snapshot.kind in (FileKind.OPERATORS, FileKind.SHAPES):
            findings = checker.findings(snapshot)
            outcome.files.append(path)
            outcome.findings.extend(findings)
            failing = (ERROR, WARNING) if snapshot.settings.error_on_warning else (ERROR,)
            has_failed = has_failed or any(finding.severity in failing for finding in findings)

    if not outcome.files and not troubles and options.output_format != "json":
        complain("found no native_functions.yaml or shape-function file to check.", "note")
    elif outcome.files or options.output_format == "json":
        sys.stdout.write(RENDERERS[options.output_format](outcome))
    return COULD_NOT_RUN if troubles else int(has_failed and not options.exit_zero)


def _targets(options: Namespace, workspace: Workspace) -> Iterator[tuple[Path, bool]]:
    """Each file to check, and whether the user named it."""
    names = options.paths or ["-" if options.stdin_filename else "."]
    if ("-" in names) != bool(options.stdin_filename):
        raise UserError("`-` and `--stdin-filename PATH` go together: the name tells which file the input stands for.")
    for name in names:
        path = resolve(Path(options.stdin_filename if name == "-" else name))
        if name == "-":
            workspace.files.open[path] = decode(sys.stdin.buffer.read(), path)
        if name != "-" and path.is_dir():
            from shape_lsp.workspace.search import find_files  # Its pattern library takes 15 ms to import.

            yield from ((resolve(found), False) for found in find_files(path))
        else:
            yield path, True


def _note(snapshot: Snapshot, is_named: bool) -> str | None:
    if snapshot.kind is FileKind.SHAPES and snapshot.operators is None and not snapshot.notices:
        return (
            "no supported native_functions.yaml was found for it, so its mappings are not matched. Pass `--root DIR`."
        )
    if snapshot.kind is FileKind.SIBLING and is_named:
        return "skipped: it is a backend's or ExecuTorch's operator list."
    if snapshot.kind is FileKind.UNRELATED and is_named:
        return "skipped: it holds neither operator entries nor shape mappings."
    return None
