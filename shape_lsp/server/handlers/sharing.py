"""In C++ and Python we are a guest beside clangd, Pylance or the like, and answer only on our own tokens."""

from __future__ import annotations

import re
from typing import TypeVar

from lsprotocol import types

from shape_lsp.workspace.formats import ANY_CPP, PYTHON, has_known_name

Item = TypeVar("Item")


def is_shared(document: types.TextDocumentIdentifier) -> bool:
    """All of a file of shape functions is ours."""
    if re.search(PYTHON.suffix, document.uri):
        return not has_known_name(document.uri.rpartition("/")[2])
    return re.search(ANY_CPP.suffix, document.uri) is not None


def or_null(document: types.TextDocumentIdentifier, found: list[Item]) -> list[Item] | None:
    """Some editors take the first server's empty list for the answer, and only after null ask the next."""
    return None if is_shared(document) and not found else found
