"""A backend's lists of operators, such as xla_native_functions.yaml."""

from __future__ import annotations

from shape_lsp.formats.yaml_text import sample_of
from shape_lsp.text import Document
from shape_lsp.workspace.formats import OPERATORS_NAME


def recognises(document: Document) -> bool:
    """`backend` and `supported` are common words in other YAML files, so with only one the file's name decides."""
    name, sample = document.path.name, sample_of(document)
    if name == OPERATORS_NAME and sample.under("func") and "non_native" not in sample.keys:
        return False
    keys = sample.keys & {"backend", "cpp_namespace", "supported", "full_codegen", "autograd"}
    return len(keys) > 1 or "cpp_namespace" in keys or (bool(keys) and name.endswith("_functions.yaml"))
