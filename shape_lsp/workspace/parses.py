"""A memo of parsed files."""

from __future__ import annotations

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeVar, cast

from shape_lsp.text import Document

Parsed = TypeVar("Parsed")


class Parses:
    """What was made of each file, for as long as its text is unchanged."""

    def __init__(self) -> None:
        self._known: dict[tuple[Path, object], tuple[Document, Any]] = {}
        #: For each file, the files on whose behalf it was parsed.
        self._users: dict[Path, set[Path]] = {}

    def of(self, document: Document, parse: Callable[[Document], Parsed], user: Path) -> Parsed:
        self._users.setdefault(document.path, set()).add(user)
        key = (document.path, parse)
        if key not in self._known or self._known[key][0] is not document:
            self._known[key] = document, parse(document)
        return cast(Parsed, self._known[key][1])

    def retain(self, paths: Collection[Path]) -> None:
        """Frees what none of these files has asked for."""
        self._users = {path: users for path, users in self._users.items() if not users.isdisjoint(paths)}
        self._known = {key: known for key, known in self._known.items() if key[0] in self._users}
