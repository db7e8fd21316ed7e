"""What the cursor is on, and the operators that it names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.formats.decorators.file import DecoratedFile, Registration
from shape_lsp.formats.mlir.file import MlirFile, MlirFunction
from shape_lsp.formats.shape_functions.file import Definition, Mapping, ShapeFile
from shape_lsp.formats.shape_functions.matching import operator_named, overloads_in, reached_operator
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.ide.cursor import operator_at
from shape_lsp.model.families import Operator
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.text import Span
from shape_lsp.workspace.shape_sources import ShapeSources
from shape_lsp.workspace.workspace import Snapshot


class Target(NamedTuple):
    span: Span
    subject: Operator | Mapping | Registration | Definition


def target_at(snapshot: Snapshot, offset: int) -> Target | None:
    if found := operator_at(snapshot, offset):
        return Target(*found)
    sources = snapshot.sources
    if sources is None:
        return None
    if file := snapshot.shape_file or sources.own_table:
        targets = _in_mappings(file, sources, offset)
    elif mlir := sources.own_mlir:
        targets = _in_mlir(mlir, sources, offset)
    elif decorated := sources.own_decorated:
        targets = _in_decorated(decorated)
    else:
        return None
    return next((target for target in targets if target.span.touches(offset)), None)


def _in_mappings(file: ShapeFile | TableFile, sources: ShapeSources, offset: int) -> Iterator[Target]:
    yield from (Target(function.name_location.span, function) for function in file.functions)
    for mapping in file.mappings:
        yield Target(mapping.literal.span, mapping)
        for use in mapping.uses:
            if use.location.span.touches(offset) and (function := use.function or sources.registry.definition_of(use)):
                yield Target(use.location.span, function)
    # An editor's Python support follows calls in a Python file, but nothing else does so within a C++ string.
    if isinstance(file, TableFile) and any(script.touches(offset) for script in file.scripts):
        text = file.document.text
        line = file.document.line_span(file.document.line_of(offset))
        for call in re.compile(r"(?:__torch__\.|(?<![\w.]))(\w+)\(").finditer(text, *line):
            if function := file.function_named(call[1]) or sources.registry.function_named(call[1]):
                yield Target(Span(*call.span(1)), function)


def _in_mlir(file: MlirFile, sources: ShapeSources, offset: int) -> Iterator[Target]:
    yield from (Target(function.name_location.span, function) for function in file.functions)
    for span in file.upstream_uses:
        if span.touches(offset) and (function := sources.registry.function_named(span.of(file.document.text))):
            yield Target(span, function)


def _in_decorated(file: DecoratedFile) -> Iterator[Target]:
    return (Target(each.span, each) for registrations in file.by_name.values() for each in registrations)


def operators_named_by(snapshot: Snapshot, subject: Mapping | Registration | MlirFunction) -> list[Operator]:
    operators = snapshot.operators
    if operators is None:
        return []
    if isinstance(subject, Registration):
        overloads = overloads_in("aten", OperatorName(subject.name), operators)
        return [each for each in overloads if subject.covers(each.schema.name.overload)]
    if isinstance(subject, Mapping):
        found = reached_operator(subject.schema, operators)
    else:
        found = operator_named(subject.namespace, subject.operator, operators)
    return [found] if found else []
