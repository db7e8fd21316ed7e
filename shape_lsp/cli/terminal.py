"""Writing to a terminal."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import TextIO


def printable(text: str) -> str:
    """Control characters from a checked file must not reach the terminal. Each becomes one visible character."""
    return (
        text
        if text.isprintable()
        else "".join(char if char.isprintable() else " " if char == "\t" else "\ufffd" for char in text)
    )


def complain(message: str, label: str = "error") -> None:
    print(f"shape-lsp: {label}: {printable(message)}", file=sys.stderr)


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def shown_path(path: Path) -> str:
    """Relative if it is below the current folder."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
