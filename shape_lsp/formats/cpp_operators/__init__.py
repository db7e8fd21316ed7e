"""Custom operators in C++: `TORCH_LIBRARY` blocks, and the kernels that they register."""

from __future__ import annotations

import re

from shape_lsp.text import Document
from shape_lsp.workspace.formats import CPP_OPERATORS
from shape_lsp.workspace.sources import Sources

#: A macro outside all functions that is given what could be an operator's name, and either a key or a schema.
_REGISTERING_MACRO = (
    r'[\r\n][A-Z][A-Z0-9_]++\((?=[^;"]{0,200}+"[\w:.]++["(])'
    r"(?=[^;]{0,500}?(?:(?:CPU|CUDA|Meta|MPS|XPU|Autograd)\w*+\s*+[,(]|\)\s*+->))"
    r"|[\r\n][A-Z_]{0,50}?(?:CPU|CUDA|META|TORCH)[A-Z_]{0,50}+\(\s*+\"[\w:.]++\""
)


def recognises(document: Document) -> bool:
    return any(map(document.count, CPP_OPERATORS.words))


def may_belong(document: Document, sources: Sources) -> bool:
    """A source without a block may still define a kernel, or register one through a macro."""
    if document.count("Tensor") or document.count("torch::Library"):
        return True
    return re.search(_REGISTERING_MACRO, document.text) is not None
