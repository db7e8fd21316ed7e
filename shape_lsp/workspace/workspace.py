"""Takes the changes to files and settings, and hands out snapshots."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path

from shape_lsp.text import Document
from shape_lsp.workspace.files import Disk, Files, Storage
from shape_lsp.workspace.parses import Parses
from shape_lsp.workspace.project import BaseOf, Inputs
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.snapshot import ALONE, Extent, Snapshot


class Workspace:
    def __init__(
        self,
        overrides: Settings,
        rule_names: Collection[str],
        storage: Storage | None = None,
        base_of: BaseOf | None = None,
    ) -> None:
        self.storage = storage or Disk()
        #: Asked once by each snapshot whose `base` is read, so it should keep the storages that it gives.
        self.base_of = base_of
        #: The texts that outrank the saved ones: an editor's, or standard input.
        self.open: dict[Path, Document] = {}
        #: The settings that outrank those in files.
        self.overrides = overrides
        #: Those that the user has named or opened. Outside a repository, each is a project.
        self.folders: list[Path] = []
        self.parses = Parses()
        self._rule_names = rule_names

    def files(self) -> Files:
        """As they are now."""
        return Files(self.storage, self.open)

    def snapshot(self, path: Path, extent: Extent = ALONE) -> Snapshot:
        """Raises UserError if the file itself cannot be read."""
        return Snapshot(self.inputs(), path, extent)

    def inputs(self) -> Inputs:
        """As they are now. Snapshots that share them share their look-ups."""
        return Inputs(self.files(), self.overrides, self._rule_names, self.parses, self.base_of, tuple(self.folders))
