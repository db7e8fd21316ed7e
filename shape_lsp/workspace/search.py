"""Finds the files that we know below a folder."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from shape_lsp.workspace.formats import has_known_name

_SKIPPED_NAMES = ("node_modules", "__pycache__")
#: A folder that holds one of these is another repository or an environment.
_FOREIGN_MARKS = (".git", "pyvenv.cfg", "conda-meta")
_SUBMODULE = re.compile(r"^\s*path\s*=\s*(.+?)\s*$", re.MULTILINE)

Ignores = list[tuple[Path, GitIgnoreSpec]]


def find_files(folder: Path) -> list[Path]:
    """Submodules, environments, hidden folders and what git ignores are skipped."""
    above = [folder, *folder.parents]
    top = next((index for index, each in enumerate(above) if (each / ".git").exists()), 0)
    inherited = [ignore for each in reversed(above[1 : top + 1]) for ignore in _ignores_of(each)]
    # A folder that the user names is searched even if it is ignored itself.
    return sorted(_walk(folder, [] if _is_ignored(folder, "/", inherited) else inherited, is_top=True))


def _walk(folder: Path, ignores: Ignores, is_top: bool = False) -> Iterator[Path]:
    try:
        children = {child.name: child for child in os.scandir(folder)}
    except OSError:
        return
    if not is_top and any(mark in children for mark in _FOREIGN_MARKS):
        return
    if ".gitignore" in children or ".gitmodules" in children or ".git" in children:
        ignores = ignores + _ignores_of(folder)
    for name, child in children.items():
        if child.is_dir(follow_symlinks=False):
            if name[0] != "." and name not in _SKIPPED_NAMES and not _is_ignored(folder / name, "/", ignores):
                yield from _walk(folder / name, ignores)
        elif has_known_name(name) and not _is_ignored(folder / name, "", ignores):
            yield folder / name


def _ignores_of(folder: Path) -> Ignores:
    lines = [*_text_of(folder / ".git/info/exclude").splitlines(), *_text_of(folder / ".gitignore").splitlines()]
    lines += [f"/{path}/" for path in _SUBMODULE.findall(_text_of(folder / ".gitmodules"))]
    try:
        return [(folder, GitIgnoreSpec.from_lines(lines))] if lines else []
    except ValueError:  # A pattern that git would skip too.
        return []


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    except OSError:
        return ""


def _is_ignored(path: Path, suffix: str, ignores: Ignores) -> bool:
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(path.relative_to(folder).as_posix() + suffix).include
        if verdict is not None:
            return verdict
    return False
