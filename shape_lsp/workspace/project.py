"""The files that belong together: one native_functions.yaml, and all that refer to it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

from shape_lsp.model.custom_operators import CustomFile, CustomOperators
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.index import OperatorIndex
from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.release import NEWEST, Release, builtin_release
from shape_lsp.text import Document
from shape_lsp.workspace.custom_files import custom_file, custom_operators, paths_of
from shape_lsp.workspace.files import Files, Storage, UserError, resolve
from shape_lsp.workspace.formats import (
    CONTENT_FORMATS,
    FORMATS,
    NATIVE_FUNCTIONS,
    OPERATORS_IN_CHECKOUT,
    Format,
    format_parsed_by,
    load,
)
from shape_lsp.workspace.layout import Layout, find_layout
from shape_lsp.workspace.parses import Parses
from shape_lsp.workspace.releases import find_release, find_tags
from shape_lsp.workspace.settings import Settings, find_settings
from shape_lsp.workspace.sources import Sources

File = TypeVar("File", bound=ParsedFile)
#: Where the build of a checkout puts copies of its files.
_COPIES = ("torchgen/packaged/", "torch/include/")
#: From a file to the revision that it is compared with, if there is one.
BaseOf = Callable[[Path], Storage | None]


class Inputs(NamedTuple):
    """All that an answer depends on, and the cache that makes it quick."""

    files: Files
    overrides: Settings
    rule_names: Collection[str]
    parses: Parses
    base_of: BaseOf | None = None
    folders: tuple[Path, ...] = ()

    def sources_in(self, folder: Path) -> Sources:
        """Those of the project that a folder belongs to."""
        return self.parses.sources.sources(self.files, folder, self.folders)

    def formats_of(self, document: Document, with_custom: bool = True) -> tuple[Format, ...]:
        """Those that recognise it, or else those whose other files lead to it."""
        found = self.parses.formats_of(document)
        if not with_custom:
            return tuple(each for each in found if not each.by_content)
        if found:
            return found
        for format_, finders in CONTENT_FORMATS.items():
            if re.search(format_.language.suffix, document.path.name):
                sources = self.sources_in(document.path.parent)
                if load(finders.may_belong)(document, sources) and document.path in paths_of(sources, format_):
                    return (format_,)
        return ()

    def settings_for(self, path: Path) -> Settings:
        return find_settings(self.files, path, self.rule_names).overridden_by(self.overrides)


class Project:
    """The project of one file. Apart from the operators, its files are read when they are first asked for."""

    def __init__(self, inputs: Inputs, document: Document, formats: tuple[Format, ...], settings: Settings) -> None:
        self.files = inputs.files
        self._inputs = inputs
        self._document = document
        self._formats = formats
        self._documents: dict[Format, list[Document]] = {}
        self._parsed: dict[tuple[Path, Format], ParsedFile] = {}
        layout = find_layout(self.files, document.path, formats[0], settings.root) if formats else Layout(None, None)
        if layout == Layout(None, None) and formats[1:] and formats[-1].by_content:
            # It has a format of PyTorch's own too, but stands outside PyTorch.
            layout = find_layout(self.files, document.path, formats[-1], settings.root)
        #: The checkout or wheel that the operators belong to.
        self.tree = layout.tree
        self.operators_path = layout.operators
        self.release: Release = builtin_release(settings.torch_version or NEWEST)
        self._operators_document: Document | None = None
        #: It is from between 2019 and 1.13.
        self.is_unsupported = False
        #: One line for each file that was asked for and could not be read.
        self.unread: list[str] = []
        try:
            self._read_operators(settings)
        except UserError as error:
            self.unread.append(str(error))

    @property
    def has_operators(self) -> bool:
        """Whether there is an operator file that can be read. Unlike `operators`, this does not parse it."""
        return self._operators_document is not None

    @cached_property
    def operators(self) -> OperatorFile | None:
        document = self._operators_document
        return cast(OperatorFile, self.parse(document, NATIVE_FUNCTIONS)) if document else None

    @cached_property
    def sources(self) -> Sources:
        """The C++ and Python files of its repository."""
        return self._inputs.sources_in(self._document.path.parent)

    @cached_property
    def custom_operators(self) -> CustomOperators:
        """The first call reads the repository."""
        found = self.sources.remembered(custom_operators)
        own = [cast(CustomFile, self.parse(self._document, each)) for each in self._formats if each.by_content]
        # A file that git ignores is part of its project only when it is the one being checked.
        unlisted = [each for each in own if found.file_at(self._document.path) is not each]
        return CustomOperators(found.files + unlisted) if any(map(_has_symbols, unlisted)) else found

    @property
    def is_modern(self) -> bool:
        """It is from 1.13 or later, for which the rules of the other files are written."""
        return not (self.is_unsupported or self.release.is_legacy)

    @property
    def modern_operators(self) -> OperatorFile | None:
        """None for the 2019 dialect too, which has no overload names to look up."""
        return self.operators if self.is_modern else None

    @cached_property
    def index(self) -> OperatorIndex:
        has_custom = any(each.by_content for each in self._formats)
        return OperatorIndex(
            lambda: self.modern_operators,
            lambda: self.all_files() if self.is_modern else [],
            (lambda: self.custom_operators) if has_custom else None,
        )

    @cached_property
    def tags(self) -> Document | None:
        """Its tags.yaml."""
        try:
            return find_tags(self.files, self.tree, self.operators.document) if self.operators else None
        except UserError:  # Under `torch-version`, nothing but a hover needs it.
            return None

    def files_of(self, parser: type[File]) -> list[File]:
        format_ = format_parsed_by(parser)
        return [cast(File, self.parse(document, format_)) for document in self.documents_of(format_)]

    def all_files(self) -> list[ParsedFile]:
        """Those that are found by name or place."""
        formats = [each for each in FORMATS if not each.by_content]
        return [self.parse(document, each) for each in formats for document in self.documents_of(each)]

    def parse(self, document: Document, format_: Format) -> ParsedFile:
        if format_.by_content:
            file = custom_file(self.sources, format_, document.path)
            assert file  # The document has been read, and the files give the same answer again.
            return file
        key = document.path, format_
        if key not in self._parsed:
            user = self.operators_path or self._document.path
            self._parsed[key] = self._inputs.parses.parse(document, format_, self.release, user)
        return self._parsed[key]

    def documents_of(self, format_: Format) -> list[Document]:
        if format_ is NATIVE_FUNCTIONS:
            return [self.operators.document] if self.operators else []
        if format_ not in self._documents:
            self._documents[format_] = list(dict.fromkeys(self._find(format_)))
        return self._documents[format_]

    def _read_operators(self, settings: Settings) -> None:
        document = self.operators_path and self.files.read(self.operators_path)
        if not (document and NATIVE_FUNCTIONS in self._inputs.parses.formats_of(document)):
            return
        release = self.release if settings.torch_version else find_release(self.files, self.tree, document)
        if release is None:
            self.is_unsupported = True
        else:
            self.release, self._operators_document = release, document

    def _find(self, format_: Format) -> Iterator[Document]:
        """The files at the format's usual places, those of its names nearby, open ones, and the project's own."""
        # Related files may simply be kept together. A backend keeps its lists so, away from PyTorch's.
        near = [self.operators_path and self.operators_path.parent, self._document.path.parent, self.tree]
        folders = list(dict.fromkeys(filter(None, near)))
        for document in self._read(self._at_places(format_, folders)):
            if not format_.is_used_outside_pytorch or self._belongs(document, format_):
                yield document
        named = [path for folder in folders for path in self.files.known_in(folder) if format_.has_name(path.name)]
        opened = [path for path in self.files.overlay if re.search(format_.language.suffix, path.name)]
        yield from (each for each in self._read(named + opened) if self._belongs(each, format_))
        if format_ in self._formats:
            yield self._document

    def _at_places(self, format_: Format, folders: list[Path]) -> list[Path]:
        is_checkout = self.tree and self.operators_path == self.tree / OPERATORS_IN_CHECKOUT
        paths: list[Path] = []
        for place in format_.places:
            if not place.endswith("/"):
                paths += [folder / Path(place).name for folder in folders]
            if self.tree and not (is_checkout and place.startswith(_COPIES)):
                found = self.files.below(self.tree / place) if place.endswith("/") else [self.tree / place]
                paths += [path for path in found if re.search(format_.language.suffix, path.name)]
        return paths

    def _belongs(self, document: Document, format_: Format) -> bool:
        """Whether a file is of a format, and refers to this project's operators."""
        if format_ not in self._inputs.parses.formats_of(document) or not (self.operators and self.operators_path):
            return False
        try:
            root = self._inputs.settings_for(document.path).root
        except UserError:
            root = self._inputs.overrides.root
        operators = find_layout(self.files, document.path, format_, root).operators
        return operators is not None and resolve(operators) == resolve(self.operators_path)

    def _read(self, paths: list[Path]) -> Iterator[Document]:
        for path in dict.fromkeys(resolve(path) for path in paths if self.files.exists(path)):
            try:
                yield self.files.read(path)
            except UserError as error:
                self.unread += [str(error)] if str(error) not in self.unread else []


def _has_symbols(file: CustomFile) -> bool:
    return bool(file.declarations or file.references or file.hidden)
