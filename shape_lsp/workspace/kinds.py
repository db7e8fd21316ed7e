"""Tells our files from the others around them. A name alone does not: backends use `*native_functions.yaml` too."""

from __future__ import annotations

import re
from enum import Enum, auto
from pathlib import Path

from shape_lsp.shapes.file import MAPPING_CALLS
from shape_lsp.shapes.mlir import BAR, DOT
from shape_lsp.shapes.tables import GENERATED_MARK, START_MARK
from shape_lsp.text import Document

OPERATORS_NAME = "native_functions.yaml"
OPERATORS_IN_CHECKOUT = Path("aten/src/ATen/native", OPERATORS_NAME)
# A built checkout has both; the first is the one that people edit.
OPERATORS_IN_TREE = (OPERATORS_IN_CHECKOUT, Path("torchgen/packaged/ATen/native", OPERATORS_NAME))
SHAPES_NAME = "_shape_functions.py"
MLIR_NAME = "abstract_interp_lib_gen.py"
REGISTRY_NAME = "serialized_shape_function_registry.cpp"
#: The C++ files of the shape registry, in the order in which the runtime loads them. The headers are 1.11's.
TABLE_NAMES = (
    "shape_functions.h",
    "shape_functions_1.h",
    "symbolic_shape_registry.cpp",
    "symbolic_shape_registry_util.cpp",
    REGISTRY_NAME,
)

_BACKEND_KEY = re.compile(r"\n(?:backend|cpp_namespace|supported|full_codegen):")
_EXECUTORCH_LINE = re.compile(r"\n(?:- op: [\w.:]+\s|  kernels:\s+- (?:arg_meta|kernel_name):)")
_SCHEMA_LINE = re.compile(r"^[- ] func: ['\"]?(?P<name>[\w.:]+)\(.*->", re.MULTILINE)
_EXECUTORCH_NAMES = ("functions.yaml", "custom_ops.yaml", "quantized.yaml", "optimized.yaml")


class FileKind(Enum):
    OPERATORS = auto()
    SHAPES = auto()
    #: C++ with rows of `{"schema", "function"}`, or with shape functions in raw strings.
    SHAPE_TABLES = auto()
    #: torch-mlir's library of shape and dtype functions.
    MLIR = auto()
    #: Python with `@register_meta` or `@register_decomposition` functions: followed, and has no rules.
    DECORATED = auto()
    #: A backend's or ExecuTorch's operator list: known, but not checked.
    SIBLING = auto()
    UNRELATED = auto()


def has_known_name(name: str) -> bool:
    """Whether a search through folders picks up this file."""
    if name == MLIR_NAME or name in TABLE_NAMES:
        return True
    return name.endswith((OPERATORS_NAME, SHAPES_NAME.removeprefix("_"))) and not name.startswith(("gen_", "test_"))


def kind_of(document: Document) -> FileKind:
    name, text = document.path.name, document.text
    if name.endswith(".py"):
        return _kind_of_python(name, text)
    if name.endswith((".cpp", ".cc", ".h")):
        return FileKind.SHAPE_TABLES if _has_shape_tables(name, text) else FileKind.UNRELATED
    if ".yaml" not in name and ".yml" not in name:
        return FileKind.UNRELATED
    lines = "\n" + text.lstrip("\ufeff")
    entries = lines.count("\n- func:")
    if (not entries or name != OPERATORS_NAME) and _BACKEND_KEY.search(lines):
        return FileKind.SIBLING
    if ("kernels:" in text or "- op:" in text) and 2 * len(_EXECUTORCH_LINE.findall(lines)) > entries:
        return FileKind.SIBLING
    if name.endswith(OPERATORS_NAME):
        return FileKind.OPERATORS
    first = _SCHEMA_LINE.search(lines)
    if first is None:
        return FileKind.UNRELATED
    # Custom operators come as lone out variants, which the rules for families would refuse.
    return FileKind.SIBLING if name in _EXECUTORCH_NAMES or "::" in first["name"] else FileKind.OPERATORS


def _kind_of_python(name: str, text: str) -> FileKind:
    if any(call + "(" in text for call in MAPPING_CALLS):
        return FileKind.SHAPES
    if name == MLIR_NAME or (BAR in text and re.search(rf"(?m)^\ufeff?def \w+{DOT}\w+{BAR}", text)):
        return FileKind.MLIR
    if name == SHAPES_NAME:
        return FileKind.SHAPES
    is_decorated = "@register_meta(" in text or "@register_decomposition(" in text
    return FileKind.DECORATED if is_decorated else FileKind.UNRELATED


def _has_shape_tables(name: str, text: str) -> bool:
    """Other parts of PyTorch map operators to strings too, and the names of the headers are common ones."""
    if name in TABLE_NAMES and name.endswith(".cpp"):
        return True
    if "OperatorMap<std::string>" in text and (GENERATED_MARK in text or "shape_compute_functions" in text):
        return '{"' in text
    return START_MARK in text and 'R"' in text
