"""What a code action or a rename proposes to write."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.text import Document, Edit, Span


class Change(NamedTuple):
    """Edits that belong together, perhaps in several files."""

    title: str
    edits: dict[Document, list[Edit]]
    #: What the user should be told once it is applied.
    notice: str = ""
    #: What the user should be shown then: a document, and a span of its text after the edits.
    reveal: tuple[Document, Span] | None = None
    #: The operators whose mentions in the tree's sources are to be added to the notice. That search takes a while.
    searched: tuple[str, ...] = ()
