"""Custom operators in Python: what `torch.library` registers, and the calls through `torch.ops`."""

from __future__ import annotations

import re

from shape_lsp.text import Document
from shape_lsp.workspace.formats import PYTHON_OPERATORS

#: The two modules under other names: `from torch import library`, `import torch as th`.
_RENAMED = (
    r"from torch import (?:\([^)]{0,2000}?|[^\r\n(]{0,200}?)\b(?:library|ops)\b",
    r"import torch as (\w++)(?s:.*?)\b\1\.(?:library|ops)\b",
)


def recognises(document: Document) -> bool:
    if any(map(document.count, PYTHON_OPERATORS.words)):
        return True
    return any(re.search(each, document.text) for each in _RENAMED)
