"""Finds the torch that is installed in the user's environment, without importing or running anything."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from shape_lsp.workspace.files import Files, UserError, resolve
from shape_lsp.workspace.formats import OPERATORS_IN_TREE

_SITE_FOLDERS = (
    "lib/python3*/site-packages",
    "lib64/python3*/site-packages",
    "Lib/site-packages",
    "local/lib/python3*/dist-packages",
    "lib/python3*/dist-packages",
)


def installed_torch(files: Files) -> Path | None:
    """The folder that holds `torch/` and `torchgen/`: a site-packages, or the checkout of an editable install.

    The active virtual environment comes first, then the conda one, the python on PATH, and our own.
    """
    for folder in _import_folders(files):
        if any(files.exists(folder / layout) for layout in OPERATORS_IN_TREE):
            return resolve(folder)
    return None


def _import_folders(files: Files) -> Iterator[Path]:
    for prefix in _prefixes():
        for pattern in _SITE_FOLDERS:
            for site in _matches(prefix, pattern):
                yield site
                yield from _linked_folders(files, site)
    yield from (Path(entry) for entry in sys.path if Path(entry).is_absolute())


def _prefixes() -> Iterator[Path]:
    from shutil import which  # Slow to import, and most runs never come here.

    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if value := os.environ.get(variable):
            yield Path(value)
    for python in filter(None, map(which, ("python", "python3"))):
        # A virtual environment's python is a link out of it, so the place of the link comes first.
        for program in (Path(python).absolute(), resolve(Path(python))):
            yield program.parent.parent if program.parent.name in ("bin", "Scripts") else program.parent


def _matches(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(folder.glob(pattern))
    except (OSError, ValueError):
        return []


def _linked_folders(files: Files, site: Path) -> Iterator[Path]:
    """What `.pth` files add to the import path. Their `import` lines are code, and are passed over."""
    for path in _matches(site, "*.pth"):
        try:
            lines = files.read(path).text.splitlines()
        except UserError:
            continue
        yield from (site / line.strip() for line in lines if line.strip() and not line.startswith(("#", "import")))
