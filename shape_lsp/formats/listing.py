"""What a backend's file and an ExecuTorch list have in common: they list operators, and may define their own."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.model.entry import Entry
from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.symbols import Declaration, OperatorId, Reference
from shape_lsp.text import Location


class Listing(Reference):
    """An operator's name in a list."""

    kind = "backend"

    def __init__(self, name: str, location: Location, backend: str, key: str) -> None:
        super().__init__(OperatorId.parse(name), location)
        #: As it is written: `add.Tensor`.
        self.name = name
        #: `XLA`, or `ExecuTorch`.
        self.backend = backend
        #: The key that it stands under: `supported`, `autograd` and so on, or `op`.
        self.key = key


def declarations_in(file: ParsedFile, entries: Iterable[Entry], name: str) -> list[Declaration]:
    return [
        Declaration(entry.schema, file.locate(entry.at_name()))
        for entry in entries
        if entry.schema and entry.schema.name.name == name
    ]
