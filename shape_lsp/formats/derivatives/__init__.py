"""derivatives.yaml."""

from __future__ import annotations

import re

from shape_lsp.formats.yaml_text import sample_of
from shape_lsp.text import Document
from shape_lsp.workspace.formats import OPERATORS_NAME

_DERIVATIVE_LINE = r"\n- name: ['\"]?[\w.]+\(.*Tensor.*\) -> "


def recognises(document: Document) -> bool:
    name, sample = document.path.name, sample_of(document)
    # deprecated.yaml, beside it, maps schemas under `name` to calls under `aten`.
    if name.endswith(OPERATORS_NAME) or "\n  aten:" in sample:
        return False
    if name == "derivatives.yaml":
        # A new file may have no schema yet, but then it has no formulas either.
        return "(" in sample or not re.search(r"\n *\w+:", sample)
    return "\n- func:" not in sample and re.search(_DERIVATIVE_LINE, sample) is not None
