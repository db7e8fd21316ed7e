"""`shape-lsp references`"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from shape_lsp.cli.formats import place_of
from shape_lsp.cli.lookup import add_operator_arguments, look_up
from shape_lsp.cli.project import open_custom, workspace_for
from shape_lsp.cli.terminal import complain, printable
from shape_lsp.ide.references import Use, registered_uses, strings_naming, uses_of
from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.model.symbols import Declaration
from shape_lsp.workspace.files import repository_of, resolve
from shape_lsp.workspace.formats import ATEN_SOURCES
from shape_lsp.workspace.snapshot import Snapshot


def add_arguments(parser: ArgumentParser) -> None:
    add_operator_arguments(parser)


def run(options: Namespace) -> int:
    snapshot, declarations = look_up(options)
    project = snapshot.project
    found = uses_of(snapshot, declarations) + _registered_here(options, snapshot, declarations)
    found += strings_naming(project, declarations, [each.location for each in found])
    if options.output_format == "json":
        print(json.dumps([{**place_of(each.location), "kind": each.kind} for each in found], indent=2))
    else:
        print("\n".join(map(_line, found)))
    for trouble in project.unread:
        complain(f"the list may lack places. {trouble}")
    return 2 if project.unread else 0


def _registered_here(options: Namespace, snapshot: Snapshot, declarations: list[Declaration]) -> list[Use]:
    """The kernels that the repository of a backend registers for the operators of a torch that is elsewhere."""
    top = repository_of(resolve(Path.cwd()))
    if top is None or snapshot.file(CustomFile) or snapshot.document.path.is_relative_to(top / ATEN_SOURCES):
        return []
    custom = open_custom(workspace_for(options), top)
    return registered_uses(custom.project, declarations) if custom else []


def _line(use: Use) -> str:
    document, span = use.location
    text = document.line_span(document.line_of(span.start)).of(document.text).strip()
    address = "{path}:{line}:{column}".format_map(place_of(use.location))
    return printable(f"{address}: {use.kind}: {text if len(text) <= 120 else text[:117] + '...'}")
