"""The texts that a snapshot sees: an overlay of unsaved ones, above the disk or a git revision."""

from __future__ import annotations

import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

from shape_lsp.limits import MAX_FILE_BYTES
from shape_lsp.text import Document
from shape_lsp.workspace.formats import has_known_name


class UserError(Exception):
    """Something that the user can fix, told in one line."""


def resolve(path: Path) -> Path:
    """The one name by which a file is known. Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def repository_of(folder: Path) -> Path | None:
    """The top of the nearest git repository at or above a folder."""
    *_, top = folders_up_from(folder)
    return top if _is_repository(top) else None


def folders_up_from(folder: Path) -> Iterator[Path]:
    """The folder and those above it, up to the top of its repository."""
    for each in (folder, *folder.parents):
        yield each
        if _is_repository(each):
            break


def _is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def read_document(stream: BinaryIO, path: Path) -> tuple[bytes, Document]:
    data = stream.read(MAX_FILE_BYTES + 1)
    return data, decode(data, path)


def decode(data: bytes, path: Path) -> Document:
    _refuse_if_large(len(data), path)
    if b"\0" in data[:2]:  # Without a BOM, UTF-16 is valid UTF-8 in which no word would be found.
        raise UserError(f"{path}: the file is not UTF-8, but may be UTF-16. Save it as UTF-8.")
    try:
        return Document(path, data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None


def _refuse_if_large(size: int, path: Path) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(f"{path}: the file is larger than {MAX_FILE_BYTES // 10**6} MB, and is not read.")


class Storage(ABC):
    """Where saved files come from. It remembers those that it was asked for, to tell when they change."""

    def __init__(self) -> None:
        self._documents: dict[Path, tuple[Hashable, Document]] = {}
        self._watched: dict[Path, Hashable] = {}
        self._watched_folders: dict[Path, list[str]] = {}
        #: A change that was seen between two polls, and may be undone before the next.
        self._has_changed = False

    @abstractmethod
    def stamp(self, path: Path) -> Hashable:
        """A value that changes when the file does. None if there is no such regular file."""

    @abstractmethod
    def read_bytes(self, path: Path) -> bytes:
        """It need not go further than one byte past the limit. Raises OSError."""

    @abstractmethod
    def children(self, folder: Path) -> dict[str, bool]:
        """The names in a folder, each with whether it is a folder itself."""

    def deleted(self) -> set[Path]:
        """The files of this storage that a search of the disk would miss."""
        return set()

    def former_path(self, document: Document) -> Path | None:
        """Where this storage has a file of the work tree, which may have been renamed since."""
        return document.path if self.exists(document.path) else None

    def exists(self, path: Path) -> bool:
        return self._watch(path) is not None

    def read(self, path: Path) -> Document:
        """The same object for as long as the file is unchanged."""
        stamp = self._watch(path)
        if stamp is None:
            raise UserError(f"{path}: {'not a regular file' if os.path.exists(path) else 'no such file'}.")  # noqa: PTH110 (Path's raises on a name that is too long)
        if path not in self._documents or self._documents[path][0] != stamp:
            try:
                self._documents[path] = stamp, decode(self.read_bytes(path), path)
            except OSError as error:
                raise UserError(f"{path}: {error.strerror}.") from None
        return self._documents[path][1]

    def known_names(self, folder: Path) -> list[str]:
        """Those of a folder's names that a format goes by."""
        names = self._known_names(folder)
        self._has_changed |= self._watched_folders.setdefault(folder, names) != names
        return names

    def has_changed(self) -> bool:
        """Whether a file that was read, or looked for in vain, has changed since this was last asked."""
        # A copy, since the thread that indexes a project adds to it.
        files = {path: self.stamp(path) for path in list(self._watched)}
        folders = {folder: self._known_names(folder) for folder in self._watched_folders}
        changed = self._has_changed or files != self._watched or folders != self._watched_folders
        self._watched, self._watched_folders, self._has_changed = files, folders, False
        return changed

    def _known_names(self, folder: Path) -> list[str]:
        return sorted(filter(has_known_name, self.children(folder)))

    def _watch(self, path: Path) -> Hashable:
        stamp = self.stamp(path)
        self._has_changed |= self._watched.setdefault(path, stamp) != stamp
        return stamp


class Disk(Storage):
    def stamp(self, path: Path) -> Hashable:
        try:
            status = path.stat()
        except (OSError, ValueError):
            return None
        is_file = stat.S_ISREG(status.st_mode)
        return (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino) if is_file else None

    def read_bytes(self, path: Path) -> bytes:
        with path.open("rb") as stream:
            return stream.read(MAX_FILE_BYTES + 1)

    def children(self, folder: Path) -> dict[str, bool]:
        try:
            with os.scandir(folder) as found:
                return {child.name: child.is_dir(follow_symlinks=False) for child in found}
        except (OSError, ValueError):
            return {}


class Files:
    """A value: once it has answered a question, it gives the same answer whatever happens to the file.

    Paths are absolute, with links resolved.
    """

    def __init__(self, storage: Storage, overlay: Mapping[Path, Document]) -> None:
        self.storage = storage
        self.overlay: Mapping[Path, Document] = dict(overlay)
        self._exists: dict[Path, bool] = {}
        self._documents: dict[Path, Document] = {}
        self._children: dict[Path, dict[str, bool]] = {}
        self._known_names: dict[Path, list[str]] = {}

    def with_documents(self, *documents: Document) -> Files:
        """The same files, but for these."""
        files = Files(self.storage, {**self.overlay, **{each.path: each for each in documents}})
        files._exists, files._documents, files._children = self._exists, self._documents, self._children
        files._known_names = self._known_names
        return files

    def exists(self, path: Path) -> bool:
        if path in self.overlay:
            return True
        if path not in self._exists:
            self._exists[path] = path in self._documents or self.storage.exists(path)
        return self._exists[path]

    def read(self, path: Path) -> Document:
        if document := self.overlay.get(path):
            _refuse_if_large(len(document.text), path)
            return document
        if path not in self._documents:
            self._documents[path] = self.storage.read(path)
        return self._documents[path]

    def text_if_present(self, path: Path) -> str | None:
        return self.read(path).text if self.exists(path) else None

    def children(self, folder: Path) -> dict[str, bool]:
        """The names in a folder, sorted, each with whether it is a folder itself."""
        if folder not in self._children:
            self._children[folder] = self.storage.children(folder)
        unsaved = {path.name: False for path in self.overlay if path.parent == folder}
        return dict(sorted((self._children[folder] | unsaved).items()))

    def known_in(self, folder: Path) -> list[Path]:
        """The files of a folder whose names a format goes by. The storage notices when one is added."""
        if folder not in self._known_names:
            self._known_names[folder] = self.storage.known_names(folder)
        unsaved = (path.name for path in self.overlay if path.parent == folder and has_known_name(path.name))
        return [folder / name for name in sorted({*self._known_names[folder], *unsaved})]

    def below(self, folder: Path) -> Iterator[Path]:
        for name, is_folder in self.children(folder).items():
            yield from self.below(folder / name) if is_folder else [folder / name]
