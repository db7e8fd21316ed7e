"""`shape-lsp show`"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from shape_lsp.cli.formats import place_of
from shape_lsp.cli.lookup import add_operator_arguments, look_up
from shape_lsp.cli.terminal import printable
from shape_lsp.ide.overview import CppFunction, Overview, kind_label, overview
from shape_lsp.ide.registrations import (
    code_of,
    definitions_of,
    needed_signature,
    registrations_of,
)
from shape_lsp.model.custom_operators import CustomDeclaration, Registration
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.text import Location
from shape_lsp.workspace.project import Project

#: Where a custom operator's registrations are shown.
_SECTIONS = {"values": "Kernels", "shapes": "Shapes", "gradients": "Derivative"}


def add_arguments(parser: ArgumentParser) -> None:
    add_operator_arguments(parser)


def run(options: Namespace) -> int:
    snapshot, declarations = look_up(options)
    overviews = [overview(snapshot, each.operator) for each in declarations if isinstance(each, NativeDeclaration)]
    custom = [each for each in declarations if isinstance(each, CustomDeclaration)]
    if options.output_format == "json":
        print(
            json.dumps(
                [*map(_record, overviews), *(_custom_record(snapshot.project, each) for each in custom)], indent=2
            )
        )
    else:
        shown = [*map(_lines, overviews), *(_custom_lines(snapshot.project, each) for each in custom)]
        print("\n\n".join("\n".join(map(printable, lines)) for lines in shown))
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
    yield from _section_lines(sections)


def _custom_lines(project: Project, declaration: CustomDeclaration) -> Iterator[str]:
    sections = {"C++": _custom_signatures(declaration), "Kernels": [], "Shapes": [], "Derivative": []}
    for each in registrations_of(project, [declaration]):
        definition = next(iter(definitions_of(project, each)), None)
        sections[_SECTIONS[each.computes]] += [
            f"{each.label}: {each.function_name or '(unnamed)'}{_address(definition)}",
            f"  registered at{_address(each.location)}",
        ]
    yield declaration.qualified_schema
    yield f"  {'Defined':10}{_address(declaration.location)}"
    yield from _section_lines(sections)


def _custom_signatures(declaration: CustomDeclaration) -> list[str]:
    return [signature] if (signature := needed_signature(declaration)) else []


def _registered(project: Project, declaration: CustomDeclaration, registration: Registration) -> CppFunction:
    definition = next(iter(definitions_of(project, registration)), None)
    return CppFunction([], registration.function_name, needed_signature(declaration, registration), definition)


def _section_lines(sections: dict[str, list[str]]) -> Iterator[str]:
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


def _custom_record(project: Project, declaration: CustomDeclaration) -> dict[str, Any]:
    """With every field that an ATen operator has."""
    registrations = registrations_of(project, [declaration])

    def attached(registration: Registration) -> dict[str, Any]:
        return {"name": registration.function_name, "location": place_of(code_of(project, registration)[0])}

    kernels = [
        {
            "dispatch_keys": [each.dispatch_key] if each.dispatch_key else [],
            **_function(_registered(project, declaration, each)),
            "registration": place_of(each.location),
        }
        for each in registrations
        if each.kind == Registration.kind
    ]
    return {
        "name": declaration.id.qualified,
        "schema": declaration.qualified_schema,
        "kind": declaration.schema.kind,
        "generated": False,
        "location": place_of(declaration.location),
        "variants": [],
        "signatures": _custom_signatures(declaration),
        "meta": None,
        "kernels": kernels,
        "shape_sources": [{"kind": each.kind, **attached(each)} for each in registrations if each.computes == "shapes"],
        "derivative": next((attached(each) for each in registrations if each.computes == "gradients"), None),
        "lacks_derivative": False,
        "backends": [],
    }
