"""Finds the files that belong together: in a checkout, in a wheel, or in one folder."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from shape_lsp.workspace.files import Files
from shape_lsp.workspace.installed import installed_torch
from shape_lsp.workspace.kinds import (
    OPERATORS_IN_CHECKOUT,
    OPERATORS_IN_TREE,
    OPERATORS_NAME,
    SHAPES_NAME,
    SIBLING_KINDS,
    FileKind,
)

SHAPES_IN_TREE = Path("torch/jit", SHAPES_NAME)


class Project(NamedTuple):
    #: The folder that holds `torch/` and `torchgen/`, if there is one.
    tree: Path | None
    operators: Path | None
    shapes: list[Path]


def find_project(files: Files, path: Path, kind: FileKind, root: Path | None) -> Project:
    if kind is FileKind.OPERATORS:
        own_tree = _tree_of_operators(path)
        tree = own_tree or root
        places = [path.with_name(SHAPES_NAME), path.with_name(SHAPES_NAME.removeprefix("_"))]
        # A tree's shape functions belong to its own operator file, unless the user has joined the two.
        if root and not own_tree:
            places += [root / SHAPES_IN_TREE, root / SHAPES_NAME]
        elif tree:
            places.append(tree / SHAPES_IN_TREE)
        return Project(tree, path, [place for place in places if files.exists(place)])

    shapes = [path] if kind is FileKind.SHAPES else []
    beside = path.with_name(OPERATORS_NAME)
    if root and (operators := operators_under(files, root)):
        return Project(root, operators, shapes)
    if beside != path and files.exists(beside):
        return Project(_tree_of_operators(beside) or root, beside, shapes)
    for folder in path.parents:
        for layout in OPERATORS_IN_TREE:
            # Below site-packages, only torch's own files belong to torch.
            if files.exists(folder / layout) and (layout is OPERATORS_IN_CHECKOUT or _is_of_torch(path, folder)):
                return Project(folder, folder / layout, shapes)
        if (folder / ".git").exists():
            break
    if kind in (FileKind.MLIR, *SIBLING_KINDS) and (installed := installed_torch(files)):
        return Project(installed, operators_under(files, installed), shapes)
    return Project(None, None, shapes)


def _is_of_torch(path: Path, tree: Path) -> bool:
    return path.is_relative_to(tree / "torch") or path.is_relative_to(tree / "torchgen")


def operators_under(files: Files, root: Path) -> Path | None:
    places = (root / layout for layout in (*OPERATORS_IN_TREE, OPERATORS_NAME))
    return next((place for place in places if files.exists(place)), None)


def _tree_of_operators(path: Path) -> Path | None:
    for layout in OPERATORS_IN_TREE:
        if path.parts[-len(layout.parts) :] == layout.parts:
            return path.parents[len(layout.parts) - 1]
    return None
