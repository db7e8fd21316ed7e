"""Writes a first shape function for an operator, with its mapping."""

from __future__ import annotations

import json
import keyword

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.intrinsics import SCRIPT_BUILTINS
from shape_lsp.formats.shape_functions.mappings import ShapeFunction
from shape_lsp.formats.shape_functions.matching import mapping_string, runtime_base
from shape_lsp.formats.shape_functions.module import Module
from shape_lsp.ide.proposals import Change
from shape_lsp.ide.shape_sources import torchscript_sources
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.syntax.schema.nodes import Argument, Type
from shape_lsp.text import Edit, Span
from shape_lsp.workspace.project import Project

_PYTHON_TYPES = {"Tensor": "list[int]", "int": "int", "float": "float", "bool": "bool", "str": "str"}


def shape_stub(project: Project, declaration: NativeDeclaration) -> Change | None:
    operator = declaration.operator
    file = next((each for each in project.files_of(ShapeFile) if not each.problems), None)
    if file is None or not _needs_function(project, declaration):
        return None
    module = Module(file)
    annotations = " ".join(_annotation(each.type) for each in operator.schema.arguments)
    missing = [name for name in ("Any", "Optional") if name in annotations and not module.binds(name)]
    imports = [f"from typing import {', '.join(missing)}", "", ""] if missing else []
    lines = ["", "", "", *imports, *_function_and_mapping(_free_name(operator, module), operator), ""]
    text = file.document.text
    edit = Edit(Span(len(text.rstrip()), len(text)), file.document.line_end.join(lines))
    return Change("Add a shape function", {file.document: [edit]})


def _needs_function(project: Project, declaration: NativeDeclaration) -> bool:
    results = declaration.schema.returns
    if (
        not declaration.operator.entry.is_readable()
        or not results
        or any(each.type.text != "Tensor" for each in results)
    ):
        return False
    return not any(isinstance(each.definition, ShapeFunction) for each in torchscript_sources(project, declaration))


def _free_name(operator: Operator, module: Module) -> str:
    name = operator.name.replace(".", "_")
    while name in SCRIPT_BUILTINS or keyword.iskeyword(name) or module.binds(name):
        name += "_shape"
    return name


def _function_and_mapping(name: str, operator: Operator) -> list[str]:
    schema = operator.schema
    parameters = [f"{_parameter(each)}: {_annotation(each.type)}" for each in schema.arguments]
    first = next((_parameter(each) for each in schema.arguments if each.type.text == "Tensor"), None)
    shape = f"[size for size in {first}]" if first else "[0]"
    return [
        f"def {name}({', '.join(parameters)}):",
        "    # TODO: compute the shape of the result.",
        f"    return {', '.join([shape] * len(schema.returns))}",
        "",
        "",
        "add_shape_compute_mapping(",
        f"    {json.dumps(mapping_string(operator), ensure_ascii=False)},",
        f"    {name},",
        ")",
    ]


def _parameter(argument: Argument) -> str:
    name = argument.name or "_"
    return name + "_" if keyword.iskeyword(name) else name


def _annotation(type_: Type) -> str:
    base = runtime_base(type_)
    if base not in _PYTHON_TYPES:
        return "Any"
    annotation = _PYTHON_TYPES[base]
    for suffix in type_.suffixes:
        annotation = f"Optional[{annotation}]" if suffix == "?" else f"list[{annotation}]"
    return annotation
