"""Tells, without the rules and without listing the project, that a hook was given nothing of ours.

In any doubt the answer is no, and the whole check decides.
"""

from __future__ import annotations

import re
from argparse import Namespace
from pathlib import Path

from shape_lsp.workspace.files import Disk, Files, UserError, resolve
from shape_lsp.workspace.formats import (
    CONTENT_FORMATS,
    SOURCE_SUFFIXES,
    formats_of,
    has_known_name,
    has_known_path,
    load,
)
from shape_lsp.workspace.source_tree import has_format_word
from shape_lsp.workspace.sources import SourceCache

NO_FILE = "found no file to check."
#: Their values may be wrong, which has to be told whatever the files are.
_OPTIONS_TO_VALIDATE = ("root", "torch_version", "select", "extend_select", "ignore", "stdin_filename")


def is_any_source(path: Path) -> bool:
    """Only its content can tell whether it is ours."""
    return path.name.endswith(SOURCE_SUFFIXES) and not (has_known_name(path.name) or has_known_path(path.as_posix()))


def has_nothing_to_check(options: Namespace) -> bool:
    if options.output_format == "json" or any(getattr(options, name) is not None for name in _OPTIONS_TO_VALIDATE):
        return False
    if not (options.paths or options.no_default_path) or any(name.startswith("@") for name in options.paths):
        return False
    paths = [resolve(Path(name)) for name in options.paths]
    files, cache = Files(Disk(), {}), SourceCache()
    try:
        if not all(map(is_any_source, paths)) or any(_may_be_ours(path, files, cache) for path in paths):
            return False
        return options.since is None or not _may_have_lost_ours(options.since, paths)
    except UserError:
        return False


def _may_be_ours(path: Path, files: Files, cache: SourceCache) -> bool:
    document = files.read(path)
    return bool(formats_of(document)) or any(
        load(finders.may_belong)(document, cache.sources(files, path.parent, ()))
        for format_, finders in CONTENT_FORMATS.items()
        if re.search(format_.language.suffix, path.name)
    )


def _may_have_lost_ours(revision: str, paths: list[Path]) -> bool:
    """Whether one of these files, or a deleted one, may have been ours at the revision."""
    from shape_lsp.workspace.git import GitRevision  # It loads `subprocess`, which is slow.

    base = GitRevision(paths[0].parent if paths else Path.cwd(), revision)
    if not all(path.is_relative_to(base.top) for path in paths):
        return True
    if any(has_known_name(path.name) or has_known_path(path.as_posix()) for path in base.deleted()):
        return True
    sources = filter(is_any_source, (*paths, *base.deleted()))
    return any(base.tracks(path) and has_format_word(base, path) for path in sources)
