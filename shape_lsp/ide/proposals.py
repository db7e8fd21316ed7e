"""What a code action or a rename proposes to write."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.text import Document, Edit


class Change(NamedTuple):
    """Edits that belong together, perhaps in several files."""

    title: str
    edits: dict[Document, list[Edit]]
    #: What the user should be told once it is applied.
    notice: str = ""
