"""Finds the torch that is installed in the user's environment, without importing or running anything."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from shape_lsp.workspace.files import Files, UserError, resolve
from shape_lsp.workspace.formats import OPERATORS_IN_TREE

_PYTHONS = ("python.exe",) if os.name == "nt" else ("python", "python3")
_SITE_FOLDERS = (
    "lib/python3*/site-packages",
    "lib64/python3*/site-packages",
    "Lib/site-packages",
    "local/lib/python3*/dist-packages",
    "lib/python3*/dist-packages",
)


@lru_cache(maxsize=2)  # A check asks again for each source of a project, and for its base revision.
def installed_torch(files: Files) -> Path | None:
    """The folder that holds `torch/` and `torchgen/`: a site-packages, or the checkout of an editable install.

    Virtual environments come first, then the conda one, each other python on PATH, the user's packages, and our own.
    """
    for folder in _import_folders(files):
        if any(files.exists(folder / layout) for layout in OPERATORS_IN_TREE):
            return resolve(folder)
    return None


def _import_folders(files: Files) -> Iterator[Path]:
    for prefix in dict.fromkeys(_prefixes()):
        for pattern in _SITE_FOLDERS:
            for site in _matches(prefix, pattern):
                yield site
                yield from _linked_folders(files, site)
                yield from _editable_folders(files, site)
    yield from (Path(entry) for entry in sys.path if Path(entry).is_absolute())


def _prefixes() -> Iterator[Path]:
    """All of PATH counts: pre-commit puts a hook's own environment in front of the user's, and in VIRTUAL_ENV."""
    programs = (Path(folder, name).absolute() for folder in os.get_exec_path() for name in _PYTHONS)
    pythons = [each for each in programs if os.access(each, os.X_OK)]
    virtual = [each for each in pythons if os.access(_prefix_of(each) / "pyvenv.cfg", os.F_OK)]
    yield from _named_by("VIRTUAL_ENV")
    yield from map(_prefix_of, virtual)
    yield from _named_by("CONDA_PREFIX")
    # A virtual environment's python is a link to the one that it was made from, which must not hide the others.
    for python in [each for each in pythons if each not in virtual] + virtual:
        yield from map(_prefix_of, (python, resolve(python)))
    yield from _named_by("PYTHONUSERBASE") or [home / ".local" for home in _named_by("HOME")]


def _named_by(variable: str) -> list[Path]:
    return [Path(value)] if (value := os.environ.get(variable)) else []


def _prefix_of(python: Path) -> Path:
    return python.parent.parent if python.parent.name in ("bin", "Scripts") else python.parent


def _matches(folder: Path, pattern: str) -> list[Path]:
    try:
        return sorted(folder.glob(pattern))
    except (OSError, ValueError):
        return []


def _linked_folders(files: Files, site: Path) -> Iterator[Path]:
    """What `.pth` files add to the import path. Their `import` lines are code, and are passed over."""
    for text in _texts(files, site, "*.pth"):
        lines = text.splitlines()
        yield from (site / line.strip() for line in lines if line.strip() and not line.startswith(("#", "import")))


def _editable_folders(files: Files, site: Path) -> Iterator[Path]:
    """For `pip install -e`, setuptools may write a module with a table from packages to their folders."""
    for text in _texts(files, site, "__editable___*_finder.py"):
        yield from ((site / folder).parent for folder in _torch_packages_in(text))


@lru_cache(maxsize=64)
def _torch_packages_in(finder: str) -> list[str]:
    # Slow to import, and most runs never come here.
    import ast

    from shape_lsp.syntax.python import parse_expression

    table = re.search(r"(?m)^MAPPING\b[^=\n]*=\s*(\{(?:.*\}|(?s:.*?)\}))", finder)
    try:
        mapping = ast.literal_eval(parse_expression(table[1])) if table else None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return []
    folders = map(mapping.get, ("torchgen", "torch")) if isinstance(mapping, dict) else ()
    return [folder for folder in folders if isinstance(folder, str)]


def _texts(files: Files, site: Path, pattern: str) -> Iterator[str]:
    for path in _matches(site, pattern):
        with suppress(UserError):
            yield files.read(path).text
