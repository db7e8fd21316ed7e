"""Python files with `@register_meta` and `@register_decomposition` functions."""

from __future__ import annotations

from shape_lsp.text import Document


def recognises(document: Document) -> bool:
    return "@register_meta(" in document.text or "@register_decomposition(" in document.text
