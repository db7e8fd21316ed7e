"""The `HEAD` of each repository in which a file is edited. Git runs only when that may have moved."""

from __future__ import annotations

import os
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path

from shape_lsp.text import Document
from shape_lsp.workspace.files import Disk, Storage, UserError, repository_of
from shape_lsp.workspace.git import GitRevision, git

#: The folders below which a file is an installed or built copy, even inside a repository.
_INSTALLED = ("/site-packages/", "/dist-packages/", "/torchgen/packaged/")


class _Commit(GitRevision):
    def __init__(self, folder: Path, name: str) -> None:
        super().__init__(folder, name)
        self.name = name
        self._former: dict[Path, Path | None] = {}

    def former_path(self, document: Document) -> Path | None:
        """The search for a renamed file is too slow to repeat for each keystroke."""
        if document.path not in self._former:
            self._former[document.path] = super().former_path(document)
        return self._former[document.path]


class _Head:
    def __init__(self, top: Path) -> None:
        self._top = top
        #: None before the first commit, or if git fails.
        self.commit: _Commit | None = None
        self._stamps: dict[Path, Hashable] = {}
        self._read()

    def has_moved(self) -> bool:
        disk, before = Disk(), self.commit
        if any(disk.stamp(path) != stamp for path, stamp in self._stamps.items()):
            self._read()
        return self.commit is not before

    def _read(self) -> None:
        # Git's own files are stamped first, so that a commit in between is noticed by the next poll.
        self._stamps = {path: Disk().stamp(path) for path in self._references()}
        try:
            name = git(self._top, "rev-parse", "--verify", "HEAD").decode().strip()
            if self.commit is None or self.commit.name != name:
                self.commit = _Commit(self._top, name)
        except UserError:
            self.commit = None

    def _references(self) -> list[Path]:
        """The files in which git may keep what `HEAD` stands for."""
        names = ["HEAD", "packed-refs", "reftable/tables.list"]
        with suppress(UserError):  # No branch is checked out.
            names.append(os.fsdecode(git(self._top, "symbolic-ref", "HEAD").strip()))
        options = [word for name in names for word in ("--git-path", name)]
        try:
            *paths, shared = os.fsdecode(git(self._top, "rev-parse", *options, "--git-common-dir")).splitlines()
        except UserError:
            return [self._top / ".git" / "HEAD"]
        return [*(self._top / path for path in paths), self._top / shared / "reftable/tables.list"]


class Heads:
    def __init__(self) -> None:
        self._heads: dict[Path, _Head] = {}

    def base_of(self, path: Path) -> Storage | None:
        top = repository_of(path.parent)
        if top is None or any(each in f"/{path.relative_to(top).as_posix()}" for each in _INSTALLED):
            return None
        if top not in self._heads:
            self._heads[top] = _Head(top)
        return self._heads[top].commit

    def have_moved(self) -> bool:
        """Whether there was a commit, a reset or a switch of branches since this was last asked."""
        moved = [head.has_moved() for head in self._heads.values()]
        return any(moved)
