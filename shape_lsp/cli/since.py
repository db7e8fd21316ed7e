"""`shape-lsp check --since REV`: what the files were found to have at that revision is left out."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shape_lsp.cli.project import Indexes
from shape_lsp.cli.terminal import complain, progress
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.checker import Checker, Finding, finding_of, shown
from shape_lsp.rules.comparing import Mark, marks_of, new_among
from shape_lsp.workspace.custom_files import all_paths
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.formats import SOURCE_SUFFIXES, has_known_name, has_known_path
from shape_lsp.workspace.git import GitRevision
from shape_lsp.workspace.snapshot import Snapshot
from shape_lsp.workspace.source_tree import has_format_word
from shape_lsp.workspace.workspace import Workspace


class Since:
    def __init__(self, revision: str, given: list[Path], workspace: Workspace, indexes: Indexes) -> None:
        """The repository is that of the given files and folders. It becomes the workspace's base."""
        first = given[0] if given else Path.cwd()
        self._revision = GitRevision(next(filter(os.path.isdir, (first, *first.parents))), revision)
        if outside := next((path for path in given if not path.is_relative_to(self._revision.top)), None):
            raise UserError(f"{outside} is not in {self._revision.top}. `--since` takes one repository at a time.")
        workspace.base_of = lambda _: self._revision
        self._workspace = Workspace(workspace.overrides, RULES, self._revision)
        self._workspace.parses, self._workspace.folders = workspace.parses.base, workspace.folders
        self._current = workspace
        self._indexes = Indexes(self._workspace.files, like=indexes)
        self._checker = Checker()
        self._old: dict[Path, list[Mark]] = {}
        self._name = revision
        self._told: set[str] = set()

    def targets(self, given: dict[Path, bool], folders: list[Path]) -> dict[Path, bool]:
        """With the files that a deleted one leaves behind in its place. No list of changed files names those."""
        deleted = self._revision.deleted()
        targets = {path: given[path] for path in given if path not in deleted}
        for path in sorted(deleted):
            is_known = has_known_name(path.name) or has_known_path(path.as_posix())
            if path in given or (is_known and (not folders or any(map(path.is_relative_to, folders)))):
                for other in self._left_behind(path):
                    if other.is_relative_to(self._revision.top) and other not in deleted:
                        targets.setdefault(other, False)
        gone = [path for path in deleted if not folders or any(map(path.is_relative_to, folders))]
        return dict.fromkeys(self._custom_files([*given, *sorted(gone)]), False) | targets

    def _custom_files(self, changed: list[Path]) -> list[Path]:
        """All of them, if one has changed: a macro or a wrapper decides what other files mean."""
        inputs, revision = self._current.inputs(), self._revision
        for path in changed:
            if path.name.endswith(SOURCE_SUFFIXES):
                with suppress(UserError):
                    was_ours = revision.tracks(path) and has_format_word(revision, path)
                    if was_ours or any(each.by_content for each in inputs.formats_of(inputs.files.read(path))):
                        return all_paths(inputs.sources_in(revision.top), progress.step("Reading"))
        return []

    def _left_behind(self, path: Path) -> Iterator[Path]:
        with suppress(UserError):
            snapshot = self._workspace.snapshot(path)
            yield from snapshot.dependents
            if snapshot.operators and self._revision.tracks(snapshot.operators.document.path):
                yield snapshot.operators.document.path

    def new(self, snapshot: Snapshot, findings: list[Finding]) -> list[Finding]:
        new = new_among(snapshot, findings, self._old_marks(snapshot)) if findings else []
        # No failure, since the change may be the very one that repairs the file.
        for notice in snapshot.base_notices:
            if notice not in self._told and notice not in snapshot.notices:
                self._told.add(notice)
                complain(f"at `{self._name}`: {notice} So old findings may pass for new, and breaks go unseen.", "note")
        return new

    def _old_marks(self, snapshot: Snapshot) -> list[Mark]:
        """The base is checked in the same way as the file, or the difference in the checks would pass for new."""
        path = snapshot.document.path
        if path not in self._old:
            base = snapshot.base
            if base and snapshot.kernels and base.is_in_aten:
                base = self._indexes.with_kernels(base)
            self._old[path] = self._marks(base) if base else []
        return self._old[path]

    def _marks(self, base: Snapshot) -> list[Mark]:
        """With those that `--fix` takes up unseen, so that it leaves the old ones alone."""
        return marks_of(
            base, [finding_of(base, each) for each in shown(base, self._checker.results(base), to_fix=True)]
        )
