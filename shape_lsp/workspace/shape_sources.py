"""The files besides the operator file that say how shapes are computed. Each is read only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from shape_lsp.formats.decorators.file import DecoratedFile
from shape_lsp.formats.mlir.file import MlirFile
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.text import Document, Span
from shape_lsp.workspace.files import Files, UserError, resolve
from shape_lsp.workspace.kinds import MLIR_NAME, REGISTRY_NAME, SHAPES_NAME, TABLE_NAMES, FileKind, kind_of
from shape_lsp.workspace.parses import Parsed, Parses
from shape_lsp.workspace.project import SHAPES_IN_TREE, Project, find_project

#: In a checkout, and in a wheel.
_RUNTIME_FOLDERS = (Path("torch/csrc/jit/runtime"), Path("torch/include/torch/csrc/jit/runtime"))
_DECORATED_FILES = (Path("torch/_meta_registrations.py"), Path("torch/_decomp/decompositions.py"))
_DECORATED_FOLDER = Path("torch/_refs")


class ShapeSources:
    def __init__(
        self,
        files: Files,
        parses: Parses,
        document: Document,
        kind: FileKind,
        project: Project,
        root: Path | None,
        shapes: tuple[ShapeFile, ...],
    ) -> None:
        self._files = files
        self._parses = parses
        self._document = document
        self._kind = kind
        self._project = project
        self._root = root
        self._shapes = shapes
        #: One line for each file that was asked for and could not be read.
        self.unread: list[str] = []

    @property
    def own_table(self) -> TableFile | None:
        """The snapshot's own file, if it is of that kind."""
        return self._parse(self._document, TableFile) if self._kind is FileKind.SHAPE_TABLES else None

    @property
    def own_mlir(self) -> MlirFile | None:
        return self._parse(self._document, MlirFile) if self._kind is FileKind.MLIR else None

    @property
    def own_decorated(self) -> DecoratedFile | None:
        return self._parse(self._document, DecoratedFile) if self._kind is FileKind.DECORATED else None

    def own_items(self) -> list[Span]:
        """The rows or functions of the snapshot's own file, to which an ignore comment can apply."""
        if table := self.own_table:
            return table.rows
        return [function.extent for function in mlir.functions] if (mlir := self.own_mlir) else []

    @cached_property
    def python(self) -> list[ShapeFile]:
        """The ordinary files of shape functions."""
        if self._kind in (FileKind.OPERATORS, FileKind.SHAPES):
            return list(self._shapes)
        places = [folder / SHAPES_NAME for folder in self._flat_folders] + self._in_tree([SHAPES_IN_TREE])
        documents = [each for each in self._read(places) if each is not self._document]
        return [self._parse(each, ShapeFile) for each in documents[:1]]

    @cached_property
    def tables(self) -> list[TableFile]:
        """The C++ files, in the order in which the runtime loads them."""
        folders = [*self._flat_folders, *self._in_tree(_RUNTIME_FOLDERS)]
        places = []
        for name in TABLE_NAMES:
            # A built checkout has a copy of each header under `include`.
            places += [folder / name for folder in folders if self._files.exists(folder / name)][:1]
        return [self._parse(each, TableFile) for each in self._read(places + self._open(FileKind.SHAPE_TABLES))]

    def registry_made_from(self, file: ShapeFile) -> TableFile | None:
        """The checked-in C++ that is generated from this file. An extension's own shape file has none."""
        path = file.document.path
        is_the_trees = self.tree is not None and path == resolve(self.tree / SHAPES_IN_TREE)
        if not is_the_trees and not (path.name == SHAPES_NAME and self._files.exists(path.with_name(REGISTRY_NAME))):
            return None
        return next((each for each in self.tables if each.document.path.name == REGISTRY_NAME), None)

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.python, self.tables)

    @cached_property
    def decorated(self) -> list[DecoratedFile]:
        """The files with `@register_meta` and `@register_decomposition` functions."""
        places = self._in_tree(_DECORATED_FILES)
        for folder in self._in_tree([_DECORATED_FOLDER]):
            places += sorted(folder.rglob("*.py"))
        places += [folder / path.name for folder in self._flat_folders for path in _DECORATED_FILES]
        return [self._parse(each, DecoratedFile) for each in self._read(places)]

    @cached_property
    def mlir(self) -> list[MlirFile]:
        """torch-mlir's file, if it is open or beside the operator file: PyTorch's tree does not point to it."""
        places = [folder / MLIR_NAME for folder in self._flat_folders] + self._open(FileKind.MLIR)
        return [self._parse(each, MlirFile) for each in self._read(places)]

    @cached_property
    def tree(self) -> Path | None:
        """The project's tree. Without an operator file, the place of a C++ file still tells it."""
        folder = self._document.path.parent
        for layout in reversed(_RUNTIME_FOLDERS) if self._project.tree is None else ():
            if folder.parts[-len(layout.parts) :] == layout.parts:
                return folder.parents[len(layout.parts) - 1]
        return self._project.tree

    @cached_property
    def _flat_folders(self) -> list[Path]:
        """Where related files stand if they are simply kept together."""
        paths = (self._document.path, self._project.operators)
        return list(dict.fromkeys(path.parent for path in paths if path))

    def _in_tree(self, places: Iterable[Path]) -> list[Path]:
        return [self.tree / place for place in places] if self.tree else []

    def _open(self, kind: FileKind) -> list[Path]:
        """The snapshot's own file and the open ones, whatever their names, if they are of this kind and project."""
        paths = [self._document.path] if self._kind is kind else []
        for path, document in self._files.open.items() if self._project.operators else ():
            is_of_kind = self._parse(document, kind_of) is kind
            if is_of_kind and find_project(self._files, path, kind, self._root).operators == self._project.operators:
                paths.append(path)
        return paths

    def _read(self, places: list[Path]) -> list[Document]:
        documents = []
        for path in dict.fromkeys(resolve(place) for place in places if self._files.exists(place)):
            try:
                documents.append(self._files.read(path))
            except UserError as error:
                self.unread.append(str(error))
        return documents

    def _parse(self, document: Document, parse: Callable[[Document], Parsed]) -> Parsed:
        return self._parses.of(document, parse, self._document.path)
