"""FunctionsManual.h, which declares the helpers that derivative formulas call. It has no rules."""

from __future__ import annotations

from shape_lsp.text import Document
from shape_lsp.workspace.formats import HELPERS_NAME


def recognises(document: Document) -> bool:
    return document.path.name == HELPERS_NAME
