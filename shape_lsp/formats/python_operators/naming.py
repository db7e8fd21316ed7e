"""Which Python files of a project are ours."""

from __future__ import annotations

from pathlib import Path

from shape_lsp.formats.python_operators import recognises, telling
from shape_lsp.workspace.formats import PYTHON, PYTHON_OPERATORS
from shape_lsp.workspace.sources import Sources

#: Each costs a search through the project.
_MAX_SEARCHES = 500


def paths(sources: Sources) -> tuple[Path, ...]:
    """For `Sources.remembered`: the modules that name PyTorch's functions, and those that use their wrappers."""
    found = {path for word in PYTHON_OPERATORS.words for path in sources.containing(word, PYTHON)}
    for word in ("library", "ops"):
        found.update(path for path in sources.containing(word, PYTHON) if sources.remembered(_is_recognised, path))
    searched: set[str] = set()
    waiting = sorted(found)
    for path in waiting:
        names = telling.own_names(sources, path)
        # Whoever imports one of many names spells the module's too.
        words = {path.parent.name if path.stem == "__init__" else path.stem} if len(names) > 3 else names
        searched.update(sorted(words - searched)[: _MAX_SEARCHES - len(searched)])
        for word in sorted(words & searched):
            for user in sources.containing(word, PYTHON):
                if user not in found and sources.remembered(_uses, user, names):
                    found.add(user)
                    waiting.append(user)
    return tuple(sorted(found))


def _is_recognised(sources: Sources, path: Path) -> bool:
    document = sources.read(path)
    return bool(document and recognises(document))


def _uses(sources: Sources, path: Path, names: frozenset[str]) -> bool:
    document = sources.read(path)
    is_named = document and any(each in document.text for each in (*names, "import *"))
    return bool(is_named and telling.imported_names(sources, path))
