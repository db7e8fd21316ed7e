"""Files that look like ours but are written for another generator, whose rules we do not know."""

from __future__ import annotations

from shape_lsp.formats.yaml_text import sample_of
from shape_lsp.text import Document
from shape_lsp.workspace.formats import DERIVATIVES_IN_TREE, EXECUTORCH_NAMES, OPERATORS_IN_TREE, OPERATORS_NAME

#: At the top of a file, these show a backend's file, or an entry that has lost its dash.
_PYTORCH_KEYS = {
    *("backend", "cpp_namespace", "supported", "full_codegen", "non_native"),
    *("func", "name", "op", "dispatch", "kernels", "variants"),
}
#: Fewer entries with one strange key are more likely a mistake.
_MIN_ENTRIES = 3


def is_other_dialect(document: Document) -> bool:
    """It has schemas, but sorts them into sections of its own, or says of each which versions it is for."""
    sample, path = sample_of(document), document.path
    sections = set() if sample.is_list else sample.keys
    if not (sections or sample.under("version")) or sections & _PYTORCH_KEYS:
        return False
    entries = len(sample.operators_under("func") + sample.operators_under("name"))
    # What stands where PyTorch's generators look is read by them.
    if not entries or any(path.match(str(place)) for place in (*OPERATORS_IN_TREE, *DERIVATIVES_IN_TREE)):
        return False
    # The sample may end inside its last entry.
    has_versions = len(sample.under("version")) >= max(entries - 1, 1 if sections else _MIN_ENTRIES)
    # Under one of PyTorch's names, a single key above the list is a mistake.
    has_pytorch_name = path.name.endswith(OPERATORS_NAME) or path.name in ("derivatives.yaml", *EXECUTORCH_NAMES)
    return has_versions or len(sections) > has_pytorch_name
