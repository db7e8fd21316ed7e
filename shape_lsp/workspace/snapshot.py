"""One file and its project, at one moment. Every check and every editor request is answered from one."""

from __future__ import annotations

from collections.abc import Container
from copy import copy
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.model.entry import Entry, Place
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.symbols import Symbol
from shape_lsp.text import Document, Location
from shape_lsp.workspace.custom_files import dependents_of
from shape_lsp.workspace.files import Files, Storage, UserError
from shape_lsp.workspace.formats import ATEN_SOURCES, FORMATS, NATIVE_FUNCTIONS, load
from shape_lsp.workspace.project import File, Inputs, Project

if TYPE_CHECKING:
    from shape_lsp.workspace.kernel_index import KernelIndex


class Extent(NamedTuple):
    """How much the check of a file takes in."""

    #: False if it is checked on behalf of a list of operators. Its custom operators would cost an index.
    has_custom: bool = True
    #: The check takes in the file's `sources`, so its own rules may read them too.
    has_sources: bool = False
    #: All files that the check reports on. A mistake in one of those is left to that file.
    files: Container[Path] = ()


ALONE = Extent()


class Snapshot:
    """A value: later edits do not reach it. To try out a change, make another with `edited`."""

    def __init__(self, inputs: Inputs, path: Path, extent: Extent = ALONE, kernels: KernelIndex | None = None) -> None:
        """Raises UserError if the file itself cannot be read."""
        self._inputs = inputs
        self.extent = extent
        self.document = inputs.files.read(path)
        #: Empty for a file that is not ours.
        self.formats = inputs.formats_of(self.document, extent.has_custom)
        #: The index of the checkout's C++, if one is at hand. It alone is no value: the server fills it as it goes.
        self.kernels = kernels
        self.settings = inputs.overrides
        #: Trouble with the settings or the operator file. The snapshot makes do without them.
        self.notices: list[str] = []
        try:
            self.settings = inputs.settings_for(path) if self.formats else self.settings
        except UserError as error:
            self.notices.append(str(error))
        #: Why `base` could not be read, once it has been asked for.
        self.base_notices: list[str] = []
        self.project = Project(inputs, self.document, self.formats, self.settings)
        self.notices += self.project.unread

    def of(self, path: Path) -> Snapshot:
        """Another file at the same moment."""
        return Snapshot(self._inputs, path)

    def edited(self, *documents: Document) -> Snapshot:
        """The same file, with these texts in the place of their files'."""
        files = self._inputs.files.with_documents(*documents)
        return Snapshot(self._inputs._replace(files=files), self.document.path, self.extent, self.kernels)

    def with_kernels(self, kernels: KernelIndex | None) -> Snapshot:
        snapshot = copy(self)
        snapshot.kernels = kernels
        return snapshot

    @property
    def has_custom(self) -> bool:
        """Whether it is checked as a file of custom operators."""
        return any(each.by_content for each in self.formats)

    @cached_property
    def base(self) -> Snapshot | None:
        """The same file at the base revision, under the name that it had. None if it was absent or unreadable."""
        inputs = self._inputs
        storage = inputs.base_of(self.document.path) if inputs.base_of else None
        if storage is None:
            return None
        former = inputs._replace(files=_base_files(storage, inputs.files), parses=inputs.parses.base, base_of=None)
        # A base that is checked in another way would make the difference in the checks pass for a change.
        extent = self.extent._replace(has_custom=self.has_custom)
        try:
            path = storage.former_path(self.document)
            base = Snapshot(former, path, extent) if path else None
        except UserError as error:
            self.base_notices.append(str(error))
            return None
        self.base_notices += base.notices if base else []
        return base

    @property
    def operators(self) -> OperatorFile | None:
        return self.project.operators

    @property
    def release_name(self) -> str | None:
        """Of the release that the file is checked against. None if it has no operators to be checked against."""
        is_checked = self.project.has_operators or self.has_custom
        return self.project.release.name if is_checked else None

    @cached_property
    def parsed(self) -> list[ParsedFile]:
        """The file itself, once for each of its formats. An operator file of an unknown release is not parsed."""
        formats = [each for each in self.formats if each is not NATIVE_FUNCTIONS or self.operators]
        return [self.project.parse(self.document, each) for each in formats]

    def file(self, parser: type[File]) -> File | None:
        """The file itself, if it is of this kind."""
        return next((each for each in self.parsed if isinstance(each, parser)), None)

    def symbol_at(self, offset: int) -> Symbol | None:
        return next(filter(None, (file.symbol_at(offset) for file in self.parsed)), None)

    def entry_at(self, offset: int) -> Entry | None:
        """In an operator file."""
        file = self.file(OperatorFile)
        return file.entry_at(offset) if file else None

    def locate(self, place: Place | Location) -> Location:
        """A place is in an entry of the file itself, or else in one of native_functions.yaml."""
        if isinstance(place, Location):
            return place
        for file in (*self.parsed, self.operators):
            if file and (start := file.start_of(place.entry.chunk)) is not None:
                return Location(file.document, place.span.shift(start))
        raise LookupError("The place is from another version of the file.")

    @property
    def is_in_aten(self) -> bool:
        """Whether both the file and its operators, of 1.13 or later, are among the sources of its checkout's ATen."""
        tree, operators = self.project.tree, self.project.modern_operators
        if not (tree and operators):
            return False
        return all(each.path.is_relative_to(tree / ATEN_SOURCES) for each in (self.document, operators.document))

    @property
    def sources(self) -> list[Path]:
        """The C++ files that may define the kernels which this file names."""
        return [path for each in self.formats if each.sources for path in load(each.sources)(self)]

    @property
    def dependents(self) -> list[Path]:
        """For a file that defines operators, the files whose findings depend on it."""
        if (file := self.file(CustomFile)) and file.declarations:
            return dependents_of(file, self.project.custom_operators)
        if not self.file(OperatorFile):
            return []
        formats = [each for each in FORMATS if each.checker and not each.by_content and each is not NATIVE_FUNCTIONS]
        return list(dict.fromkeys(document.path for each in formats for document in self.project.documents_of(each)))


@lru_cache(maxsize=1)
def _base_files(storage: Storage, current: Files) -> Files:
    """Snapshots that share their files share their base's too, so that its project is looked through only once."""
    return Files(storage, {})
