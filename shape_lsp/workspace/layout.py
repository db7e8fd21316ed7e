"""Finds the native_functions.yaml that a file refers to: in a checkout, in a wheel, or in one folder."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from shape_lsp.workspace.files import Files, folders_up_from
from shape_lsp.workspace.formats import (
    NATIVE_FUNCTIONS,
    OPERATORS_IN_CHECKOUT,
    OPERATORS_IN_TREE,
    OPERATORS_NAME,
    Format,
)
from shape_lsp.workspace.installed import installed_torch


class Layout(NamedTuple):
    #: The folder that holds `torch/` and `torchgen/`, if there is one.
    tree: Path | None
    operators: Path | None


def find_layout(files: Files, path: Path, format_: Format, root: Path | None) -> Layout:
    if format_ is NATIVE_FUNCTIONS:
        return Layout(_tree_of(path, OPERATORS_IN_TREE) or root, path)
    beside = path.with_name(OPERATORS_NAME)
    if root and (operators := operators_under(files, root)):
        return Layout(root, operators)
    if beside != path and files.exists(beside):
        return Layout(_tree_of(beside, OPERATORS_IN_TREE) or root, beside)
    if above := _layout_above(files, path.parent):
        return above
    if format_.is_used_outside_pytorch:
        installed = installed_torch(files)
        return Layout(installed, installed and operators_under(files, installed))
    # Without an operator file, the file's own place still tells the tree.
    return Layout(_tree_of(path, sorted(map(Path, format_.places), key=lambda place: -len(place.parts))), None)


@lru_cache(maxsize=2)  # A check asks again for each source of a folder, and for its base revision.
def _layout_above(files: Files, start: Path) -> Layout | None:
    for folder in folders_up_from(start):
        for place in OPERATORS_IN_TREE:
            # Below site-packages, only torch's own files belong to torch.
            if files.exists(folder / place) and (place is OPERATORS_IN_CHECKOUT or _is_of_torch(start, folder)):
                return Layout(folder, folder / place)
    return None


def operators_under(files: Files, root: Path) -> Path | None:
    places = (root / place for place in (*OPERATORS_IN_TREE, OPERATORS_NAME))
    return next((place for place in places if files.exists(place)), None)


def _is_of_torch(path: Path, tree: Path) -> bool:
    return path.is_relative_to(tree / "torch") or path.is_relative_to(tree / "torchgen")


def _tree_of(path: Path, places: Iterable[Path]) -> Path | None:
    """The folder below which a file stands at one of these places."""
    lengths = (len(place.parts) for place in places if path.parts[-len(place.parts) :] == place.parts)
    return next((path.parents[length - 1] for length in lengths), None)
