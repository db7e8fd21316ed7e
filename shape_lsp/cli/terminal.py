"""Writing to a terminal."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

_QUIET_SECONDS = 1.0
_SECONDS_PER_UPDATE = 0.1
_ERASE_LINE = "\r\033[K"


def printable(text: str) -> str:
    """Control characters from a checked file must not reach the terminal. Each becomes one visible character."""
    return (
        text
        if text.isprintable()
        else "".join(char if char.isprintable() else " " if char == "\t" else "\ufffd" for char in text)
    )


class ProgressLine:
    """One line on standard error, if that is a terminal and the command has run for a while."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _QUIET_SECONDS
        self._is_shown = False

    def step(self, action: str) -> Callable[[float, int], None]:
        """It erases the line when all is done, since the command may then print its answer."""
        return lambda share, count: self.show(action, share, count) if share < 1 else self.erase()

    def show(self, action: str, share: float, count: int) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _SECONDS_PER_UPDATE
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            self._is_shown = True
            print(f"{_ERASE_LINE}{action} {count:,} files: {share:.0%}", end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        """Before anything else is written."""
        if self._is_shown:
            self._is_shown = False
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)


progress = ProgressLine()


def complain(message: str, label: str = "error") -> None:
    progress.erase()
    print(f"shape-lsp: {label}: {printable(message)}", file=sys.stderr)


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def shown_path(path: Path) -> str:
    """Relative if it is below the current folder."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
