"""Which files `shape-lsp check` takes in."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from shape_lsp.cli.terminal import progress
from shape_lsp.cli.unrelated import is_any_source
from shape_lsp.workspace.custom_files import all_paths
from shape_lsp.workspace.files import UserError, read_document, resolve
from shape_lsp.workspace.formats import FORMATS, KERNELS, SOURCE_SUFFIXES, has_known_name
from shape_lsp.workspace.project import Inputs
from shape_lsp.workspace.snapshot import Extent, Snapshot
from shape_lsp.workspace.source_tree import has_format_word
from shape_lsp.workspace.workspace import Workspace

_STDIN = "-"


class Targets:
    """The files that the arguments name or that a search of their folders finds. Folders go to the workspace."""

    def __init__(self, options: Namespace, workspace: Workspace, complain: Callable[[str], None]) -> None:
        self._options = options
        self._workspace = workspace
        #: The file that standard input stands for, and its bytes.
        self.stdin: tuple[Path, bytes] | None = None
        #: Each file, and whether the user chose it by name.
        self.paths = dict(self._given(complain))
        #: Those that only a list of operators leads to. Their own custom operators are not checked.
        self.for_lists: set[Path] = set()
        inputs = workspace.inputs()
        for folder in workspace.folders:
            found = all_paths(inputs.sources_in(folder), progress.step("Reading"))
            self._add(path for path in found if path.is_relative_to(folder))

    def is_in_folders(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._workspace.folders))

    def add_related(self) -> None:
        """The files that depend on these under `--with-related`, and the sources with their kernels."""
        with_related = self._options.with_related
        for snapshot in self._snapshots(list(self.paths) if with_related else []):
            # An entry may have lost its kernel.
            if KERNELS in snapshot.formats and (operators := snapshot.project.modern_operators):
                self._add([operators.document.path])
            self._add(snapshot.dependents, snapshot)
        if with_related or self._workspace.folders:
            for snapshot in self._snapshots([path for path in self.paths if not KERNELS.has_path(path.as_posix())]):
                sources = map(resolve, snapshot.sources)
                self._add((path for path in sources if with_related or self.is_in_folders(path)), snapshot)

    def snapshot(self, inputs: Inputs, path: Path) -> Snapshot:
        has_sources = self._options.with_related or self.is_in_folders(path)
        return Snapshot(inputs, path, Extent(path not in self.for_lists, has_sources, self.paths))

    def _add(self, paths: Iterable[Path], origin: Snapshot | None = None) -> None:
        is_for_list = origin is not None and not origin.has_custom
        for path in paths:
            if not is_for_list:
                self.for_lists.discard(path)
            elif path not in self.paths:
                self.for_lists.add(path)
            self.paths.setdefault(path, False)

    def _snapshots(self, paths: list[Path]) -> Iterator[Snapshot]:
        inputs = self._workspace.inputs()
        for path in paths:
            with contextlib.suppress(UserError):  # Checking the file will report it.
                yield self.snapshot(inputs, path)

    def _given(self, complain: Callable[[str], None]) -> Iterator[tuple[Path, bool]]:
        options = self._options
        names = options.paths or ([_STDIN] if options.stdin_filename else [] if options.no_default_path else ["."])
        if (_STDIN in names) != bool(options.stdin_filename):
            raise UserError("`-` and `--stdin-filename PATH` go together: the name tells which file the input is.")
        is_from_hook = options.with_related or options.output_format == "lintrunner"
        for name in chain.from_iterable(map(self._listed, names)):
            path = resolve(Path(options.stdin_filename if name == _STDIN else name))
            if name == _STDIN:
                data, self._workspace.open[path] = read_document(sys.stdin.buffer, path)
                self.stdin = path, data
                yield path, True
            elif os.path.isdir(path):  # noqa: PTH112 (Path's raises on a name that is too long)
                from shape_lsp.workspace.search import find_files  # It loads `subprocess`, which is slow.

                self._workspace.folders.append(path)
                found = map(resolve, find_files(path, complain))
                yield from ((each, False) for each in found if not self._is_unreadable_and_unrelated(each))
            elif not (is_from_hook and is_any_source(path)):
                yield path, True
            elif not self._is_unreadable_and_unrelated(path):
                # A hook passes every source that was changed, and most are not ours.
                yield path, False

    def _listed(self, name: str) -> list[str]:
        if not name.startswith("@"):
            return [name]
        lines = re.split(r"[\r\n]+", self._workspace.files().read(resolve(Path(name[1:]))).text)
        return [os.path.join(".", line) for line in lines if line]  # noqa: PTH118 (keeps a line `-` a file name)

    def _is_unreadable_and_unrelated(self, path: Path) -> bool:
        """A source that a list of operators leads to is taken in by that list."""
        if not path.name.endswith(SOURCE_SUFFIXES) or has_known_name(path.name) or _has_place_in_pytorch(path):
            return False
        files = self._workspace.files()
        try:
            files.read(path)
        except UserError:
            return files.exists(path) and not has_format_word(files.storage, path)
        return False


def _has_place_in_pytorch(path: Path) -> bool:
    return any(each.has_path(path.as_posix()) for each in FORMATS if not each.is_used_outside_pytorch)
