"""Checks a function against the schema that it is mapped to."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import Mapping
from shape_lsp.formats.shape_functions.matching import candidates, compared_type, same_signature
from shape_lsp.formats.shape_functions.module import Module
from shape_lsp.formats.shape_functions.script.program import Compiled, program_of
from shape_lsp.formats.shape_functions.script.refusal import Region
from shape_lsp.formats.shape_functions.script.types import (
    NONE,
    NUMBER,
    SHAPE,
    TENSOR,
    UNKNOWN,
    Type,
    is_subtype,
    list_of,
    union_of,
)
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.problem import counted, quote
from shape_lsp.syntax.schema import nodes as schemas
from shape_lsp.text import Location, Span

#: Types that a shape function gets unchanged, and for which `Any` is the simplest annotation.
_OPAQUE = ("Device", "Generator", "Storage", "Stream", "QScheme", "SymBool")
_SAME_NAME = ("int", "float", "bool", "str", "complex", *_OPAQUE)
_CONVERTED = {"Tensor": SHAPE, "Scalar": NUMBER}
#: `arange` has no kernel for complex numbers, and PyTorch's test of its lint skips it.
_REAL_ONLY = "arange"
_REAL = union_of((Type("int"), Type("float")))


class MismatchKind(Enum):
    PARAMETER_COUNT = auto()
    PARAMETER_ORDER = auto()
    PARAMETER_TYPE = auto()
    RESULT_COUNT = auto()
    RESULT_TYPE = auto()


class Mismatch(NamedTuple):
    kind: MismatchKind
    location: Location
    message: str
    #: The part of the schema that the function does not match.
    part: Span
    #: The table of shape functions does not load. Other mismatches only fail PyTorch's lint.
    stops_loading: bool = False
    edit: tuple[Location, str] | None = None
    related: tuple[tuple[Location, str], ...] = ()


@lru_cache(maxsize=1024)
def shape_type(type_: schemas.Type) -> Type:
    """What a shape function gets, or returns, for a type in a schema."""
    base = compared_type(type_).rstrip("[]?")
    result = Type(base) if base in _SAME_NAME else _CONVERTED.get(base, UNKNOWN)
    for suffix in type_.suffixes:
        result = union_of((result, NONE)) if suffix == "?" else list_of(result)
    return result


@lru_cache(maxsize=1)
def mismatches(file: ShapeFile, operators: OperatorFile | None) -> list[Mismatch]:
    program = program_of(file)
    uses: dict[Location, list[tuple[Mapping, Location, list[Mismatch]]]] = defaultdict(list)
    for mapping in file.mappings:
        for use in mapping.uses:
            compiled = use.function and program.compiled.get(use.function)
            if compiled and not mapping.schema.problems:
                found = [*_parameters(compiled, mapping.schema, program.module), *_results(compiled, mapping.schema)]
                if not found or not _differs_from_operator(mapping, operators):
                    uses[compiled.function.name_location].append((mapping, use.location, found))
    return [mismatch for of_function in uses.values() for mismatch in _located(of_function)]


def _differs_from_operator(mapping: Mapping, operators: OperatorFile | None) -> bool:
    """Whether the mapping's schema matches no overload. That has its own finding, so it is not compared with."""
    overloads = candidates(mapping.schema, operators) if operators else []
    return bool(overloads) and not same_signature(mapping.schema, overloads)


def _located(uses: list[tuple[Mapping, Location, list[Mismatch]]]) -> Iterator[Mismatch]:
    """The mismatches, placed at the function if it fits none of its mappings, else at those it does not fit."""
    fits_none = all(found for _, _, found in uses)
    reported = set()
    for mapping, use, found in uses:
        for mismatch in found if fits_none else sorted(found, key=lambda each: not each.stops_loading)[:1]:
            if not fits_none:
                yield mismatch._replace(location=use, edit=None, related=((mismatch.location, "The function."),))
            elif (key := (mismatch.kind, mismatch.location, mismatch.stops_loading)) not in reported:
                reported.add(key)
                yield mismatch._replace(related=((mapping.locate(mismatch.part), "The schema."),))


def _parameters(compiled: Compiled, schema: schemas.Schema, module: Module) -> Iterator[Mismatch]:
    facts, operator = compiled.facts, quote(schema.name.text)
    nodes, arguments = facts.survey.parameters, schema.arguments
    if len(nodes) > len(arguments):
        names = {argument.name for argument in arguments}
        unmatched = [node for node in nodes if node.arg not in names]
        extra = unmatched[0] if len(unmatched) == len(nodes) - len(arguments) else nodes[len(arguments)]
        message = (
            f"{quote(compiled.function.name)} has {counted(len(nodes), 'parameter')}, but {operator} has only "
            f"{counted(len(arguments), 'argument')}. Remove {quote(extra.arg)}."
        )
        yield Mismatch(
            MismatchKind.PARAMETER_COUNT, compiled.locate(extra), message, schema.name_span, stops_loading=True
        )
        return
    wrong_types = list(_parameter_types(compiled, schema, module))
    yield from wrong_types
    places = {argument.name: position for position, argument in enumerate(arguments)}
    misplaced = [(position, node) for position, node in enumerate(nodes) if places.get(node.arg, position) != position]
    # A wrong type on one of them is the same mistake.
    if misplaced and not any(arguments[at].span == each.part for at, _ in misplaced for each in wrong_types):
        position, node = misplaced[0]
        message = (
            f"Arguments go by position, so {quote(node.arg)} gets the argument {quote(arguments[position].name or '')}"
            f" of {operator}. Make it parameter {places[node.arg] + 1}, or rename it."
        )
        name = compiled.locate(Region.of_keyword(node, node.arg))
        yield Mismatch(MismatchKind.PARAMETER_ORDER, name, message, arguments[places[node.arg]].span)


