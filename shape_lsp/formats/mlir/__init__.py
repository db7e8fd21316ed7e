"""torch-mlir's library of shape and dtype functions."""

from __future__ import annotations

import re

from shape_lsp.text import Document

#: In a function's name, what stands for a dot, and what comes before the kind.
DOT, BAR = "\u3007", "\u3021"


def recognises(document: Document) -> bool:
    has_such_a_name = BAR in document.text and re.search(rf"(?m)^\ufeff?def \w+{DOT}\w+{BAR}", document.text)
    return document.path.name == "abstract_interp_lib_gen.py" or bool(has_such_a_name)
