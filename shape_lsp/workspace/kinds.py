"""Tells our files from the others around them. A name alone does not: backends use `*native_functions.yaml` too."""

from __future__ import annotations

import re
from enum import Enum, auto

from shape_lsp.shapes.file import MAPPING_CALLS
from shape_lsp.text import Document

OPERATORS_NAME = "native_functions.yaml"
SHAPES_NAME = "_shape_functions.py"

_BACKEND_KEY = re.compile(r"\n(?:backend|cpp_namespace|supported|full_codegen):")
_EXECUTORCH_LINE = re.compile(r"\n(?:- op: [\w.:]+\s|  kernels:\s+- (?:arg_meta|kernel_name):)")
_SCHEMA_LINE = re.compile(r"^[- ] func: ['\"]?(?P<name>[\w.:]+)\(.*->", re.MULTILINE)
_EXECUTORCH_NAMES = ("functions.yaml", "custom_ops.yaml", "quantized.yaml", "optimized.yaml")


class FileKind(Enum):
    OPERATORS = auto()
    SHAPES = auto()
    #: A backend's or ExecuTorch's operator list: known, but not checked.
    SIBLING = auto()
    UNRELATED = auto()


def has_known_name(name: str) -> bool:
    """Whether a search through folders picks up this file."""
    return name.endswith((OPERATORS_NAME, SHAPES_NAME.removeprefix("_"))) and not name.startswith(("gen_", "test_"))


def kind_of(document: Document) -> FileKind:
    name, text = document.path.name, document.text
    if name.endswith(".py"):
        is_ours = name == SHAPES_NAME or any(call + "(" in text for call in MAPPING_CALLS)
        return FileKind.SHAPES if is_ours else FileKind.UNRELATED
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
