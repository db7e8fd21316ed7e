"""What the editor features propose to write."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.text import Document, Edit, Span


class Completion(NamedTuple):
    label: str
    #: The half-typed text that it replaces.
    span: Span
    text: str
    #: "operator", "key", "type", "value", "function" or "snippet".
    kind: str
    detail: str = ""
    #: The text has tab stops such as `${1:name}`.
    is_snippet: bool = False


class Change(NamedTuple):
    """Edits that belong together, perhaps in several files."""

    title: str
    edits: dict[Document, list[Edit]]
    #: What the user should be told once it is applied.
    notice: str = ""
