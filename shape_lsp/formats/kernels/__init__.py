"""C++ sources with kernels, which are compared with the signatures that the generators declare."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from shape_lsp.text import Document
from shape_lsp.workspace.formats import ATEN_SOURCES, KERNELS

if TYPE_CHECKING:
    from shape_lsp.workspace.snapshot import Snapshot


def recognises(document: Document) -> bool:
    """By its place: a kernel in the wrong namespace has no word that tells."""
    _, found, below = document.path.as_posix().rpartition(f"/{ATEN_SOURCES}/")
    if not found:
        return False
    from shape_lsp.workspace.kernel_index import is_indexed  # A hook asks about every source that was changed.

    return is_indexed(below)


def aten_sources(snapshot: Snapshot) -> list[Path]:
    """Those of the checkout whose own operator file this is."""
    from shape_lsp.workspace.search import find_files  # It loads `subprocess`, which is slow.

    tree = snapshot.project.tree
    if not (tree and snapshot.is_in_aten):
        return []
    return [path for path in find_files(tree / ATEN_SOURCES) if KERNELS.has_path(path.as_posix())]
