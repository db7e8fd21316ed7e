"""Which sources may register operators: those with PyTorch's macros, and those with the project's own around them."""

from __future__ import annotations

import re
from pathlib import Path

from shape_lsp.formats.cpp_operators.finding import BLOCK_WORD
from shape_lsp.formats.cpp_operators.headers import header
from shape_lsp.text import Document
from shape_lsp.workspace.formats import ANY_CPP
from shape_lsp.workspace.sources import Sources

#: Code that has a library without a block.
_LIBRARY = r"torch::Library\b|\bRegisterOperators\b"
#: Each costs a search through the project.
_MAX_WRAPPERS = 50


def paths(sources: Sources) -> tuple[Path, ...]:
    """For `Sources.remembered`."""
    words = (BLOCK_WORD, *sources.remembered(_wrappers))
    found = {path for word in words for path in sources.containing(word, ANY_CPP)}
    for word in ("Library", "RegisterOperators"):
        found.update(path for path in sources.containing(word, ANY_CPP) if sources.remembered(_has_library, path))
    return tuple(sorted(found))


def may_register(document: Document, sources: Sources) -> bool:
    if document.count(BLOCK_WORD) or document.count("torch::Library"):
        return True
    return any(map(document.count, sources.remembered(_wrappers)))


def _has_library(sources: Sources, path: Path) -> bool:
    document = sources.read(path)
    return bool(document and re.search(_LIBRARY, document.text))


def _wrappers(sources: Sources) -> tuple[str, ...]:
    """The macros that make a block, other than those that say so in their names."""
    words = [BLOCK_WORD]
    for word in words:
        for path in sources.containing(word, ANY_CPP):
            names = sources.remembered(_macros_with, path, word)
            words += [each for each in names if not any(known in each for known in words)][: _MAX_WRAPPERS - len(words)]
    return tuple(words[1:])


def _macros_with(sources: Sources, path: Path, word: str) -> tuple[str, ...]:
    document = sources.read(path)
    if document is None or not document.count("define"):
        return ()
    macros = sources.remembered(header, path).macros
    return tuple(name for name, definitions in macros.items() if any(word in each.body for each in definitions))
