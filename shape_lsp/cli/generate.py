"""`shape-lsp generate`"""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path

from shape_lsp.cli.formats import Outcome, render_full
from shape_lsp.cli.options import add_project_arguments
from shape_lsp.cli.project import open_project, workspace_for
from shape_lsp.cli.terminal import complain, printable, shown_path
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.staleness import stale_entries
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.generate.declarations.output import to_json, to_yaml
from shape_lsp.generate.declarations.records import declarations
from shape_lsp.generate.registry.checked import HasErrors, checked_shape_file, registry_of
from shape_lsp.rules.checker import Checker, Finding
from shape_lsp.rules.rule import ERROR
from shape_lsp.workspace.files import UserError, resolve
from shape_lsp.workspace.formats import REGISTRY_NAME, SHAPES_NAME
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot
from shape_lsp.workspace.workspace import Workspace
from shape_lsp.workspace.writing import write_atomically


def add_arguments(parser: ArgumentParser) -> None:
    files = parser.add_subparsers(required=True, metavar="FILE_KIND")

    def add(name: str, summary: str) -> ArgumentParser:
        command = files.add_parser(name, help=summary, description=summary)
        command.add_argument("-o", "--output", metavar="FILE", type=Path, help="write here, not to standard output")
        add_project_arguments(command)
        return command

    declarations = add("declarations", "Describe every function and method, as Declarations.yaml does.")
    declarations.add_argument("--output-format", choices=("yaml", "json"), default="yaml")
    declarations.set_defaults(generate=_declarations)
    registry = add("registry", f"Print the shape functions and their tables as {REGISTRY_NAME}.")
    registry.add_argument(
        "--check",
        action="store_true",
        help="write nothing; exit 1 if the tables of the checkout, or of FILE, are stale",
    )
    registry.set_defaults(generate=_registry)


def run(options: Namespace) -> int:
    return int(options.generate(options, workspace_for(options)))


def _declarations(options: Namespace, workspace: Workspace) -> int:
    snapshot = open_project(workspace)
    assert snapshot.operators
    if errors := _errors_of(snapshot):
        return _refuse(snapshot, errors)
    records = declarations(snapshot.operators)
    return _deliver(to_json(records) if options.output_format == "json" else to_yaml(records), options.output, snapshot)


def _registry(options: Namespace, workspace: Workspace) -> int:
    operators = open_project(workspace)
    project = operators.project
    shapes = project.files_of(ShapeFile)
    if project.unread or not shapes:
        missing = f"found no {SHAPES_NAME} for {shown_path(operators.document.path)}."
        raise UserError(next(iter(project.unread), missing))
    snapshot = operators.of(shapes[0].document.path)
    try:
        file = checked_shape_file(snapshot, shown_path(snapshot.document.path))
        if options.check:
            return _check(file, _existing_registry(options.output, project))
        return _deliver(registry_of(file), options.output, snapshot)
    except HasErrors as refusal:
        return _refuse(snapshot, refusal.errors)


def _existing_registry(path: Path | None, project: Project) -> TableFile:
    if path:
        registry = TableFile(project.files.read(resolve(path)))
        if not registry.is_generated:
            raise UserError(f"{path} is not a generated shape registry.")
        return registry
    for table in project.files_of(TableFile):
        if table.is_generated:
            return table
    missing = f"found no {REGISTRY_NAME} to check. Name it with `-o FILE`."
    raise UserError(next(iter(project.unread), missing))


def _check(file: ShapeFile, registry: TableFile) -> int:
    if registry.problems:
        raise UserError(f"{shown_path(registry.document.path)}: {registry.problems[0].message}")
    stale = stale_entries(file, registry)
    for entry in stale:
        document, span = entry.location
        print(printable(f"{shown_path(document.path)}:{document.line_of(span.start) + 1}: {entry.message}"))
    if stale:
        path = shown_path(registry.document.path)
        complain(f"{path} is out of date. Write it again with `shape-lsp generate registry -o FILE`.")
    return int(bool(stale))


def _errors_of(snapshot: Snapshot) -> list[Finding]:
    return [finding for finding in Checker().findings(snapshot) if finding.severity is ERROR]


def _refuse(snapshot: Snapshot, errors: list[Finding]) -> int:
    # The renderer chooses colours for standard output.
    with redirect_stdout(sys.stderr):
        print(
            render_full(Outcome([snapshot.document.path], errors, whole_rules=[each.rule for each in errors])), end=""
        )
    complain("nothing was written. Fix the errors above first.")
    return 1


def _deliver(text: str, path: Path | None, snapshot: Snapshot) -> int:
    data = text.encode("utf-8")
    if path is None:
        sys.stdout.buffer.write(data)
    elif resolve(path) in (each.document.path for each in (snapshot, snapshot.operators) if each):
        raise UserError(f"{path} is a file that this is generated from. Name another with `-o`.")
    else:
        write_atomically(path, data)
    return 0
