"""Tells our files from the others around them. A name alone does not: backends use `*native_functions.yaml` too."""

from __future__ import annotations

import re
from enum import Enum, auto
from pathlib import Path

from shape_lsp.text import Document

OPERATORS_NAME = "native_functions.yaml"
OPERATORS_IN_CHECKOUT = Path("aten/src/ATen/native", OPERATORS_NAME)
# A built checkout has both; the first is the one that people edit.
OPERATORS_IN_TREE = (OPERATORS_IN_CHECKOUT, Path("torchgen/packaged/ATen/native", OPERATORS_NAME))
SHAPES_NAME = "_shape_functions.py"
DERIVATIVES_NAME = "derivatives.yaml"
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

# JSON patches have `- op: add` too, but no overload after it.
_EXECUTORCH_LINE = r"\n(?:- op: [\w:]+\.\w+\s|  kernels:\s+- (?:arg_meta|kernel_name):)"
_SCHEMA_LINE = r"\n[- ] func: ['\"]?(?P<name>[\w.:]+)\(.*->"
_DERIVATIVE_LINE = r"\n- name: ['\"]?[\w.]+\(.*Tensor.*\) -> "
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
    DERIVATIVES = auto()
    #: A mapping with lists of operators, such as xla_native_functions.yaml.
    BACKEND = auto()
    #: A list of `op` and `func` entries with their kernels.
    EXECUTORCH = auto()
    UNRELATED = auto()


#: The files that repeat the names or schemas of operators.
SIBLING_KINDS = (FileKind.DERIVATIVES, FileKind.BACKEND, FileKind.EXECUTORCH)


def has_sibling_name(name: str) -> bool:
    """Whether such a file may go by this name. Its content decides."""
    if name == OPERATORS_NAME or name.startswith(("gen_", "test_")):
        return False
    return name == DERIVATIVES_NAME or name in _EXECUTORCH_NAMES or name.endswith("_functions.yaml")


def has_known_name(name: str) -> bool:
    """Whether a search through folders picks up this file."""
    if name == MLIR_NAME or name in TABLE_NAMES or has_sibling_name(name):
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
    return _kind_of_yaml(name, "\n" + text.lstrip("\ufeff"))


def _kind_of_yaml(name: str, lines: str) -> FileKind:
    entries = lines.count("\n- func:")
    if (not entries or name != OPERATORS_NAME) and _is_backend(name, lines):
        return FileKind.BACKEND
    if ("kernels:" in lines or "- op:" in lines) and 2 * len(re.findall(_EXECUTORCH_LINE, lines)) > entries:
        return FileKind.EXECUTORCH
    if name.endswith(OPERATORS_NAME):
        return FileKind.OPERATORS
    if name == DERIVATIVES_NAME or (not entries and re.search(_DERIVATIVE_LINE, lines)):
        # deprecated.yaml, beside it, maps schemas under `name` to calls under `aten`.
        is_deprecated = "\n  aten:" in lines
        # A new file may have no schema yet, but then it has no formulas either.
        is_foreign = "(" not in lines and re.search(r"\n *\w+:", lines)
        return FileKind.UNRELATED if is_deprecated or is_foreign else FileKind.DERIVATIVES
    first = re.search(_SCHEMA_LINE, lines)
    if name in _EXECUTORCH_NAMES and (first or ("\n- op:" in lines and "\n  path:" not in lines)):
        return FileKind.EXECUTORCH
    if first is None:
        return FileKind.UNRELATED
    # Custom operators come as lone out variants, which the rules for families would refuse.
    return FileKind.EXECUTORCH if "::" in first["name"] else FileKind.OPERATORS


def _is_backend(name: str, lines: str) -> bool:
    """`backend` and `supported` are common words in other YAML files, so one of them alone needs a telling name."""
    keys = set(re.findall(r"\n(backend|cpp_namespace|supported|full_codegen|autograd):", lines))
    return len(keys) > 1 or "cpp_namespace" in keys or (bool(keys) and name.endswith("_functions.yaml"))


def _kind_of_python(name: str, text: str) -> FileKind:
    # Imported here, so that a check of YAML loads nothing of the shape functions.
    from shape_lsp.formats.mlir.file import BAR, DOT
    from shape_lsp.formats.shape_functions.file import MAPPING_CALLS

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
    from shape_lsp.formats.shape_functions.tables import GENERATED_MARK, START_MARK

    if name in TABLE_NAMES and name.endswith(".cpp"):
        return True
    if "OperatorMap<std::string>" in text and (GENERATED_MARK in text or "shape_compute_functions" in text):
        return '{"' in text
    return START_MARK in text and 'R"' in text
