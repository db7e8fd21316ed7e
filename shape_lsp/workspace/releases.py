"""Decides which release a project's files are checked against, best evidence first."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from shape_lsp.model.dating import guess_release
from shape_lsp.model.release import NEWEST, Release, builtin_release, nearest_release
from shape_lsp.model.release_history import HISTORY
from shape_lsp.model.vocabulary import DEFINITIONS, read_tags, read_torchgen
from shape_lsp.text import Document
from shape_lsp.workspace.files import Files

_VERSION_FILES = {
    "version.txt": re.compile(r"\A\s*(\d+\.\d+)"),
    "torch/version.py": re.compile(r"""__version__ = ['"](\d+\.\d+)"""),
}


@lru_cache(maxsize=2)  # A check asks again for each of a checkout's sources, and for its base revision.
def find_release(files: Files, tree: Path | None, operators: Document) -> Release | None:
    """None means a release between 2019 and 1.13, which is not supported."""
    folder = operators.path.parent
    tags_file = find_tags(files, tree, operators)
    declared = read_tags(tags_file.text) if tags_file else None
    tags = None if declared is None else frozenset(declared)

    words: dict[str, Any] = {}
    for name in DEFINITIONS if tree else ():
        if tree and (source := files.text_if_present(tree / "torchgen" / name)):
            words |= read_torchgen(name, source)
    if tags is not None:
        words["tags"] = tags

    version = _version_of(files, tree) if tree else None
    if "types" in words:
        # A fork may number its releases in its own way, so a low number is checked against a key that came with 1.13.
        release = nearest_release(version) if version else None
        if release is None and "CompositeImplicitAutogradNestedTensor" in words.get("dispatch_keys", ()):
            release = _closest_to(words)
    elif files.exists(folder.parent / "native_parse.py"):
        # The script outlived the dialect by a year; overload names mark the end of it.
        guessed = guess_release(operators, None)
        return builtin_release("legacy") if guessed else None
    else:
        release = nearest_release(version) if version else guess_release(operators, tags)
    if release is None or release.is_legacy:
        return release
    return _adapted(release, version if version and nearest_release(version) else release.name, **words)


@lru_cache(maxsize=16)
def _adapted(release: Release, name: str, **words: Any) -> Release:
    """One object for all snapshots: every entry refers to the release that it was read under."""
    return release._replace(name=name, **words)


def find_tags(files: Files, tree: Path | None, operators: Document) -> Document | None:
    folders = [operators.path.parent]
    if tree:
        folders += [tree / "aten/src/ATen/native", tree / "torchgen/packaged/ATen/native"]
    return next((files.read(folder / "tags.yaml") for folder in folders if files.exists(folder / "tags.yaml")), None)


def _version_of(files: Files, tree: Path) -> str | None:
    for name, pattern in _VERSION_FILES.items():
        if match := pattern.search(files.text_if_present(tree / name) or ""):
            return match[1]
    return None


def _closest_to(words: dict[str, Any]) -> Release:
    """The built-in release whose word lists differ least; the newest of equals."""

    def distance(name: str) -> int:
        return sum(len(getattr(builtin_release(name), field) ^ found) for field, found in words.items())

    return builtin_release(min(reversed(HISTORY), key=distance, default=NEWEST))
