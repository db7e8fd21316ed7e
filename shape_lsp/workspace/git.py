"""What git ignores, and the files as they were at a revision. Neither the work tree nor the index is touched."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from shape_lsp.text import Document
from shape_lsp.workspace.files import Disk, UserError, repository_of, resolve

_REGULAR_FILE = "100"
_RENAMED_SHARE = 0.5
_SHA1_DIGITS = 40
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
    """What no revision holds, such as an installed torch or whatever else git ignores, comes from the disk."""

    def __init__(self, folder: Path, revision: str) -> None:
        """`A...B` is the commit where the two have parted. Before the first commit, `HEAD` has no files."""
        super().__init__()
        self.top = _top_of(folder)
        # Keyed by text, since a `Path` for each file of a repository would double the time of a hook.
        self._blobs: dict[str, str] = {}
        self._folders: dict[str, dict[str, bool]] = {}
        self._submodules: dict[Path, str] = {}
        self._former_lines: dict[Path, set[bytes]] = {}
        self._add(self.top, _listing(self.top, revision))

    def _add(self, top: Path, listing: bytes) -> None:
        prefix = str(top).rstrip(os.sep) + os.sep
        for line in os.fsdecode(listing).replace("/", os.sep).split("\0")[:-1]:
            about, _, relative = line.partition("\t")
            mode, kind, name = about.split(" ")
            path = prefix + relative
            folder, _, child = path.rpartition(os.sep)
            self._folders.setdefault(folder, {})[child] = kind != "blob"
            if mode.startswith(_REGULAR_FILE):
                self._blobs[path] = name
            elif kind == "commit":
                self._submodules[Path(path)] = name

    def _enter_submodules(self, path: Path) -> None:
        """Those on the way to a path. One that is not checked out, or lacks its commit, stays empty."""
        for folder in reversed((path, *path.parents)) if self._submodules else ():
            if (commit := self._submodules.pop(folder, None)) and os.path.lexists(folder / ".git"):
                with suppress(UserError):
                    self._add(folder, _listing(folder, commit))

    def tracks(self, path: Path) -> bool:
        if str(path) not in self._blobs:
            self._enter_submodules(path)
        return str(path) in self._blobs

    def stamp(self, path: Path) -> Hashable:
        if self.tracks(path):
            return self._blobs[str(path)]
        stamp = super().stamp(path)
        if stamp is None or self._is_from_disk(path):
            return stamp
        return self.stamp(target) if (target := resolve(path)) != path else None

    def read_bytes(self, path: Path) -> bytes:
        """A file that differs at most in its line ends is read from the disk, which saves a process."""
        path = path if self.tracks(path) else resolve(path)
        if not self.tracks(path):
            return super().read_bytes(path)
        blob = self._blobs[str(path)]
        with suppress(OSError):
            if super().stamp(path):
                data = super().read_bytes(path)
                if _is_blob(data, blob) or _is_blob(data.replace(b"\r\n", b"\n"), blob):
                    return data
        return git(repository_of(path.parent) or self.top, "cat-file", "blob", blob)

    def children(self, folder: Path) -> dict[str, bool]:
        self._enter_submodules(folder)
        tracked = self._folders.get(str(folder).rstrip(os.sep), {})
        others = {name: is_folder for name, is_folder in super().children(folder).items() if name not in tracked}
        return tracked | {name: is_folder for name, is_folder in others.items() if self._is_from_disk(folder / name)}

    def _is_from_disk(self, path: Path) -> bool:
        return not (path.is_relative_to(self.top) and self._ignored.isdisjoint((path, *path.parents)))

    @cached_property
    def _ignored(self) -> set[Path]:
        return ignored_below(self.top)

    def deleted(self) -> set[Path]:
        return self._deleted

    @cached_property
    def _deleted(self) -> set[Path]:
        # Listing each folder is quicker than asking for each file. But a disk may ignore case, so that only narrows.
        folders = self._folders.items()
        missing = (folder + os.sep + name for folder, names in folders for name in names.keys() - _names_in(folder))
        return {Path(path) for path in missing if path in self._blobs and not os.path.lexists(path)}

    def former_path(self, document: Document) -> Path | None:
        """Git would see a rename only once it is staged. As for git, half of the file must have stayed."""
        if self.tracks(document.path):
            return document.path
        if self._is_from_disk(document.path):
            return None
        lines = _lines(document.text.encode(errors="replace"))
        gone = [path for path in self._deleted if path.suffix == document.path.suffix]
        self._former_lines |= {path: _lines(self.read_bytes(path)) for path in gone if path not in self._former_lines}
        scores = ((_share(lines, self._former_lines[path]), path.name == document.path.name, path) for path in gone)
        share, _, path = max(scores, default=(0, False, None))
        return path if share >= _RENAMED_SHARE else None


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder + os.sep)  # noqa: PTH208 (makes no `Path`)
    except OSError:
        return []


def _top_of(folder: Path) -> Path:
    try:
        return resolve(Path(os.fsdecode(git(folder, "rev-parse", "--show-toplevel").removesuffix(b"\n"))))
    except UserError:
        if repository_of(resolve(folder)):
            raise
        raise UserError(f"{folder} is not in a git repository, so it has no revision to compare with.") from None


def _listing(top: Path, revision: str) -> bytes:
    """Every file and folder of a revision."""
    first, is_range, second = revision.partition("...")
    try:
        name = revision
        if is_range:
            name = git(top, "merge-base", "--end-of-options", first or "HEAD", second or "HEAD").decode().strip()
        return git(top, "ls-tree", "-r", "-t", "-z", "--end-of-options", name)
    except UserError:
        if revision == "HEAD" and _is_unborn(top):
            return b""
    if git(top, "rev-parse", "--is-shallow-repository").strip() == b"true":
        advice = "Run `git fetch --unshallow`, or clone with more history."
        raise UserError(f"the revision `{revision}` is not in this shallow clone. {advice}")
    raise UserError(f"git knows no revision `{revision}` in {top}. Check its spelling, or fetch it.")


def _is_unborn(top: Path) -> bool:
    with suppress(UserError):
        return not git(top, "for-each-ref", os.fsdecode(git(top, "symbolic-ref", "HEAD").strip()))
    return False


def _is_blob(data: bytes, name: str) -> bool:
    import hashlib  # It loads OpenSSL, which a search through folders does not need.

    algorithm = "sha1" if len(name) == _SHA1_DIGITS else "sha256"
    return hashlib.new(algorithm, b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest() == name


def _lines(data: bytes) -> set[bytes]:
    return set(map(bytes.strip, data.splitlines()))


def _share(first: set[bytes], second: set[bytes]) -> float:
    """How much of the larger text is in both."""
    return sum(map(len, first & second)) / max(sum(map(len, first)), sum(map(len, second)), 1)
