"""`shape-lsp show`"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from shape_lsp.cli.formats import place_of
from shape_lsp.cli.project import add_project_arguments, open_project, with_kernels, workspace_for
from shape_lsp.cli.terminal import printable
from shape_lsp.ide.overview import CppFunction, Overview, kind_label, operators_called, overview
from shape_lsp.model.families import Operator
from shape_lsp.text import Location


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("operator", metavar="OPERATOR", help="name for all its overloads, or name.overload for one")
    add_project_arguments(parser)
    parser.add_argument("--output-format", choices=("text", "json"), default="text")


def run(options: Namespace) -> int:
    snapshot = open_project(workspace_for(options), with_backends=True)
    assert snapshot.operators
    operators = operators_called(snapshot.operators, options.operator)
    snapshot = with_kernels(snapshot)
    overviews = [overview(snapshot, operator) for operator in operators]
    if options.output_format == "json":
        print(json.dumps([_record(each) for each in overviews], indent=2))
    else:
        print("\n\n".join("\n".join(map(printable, _lines(each))) for each in overviews))
    return 0


def _address(location: Location | None) -> str:
    return "  {path}:{line}".format_map(place_of(location)) if location else ""


def _function_lines(function: CppFunction) -> Iterator[str]:
    yield f"{', '.join(function.dispatch_keys) or 'meta'}: {function.name}{_address(function.definition)}"
    if function.signature:
        yield f"  {function.signature}"


def _lines(shown: Overview) -> Iterator[str]:
    derivative, backends = shown.derivative, shown.backends
    functions = [shown.meta, *shown.kernels] if shown.meta else shown.kernels
    shapes = [f"{each.kind.label} {each.name}{_address(each.location)}" for each in shown.shape_sources]
    missing = ["None, so a backward pass through it raises an error."] if shown.lacks_derivative else []
    sections = {
        "Variants": [f"{each.name} ({kind_label(each)})" for each in shown.variants],
        "C++": shown.signatures,
        "Kernels": [line for function in functions for line in _function_lines(function)],
        "Shapes": [*shapes, shown.shape_note] if shown.shape_note else shapes,
        "Derivative": [f"{derivative.id.text}{_address(derivative.location)}"] if derivative else missing,
        "Backends": [f"{each.backend} ({each.key}){_address(each.location)}" for each in backends],
    }
    yield shown.operator.schema.text
    yield f"  {'Generated' if shown.operator.is_generated else 'Entry':10}{_address(shown.location)}"
    for title, lines in sections.items():
        for index, line in enumerate(lines):
            yield f"  {'' if index else title:12}{line}"


def _operator(operator: Operator) -> dict[str, Any]:
    return {
        "name": operator.name,
        "schema": operator.schema.text,
        "kind": operator.kind,
        "generated": operator.is_generated,
    }


def _function(function: CppFunction) -> dict[str, Any]:
    location = function.definition and place_of(function.definition)
    return {"name": function.name, "signature": function.signature, "location": location}


def _record(shown: Overview) -> dict[str, Any]:
    derivative, backends = shown.derivative, shown.backends
    return {
        **_operator(shown.operator),
        "location": place_of(shown.location),
        "variants": [_operator(each) for each in shown.variants],
        "signatures": shown.signatures,
        "meta": shown.meta and _function(shown.meta),
        "kernels": [{"dispatch_keys": each.dispatch_keys, **_function(each)} for each in shown.kernels],
        "shape_sources": [
            {"kind": each.kind, "name": each.name, "location": place_of(each.location)} for each in shown.shape_sources
        ],
        "derivative": derivative and {"name": derivative.id.text, "location": place_of(derivative.location)},
        "lacks_derivative": shown.lacks_derivative,
        "backends": [
            {"backend": each.backend, "list": each.key, "location": place_of(each.location)} for each in backends
        ],
    }
