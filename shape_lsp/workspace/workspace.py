"""Hands out snapshots, and re-reads only what has changed between them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from shape_lsp.operators.file import OperatorFile
from shape_lsp.operators.release import builtin_release
from shape_lsp.shapes.file import ShapeFile
from shape_lsp.text import Document
from shape_lsp.workspace.files import Files, UserError
from shape_lsp.workspace.kinds import FileKind, kind_of
from shape_lsp.workspace.project import Project, find_project
from shape_lsp.workspace.releases import find_release
from shape_lsp.workspace.settings import Settings, find_settings
from shape_lsp.workspace.shape_sources import Parses, ShapeSources
from shape_lsp.workspace.siblings import SiblingParses, Siblings


@dataclass(frozen=True)
class Snapshot:
    """One file, and the files of its project, at one moment."""

    document: Document
    kind: FileKind
    settings: Settings
    #: None if the project has no operator file that can be read.
    operators: OperatorFile | None = None
    shapes: tuple[ShapeFile, ...] = ()
    #: The project is from between 2019 and 1.13.
    is_unsupported: bool = False
    #: Trouble with settings or related files. The snapshot makes do without them.
    notices: tuple[str, ...] = ()
    #: The checkout or wheel that the operators belong to.
    tree: Path | None = None
    #: The other places where the project computes shapes, read on demand. None for a file that is not ours.
    sources: ShapeSources | None = None
    #: The project's derivatives, backend and ExecuTorch files, read on demand. None for a file that is not ours.
    siblings: Siblings | None = None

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
        self._parses = Parses()
        self._sibling_parses = SiblingParses()

    def snapshot(self, path: Path, with_shapes: bool = True) -> Snapshot:
        """Raises UserError if the file itself cannot be read. The checks of an operator file need no shapes."""
        document = self.files.read(path)
        kind = self._sibling_parses.kind_of(document)
        if kind is FileKind.UNRELATED:
            return Snapshot(document, kind, self.overrides)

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
                shapes.append(self._parses.of(document if each == path else self.files.read(each), ShapeFile, each))
            except UserError as error:
                notices.append(str(error))
        sources = ShapeSources(self.files, self._parses, document, kind, project, settings.root, tuple(shapes))
        siblings = Siblings(self, self._sibling_parses, document, operators, settings)
        return Snapshot(
            document, kind, settings, operators, tuple(shapes), is_unsupported, tuple(notices), project.tree, sources,
            siblings,
        )  # fmt: skip

    def settings_for(self, path: Path) -> Settings:
        return find_settings(self.files, path, self._rule_names).overridden_by(self.overrides)

    def retain(self, paths: Collection[Path]) -> None:
        """Frees what was parsed from every other file."""
        self._operator_files = {path: each for path, each in self._operator_files.items() if path in paths}
        self._parses.retain(paths)
        self._sibling_parses.retain(paths)

    def _operators(self, project: Project, settings: Settings) -> tuple[OperatorFile | None, bool]:
        if project.operators is None:
            return None, False
        document = self.files.read(project.operators)
        if self._sibling_parses.kind_of(document) is not FileKind.OPERATORS:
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
