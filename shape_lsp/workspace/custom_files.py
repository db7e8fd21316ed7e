"""The files of the formats that are found by their content."""

from __future__ import annotations

from pathlib import Path

from shape_lsp.model.custom_operators import CustomFile, CustomOperators
from shape_lsp.workspace.formats import CONTENT_FORMATS, Format, load
from shape_lsp.workspace.sources import Sources


def paths_of(sources: Sources, format_: Format) -> dict[Path, None]:
    """Every file of a format, in order."""
    return sources.remembered(_paths_of, format_)


def _paths_of(sources: Sources, format_: Format) -> dict[Path, None]:
    finders = CONTENT_FORMATS[format_]
    found = {path for finder in (finders.naming, finders.serving) for path in sources.remembered(load(finder))}
    return dict.fromkeys(sorted(found))


def custom_file(sources: Sources, format_: Format, path: Path) -> CustomFile | None:
    """None if it cannot be read."""
    file: CustomFile | None = sources.remembered(load(CONTENT_FORMATS[format_].reader), path)
    return file


def custom_operators(sources: Sources) -> CustomOperators:
    """For `Sources.remembered`."""
    files = (
        custom_file(sources, format_, path)
        for format_, finders in CONTENT_FORMATS.items()
        for path in sources.remembered(load(finders.naming))
    )
    return CustomOperators(filter(None, files))
