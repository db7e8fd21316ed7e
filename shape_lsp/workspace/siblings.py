"""The derivatives, backend and ExecuTorch files of a project. Each is looked for and read only when it is asked for."""

from __future__ import annotations

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from shape_lsp.formats.backends.file import BackendFile
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.executorch.file import ExecuTorchFile
from shape_lsp.formats.lists import SiblingFile
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.model.catalog import Catalog
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.release import NEWEST, Release, builtin_release
from shape_lsp.text import Document
from shape_lsp.workspace.files import UserError, resolve
from shape_lsp.workspace.kinds import (
    DERIVATIVES_NAME,
    OPERATORS_IN_TREE,
    SIBLING_KINDS,
    FileKind,
    has_sibling_name,
    kind_of,
)
from shape_lsp.workspace.project import find_project

if TYPE_CHECKING:
    from shape_lsp.workspace.settings import Settings
    from shape_lsp.workspace.workspace import Workspace

#: For each place of native_functions.yaml in a tree, that of derivatives.yaml.
_DERIVATIVES_FOLDERS = dict(zip(OPERATORS_IN_TREE, ("tools/autograd", "torchgen/packaged/autograd"), strict=True))


class SiblingParses:
    """What was made of each file. After an edit, the unchanged entries are taken over."""

    def __init__(self) -> None:
        self._files: dict[Path, SiblingFile] = {}
        self._catalogs: dict[Path, Catalog] = {}
        #: For each file, the operator file on whose behalf it was last read.
        self._users: dict[Path, Path | None] = {}

    def parse(self, document: Document, kind: FileKind, release: Release, user: Path | None) -> SiblingFile:
        self._users[document.path] = user
        known = self._files.get(document.path)
        if known and known.document is document and known.release == release:
            return known
        file: SiblingFile
        match kind:
            case FileKind.DERIVATIVES:
                file = DerivativeFile(document, release, known if isinstance(known, DerivativeFile) else None)
            case FileKind.EXECUTORCH:
                file = ExecuTorchFile(document, release, known if isinstance(known, ExecuTorchFile) else None)
            case _:
                file = BackendFile(document, release)
        self._files[document.path] = file
        return file

    def catalog_of(self, operators: OperatorFile) -> Catalog:
        known = self._catalogs.get(operators.document.path)
        if known is None or known.file is not operators:
            known = self._catalogs[operators.document.path] = Catalog(operators, known)
        return known

    def retain(self, paths: Collection[Path]) -> None:
        """Frees all but these files and their siblings."""
        kept = {*paths, *(path for path, user in self._users.items() if user in paths)}
        self._files = {path: each for path, each in self._files.items() if path in kept}
        self._catalogs = {path: each for path, each in self._catalogs.items() if path in kept}
        self._users = {path: each for path, each in self._users.items() if path in kept}


class Siblings:
    def __init__(
        self, workspace: Workspace, document: Document, operators: OperatorFile | None, settings: Settings
    ) -> None:
        self._workspace = workspace
        self._parses = workspace.sibling_parses
        self._document = document
        self._operators = operators
        self._settings = settings
        #: One line for each file that was asked for and could not be read.
        self.unread: list[str] = []

    @cached_property
    def own(self) -> SiblingFile | None:
        """The snapshot's own file, if it is a sibling."""
        return self._parse(self._document) if self._kind_of(self._document) in SIBLING_KINDS else None

    @cached_property
    def catalog(self) -> Catalog | None:
        """None for the 2019 dialect too, which has no overload names to look up."""
        operators = self._operators
        return self._parses.catalog_of(operators) if operators and not operators.release.is_legacy else None

    @cached_property
    def documents(self) -> list[Document]:
        """The snapshot's own file, the usual ones near the operator file, and open ones that belong to it."""
        files = self._workspace.files
        documents = {self._document.path: self._document}
        for path in self._places():
            try:
                documents.setdefault(path, files.read(path))
            except UserError as error:
                self.unread.append(str(error))
        return [each for each in documents.values() if self._is_sibling(each)]

    @cached_property
    def files(self) -> list[SiblingFile]:
        return [self._parse(document) for document in self.documents]

    @cached_property
    def derivatives(self) -> DerivativeFile | None:
        named = (each for each in self.documents if self._kind_of(each) is FileKind.DERIVATIVES)
        file = next(map(self._parse, named), None)
        return file if isinstance(file, DerivativeFile) else None

    @cached_property
    def shapes(self) -> tuple[ShapeFile, ...]:
        """The shape files of the operator file, whichever file the snapshot is of."""
        return self._workspace.snapshot(self._operators.document.path).shapes if self._operators else ()

    def _places(self) -> list[Path]:
        if self._operators is None:
            return []
        files, path = self._workspace.files, self._operators.document.path
        places = [
            path.parents[len(layout.parts) - 1] / folder / DERIVATIVES_NAME
            for layout, folder in _DERIVATIVES_FOLDERS.items()
            if path.parts[-len(layout.parts) :] == layout.parts
        ]
        places.append(path.with_name(DERIVATIVES_NAME))
        # A backend keeps its lists together, away from PyTorch's.
        for folder in dict.fromkeys([path.parent, self._document.path.parent]):
            places += [folder / name for name in _names_in(folder) if has_sibling_name(name)]
        places += [each for each in files.open if ".y" in each.name]
        return [each for each in dict.fromkeys(resolve(each) for each in places if files.exists(each)) if each != path]

    def _is_sibling(self, document: Document) -> bool:
        kind = self._kind_of(document)
        if kind not in SIBLING_KINDS:
            return False
        if document is self._document:
            return True
        assert self._operators
        project = find_project(self._workspace.files, document.path, kind, self._root_for(document))
        return project.operators is not None and resolve(project.operators) == resolve(self._operators.document.path)

    def _root_for(self, document: Document) -> Path | None:
        """A backend's own settings may point at the operators."""
        try:
            return self._workspace.settings_for(document.path).root
        except UserError:
            return self._settings.root

    def _kind_of(self, document: Document) -> FileKind:
        return self._workspace.parses.of(document, kind_of, self._document.path)

    def _parse(self, document: Document) -> SiblingFile:
        kind = self._kind_of(document)
        if self._operators:
            return self._parses.parse(document, kind, self._operators.release, self._operators.document.path)
        return self._parses.parse(document, kind, builtin_release(self._settings.torch_version or NEWEST), None)


def _names_in(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as children:
            return sorted(child.name for child in children if child.name.endswith(".yaml"))
    except OSError:
        return []
