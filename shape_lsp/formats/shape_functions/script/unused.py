"""Functions and parameters that nothing uses."""

from __future__ import annotations

import ast
import builtins
from itertools import takewhile

from shape_lsp.formats.shape_functions import MAPPING_CALLS
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.module import Module
from shape_lsp.formats.shape_functions.script.survey import Survey, survey_of
from shape_lsp.syntax.spelling import closest

#: PyTorch's C++ asks for these by name.
_NAMED_IN_CPP = ("unary", "broadcast", "broadcast_inplace")


def unused_functions(file: ShapeFile, module: Module) -> list[ShapeFunction]:
    """The functions that nothing refers to. Their helpers are left out, since a mapping would reach them too."""
    named = {*module.read, *MAPPING_CALLS, *_NAMED_IN_CPP}
    for function in file.functions:
        named |= survey_of(function).outer_names - {function.name}
    unused = [each for each in file.functions if each.name not in named and not each.node.decorator_list]
    if unused:
        # A misspelt use is an error, and the function that it means needs no second finding.
        undefined = (name for name in named if not module.binds(name) and name not in _NAMED_IN_CPP)
        meant = {closest(name, (each.name for each in unused)) for name in undefined if not hasattr(builtins, name)}
        unused = [each for each in unused if each.name not in meant]
    return unused


def size_parameters(file: ShapeFile, function: ShapeFunction) -> set[str]:
    """The names of those that a shape is likely to depend on: they always get integers, and have no default."""
    signature = function.node.args
    parameters = [*signature.posonlyargs, *signature.args]
    required = parameters[: len(parameters) - len(signature.defaults)]
    schemas = (each.schema for each in file.mappings if any(use.function is function for use in each.uses))
    return {
        parameter.arg
        for schema in schemas
        if not schema.problems
        for parameter, argument in zip(required, schema.arguments, strict=False)
        if argument.type.base in ("int", "SymInt") and "?" not in argument.type.suffixes
    }


def unused_parameters(survey: Survey) -> list[ast.arg]:
    """The unread parameters at the end. The first never counts, since a constant shape does not need it."""
    unread = takewhile(lambda each: each.arg not in survey.read, reversed(survey.parameters[1:]))
    return [each for each in reversed(list(unread)) if not each.arg.startswith("_")]
