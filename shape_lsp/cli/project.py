"""What the commands share: opening the project that the options choose."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from shape_lsp.cli.terminal import complain, progress
from shape_lsp.rules.all_rules import RULES
from shape_lsp.workspace.backend_files import backend_files_around
from shape_lsp.workspace.custom_files import custom_operators
from shape_lsp.workspace.files import Files, UserError, repository_of, resolve
from shape_lsp.workspace.formats import OPERATORS_IN_TREE, OPERATORS_NAME
from shape_lsp.workspace.installed import installed_torch
from shape_lsp.workspace.layout import operators_under
from shape_lsp.workspace.settings import SETTING_NAMES, find_settings, parse_settings
from shape_lsp.workspace.snapshot import Snapshot
from shape_lsp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from shape_lsp.workspace.kernel_index import KernelIndex


def workspace_for(options: Namespace) -> Workspace:
    given = {name: getattr(options, name.replace("-", "_"), None) for name in SETTING_NAMES}
    overrides = parse_settings({name: value for name, value in given.items() if value is not None}, Path.cwd(), RULES)
    workspace = Workspace(overrides, RULES)
    workspace.parses.sources.progress = progress.step("Searching")
    return workspace


class NoOperatorsError(UserError):
    def __init__(self, where: str) -> None:
        super().__init__(
            f"found no {OPERATORS_NAME} {where}. Pass a checkout, site-packages or folder as `--root DIR`."
        )


def open_project(workspace: Workspace, with_backends: bool = False) -> Snapshot:
    """The snapshot of the operator file under the root, or else of the one in or above the current folder.

    `with_backends` adds the lists of the backend's repository that we are in. The installed torch will then do too.
    """
    here = resolve(Path.cwd())
    files = workspace.files()
    settings = find_settings(files, here / OPERATORS_NAME, RULES).overridden_by(workspace.overrides)
    root = settings.root
    folders = [root] if root else [here, *here.parents]
    folder = next((each for each in folders if operators_under(files, each)), None)
    if with_backends and (backends := backend_files_around(files, here, lambda text: complain(text, "warning"))):
        folder = folder or root or installed_torch(files)
        # A project takes in the open files that refer to its root.
        workspace.open.update({each.path: each for each in backends})
        # The operator file is elsewhere, where the repository's settings do not reach.
        workspace.overrides = workspace.overrides._replace(root=folder, torch_version=settings.torch_version)
    path = folder and operators_under(files, folder)
    if path is None:
        raise NoOperatorsError(f"under {root}" if root else "in or above this folder")
    snapshot = workspace.snapshot(resolve(path))
    if snapshot.notices:
        raise UserError(snapshot.notices[0])
    if snapshot.operators is None:
        raise UserError(f"{path} is not an operator file of a supported release.")
    return snapshot


def open_custom(workspace: Workspace, root: Path | None = None) -> Snapshot | None:
    """The snapshot of some file with custom operators, in the project at the root or else in the one that we are in."""
    files, root, here = workspace.files(), root or workspace.overrides.root, resolve(Path.cwd())
    # With a root, the current folder may be any, such as the user's home.
    for folder in filter(None, (root, repository_of(here) or (None if root else here))):
        if operators_under(files, folder) == folder / OPERATORS_IN_TREE[1]:  # A wheel has no C++ sources.
            continue
        workspace.folders = [folder]
        inputs = workspace.inputs()
        if found := inputs.sources_in(folder).remembered(custom_operators).files:
            snapshot = Snapshot(inputs, found[0].document.path)
            if snapshot.notices:
                raise UserError(snapshot.notices[0])
            return snapshot
    return None


class Indexes:
    """The whole index of each tree's C++, which takes seconds to build."""

    def __init__(self, current_files: Callable[[], Files], like: Indexes | None = None) -> None:
        """`like` has the indexes of another version of the files, from which these take what is the same."""
        self._like = like
        self._current_files = current_files
        self._indexes: dict[Path, KernelIndex] = {}
        self._current: set[Path] = set()

    def with_kernels(self, snapshot: Snapshot) -> Snapshot:
        tree = snapshot.project.tree
        if tree is None:
            return snapshot
        if tree not in self._current:
            from shape_lsp.workspace.kernel_index import KernelIndex  # Most runs need no index, nor its C++ scanner.

            self._current.add(tree)
            like = self._like._indexes.get(tree) if self._like else None
            index = self._indexes.setdefault(tree, KernelIndex(tree, self._current_files, like))
            index.refresh_at_once(progress.step("Indexing"))
        return snapshot.with_kernels(self._indexes[tree])

    def expire(self) -> None:
        """Files may have changed."""
        self._current.clear()


def with_kernels(snapshot: Snapshot) -> Snapshot:
    """For a command that asks once."""
    return Indexes(lambda: snapshot.project.files).with_kernels(snapshot)
