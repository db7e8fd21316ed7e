"""A YAML list of entries: native_functions.yaml, or an ExecuTorch list."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import Self

from shape_lsp.model.entry import Entry, read_entries
from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.release import Release
from shape_lsp.syntax.yaml.chunks import Chunk, YamlList
from shape_lsp.text import Document, Span


class EntryList(ParsedFile):
    def __init__(self, document: Document, release: Release, previous: EntryList | None = None) -> None:
        super().__init__(document)
        self.release = release
        self.yaml: YamlList[Entry] = YamlList(
            document, lambda chunk: read_entries(chunk, release), previous.yaml if previous else None
        )
        #: Those of the whole document. Each entry has its own.
        self.problems = self.yaml.problems

    @classmethod
    def parse(cls, document: Document, release: Release, previous: Self | None) -> Self:
        return cls(document, release, previous)

    @property
    def entries(self) -> list[Entry]:
        return self.yaml.items

    def start_of(self, chunk: Chunk) -> int | None:
        return self.yaml.start_of(chunk)

    def item_at(self, offset: int) -> Span:
        return self.yaml.span_at(offset)

    def position_of(self, entry: Entry) -> int:
        """A number by which entries sort into the order of the file."""
        return (self.start_of(entry.chunk) or 0) + (entry.node.start if entry.node else 0)

    def entry_at(self, offset: int) -> Entry | None:
        entries = self.yaml.items_at(offset)
        return entries[max(bisect_right(entries, offset, key=self.position_of) - 1, 0)] if entries else None

    def around(self, entry: Entry) -> list[Entry]:
        """An entry, and the one on each side."""
        position = self.position_of(entry)
        entries = self.yaml.items_around(position)
        index = bisect_left(entries, position, key=self.position_of)
        return entries[max(index - 1, 0) : index + 2]
