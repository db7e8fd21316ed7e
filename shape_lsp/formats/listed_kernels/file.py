"""The parsed sources, and the way from one to its lists and back."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from shape_lsp.formats.kernels.file import KernelFile
from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.text import Document
from shape_lsp.workspace.files import UserError, repository_of, resolve
from shape_lsp.workspace.formats import OPERATORS_IN_CHECKOUT, OPERATORS_NAME, format_parsed_by
from shape_lsp.workspace.search import find_sources
from shape_lsp.workspace.snapshot import Snapshot

#: Where projects keep their lists, beside the folder with the sources.
_LIST_FOLDERS = ("codegen", "aot", "yaml")
_LAZY_SOURCES = "torch/csrc/lazy"


class BackendSource(KernelFile):
    """It defines members of a backend's class."""


class ExecuTorchSource(KernelFile):
    """It may define kernels of an ExecuTorch list."""


def lists_above(source: Snapshot, parser: type[ParsedFile]) -> Iterator[Snapshot]:
    """The lists in the folders above a source and in their children, the nearest first."""
    files, format_, start = source.project.files, format_parsed_by(parser), source.document.path.parent
    top = repository_of(start)
    folders: list[Path] = []
    for folder in (start, *start.parents):
        # Outside a repository, just any child may be somebody else's project.
        children = [name for name, is_folder in files.children(folder).items() if is_folder] if top else _LIST_FOLDERS
        folders += [folder, *(folder / name for name in children), folder / OPERATORS_IN_CHECKOUT.parent]
        if folder == top:
            break
    for path in (path for folder in dict.fromkeys(folders) for path in files.known_in(folder)):
        if format_.has_name(path.name) and path.name != OPERATORS_NAME:
            with suppress(UserError):  # The list's own check reports it.
                listing = source.of(resolve(path))
                if listing.file(parser) and listing.project.is_modern:
                    yield listing


def sources_near(listing: Snapshot) -> Iterator[Document]:
    """The C++ files from which `lists_above` leads to this list."""
    folder, tree = listing.document.path.parent, listing.project.tree
    top = repository_of(folder)
    if tree and folder == tree / OPERATORS_IN_CHECKOUT.parent:
        folder = tree / _LAZY_SOURCES
    elif folder != top and (top or folder.name in _LIST_FOLDERS):
        folder = folder.parent
    for path in find_sources(resolve(folder), listing.project.files.storage):
        with suppress(UserError):
            # The search enters no linked folder.
            yield listing.project.files.read(resolve(path) if path.is_symlink() else path)


def other_sources(source: Snapshot, listing: Snapshot, parser: type[KernelFile], word: str) -> list[KernelFile]:
    """The list's other sources that have a word in them. This searches, so it is for when something looks wrong."""
    found = (each for each in sources_near(listing) if word in each.text and each.path != source.document.path)
    parsed = (source.project.parse(each, format_parsed_by(parser)) for each in found)
    return [each for each in parsed if isinstance(each, KernelFile)]
