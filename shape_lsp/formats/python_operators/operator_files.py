"""Which Python files of a project are ours."""

from __future__ import annotations

from pathlib import Path

from shape_lsp.formats.python_operators import library_names, recognises
from shape_lsp.formats.python_operators.imports import imports_in
from shape_lsp.workspace.formats import PYTHON, PYTHON_OPERATORS
from shape_lsp.workspace.sources import Sources

#: A search reads the words of every file. So a few long names are searched for, and otherwise the module's name.
_FEW = 2
_RARE_LENGTH = 12
#: So many files with a module's name are narrowed down by its package's, and then by some names.
_SOME = 8
_MANY = 50


def paths(sources: Sources) -> tuple[Path, ...]:
    """For `Sources.remembered`: the modules that name PyTorch's functions, and those that use their wrappers."""
    found = set(sources.remembered(_with_format_words))
    for word in ("library", "ops."):
        others = (path for path in sources.containing(word, PYTHON) if path not in found)
        found.update([path for path in others if sources.remembered(_is_recognised, path)])
    waiting = sorted(found)
    for path in waiting:
        users = [each for each in sources.remembered(_users_of, path) if each not in found]
        found.update(users)
        waiting += users
    return tuple(sorted(found))


def _users_of(sources: Sources, path: Path) -> tuple[Path, ...]:
    """The modules that may import a wrapper, a library or an operator from this one."""
    imported = {each.name for each in sources.remembered(imports_in, path) if each.name == each.bound_as}
    # What it passes on under the same name is rarely imported from here, unless it is a package.
    is_package = path.stem == "__init__"
    names = tuple(sorted(each for each in library_names.own_names(sources, path) if is_package or each not in imported))
    if not names:
        return ()
    stem = path.parent.name if is_package else path.stem
    if len(names) <= _FEW and min(map(len, names)) >= _RARE_LENGTH:
        candidates = {each for name in names for each in sources.containing(name, PYTHON)}
    else:
        candidates = set(sources.containing(stem, PYTHON))
        package = path.parent.parent if is_package else path.parent
        if len(candidates) > _MANY and package != sources.root:
            near = {each for each in candidates if str(each).startswith(str(package))}
            is_nested = package.parent != sources.root and sources.exists(package.parent / "__init__.py")
            dotted = f"{package.parent.name}.{package.name}" if is_nested else package.name
            candidates = near | candidates.intersection(sources.containing(dotted, PYTHON))
        if len(candidates) > _MANY and len(names) <= _SOME:
            candidates &= {each for name in names for each in sources.containing(name, PYTHON)}
    candidates.difference_update(sources.remembered(_with_format_words), [path])
    return tuple(sorted(each for each in candidates if sources.remembered(_uses, each, stem, names)))


def _with_format_words(sources: Sources) -> frozenset[Path]:
    return frozenset(path for word in PYTHON_OPERATORS.words for path in sources.containing(word, PYTHON))


def _is_recognised(sources: Sources, path: Path) -> bool:
    document = sources.read(path)
    return bool(document and recognises(document))


def _uses(sources: Sources, path: Path, stem: str, names: tuple[str, ...]) -> bool:
    document = sources.read(path)
    text = document.text if document else ""
    for module, name, bound_as in (
        sources.remembered(imports_in, path) if "import *" in text or any(each in text for each in names) else ()
    ):
        is_module = (name or module.rpartition(".")[2]) == stem and any(f"{bound_as}.{each}" in text for each in names)
        if is_module or name in (*names, "*"):
            return bool(library_names.imported_names(sources, path))
    return False
