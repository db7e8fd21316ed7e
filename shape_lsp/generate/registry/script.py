"""The script of a registry: each function that a mapping reaches, printed once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.module import Module
from shape_lsp.formats.shape_functions.script.reach import reachable_functions
from shape_lsp.generate.registry.functions import FunctionPrinter
from shape_lsp.generate.registry.names import Names, Unprintable, fresh_name, is_usable
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import span_of
from shape_lsp.text import Location


class Refusal(NamedTuple):
    """Something that cannot be printed."""

    location: Location
    message: str


class Script(NamedTuple):
    #: The text of each function, ending in a newline. Incomplete if there are `refusals`.
    definitions: list[str]
    refusals: list[Refusal]


def print_script(file: ShapeFile) -> Script:
    functions = reachable_functions(file)
    names = Names(Module(file), functions)
    refusals = list(_table_refusals(file, functions))
    _separate_shared_bodies(file, names, functions)

    definitions = []
    for function in functions:
        printer, name = FunctionPrinter(names, function), names.called[function.name]
        try:
            definitions.append(printer.definition(name))
            if function in file.mapped_functions and name != function.name:
                definitions.append(printer.wrapper(function.name, name))
        except Unprintable as error:
            refusals.append(Refusal(Location(file.document, span_of(file.document, error.node)), str(error)))
        except RecursionError:
            refusals.append(Refusal(function.name_location, "This function is nested too deeply to print. Split it."))
    return Script(definitions, sorted(refusals, key=lambda each: each.location.span))


def _table_refusals(file: ShapeFile, functions: list[ShapeFunction]) -> Iterator[Refusal]:
    """The mappings that the tables cannot hold. They refer to a function by name, so it cannot be renamed."""
    uses = [use for mapping in file.mappings for use in mapping.uses]
    # Leaving these out would give a registry that loads, and silently lacks operators.
    for call in file.computed_mappings:
        yield Refusal(call, "This mapping is known only by running the file. Write plain calls, each with a string.")
    for use in uses:
        if use.function is None:
            yield Refusal(use.location, "The registry can hold only functions of this file. Define it here.")
    seen = set()
    for function in functions:
        name = quote(function.name)
        if function.name in seen:
            yield Refusal(function.name_location, f"An earlier {name} is in use too. Rename one of them.")
        elif function in file.mapped_functions and not is_usable(function.name):
            yield Refusal(function.name_location, f"The C++ loader cannot take the name {name}. Rename the function.")
        seen.add(function.name)


def _separate_shared_bodies(file: ShapeFile, names: Names, functions: list[ShapeFunction]) -> None:
    """Gives a second name to each function with several results that others call. The mapped name only calls that.

    The loader turns the tuple of a mapped function into separate outputs, in place, and can then no longer inline it.
    """
    used = {name for function in functions for name in names.globals_of(function)}
    several = (use.function for mapping in file.mappings if len(mapping.schema.returns) > 1 for use in mapping.uses)
    for function in dict.fromkeys(several):
        if function and function.name in used:
            names.called[function.name] = fresh_name(function.name, names.taken)
