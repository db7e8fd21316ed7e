"""ExecuTorch's lists of operators and their kernels."""

from __future__ import annotations

import re

from shape_lsp.formats.yaml_text import first_operator, sample_of
from shape_lsp.text import Document
from shape_lsp.workspace.formats import EXECUTORCH_NAMES, OPERATORS_NAME

# JSON patches have `- op: add` too, but no overload after it.
_TELLING_LINE = r"\n(?:- op: [\w:]+\.\w+\s|  kernels:\s+- (?:arg_meta|kernel_name):)"


def recognises(document: Document) -> bool:
    name, sample = document.path.name, sample_of(document)
    has_its_keys = "kernels:" in sample or "- op:" in sample
    if has_its_keys and 2 * len(re.findall(_TELLING_LINE, sample)) > sample.count("\n- func:"):
        return True
    if name.endswith(OPERATORS_NAME):
        return False
    first = first_operator(sample)
    if name in EXECUTORCH_NAMES and (first or ("\n- op:" in sample and "\n  path:" not in sample)):
        return True
    # Custom operators come as lone out variants, which the rules for families would refuse.
    return first is not None and "::" in first
