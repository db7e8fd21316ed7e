"""The one cache of parsed files."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.release import Release
from shape_lsp.text import Document
from shape_lsp.workspace.formats import Format, formats_of, load
from shape_lsp.workspace.sources import SourceCache


class Parses:
    """The latest version of each file. It only saves time: an answer is the same with or without it."""

    def __init__(self) -> None:
        self._formats: dict[Path, tuple[Document, tuple[Format, ...]]] = {}
        self._files: dict[tuple[Path, str], tuple[Release, ParsedFile]] = {}
        #: For each file, the files on whose behalf it was parsed.
        self._users: dict[Path, set[Path]] = {}
        self.sources = SourceCache()

    @cached_property
    def base(self) -> Parses:
        """For the files of the base revision, which would otherwise displace their later versions."""
        return Parses()

    def formats_of(self, document: Document) -> tuple[Format, ...]:
        if document.path not in self._formats or self._formats[document.path][0] is not document:
            self._formats[document.path] = document, formats_of(document)
        return self._formats[document.path][1]

    def parse(self, document: Document, format_: Format, release: Release, user: Path) -> ParsedFile:
        self._users.setdefault(document.path, {document.path}).add(user)
        key = document.path, format_.parser
        known_release, known = self._files.get(key, (None, None))
        previous = known if known_release == release else None
        if previous is None or previous.document is not document:
            self._files[key] = release, load(format_.parser).parse(document, release, previous)
        return self._files[key][1]

    def retain(self, paths: Collection[Path]) -> None:
        """Frees what none of these files has asked for."""
        if "base" in vars(self):
            self.base.retain(paths)
        self.sources.retain(paths)
        self._users = {path: users for path, users in self._users.items() if not users.isdisjoint(paths)}
        self._files = {key: each for key, each in self._files.items() if key[0] in self._users}
        self._formats = {path: each for path, each in self._formats.items() if path in self._users or path in paths}
