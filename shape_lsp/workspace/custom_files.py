"""The files of the formats that are found by their content."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from shape_lsp.model.custom_operators import CustomFile, CustomOperators
from shape_lsp.workspace.formats import CONTENT_FORMATS, Format, load
from shape_lsp.workspace.source_tree import Progress, ignore_progress
from shape_lsp.workspace.sources import Sources


def paths_of(sources: Sources, format_: Format) -> dict[Path, None]:
    """Every file of a format, in order."""
    return sources.remembered(_paths_of, format_)


def _paths_of(sources: Sources, format_: Format) -> dict[Path, None]:
    with_functions = sources.remembered(load(CONTENT_FORMATS[format_].function_files))
    return dict.fromkeys(sorted({*_operator_files(sources, format_), *with_functions}, key=str))


def custom_file(sources: Sources, format_: Format, path: Path) -> CustomFile | None:
    """None if it cannot be read."""
    file: CustomFile | None = sources.remembered(load(CONTENT_FORMATS[format_].reader), path)
    return file


def custom_operators(sources: Sources) -> CustomOperators:
    """For `Sources.remembered`."""
    files = (custom_file(sources, each, path) for each in CONTENT_FORMATS for path in _operator_files(sources, each))
    return CustomOperators(filter(None, files))


def all_paths(sources: Sources, progress: Progress = ignore_progress) -> list[Path]:
    read_all(sources, progress)
    return [path for format_ in CONTENT_FORMATS for path in paths_of(sources, format_)]


def dependents_of(file: CustomFile, operators: CustomOperators) -> list[Path]:
    """The other files that name its operators, or name one of its namespaces' that nothing defines any longer."""
    names = {each.id.name for each in file.declarations}
    namespaces = {each.id.namespace for each in file.declarations}

    def depends(other: CustomFile) -> bool:
        if any(each.id.name in names for each in other.declarations):
            return True
        return any(
            each.id.name in names or (each.id.namespace in namespaces and not operators.resolve(each))
            for each in other.references
        )

    return [other.document.path for other in operators.files if other is not file and depends(other)]


def read_all(sources: Sources, progress: Progress) -> None:
    """Does ahead of time what the first check would wait for."""
    found = [(each, path) for each in CONTENT_FORMATS for path in _operator_files(sources, each)]
    for index, (format_, path) in enumerate(found):
        progress(index / len(found), len(found))
        custom_file(sources, format_, path)
    sources.remembered(custom_operators)
    for format_ in CONTENT_FORMATS:
        paths_of(sources, format_)
    progress(1, len(found))


def _operator_files(sources: Sources, format_: Format) -> Iterable[Path]:
    paths: Iterable[Path] = sources.remembered(load(CONTENT_FORMATS[format_].operator_files))
    return paths
