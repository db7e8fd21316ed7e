"""derivatives.yaml."""

from __future__ import annotations

from shape_lsp.formats.yaml_text import sample_of
from shape_lsp.text import Document
from shape_lsp.workspace.formats import OPERATORS_NAME


def recognises(document: Document) -> bool:
    name, sample = document.path.name, sample_of(document)
    # deprecated.yaml, beside it, maps schemas under `name` to calls under `aten`.
    if name.endswith(OPERATORS_NAME) or sample.under("aten"):
        return False
    if name == "derivatives.yaml":
        # A new file may have no schema yet, but then it has no formulas either.
        is_new = not (sample.keys or sample.fields.keys() - {"name"})
        return is_new or "self" in sample.fields or "(" in document.text
    has_tensors = any("Tensor" in value for value in sample.under("name"))
    return has_tensors and sample.lists_entries_with("name") and not sample.under("func")
