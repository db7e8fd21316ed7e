"""Which of the project's files an import means. It reads text rather than trees, so that it is quick to say no."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import NamedTuple

from shape_lsp.workspace.sources import Sources

_IMPORT = re.compile(r"import[ \t]++(\([^()]*+\)|(?:\\\r?\n|[^\r\n#;])*+)")
_BEFORE_IMPORT = re.compile(r"(?:\A\ufeff?|[\r\n])[ \t]*+(?:from[ \t]++([\w.]++)[ \t]++)?\Z")
_ALIAS = re.compile(r"#[^\r\n]*+|([\w.]++|\*)(?:\s++as\s++(\w++))?")
_MAX_MODULE_NAME = 200
#: Where a repository keeps its packages, other than at its root.
_SOURCE_FOLDERS = ("src", "python")


class Import(NamedTuple):
    #: With the dots of a relative import.
    module: str
    #: Empty for `import module`.
    name: str
    bound_as: str


def imports_in(sources: Sources, path: Path) -> tuple[Import, ...]:
    """For `Sources.remembered`. Those in functions count too."""
    document = sources.read(path)
    text = document.text if document else ""
    found = []
    for match in _IMPORT.finditer(text):
        start = max(match.start() - _MAX_MODULE_NAME, 0)
        start = max(text.rfind("\n", start, match.start()), text.rfind("\r", start, match.start()), start)
        if before := _BEFORE_IMPORT.match(text, start, match.start()):
            for name, alias in _ALIAS.findall(match[1]):
                if name:
                    found.append(Import(before[1] or name, name if before[1] else "", alias or name))
    return tuple(found)


def submodule(module: str, name: str) -> str:
    return module + name if module.endswith(".") else f"{module}.{name}"


def find_module(sources: Sources, importer: Path, module: str) -> Path | None:
    """None for a module of another package, and for a folder without `__init__.py`."""
    top = module.partition(".")[0]
    if top == "torch" or top in sys.stdlib_module_names:
        return None
    return sources.remembered(_find_module, importer.parent, module)


def _find_module(sources: Sources, folder: Path, module: str) -> Path | None:
    parts = [each for each in module.split(".") if each]
    if level := len(module) - len(module.lstrip(".")):
        bases = [folder, *folder.parents][level - 1 : level]
    else:
        bases = [*sources.remembered(_folders_with, folder, parts[0] if parts else "")]
    found = next(filter(None, (sources.remembered(_module_in, base, *parts) for base in bases)), None)
    if found is None and not level and len(parts) > 2:
        # The repository itself may be the package, whatever its folder is called.
        return sources.remembered(_module_in, sources.root, *parts[1:])
    return found


def _folders_with(sources: Sources, folder: Path, top: str) -> tuple[Path, ...]:
    """Where a package may be. One without `__init__.py` may be anywhere on the search path."""
    bases = sources.remembered(_search_path, folder)
    return tuple(each for each in bases if sources.remembered(_module_in, each, top)) or bases


def _search_path(sources: Sources, folder: Path) -> tuple[Path, ...]:
    root = sources.root
    around = [each for each in (folder, *folder.parents) if each.is_relative_to(root)]
    plain = [each for each in around if not sources.exists(each / "__init__.py")]
    above = [] if root in plain else [root.parent, root]
    return (*plain, *above, *(root / each for each in _SOURCE_FOLDERS))


def _module_in(sources: Sources, base: Path, *parts: str) -> Path | None:
    if any(len(each) > _MAX_MODULE_NAME for each in parts):
        return None
    stem = "/".join(parts)
    names = (f"{stem}.py", f"{stem}/__init__.py") if parts else ("__init__.py",)
    found = next(filter(sources.exists, map(base.joinpath, names)), None)
    if found and base.name in _SOURCE_FOLDERS:  # Such a folder may hold links, which would give one file two paths.
        return real if (real := found.resolve()).is_relative_to(sources.root) else found
    return found
