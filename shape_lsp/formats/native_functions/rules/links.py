"""What a check of one entry may learn of entries with other names."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property

from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Family
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.schema.nodes import OperatorName

#: In place of a root, for a check that has looked at the whole file.
EVERY_ROOT = "*"


class OtherEntries:
    """It notes which roots were asked for, so that the check runs again when one of those changes."""

    def __init__(self, file: OperatorFile, valid: Mapping[str, list[Entry]], broken_roots: Collection[str]) -> None:
        self._file = file
        self._valid = valid
        self._broken_roots = broken_roots
        self.asked: set[str] = set()

    def near(self, name: OperatorName) -> list[Entry]:
        """The entries that share a name's root, and that no error has broken."""
        return self._valid.get(self._root_of(name), [])

    def may_be_broken(self, name: OperatorName) -> bool:
        """Whether a broken entry has this name's root, or may be meant to."""
        return self._root_of(name) in self._broken_roots

    def families(self, name: OperatorName) -> list[Family]:
        self._root_of(name)
        return self._file.group(name.base).families

    def structured(self) -> dict[str, Entry]:
        """All structured entries, by name."""
        self.asked.add(EVERY_ROOT)
        return self._structured

    def unresolved_delegates(self) -> dict[str, list[Entry]]:
        """The entries whose delegate is not a structured entry, by the name that they give."""
        self.asked.add(EVERY_ROOT)
        return self._unresolved_delegates

    def _root_of(self, name: OperatorName) -> str:
        root = self._file.root_of(name)
        self.asked.add(root)
        return root

    @cached_property
    def _all(self) -> list[Entry]:
        valid = {entry for entries in self._valid.values() for entry in entries}
        return [entry for entry in self._file.entries if entry in valid]

    @cached_property
    def _structured(self) -> dict[str, Entry]:
        by_name = {entry.schema.name.text: entry for entry in self._all if entry.schema}
        return {name: entry for name, entry in by_name.items() if entry.is_structured}

    @cached_property
    def _unresolved_delegates(self) -> dict[str, list[Entry]]:
        unresolved: dict[str, list[Entry]] = {}
        for entry in self._all:
            if entry.delegate is not None and entry.delegate not in self._structured:
                unresolved.setdefault(entry.delegate, []).append(entry)
        return unresolved