def _parameter_types(compiled: Compiled, schema: schemas.Schema, module: Module) -> Iterator[Mismatch]:
    facts, operator = compiled.facts, quote(schema.name.text)
    nodes, arguments = facts.survey.parameters, schema.arguments
    for position, (node, parameter) in enumerate(zip(nodes, facts.parameters or (), strict=False)):
        argument = arguments[position]
        given = shape_type(argument.type)
        if given == NUMBER and schema.name.text.partition(".")[0] == _REAL_ONLY and is_subtype(_REAL, parameter.type):
            continue
        # An error that a missing annotation has caused says so already.
        if is_subtype(given, parameter.type) or (facts.refusals and not node.annotation):
            continue
        message = f"Argument {position + 1} of {operator} is {quote(f'{argument.type.text} {argument.name}')}, "
        message += f"which `{parameter.type}` cannot take." if node.annotation else "and this has no annotation."
        location = compiled.locate(node.annotation or node)
        if any(later.name == node.arg for later in arguments[position + 1 :]):
            # The parameters after it are out of place for the same reason.
            message += " Arguments go by position: put a parameter for it here."
            yield Mismatch(MismatchKind.PARAMETER_TYPE, compiled.locate(node), message, argument.span)
            return
        annotation = "Any" if argument.type.base in _OPAQUE else str(given)
        text = annotation if node.annotation else f"{node.arg}: {annotation}"
        is_imported = all(module.imports(f"typing.{name}") for name in re.findall(r"[A-Z]\w+", annotation))
        edit = (location, text) if is_imported else None
        yield Mismatch(
            MismatchKind.PARAMETER_TYPE, location, f"{message} Write {quote(text)}.", argument.span, edit=edit
        )


def _results(compiled: Compiled, schema: schemas.Schema) -> Iterator[Mismatch]:
    facts, operator, wanted = compiled.facts, quote(schema.name.text), schema.returns
    result, declared = facts.result.type, facts.survey.node.returns
    # An input without an annotation explains a result that is made from it.
    is_untyped = any(node.annotation is None for node in facts.survey.parameters)
    if result == UNKNOWN or not wanted or facts.refusals or (is_untyped and "Tensor" in str(result)):
        return
    if facts.can_reach_end and len(wanted) == 1:
        return
    returned = next((node.value or node for node, value in facts.returns if value.type != NONE), None)
    place = declared or returned
    members = result.members if result.name == "tuple" else (result,)
    if len(members) != len(wanted):
        message = f"{operator} has {counted(len(wanted), 'result')}, but this gives `{result}`. "
        message += f"Return a tuple of {len(wanted)} on every path." if len(wanted) > 1 else "Return one value."
        stops_loading = len(wanted) > 1 and result.name != "tuple"
        yield Mismatch(MismatchKind.RESULT_COUNT, compiled.locate(place), message, schema.returns_span, stops_loading)
        return
    for position, (actual, each) in enumerate(zip(members if len(wanted) > 1 else (result,), wanted, strict=True)):
        needed = shape_type(each.type)
        if not is_subtype(needed, actual):
            which = f"Result {position + 1}" if len(wanted) > 1 else "The result"
            message = f"{which} of {operator} needs `{needed}`, but this gives `{actual}`."
            edit = None
            if actual == list_of(TENSOR) and not declared:
                message += " A bare `[]` holds tensors: annotate the result."
                edit = _annotation_edit(compiled, f" -> {needed}") if result == actual and needed == SHAPE else None
            yield Mismatch(MismatchKind.RESULT_TYPE, compiled.locate(place), message, each.span, edit=edit)
            return


def _annotation_edit(compiled: Compiled, text: str) -> tuple[Location, str] | None:
    """The edit that gives a function a result annotation, where every `return` has a bare `[]`."""
    if not all(isinstance(node.value, ast.List) for node, _ in compiled.facts.returns):
        return None
    document, span = compiled.function.source
    body = compiled.locate(compiled.facts.survey.node.body[0]).span.start
    ends = [match.start() for match in re.compile(r"(?<=\)):").finditer(document.text, span.start, body)]
    return (Location(document, Span(ends[0], ends[0])), text) if len(ends) == 1 else None
