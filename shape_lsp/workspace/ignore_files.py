"""What `.gitignore` and `.gitmodules` leave out where git cannot be asked, as in an unpacked archive."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

_SUBMODULE = re.compile(r"^[ \t]*path\s*=\s*(.*\S)", re.MULTILINE)


class IgnoreFiles:
    def __init__(self, top: Path) -> None:
        self._top = top
        self._specs: dict[Path, GitIgnoreSpec] = {}

    def ignores(self, path: Path, is_folder: bool) -> bool:
        """The nearest file that has a pattern for it decides."""
        for folder in path.parents[: len(path.parts) - len(self._top.parts)]:
            if folder not in self._specs:
                self._specs[folder] = _spec_of(folder)
            if not self._specs[folder].patterns:
                continue
            verdict = self._specs[folder].check_file(path.relative_to(folder).as_posix() + "/" * is_folder).include
            if verdict is not None:
                return verdict
        return False


def _spec_of(folder: Path) -> GitIgnoreSpec:
    lines = [*_text_of(folder / ".git/info/exclude").splitlines(), *_text_of(folder / ".gitignore").splitlines()]
    lines += [f"/{path}/" for path in _SUBMODULE.findall(_text_of(folder / ".gitmodules"))]
    with warnings.catch_warnings(action="ignore"):  # `re` warns of a class such as `[[:alpha:]]`.
        return GitIgnoreSpec.from_lines(filter(_is_valid, lines))


def _is_valid(pattern: str) -> bool:
    """To git, a bad pattern matches nothing, and the others still count."""
    with suppress(ValueError, re.error):
        GitIgnoreSpec.from_lines([pattern])
        return True
    return False


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    except OSError:
        return ""
