"""Hands out snapshots, and re-reads only what has changed between them."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from shape_lsp.model.file import OperatorFile
from shape_lsp.model.release import builtin_release
from shape_lsp.text import Document
from shape_lsp.workspace.files import Files, UserError
from shape_lsp.workspace.kinds import FileKind, kind_of
from shape_lsp.workspace.parses import Parses
from shape_lsp.workspace.project import Project, find_project
from shape_lsp.workspace.releases import find_release
from shape_lsp.workspace.settings import Settings, find_settings

# A check of the operator file needs none of these, so each is imported where it is first used.
if TYPE_CHECKING:
    from shape_lsp.formats.shape_functions.file import ShapeFile
    from shape_lsp.workspace.shape_sources import ShapeSources
    from shape_lsp.workspace.siblings import SiblingParses, Siblings


class Snapshot:
    """One file, and the files of its project, at one moment."""

    def __init__(
        self,
        workspace: Workspace,
        document: Document,
        kind: FileKind,
        settings: Settings,
        project: Project | None = None,
        operators: OperatorFile | None = None,
        shapes: tuple[ShapeFile, ...] = (),
        is_unsupported: bool = False,
        notices: tuple[str, ...] = (),
    ) -> None:
        self._workspace = workspace
        self._project = project
        self.document = document
        self.kind = kind
        self.settings = settings
        #: None if the project has no operator file that can be read.
        self.operators = operators
        self.shapes = shapes
        #: The project is from between 2019 and 1.13.
        self.is_unsupported = is_unsupported
        #: Trouble with settings or related files. The snapshot makes do without them.
        self.notices = notices
        #: The checkout or wheel that the operators belong to.
        self.tree = project.tree if project else None

    @cached_property
    def sources(self) -> ShapeSources | None:
        """The other places where the project computes shapes. None for a file that is not ours."""
        from shape_lsp.workspace.shape_sources import ShapeSources

        if self._project is None:
            return None
        files, parses = self._workspace.files, self._workspace.parses
        return ShapeSources(files, parses, self.document, self.kind, self._project, self.settings.root, self.shapes)

    @cached_property
    def siblings(self) -> Siblings | None:
        """The project's derivatives, backend and ExecuTorch files. None for a file that is not ours."""
        from shape_lsp.workspace.siblings import Siblings

        return Siblings(self._workspace, self.document, self.operators, self.settings) if self._project else None

    @property
    def shape_file(self) -> ShapeFile | None:
        """The file itself, if it holds shape functions."""
        return next((each for each in self.shapes if each.document is self.document), None)

    @property
    def dependents(self) -> tuple[Path, ...]:
        """For an operator file, the files whose findings depend on it."""
        if not (self.kind is FileKind.OPERATORS and self.operators and self.siblings and self.sources):
            return ()
        shapes = [file.document for file in self.shapes or self.siblings.shapes]
        tables = [file.document for file in self.sources.tables]
        return tuple(dict.fromkeys(document.path for document in shapes + tables + self.siblings.documents))


class Workspace:
    def __init__(self, overrides: Settings, rule_names: Collection[str]) -> None:
        self.files = Files()
        self.overrides = overrides
        self._rule_names = rule_names
        self._operator_files: dict[Path, OperatorFile] = {}
        self.parses = Parses()

    @cached_property
    def sibling_parses(self) -> SiblingParses:
        from shape_lsp.workspace.siblings import SiblingParses

        return SiblingParses()

    def snapshot(self, path: Path, with_shapes: bool = True) -> Snapshot:
        """Raises UserError if the file itself cannot be read. The checks of an operator file need no shapes."""
        document = self.files.read(path)
        kind = self.parses.of(document, kind_of, path)
        if kind is FileKind.UNRELATED:
            return Snapshot(self, document, kind, self.overrides)

        notices = []
        try:
            settings = self.settings_for(path)
        except UserError as error:
            settings = self.overrides
            notices.append(str(error))
        project = find_project(self.files, path, kind, settings.root)

        operators, is_unsupported = None, False
        try:
            operators, is_unsupported = self._operators(project, settings)
        except UserError as error:
            notices.append(str(error))

        shapes = []
        for each in self._shape_paths(project, kind, settings) if with_shapes or kind is FileKind.SHAPES else []:
            try:
                shapes.append(self._shape_file(document if each == path else self.files.read(each)))
            except UserError as error:
                notices.append(str(error))
        return Snapshot(
            self, document, kind, settings, project, operators, tuple(shapes), is_unsupported, tuple(notices)
        )

    def settings_for(self, path: Path) -> Settings:
        return find_settings(self.files, path, self._rule_names).overridden_by(self.overrides)

    def retain(self, paths: Collection[Path]) -> None:
        """Frees what was parsed from every other file."""
        self._operator_files = {path: each for path, each in self._operator_files.items() if path in paths}
        self.parses.retain(paths)
        self.sibling_parses.retain(paths)

    def _operators(self, project: Project, settings: Settings) -> tuple[OperatorFile | None, bool]:
        if project.operators is None:
            return None, False
        document = self.files.read(project.operators)
        if self.parses.of(document, kind_of, document.path) is not FileKind.OPERATORS:
            return None, False
        if settings.torch_version:
            release = builtin_release(settings.torch_version)
        elif found := find_release(self.files, project.tree, document):
            release = found
        else:
            return None, True
        known = self._operator_files.get(document.path)
        if known is None or known.document is not document or known.release != release:
            known = self._operator_files[document.path] = OperatorFile(document, release, known)
        return known, False

    def _shape_file(self, document: Document) -> ShapeFile:
        from shape_lsp.formats.shape_functions.file import ShapeFile

        return self.parses.of(document, ShapeFile, document.path)

    def _shape_paths(self, project: Project, kind: FileKind, settings: Settings) -> list[Path]:
        """A project's usual shape files, and open ones of any name that belong to its operators."""
        paths = dict.fromkeys(project.shapes)
        for path, document in self.files.open.items() if kind is FileKind.OPERATORS else ():
            is_shapes = path.suffix == ".py" and kind_of(document) is FileKind.SHAPES
            if (
                is_shapes
                and find_project(self.files, path, FileKind.SHAPES, settings.root).operators == project.operators
            ):
                paths[path] = None
        return list(paths)
