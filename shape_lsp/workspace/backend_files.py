"""Finds the lists of the backend in whose repository a command is run."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from shape_lsp.text import Document
from shape_lsp.workspace.files import Files, UserError, repository_of, resolve
from shape_lsp.workspace.formats import BACKENDS, OPERATORS_IN_CHECKOUT, formats_of

#: What marks the top of sources that came without their git repository.
_TOP_MARKS = ("setup.py", "pyproject.toml", "shape-lsp.toml")


def backend_files_around(files: Files, folder: Path, complain: Callable[[str], None]) -> list[Document]:
    """Empty in PyTorch's own checkout, whose lists stand beside its operators."""
    marked = (each for each in (folder, *folder.parents) if any(files.exists(each / mark) for mark in _TOP_MARKS))
    top = repository_of(folder) or next(marked, None)
    if files.exists((top or folder) / OPERATORS_IN_CHECKOUT):
        return []
    found = []
    for path in _candidates(top, folder):
        try:
            document = files.read(resolve(path))
        except UserError as error:
            complain(str(error))
        else:
            found += [document] if BACKENDS in formats_of(document) else []
    return found


def _candidates(top: Path | None, folder: Path) -> list[Path]:
    from shape_lsp.workspace.search import find_files  # A check of one file has no need of it.

    if top:
        return [path for path in find_files(top) if BACKENDS.has_name(path.name)]
    # This may be a home folder, which would take long to search through.
    return sorted(path for name in BACKENDS.names for pattern in (name, f"*/{name}") for path in folder.glob(pattern))
