"""C++ sources with the kernels that a backend's file or an ExecuTorch list names."""

from __future__ import annotations

import re

from shape_lsp.text import Document


def recognises_backend(document: Document) -> bool:
    """The generated header is called after the backend, even where the class is not."""
    text = document.text
    return "NativeFunctions" in text and re.search(r"\b[A-Z]\w*NativeFunctions(?:::|\.h)", text) is not None


def recognises_executorch(document: Document) -> bool:
    text = document.text
    is_of_executorch = "executorch" in text or "RuntimeContext" in text or "torch::executor" in text
    return is_of_executorch and "Tensor" in text and document.path.suffix != ".h"
