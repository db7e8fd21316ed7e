"""The texts that a workspace sees: open ones first, then the disk."""

from __future__ import annotations

import os
import stat
from pathlib import Path
from typing import BinaryIO

from shape_lsp.limits import MAX_FILE_BYTES
from shape_lsp.text import Document

Stamp = tuple[int, int, int, int] | None


class UserError(Exception):
    """Something that the user can mend, told in one line."""


def resolve(path: Path) -> Path:
    """The one name by which a file is known. Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def read_document(stream: BinaryIO, path: Path) -> tuple[bytes, Document]:
    data = stream.read(MAX_FILE_BYTES + 1)
    _refuse_if_large(len(data), path)
    return data, decode(data, path)


def _refuse_if_large(size: int, path: Path) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(f"{path}: the file is larger than {MAX_FILE_BYTES // 10**6} MB, and is not read.")


def decode(data: bytes, path: Path) -> Document:
    try:
        return Document(path, data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}: line {line} is not UTF-8. Save the file as UTF-8.") from None


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return (
        (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        if stat.S_ISREG(status.st_mode)
        else None
    )


class Files:
    """Paths are absolute, with links resolved."""

    def __init__(self) -> None:
        self.open: dict[Path, Document] = {}
        self._read: dict[Path, tuple[Stamp, Document]] = {}
        self._watched: dict[Path, Stamp] = {}
        #: A change that was seen between two polls, and may be undone before the next.
        self._has_changed = False

    def exists(self, path: Path) -> bool:
        return path in self.open or self._watch(path) is not None

    def read(self, path: Path) -> Document:
        """The same object for as long as the file is unchanged."""
        if path in self.open:
            _refuse_if_large(len(self.open[path].text), path)
            return self.open[path]
        stamp = self._watch(path)
        if stamp is None:
            raise UserError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}.")
        if path not in self._read or self._read[path][0] != stamp:
            try:
                with path.open("rb") as stream:
                    self._read[path] = stamp, read_document(stream, path)[1]
            except OSError as error:
                raise UserError(f"{path}: {error.strerror}.") from None
        return self._read[path][1]

    def text_if_present(self, path: Path) -> str | None:
        return self.read(path).text if self.exists(path) else None

    def changed_on_disk(self) -> bool:
        """Whether a file that was read, or looked for in vain, has changed since this was last asked."""
        current = {path: _stamp(path) for path in self._watched}
        changed = self._has_changed or current != self._watched
        self._watched, self._has_changed = current, False
        return changed

    def _watch(self, path: Path) -> Stamp:
        stamp = _stamp(path)
        self._has_changed |= self._watched.setdefault(path, stamp) != stamp
        return stamp
