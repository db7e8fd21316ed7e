"""Custom operators in C++: `TORCH_LIBRARY` blocks, and the kernels that they register."""

from __future__ import annotations

from shape_lsp.text import Document
from shape_lsp.workspace.formats import CPP_OPERATORS
from shape_lsp.workspace.sources import Sources


def recognises(document: Document) -> bool:
    return any(map(document.count, CPP_OPERATORS.words))


def may_belong(document: Document, sources: Sources) -> bool:
    """A source without a block may still define a kernel, or register one through a macro."""
    return document.count("Tensor") > 0
