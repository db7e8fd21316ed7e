"""Which functions the mappings lead to."""

from __future__ import annotations

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.module import Module, line_of_mappings
from shape_lsp.formats.shape_functions.script.survey import survey_of


def reachable_functions(file: ShapeFile) -> list[ShapeFunction]:
    """The functions that mappings reach, directly or through calls: each once, in the order of the file."""
    module = Module(file)
    reached: set[ShapeFunction] = set()
    for mapped, line in line_of_mappings(file).items():
        pending = [mapped]
        while pending:
            function = pending.pop()
            if function not in reached:
                reached.add(function)
                callees = (_callee(module, name, line) for name in survey_of(function).outer_names)
                pending += filter(None, callees)
    return [function for function in file.functions if function in reached]


def _callee(module: Module, name: str, line: int) -> ShapeFunction | None:
    # One that is defined too late is an error of its own; it is still the function that was meant.
    return module.function_at(name, line) or next(iter(module.functions_named(name)), None)
