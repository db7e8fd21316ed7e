"""deprecated.yaml: old Python signatures, each with the call of an operator that stands in for it."""

from __future__ import annotations

from shape_lsp.formats.yaml_text import sample_of
from shape_lsp.text import Document
from shape_lsp.workspace.formats import DEPRECATED_IN_TREE, OPERATORS_NAME


def recognises(document: Document) -> bool:
    if any(map(document.path.match, DEPRECATED_IN_TREE)):
        return True
    # Many programs have a file of this name, so elsewhere the content decides.
    sample = sample_of(document)
    return bool(sample.under("aten") and sample.operators_under("name")) and not document.path.name.endswith(
        OPERATORS_NAME
    )
