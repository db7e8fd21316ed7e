"""Which Python files of a project are ours."""

from __future__ import annotations

import re
from pathlib import Path

from shape_lsp.formats.python_operators import recognises, telling
from shape_lsp.formats.python_operators.imports import imports_in
from shape_lsp.workspace.formats import PYTHON, PYTHON_OPERATORS
from shape_lsp.workspace.sources import Sources

#: A search reads the words of every file. So a few long names are searched for, and otherwise the module's name.
_FEW = 2
_RARE_LENGTH = 12
#: So many files with a module's name are narrowed down by its package's.
_MANY = 50


def paths(sources: Sources) -> tuple[Path, ...]:
    """For `Sources.remembered`: the modules that name PyTorch's functions, and those that use their wrappers."""
    found = {path for word in PYTHON_OPERATORS.words for path in sources.containing(word, PYTHON)}
    for word in ("library", "ops"):
        found.update(path for path in sources.containing(word, PYTHON) if sources.remembered(_is_recognised, path))
    waiting = sorted(found)
    for path in waiting:
        users = [each for each in sources.remembered(_users_of, path) if each not in found]
        found.update(users)
        waiting += users
    return tuple(sorted(found))


def _users_of(sources: Sources, path: Path) -> tuple[Path, ...]:
    """The modules that may import a telling name from this one."""
    imported = {each.name for each in sources.remembered(imports_in, path) if each.name == each.bound_as}
    # What it passes on under the same name is rarely imported from here, unless it is a package.
    is_package = path.stem == "__init__"
    names = tuple(sorted(each for each in telling.own_names(sources, path) if is_package or each not in imported))
    if not names:
        return ()
    stem = path.parent.name if is_package else path.stem
    if len(names) <= _FEW and min(map(len, names)) >= _RARE_LENGTH:
        candidates = {each for name in names for each in sources.containing(name, PYTHON)}
    else:
        candidates = set(sources.containing(stem, PYTHON))
        if len(candidates) > _MANY and (package := path.parent.parent if is_package else path.parent) != sources.root:
            near = {each for each in candidates if str(each).startswith(str(package))}
            candidates = near | candidates.intersection(sources.containing(package.name, PYTHON))
    return tuple(sorted(each for each in candidates if each != path and sources.remembered(_uses, each, names)))


def _is_recognised(sources: Sources, path: Path) -> bool:
    document = sources.read(path)
    return bool(document and recognises(document))


def _uses(sources: Sources, path: Path, names: tuple[str, ...]) -> bool:
    document = sources.read(path)
    text = document.text if document and not recognises(document) else ""
    is_named = "import *" in text or any(each in text and re.search(rf"{each}\b", text) for each in names)
    return bool(is_named and telling.imported_names(sources, path))
