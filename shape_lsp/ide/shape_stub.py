"""Writes a first shape function for an operator, with its mapping."""

from __future__ import annotations

import json
import keyword
import re

from shape_lsp.ide.proposals import Change
from shape_lsp.ide.shapes.targets import shape_functions_of
from shape_lsp.operators.families import Operator
from shape_lsp.shapes.matching import namespace_of, runtime_type
from shape_lsp.syntax.schema import Argument
from shape_lsp.text import Edit, Span
from shape_lsp.workspace.workspace import Snapshot

_PYTHON_TYPES = {"Tensor": "list[int]", "int": "int", "float": "float", "bool": "bool", "str": "str"}
#: Names that a function of ours would hide from the others in the file.
_BUILTINS = (
    "abs",
    "all",
    "any",
    "bool",
    "float",
    "int",
    "len",
    "list",
    "max",
    "min",
    "pow",
    "range",
    "round",
    "sum",
    "zip",
)


def shape_stub(snapshot: Snapshot, operator: Operator) -> Change | None:
    schema = operator.schema
    file = next((each for each in snapshot.shapes if each.document.path.suffix == ".py" and not each.problems), None)
    if file is None or not operator.entry.is_readable() or shape_functions_of(snapshot, operator):
        return None
    if not schema.returns or any(result.type.text != "Tensor" for result in schema.returns):
        return None
    text = file.document.text
    name = operator.name.replace(".", "_")
    while name in _BUILTINS or keyword.iskeyword(name) or re.search(rf"\b(def|import) {re.escape(name)}\b", text):
        name += "_shape"

    parameters = [f"{_parameter(each)}: {_annotation(each)}" for each in schema.arguments]
    first = next((_parameter(each) for each in schema.arguments if each.type.text == "Tensor"), None)
    shape = f"[size for size in {first}]" if first else "[0]"
    mapped = json.dumps(f"{namespace_of(operator)}::{schema.text[schema.name_span.start :]}", ensure_ascii=False)
    lines = [
        f"def {name}({', '.join(parameters)}):",
        "    # TODO: compute the shape of the result.",
        f"    return {', '.join([shape] * len(schema.returns))}",
        "",
        "",
        "add_shape_compute_mapping(",
        f"    {mapped},",
        f"    {name},",
        ")",
        "",
    ]

    missing = [
        each
        for each in ("Any", "Optional")
        if each in lines[0].partition("(")[2] and not re.search(rf"import .*\b{each}\b", text)
    ]
    header = [f"from typing import {', '.join(missing)}", "", ""] if missing else []
    end = len(text.rstrip())
    inserted = file.document.line_end.join(["", "", "", *header, *lines])
    return Change("Add a shape function", {file.document: [Edit(Span(end, len(text)), inserted)]})


def _parameter(argument: Argument) -> str:
    name = argument.name or "_"
    return name + "_" * keyword.iskeyword(name)


def _annotation(argument: Argument) -> str:
    base, *suffixes = re.findall(r"\w+|\?|\[\]", runtime_type(argument.type))
    if base not in _PYTHON_TYPES:
        return "Any"
    annotation = _PYTHON_TYPES[base]
    for suffix in suffixes:
        annotation = f"Optional[{annotation}]" if suffix == "?" else f"list[{annotation}]"
    return annotation
