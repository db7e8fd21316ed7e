"""What a format proposes for the text at the cursor."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.text import Span


class Completion(NamedTuple):
    label: str
    #: The half-typed text that it replaces.
    span: Span
    text: str
    #: "operator", "namespace", "argument", "key", "type", "value", "function" or "snippet".
    kind: str
    detail: str = ""
    #: The text has tab stops such as `${1:name}`.
    is_snippet: bool = False
