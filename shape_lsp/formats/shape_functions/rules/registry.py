"""The names by which mappings call for functions, and the C++ that is generated from them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from shape_lsp.formats.shape_functions import MAPPING_CALLS
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import FunctionUse, MappingFile
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.formats.shape_functions.rules.mapping_support import unmatched
from shape_lsp.formats.shape_functions.script.program import program_of
from shape_lsp.formats.shape_functions.staleness import stale_entries
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import closest
from shape_lsp.text import Location, Span
from shape_lsp.workspace.formats import SHAPES_NAME
from shape_lsp.workspace.project import Project

UNDEFINED = "undefined-shape-function"


def undefined(place: Location, name: str, where: str, known: Iterable[str]) -> Report:
    meant = closest(name, known)
    advice = f"Did you mean {quote(meant)}?" if meant else "Define it, or name another."
    return Report(place, f"There is no function {quote(name)} {where}. {advice}").replaced_by(meant, safe=False)


def in_generated_file(report: Report) -> Report:
    """An edit there would be lost, so only the trouble is kept of a report, and not its advice or its fix."""
    trouble = re.match(r"(?:`[^`]*`|.)+?(?:[.?](?= [A-Z`])|\Z)", report.message, re.DOTALL)
    message = (
        f"{trouble[0] if trouble else ''} This file is generated: once {SHAPES_NAME} is right, regenerate it with "
        "`python torchgen/shape_functions/gen_jit_shape_functions.py` or `shape-lsp generate registry`."
    )
    return report._replace(message=message, fix=None)


@rule(UNDEFINED, ERROR)
def undefined_shape_function(file: MappingFile, project: Project) -> Reports:
    """A mapping, a row of a C++ table or torch-mlir calls for a shape function that is not there. The C++ tables can
    use only the functions that a Python mapping uses too, since no others are generated.

    Bad:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
        add_bounded_compute_mapping("aten::halve(Tensor self) -> Tensor", same, smae)
    Good:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
        add_bounded_compute_mapping("aten::halve(Tensor self) -> Tensor", same, same)
    """
    if isinstance(file, TableFile):
        yield from _in_table(file, Registry(project))
    elif isinstance(file, ShapeFile):
        yield from _in_python(file)
        if not file.problems:
            yield from _lost_to_tables(file, Registry(project))


def _in_python(file: ShapeFile) -> Reports:
    module = program_of(file).module
    for call, name in file.other_calls:
        if not module.may_define(name) and closest(name, MAPPING_CALLS):
            yield undefined(call, name, "in this file", MAPPING_CALLS)
    for call, parameters in file.wrong_calls:
        functions = "the bare name of a function" if len(parameters) == 2 else "the bare names of two functions"
        yield Report(call, f"This call takes the schema as a string, and then {functions}.")
    for use in file.function_uses:
        if use.function or not use.name or module.may_bind_otherwise(use.name):
            continue
        if below := file.function_named(use.name):
            message = f"{quote(use.name)} is not defined yet when this line runs. Move the mapping below it."
            yield Report(use.location, message, ((below.name_location, "The definition."),))
        else:
            yield undefined(use.location, use.name, "in this file", (each.name for each in file.functions))


def _in_table(table: TableFile, registry: Registry) -> Reports:
    if table.is_generated:
        known = {function.name for function in table.functions}
    else:
        libraries = [each for each in registry.tables if each.is_generated or not each.mappings]
        # The functions may all be in a file that is not at hand.
        is_broken = any(each.problems for each in registry.python) or any(each.problems for each in registry.tables)
        if not (libraries or registry.python) or registry.project.unread or is_broken:
            return
        known = {function.name for each in registry.tables for function in each.functions}
        known |= {use.name for file in registry.python for use in file.function_uses}
    for use in table.function_uses:
        if use.name in known:
            continue
        if not table.is_generated and (unmapped := registry.function_named(use.name)):
            message = f"No Python mapping uses {quote(use.name)}, so it is not generated into C++. Add a mapping there."
            yield Report(use.location, message, ((unmapped.name_location, "The function."),))
        else:
            yield undefined(use.location, use.name, "in the registry", known)


def _lost_to_tables(file: ShapeFile, registry: Registry) -> Reports:
    """The functions that the hand-written tables get from the registry today, and would not from a fresh one."""
    generated = registry.generated_from(file)
    if generated is None or file.computed_mappings or not all(use.function for use in file.function_uses):
        return
    mapped = {use.name for use in file.function_uses}
    needed: dict[str, FunctionUse] = {}
    for table in registry.tables:
        for use in table.function_uses if not table.is_generated else ():
            needed.setdefault(use.name, use)
    if "broadcast" in needed:  # The loader asks for the function of the in-place twins too.
        needed.setdefault("broadcast_inplace", needed["broadcast"])
    for name, use in needed.items():
        if name not in mapped and generated.function_named(name):
            function = file.function_named(name)
            advice = "Map an operator to it" if function else "Keep a mapped function of that name"
            message = (
                f"{use.location.document.path.name} needs {quote(name)}, but no mapping here uses it, "
                f"so a fresh registry would not load. {advice}."
            )
            place = function.name_location if function else _top_of_mappings(file)
            yield Report(place, message, ((use.location, "The row that needs it."),))


def _top_of_mappings(file: ShapeFile) -> Location:
    """Where to report what is missing from them."""
    if not file.mappings:
        return Location(file.document, Span(0, 0))
    return file.mappings[0].locate(file.mappings[0].schema.name_span)


@rule("stale-registry", WARNING)
def stale_registry(file: ShapeFile, project: Project) -> Reports:
    """The tables of `serialized_shape_function_registry.cpp` no longer match the mappings. The runtime loads only that
    file, so the change has no effect until it is generated again. The text of the functions is not compared.

    Generated:
        static const OperatorMap<std::string> shape_mappings {
            {"aten::halve(Tensor self) -> Tensor", "same"},
        };
    Bad:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
        add_shape_compute_mapping("prim::Copy(Tensor self) -> Tensor", same)
    Good:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
    """
    registry = Registry(project).generated_from(file)
    if registry is None or registry.problems:
        return
    # A string that has to be fixed first has a finding of its own.
    operators = project.modern_operators
    broken = {mapping for mapping in file.mappings if mapping.schema.problems}
    for mapping, overloads in unmatched(file.mappings, operators) if operators else ():
        if overloads or mapping.schema.namespace == "aten":
            broken.add(mapping)
    stale = [
        each for each in stale_entries(file, registry) if each.mapping not in broken and (each.mapping or not broken)
    ]
    if stale:
        first = stale[0]
        more = f" It differs for {len(stale) - 1} more as well." if len(stale) > 1 else ""
        name = registry.document.path.name
        message = (
            f"{name} is out of date. {first.message}{more} Generate it again with PyTorch's "
            "`python torchgen/shape_functions/gen_jit_shape_functions.py`. Without a build of PyTorch, "
            "shape-lsp's `generate registry` can write it."
        )
        row = first.row.literal if first.row else Location(registry.document, Span(0, 0))
        yield Report(first.location if first.mapping else _top_of_mappings(file), message, ((row, "The registry."),))
