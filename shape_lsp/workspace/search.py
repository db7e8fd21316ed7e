"""Finds the files that we know below a folder."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from shape_lsp.workspace.files import Storage, UserError, repository_of
from shape_lsp.workspace.formats import CPP, has_known_name, has_known_path
from shape_lsp.workspace.git import ignored_below

_SKIPPED_NAMES = ("node_modules", "__pycache__")
#: A folder that holds one of these is another repository or an environment.
_FOREIGN_MARKS = (".git", "pyvenv.cfg", "conda-meta")

#: From a path, and whether it is a folder.
IsIgnored = Callable[[Path, bool], bool]


def find_files(folder: Path, complain: Callable[[str], None] = lambda _: None) -> list[Path]:
    """Submodules, environments, hidden folders and what git ignores are skipped. `folder` itself never is."""
    return _search(folder, _is_known, complain)


def _is_known(folder: str, name: str) -> bool:
    return has_known_name(name) or has_known_path(f"{folder.replace(os.sep, '/')}/{name}")


def find_sources(folder: Path, storage: Storage) -> list[Path]:
    """The C++ files below a folder, with the same exceptions. A revision adds those that were deleted since."""
    deleted = (path for path in storage.deleted() if re.search(CPP.suffix, path.name) and path.is_relative_to(folder))
    return _search(folder, lambda _, name: re.search(CPP.suffix, name) is not None, lambda _: None) + sorted(deleted)


def find_with_suffix(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return _search(folder, lambda _, name: name.endswith(suffixes), lambda _: None)


def _search(folder: Path, is_wanted: Callable[[str, str], bool], complain: Callable[[str], None]) -> list[Path]:
    """`is_wanted` is given a file's folder and its name."""
    is_ignored = _ignore_test(folder)
    found = (
        Path(parent, name) for parent, name in _walk(folder, is_ignored, complain, True) if is_wanted(parent, name)
    )
    return sorted(path for path in found if not is_ignored(path, False))


def _ignore_test(folder: Path) -> IsIgnored:
    top = repository_of(folder)
    if top:
        with suppress(UserError):  # There is no git, or it does not trust the repository's owner.
            ignored = ignored_below(folder)
            return lambda path, _: path in ignored
    from shape_lsp.workspace.ignore_files import IgnoreFiles  # Its pattern library takes 15 ms to import.

    files = IgnoreFiles(top or folder)
    return IgnoreFiles(folder).ignores if files.ignores(folder, True) else files.ignores


def _walk(
    folder: Path, is_ignored: IsIgnored, complain: Callable[[str], None], is_top: bool = False
) -> Iterator[tuple[str, str]]:
    try:
        children = {child.name: child for child in os.scandir(folder)}
    except OSError as error:
        complain(f"{folder}: {error.strerror}.")
        return
    if not is_top and any(mark in children for mark in _FOREIGN_MARKS):
        return
    for name, child in children.items():
        if child.is_dir(follow_symlinks=False):
            if name[0] != "." and name not in _SKIPPED_NAMES and not is_ignored(folder / name, True):
                yield from _walk(folder / name, is_ignored, complain)
        else:
            yield str(folder), name
