"""ExecuTorch's lists of operators and their kernels."""

from __future__ import annotations

import re

from shape_lsp.formats.yaml_text import sample_of
from shape_lsp.text import Document
from shape_lsp.workspace.formats import EXECUTORCH, EXECUTORCH_NAMES, OPERATORS_NAME


def recognises(document: Document) -> bool:
    name, sample = document.path.name, sample_of(document)
    # JSON patches have `op: add` too, but no overload after it.
    overloads = [value for value in sample.under("op") if re.match(r"[\w:]+\.\w+(?![\w./-])", value)]
    kernels = sample.under("kernels") if sample.under("kernel_name") or sample.under("arg_meta") else []
    is_list = sample.is_list or sample.keys <= {"op", "func", "kernels"}  # Its first entry may have lost the dash.
    if is_list and 2 * (len(overloads) + len(kernels)) > len(sample.under("func")):
        return True
    if name.endswith(OPERATORS_NAME):
        return False
    defined = sample.operators_under("func")
    # Many programs have an `operators.yaml`, so there a bare name under `op` tells nothing.
    has_names = is_list and name != "operators.yaml" and bool(sample.under("op")) and not sample.under("path")
    if EXECUTORCH.has_name(name) and (defined or has_names or (overloads and name in EXECUTORCH_NAMES)):
        return True
    # Custom operators come as lone out variants, which the rules for families would refuse.
    return sample.lists_entries_with("func") and "::" in defined[0]
