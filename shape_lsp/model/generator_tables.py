"""The tables by which the generators after `torchgen.gen` decide: built in, or read from their source unexecuted."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from shape_lsp.model.generator_history import GENERATOR_HISTORY
from shape_lsp.model.release import Release, Words, changed_fields, version_key
from shape_lsp.model.vocabulary import read_definition


class GeneratorTables(NamedTuple):
    #: Patterns for the C++ names that get no Python binding, and whole schemas that get none.
    skipped_names: Words = frozenset()
    skipped_schemas: Words = frozenset()
    python_modules: Words = frozenset()
    #: What a binding can return, in a schema's words: `Tensor,int`.
    results: Words = frozenset()
    #: What Python's argument parser takes, plain and in a list.
    argument_types: Words = frozenset()
    list_elements: Words = frozenset()
    #: `category_override: dummy` is understood.
    has_dummy_category: bool = False
    #: `gen_pyi` is known to refuse overloads that name their results differently.
    stubs_compare_results: bool = False
    #: The base names that autograd takes for views.
    views: Words = frozenset()
    #: The C++ names whose autograd kernels are written by hand.
    manual_autograd: Words = frozenset()
    #: The types of the arguments with which a view can be replayed.
    view_arguments: Words = frozenset()
    replays_view_lists: bool = False
    #: The operators that have no gradient.
    without_derivative: Words = frozenset()
    #: "base overload" pairs of in-place `_foreach_` operators.
    foreach_without_formula: Words = frozenset()
    foreach_with_fewer_arguments: Words = frozenset()
    #: These may follow the formula of an in-place operator, or of one with more arguments.
    foreach_of_inplace: Words = frozenset()
    foreach_of_any_count: Words = frozenset()


@cache
def builtin_tables(release: Release) -> GeneratorTables:
    tables = GeneratorTables(python_modules=release.python_modules)
    for name, changes in GENERATOR_HISTORY.items():
        if version_key(name) <= version_key(release.name):
            tables = tables._replace(**changed_fields(tables, changes))
    return tables


def _bindings(source: str) -> dict[str, Any]:
    return {
        "skipped_names": read_definition(source, "_SKIP_PYTHON_BINDINGS"),
        "skipped_schemas": read_definition(source, "SKIP_PYTHON_BINDINGS_SIGNATURES"),
        "python_modules": frozenset(re.findall(r"""\.python_module == ["'](\w+)""", source)),
    }


def _python_api(source: str) -> dict[str, Any]:
    unpacking = source.partition("\ndef arg_parser_unpack_method(")[2].partition("\ndef ")[0]
    plain, _, lists = unpacking.partition("isinstance(t, ListType)")
    return {
        "results": frozenset(map(_in_schema_words, read_definition(source, "SUPPORTED_RETURN_TYPES"))),
        "argument_types": frozenset(re.findall(r"BaseTy\.(\w+)", plain)),
        "list_elements": frozenset(re.findall(r"""== ["'](\S+?)(?:(?<=\w)\[\])?["']""", lists)),
    }


def _in_schema_words(cpp: str) -> str:
    text = (
        re.sub(r"\w*::|\s", "", cpp).replace("int64_t", "int").replace("double", "float").replace("string_view", "str")
    )
    text = re.sub(r"vector<([\w?]+)>", r"\1[]", re.sub(r"optional<(\w+)>", r"\1?", text))
    return text.removeprefix("tuple<").removesuffix(">")


#: The generator's names for the types that a view may take.
_VIEW_TYPES = {"long": "int", "double": "float", "tensor": "Tensor", "scalar": "Scalar", "string": "str"}
_VIEW_TYPES |= {"intArrayRef": "int[]", "symIntArrayRef": "SymInt[]", "bool": "bool"}
_VIEW_TYPES |= {"optionalIntArrayRef": "int[]?", "optionalSymIntArrayRef": "SymInt[]?", "tensorList": "Tensor[]"}


def _views(source: str) -> dict[str, Any]:
    names = ("VIEW_FUNCTIONS", "VIEW_FUNCTIONS_WITH_METADATA_CHANGE", "RETURNS_VIEWS_OF_INPUT")
    known = source.partition("known_view_arg_simple_types")[2].partition("= [")[2].partition("]")[0]
    return {
        "views": frozenset().union(*(read_definition(source, name) for name in names)) - {"self"},
        "view_arguments": frozenset(
            _VIEW_TYPES.get(name, name[0].upper() + name[1:]) + ("?" if optional else "")
            for optional, name in re.findall(r"(OptionalCType\()?BaseCType\((\w+)T\)", known)
        ),
    }


def _traces(source: str) -> dict[str, Any]:
    by_hand = read_definition(source, "MANUAL_BACKEND") | read_definition(source, "MANUAL_AUTOGRAD_AND_TRACER")
    return {"manual_autograd": by_hand}


def _variable_type(source: str) -> dict[str, Any]:
    return {
        "without_derivative": read_definition(source, "DONT_REQUIRE_DERIVATIVE"),
        "foreach_without_formula": read_definition(source, "_foreach_ops_without_differentiability_info"),
        "foreach_with_fewer_arguments": read_definition(source, "_foreach_ops_with_different_arity"),
    }


def _autograd_api(source: str) -> dict[str, Any]:
    return {
        "foreach_of_inplace": read_definition(source, "_foreach_with_inplace_ref"),
        "foreach_of_any_count": read_definition(source, "_skip_argument_len_check"),
    }


def _stubs(source: str) -> dict[str, Any]:
    return {"stubs_compare_results": bool(re.search(r"\[tuple_name\] [=!]= tuple_def", source))}


#: Where a checkout has each generator, and what reads its tables.
SOURCES: dict[str, Callable[[str], dict[str, Any]]] = {
    "tools/autograd/gen_python_functions.py": _bindings,
    "tools/autograd/gen_inplace_or_view_type.py": _views,
    "tools/autograd/gen_trace_type.py": _traces,
    "tools/autograd/gen_variable_type.py": _variable_type,
    "tools/pyi/gen_pyi.py": _stubs,
    "torchgen/api/autograd.py": _autograd_api,
    "torchgen/api/python.py": _python_api,
}


@lru_cache(maxsize=16)
def read_tables(place: str, source: str) -> dict[str, Any]:
    """A table that cannot be found is left out, so the built-in one applies."""
    return {field: found for field, found in SOURCES[place](source).items() if found}
