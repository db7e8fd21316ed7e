"""`shape-lsp references`"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace

from shape_lsp.cli.formats import place_of
from shape_lsp.cli.project import add_project_arguments, open_project, with_kernels, workspace_for
from shape_lsp.cli.terminal import complain, printable
from shape_lsp.ide.overview import operators_called
from shape_lsp.ide.references import Use, strings_naming, uses_of
from shape_lsp.model.file import NativeDeclaration


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("operator", metavar="OPERATOR", help="name for all its overloads, or name.overload for one")
    add_project_arguments(parser)
    parser.add_argument("--output-format", choices=("text", "json"), default="text")


def run(options: Namespace) -> int:
    snapshot = open_project(workspace_for(options), with_backends=True)
    file, project = snapshot.operators, snapshot.project
    assert file
    declarations = [NativeDeclaration(file, each) for each in operators_called(file, options.operator)]
    found = uses_of(with_kernels(snapshot), declarations)
    found += strings_naming(project, declarations, [each.location for each in found])
    if options.output_format == "json":
        print(json.dumps([{**place_of(each.location), "kind": each.kind} for each in found], indent=2))
    else:
        print("\n".join(map(_line, found)))
    for trouble in project.unread:
        complain(f"the list may lack places. {trouble}")
    return 2 if project.unread else 0


def _line(use: Use) -> str:
    document, span = use.location
    text = document.line_span(document.line_of(span.start)).of(document.text).strip()
    address = "{path}:{line}:{column}".format_map(place_of(use.location))
    return printable(f"{address}: {use.kind}: {text if len(text) <= 120 else text[:117] + '...'}")
