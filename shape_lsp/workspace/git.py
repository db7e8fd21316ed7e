"""What git ignores, and the files as they were at a revision. Neither the work tree nor the index is touched."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Hashable
from pathlib import Path

from shape_lsp.text import Document
from shape_lsp.workspace.files import Disk, UserError, resolve

_REGULAR_FILE = b"100"
_RENAMED_SHARE = 0.5
#: A hook is started with these. They would lead git to the hook's repository, whatever folder it is asked about.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")


def git(folder: Path, *arguments: str) -> bytes:
    """What a git command prints. Raises UserError with git's own complaint."""
    environment = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    # A repository's config can name programs: a file monitor, and the means to fetch what a partial clone lacks.
    environment["GIT_ALLOW_PROTOCOL"] = ""
    command = ["git", "-C", str(folder), "-c", "core.fsmonitor=", *arguments]
    try:
        run = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, env=environment)
    except OSError as error:
        raise UserError(f"could not run git: {error.strerror}.") from None
    if run.returncode:
        raise UserError(f"git: {run.stderr.decode(errors='replace').strip().removeprefix('fatal: ')}")
    return run.stdout


def ignored_below(folder: Path) -> set[Path]:
    """The files and whole folders that git ignores. A tracked file is never among them."""
    listed = git(folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {folder / os.fsdecode(name) for name in listed.split(b"\0")[:-1]}


class GitRevision(Disk):
    """What the revision cannot hold, such as an installed torch outside the repository, comes from the disk."""

    def __init__(self, folder: Path, revision: str) -> None:
        super().__init__()
        self._top = resolve(Path(os.fsdecode(git(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n"))))
        self._blobs: dict[Path, str] = {}
        self._folders: dict[Path, dict[str, bool]] = {}
        for line in git(self._top, "ls-tree", "-r", "-t", "-z", "--end-of-options", revision).split(b"\0")[:-1]:
            mode, kind, name, relative = line.replace(b"\t", b" ", 1).split(b" ", 3)
            path = self._top / os.fsdecode(relative)
            self._folders.setdefault(path.parent, {})[path.name] = kind != b"blob"
            if mode.startswith(_REGULAR_FILE):
                self._blobs[path] = name.decode()

    def stamp(self, path: Path) -> Hashable:
        return self._blobs.get(path) if path.is_relative_to(self._top) else super().stamp(path)

    def read_bytes(self, path: Path) -> bytes:
        blob = self._blobs.get(path)
        return git(self._top, "cat-file", "blob", blob) if blob else super().read_bytes(path)

    def former_path(self, document: Document) -> Path | None:
        """Git would see a rename only once it is staged. As for git, half of the file must have stayed."""
        if self.exists(document.path):
            return document.path
        suffix, lines = document.path.suffix, _lines(document.text.encode(errors="replace"))
        gone = [path for path in self._blobs if path.suffix == suffix and not os.path.lexists(path)]
        scores = (
            (_share(lines, _lines(self.read_bytes(path))), path.name == document.path.name, path) for path in gone
        )
        share, _, path = max(scores, default=(0, False, None))
        return path if share >= _RENAMED_SHARE else None

    def children(self, folder: Path) -> dict[str, bool]:
        return self._folders.get(folder, {}) if folder.is_relative_to(self._top) else super().children(folder)


def _lines(data: bytes) -> set[bytes]:
    return set(data.splitlines())


def _share(first: set[bytes], second: set[bytes]) -> float:
    """How much of the larger text is in both."""
    return sum(map(len, first & second)) / max(sum(map(len, first)), sum(map(len, second)), 1)
