"""A C++ source with registrations or kernels."""

from __future__ import annotations

from pathlib import Path

from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.workspace.formats import ANY_CPP
from shape_lsp.workspace.sources import Sources


class CppFile(CustomFile):
    """Its blocks, with their definitions and registrations."""


def read(sources: Sources, path: Path) -> CppFile | None:
    document = sources.read(path)
    return CppFile(document) if document else None


def paths(sources: Sources) -> tuple[Path, ...]:
    return sources.containing("TORCH_LIBRARY", ANY_CPP)
