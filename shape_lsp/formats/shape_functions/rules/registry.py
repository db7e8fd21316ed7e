"""The names by which mappings call for functions, and the C++ that is generated from them."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.formats.shape_functions.file import MAPPING_CALLS, FunctionUse, ShapeFile
from shape_lsp.formats.shape_functions.rules.mapping_support import modern_operators, unmatched
from shape_lsp.formats.shape_functions.rules.torchscript import compiled_program
from shape_lsp.formats.shape_functions.staleness import stale_entries
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, snapshot_rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import closest
from shape_lsp.text import Location, Span
from shape_lsp.workspace.shape_sources import ShapeSources
from shape_lsp.workspace.workspace import Snapshot

UNDEFINED = "undefined-shape-function"


def undefined(place: Location, name: str, where: str, known: Iterable[str]) -> Report:
    meant = closest(name, known)
    advice = f"Did you mean {quote(meant)}?" if meant else "Define it, or name another."
    return Report(place, f"There is no function {quote(name)} {where}. {advice}").replaced_by(meant, safe=False)


@snapshot_rule(UNDEFINED, ERROR)
def undefined_shape_function(snapshot: Snapshot) -> Reports:
    """A mapping, a row of a C++ table or torch-mlir calls for a shape function that is not there. The C++ tables can
    use only the functions that a Python mapping uses too, since no others are generated.

    Bad:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
        add_bounded_compute_mapping("aten::halve(Tensor self) -> Tensor", same, smae)
    Good:
        add_shape_compute_mapping("aten::halve(Tensor self) -> Tensor", same)
        add_bounded_compute_mapping("aten::halve(Tensor self) -> Tensor", same, same)
    """
    if file := snapshot.shape_file:
        yield from _in_python(file)
        if snapshot.sources and not file.problems:
            yield from _lost_to_tables(file, snapshot.sources)
    elif snapshot.sources and (table := snapshot.sources.own_table):
        yield from _in_table(table, snapshot.sources)


def _uses(file: ShapeFile | TableFile) -> list[FunctionUse]:
    return [use for mapping in file.mappings for use in mapping.uses]


def _in_python(file: ShapeFile) -> Reports:
    module = compiled_program(file).module
    for call, name in file.other_calls:
        if not module.may_define(name) and closest(name, MAPPING_CALLS):
            yield undefined(call, name, "in this file", MAPPING_CALLS)
    for call, parameters in file.wrong_calls:
        functions = "the bare name of a function" if len(parameters) == 2 else "the bare names of two functions"
        yield Report(call, f"This call takes the schema as a string, and then {functions}.")
    for use in _uses(file):
        if use.function or not use.name or module.may_bind_otherwise(use.name):
            continue
        if below := file.function_named(use.name):
            message = f"{quote(use.name)} is not defined yet when this line runs. Move the mapping below it."
            yield Report(use.location, message, ((below.name_location, "The definition."),))
        else:
            yield undefined(use.location, use.name, "in this file", (each.name for each in file.functions))


def _in_table(table: TableFile, sources: ShapeSources) -> Reports:
    if table.is_generated:
        known = {function.name for function in table.functions}
    else:
        libraries = [each for each in sources.tables if each.is_generated or not each.mappings]
        # The functions may all be in a file that is not at hand.
        is_broken = any(each.problems for each in sources.python) or any(each.problems for each in sources.tables)
        if not (libraries or sources.python) or sources.unread or is_broken:
            return
        known = {function.name for each in sources.tables for function in each.functions}
        known |= {use.name for file in sources.python for use in _uses(file)}
    for use in _uses(table):
        if use.name in known:
            continue
        if not table.is_generated and (unmapped := sources.registry.function_named(use.name)):
            message = f"No Python mapping uses {quote(use.name)}, so it is not generated into C++. Add a mapping there."
            yield Report(use.location, message, ((unmapped.name_location, "The function."),))
        else:
            yield undefined(use.location, use.name, "in the registry", known)


def _lost_to_tables(file: ShapeFile, sources: ShapeSources) -> Reports:
    """The functions that the hand-written tables get from the registry today, and would not from a fresh one."""
    registry = sources.registry_made_from(file)
    if registry is None or file.computed_mappings or not all(use.function for use in _uses(file)):
        return
    mapped = {use.name for use in _uses(file)}
    needed: dict[str, FunctionUse] = {}
    for table in sources.tables:
        for use in _uses(table) if not table.is_generated else ():
            needed.setdefault(use.name, use)
    if "broadcast" in needed:  # The loader asks for the function of the in-place twins too.
        needed.setdefault("broadcast_inplace", needed["broadcast"])
    for name, use in needed.items():
        if name not in mapped and registry.function_named(name):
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


@snapshot_rule("stale-registry", WARNING)
def stale_registry(snapshot: Snapshot) -> Reports:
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
    file = snapshot.shape_file
    registry = snapshot.sources.registry_made_from(file) if file and snapshot.sources else None
    if not (file and registry) or registry.problems:
        return
    # A string that needs mending first has a finding of its own.
    operators = modern_operators(snapshot)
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
        message = f"{name} is out of date. {first.message}{more} Run `shape-lsp generate registry`."
        row = first.row.literal if first.row else Location(registry.document, Span(0, 0))
        yield Report(first.location if first.mapping else _top_of_mappings(file), message, ((row, "The registry."),))
