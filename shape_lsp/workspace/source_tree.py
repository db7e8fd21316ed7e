"""Which C++ and Python files a project has, and which words each of them contains."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from shape_lsp.workspace.files import Storage, repository_of
from shape_lsp.workspace.formats import CONTENT_FORMATS, SOURCE_SUFFIXES, Language

_BLANK_OUTSIDE_WORDS = re.sub(rb"[^\w.]", b" ", bytes(range(256)))
_FILES_PER_REPORT = 50
_INSTALLED = ("site-packages", "dist-packages")
#: Is told the share of some work that is done, and how many files the work is about. The last share is 1.
Progress = Callable[[float, int], None]


def ignore_progress(share: float, count: int) -> None:
    """For work that nobody watches."""


def words_in(data: bytes) -> bytes:
    """Each word once. Without its zero bytes, a file in UTF-16 shows its words too."""
    return b" ".join(set(data.translate(_BLANK_OUTSIDE_WORDS, b"\0").split()))


def has_format_word(storage: Storage, path: Path) -> bool:
    """Whether it has one of a `Format`'s `words`. It may be too large, or not UTF-8. False if it cannot be opened."""
    try:
        words = words_in(storage.read_bytes(path))
    except OSError:
        return False
    formats = (each for each in CONTENT_FORMATS if re.search(each.language.suffix, path.name))
    return any(word.encode() in words for each in formats for word in each.words)


class Scope(NamedTuple):
    """The folders whose files make one project."""

    root: Path
    #: False for a file that stands alone: its folder may be the user's home.
    has_subfolders: bool = True
    #: Those below the root that the user has named. They count even if git ignores them.
    named: tuple[Path, ...] = ()


def scope_of(folder: Path, named: Collection[Path], storage: Storage) -> Scope:
    """For the files of a folder: their repository, or else the folder that the user has named, or their package."""
    repository = repository_of(folder)
    installed = next((each for each in (folder, *folder.parents) if each.parent.name in _INSTALLED), None)
    if installed and not (repository and repository.is_relative_to(installed)):
        return Scope(installed)
    if repository:
        return Scope(repository, named=tuple(each for each in named if repository in each.parents))
    if around := [each for each in named if folder.is_relative_to(each)]:
        return Scope(min(around))
    packages = []
    for each in (folder, *folder.parents):
        if not storage.stamp(each / "__init__.py"):
            break
        packages.append(each)
    return Scope(packages[-1]) if packages else Scope(folder, has_subfolders=False)


class _Entry(NamedTuple):
    stamp: Hashable
    #: From `words_in`: a sixth of the file to keep and to search.
    words: bytes


class SourceTree:
    """The saved files at one moment. A value: `read_tree` makes the next one."""

    def __init__(self, entries: dict[Path, _Entry]) -> None:
        self.entries = entries
        self._of_language: dict[Language, list[tuple[Path, bytes]]] = {}
        self._containing: dict[tuple[str, Language], tuple[Path, ...]] = {}
        self._by_name: dict[str, list[Path]] = {}
        for path in entries:
            self._by_name.setdefault(path.name, []).append(path)

    def named(self, name: str) -> list[Path]:
        return self._by_name.get(name, [])

    def containing(self, word: str, language: Language) -> tuple[Path, ...]:
        if language not in self._of_language:
            is_of = re.compile(language.suffix).search
            self._of_language[language] = [
                (path, each.words) for path, each in self.entries.items() if is_of(path.name)
            ]
        if (word, language) not in self._containing:
            wanted = word.encode(errors="replace")
            found = tuple([path for path, words in self._of_language[language] if wanted in words])
            self._containing[word, language] = found
        return self._containing[word, language]


def read_tree(
    scope: Scope, storage: Storage, previous: SourceTree | None = None, progress: Progress = ignore_progress
) -> SourceTree:
    """`previous` itself if no file has changed. A file that cannot be read is left out."""
    known = previous.entries if previous else {}
    entries = {}
    paths = sorted(_listed(scope, storage), key=str)
    for index, path in enumerate(paths):
        if not index % _FILES_PER_REPORT:
            progress(index / len(paths), len(paths))
        stamp = storage.stamp(path)
        if path in known and known[path].stamp == stamp:
            entries[path] = known[path]
        elif stamp is not None:
            with suppress(OSError):
                entries[path] = _Entry(stamp, words_in(storage.read_bytes(path)))
    progress(1, len(paths))
    return previous if previous and entries == known else SourceTree(entries)


def _listed(scope: Scope, storage: Storage) -> Iterator[Path]:
    from shape_lsp.workspace.search import find_with_suffix  # It loads `subprocess`, which is slow.

    if not scope.has_subfolders:
        yield from (scope.root / name for name in storage.children(scope.root) if name.endswith(SOURCE_SUFFIXES))
        return
    found = find_with_suffix(scope.root, SOURCE_SUFFIXES)
    for folder in scope.named:
        if not any(path.is_relative_to(folder) for path in found):
            found += find_with_suffix(folder, SOURCE_SUFFIXES)
    # A link would repeat its target's registrations.
    yield from (path for path in found if not path.is_symlink())
    deleted = storage.deleted()
    yield from (path for path in deleted if path.name.endswith(SOURCE_SUFFIXES) and path.is_relative_to(scope.root))
