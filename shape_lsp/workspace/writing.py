"""Writing a user's file, so that it is at every moment either the old one or the new one."""

from __future__ import annotations

import codecs
import contextlib
import os
import stat
from pathlib import Path

from shape_lsp.text import Document
from shape_lsp.workspace.files import UserError, resolve


def write_atomically(path: Path, data: bytes) -> bool:
    """Keeps the file's owner, group and mode, and a symbolic link to it.

    Returns False, without writing, if it already holds the data.
    """
    target = resolve(path)
    draft = target.with_name(f".shape-lsp-{os.urandom(4).hex()}.tmp")
    try:
        exists = target.exists()
        if exists and not target.is_file():
            raise UserError(f"{path}: not a regular file.")
        if exists and target.read_bytes() == data:
            return False
        # Renaming would replace a read-only file without complaint.
        if exists and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise UserError(f"{path}: the file is read-only, so it is left as it is.")
        with draft.open("xb") as stream:
            if exists:  # First, so that a draft which a kill leaves behind is as private as the file.
                _copy_permissions(target.stat(), draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise UserError(f"{path}: could not write it: {error.strerror}.") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
    return True


def _copy_permissions(original: os.stat_result, draft: Path) -> None:
    if hasattr(os, "chown"):  # Windows has none.
        # One at a time, because only root may give a file away, but any member may give it to a group.
        for owner, group in ((-1, original.st_gid), (original.st_uid, -1)):
            with contextlib.suppress(OSError):
                os.chown(draft, owner, group)
    draft.chmod(stat.S_IMODE(original.st_mode))  # Last, because a change of owner clears the set-id bits.


def encode_like(original: bytes, text: str) -> bytes:
    return text.encode("utf-8-sig" if original.startswith(codecs.BOM_UTF8) else "utf-8")


def stored_bytes(document: Document) -> bytes:
    """What is on the disk, which must still be what was checked."""
    try:
        data = document.path.read_bytes()
    except OSError as error:
        raise UserError(f"{document.path}: {error.strerror}.") from None
    if data != encode_like(data, document.text):
        raise UserError(f"{document.path}: the file changed while it was checked, so it is left as it is.")
    return data
