"""Whether a module that names nothing of ours may be ours. Only its imports and the files around it are read."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

from shape_lsp.formats.python_operators import recognises
from shape_lsp.formats.python_operators.imports import imports_in
from shape_lsp.formats.python_operators.library_names import imported_names
from shape_lsp.text import Document
from shape_lsp.workspace.sources import Sources

_MAX_NEIGHBOURS = 40
_IN_IMPORT = re.compile(r"import \([^()]*+\Z")


def may_belong(document: Document, sources: Sources) -> bool:
    """It may use the project's own wrappers, or define a function that a neighbour registers."""
    return bool(imported_names(sources, document.path)) or _may_serve_neighbour(sources, document)


def _may_serve_neighbour(sources: Sources, document: Document) -> bool:
    """Whether a module beside this one, or one folder up, may register one of its functions."""
    functions = set(re.findall(r"[\r\n]def (\w++)", "\n" + document.text.removeprefix("\ufeff")))
    if not functions or not (document.count("torch") or document.count(".new_")):
        return False
    path, storage = document.path, sources.files.storage
    stem = (path.parent.name if path.stem == "__init__" else path.stem).encode(errors="replace")
    for folder in (each for each in path.parents[:2] if each.is_relative_to(sources.root)):
        names = [each for each in storage.children(folder) if each.endswith(".py") and each != path.name]
        for name in names if len(names) <= _MAX_NEIGHBOURS else ():
            with suppress(OSError):
                if stem in storage.read_bytes(folder / name) and _may_register(sources, folder / name, functions):
                    return True
    return False


def _may_register(sources: Sources, path: Path, functions: set[str]) -> bool:
    """Whether a module of ours hands one of these functions to another, rather than only calling it."""
    document = sources.read(path)
    aliases = {each.bound_as for each in sources.remembered(imports_in, path) if each.name in functions}
    text = document.text if document else ""
    for name in (each for each in functions | aliases if each in text):
        for match in re.finditer(rf"{name}\s*+[,)}}]", text):
            line = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
            is_whole = not line[-1:].isalnum() and not line.endswith("_")
            if (
                is_whole
                and "import " not in line
                and not _IN_IMPORT.search(text, max(match.start() - 1000, 0), match.start())
            ):
                return bool(document and (recognises(document) or imported_names(sources, path)))
    return False
