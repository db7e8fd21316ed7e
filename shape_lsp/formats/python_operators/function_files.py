"""Functions that one module defines and another registers. A finding about a function belongs in its own file."""

from __future__ import annotations

from pathlib import Path

from shape_lsp.formats.python_operators import operator_files
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.reading import read
from shape_lsp.formats.python_operators.registered import PythonRegistration
from shape_lsp.workspace.sources import Sources


def paths(sources: Sources) -> tuple[Path, ...]:
    """For `Sources.remembered`."""
    return tuple(sources.remembered(_registering_files))


def registered_elsewhere(sources: Sources, path: Path) -> list[PythonRegistration]:
    """The other files' registrations of this file's functions."""
    registrations = (each for file in _users(sources, path) for each in file.registrations)
    return [each for each in registrations if each.attached and each.attached.module.document.path == path]


def _users(sources: Sources, path: Path) -> list[PythonFile]:
    others = sources.remembered(_registering_files).get(path, ())
    return [file for each in others if (file := sources.remembered(read, each))]


def _registering_files(sources: Sources) -> dict[Path, list[Path]]:
    found: dict[Path, list[Path]] = {}
    for path in sources.remembered(operator_files.paths):
        for other in sources.remembered(_files_with_functions_of, path):
            found.setdefault(other, []).append(path)
    return found


def _files_with_functions_of(sources: Sources, path: Path) -> tuple[Path, ...]:
    file = sources.remembered(read, path)
    functions = (
        [*(each.attached for each in file.registrations), *(each.function for each in file.definitions)] if file else []
    )
    return tuple(sorted({each.module.document.path for each in functions if each} - {path}))
