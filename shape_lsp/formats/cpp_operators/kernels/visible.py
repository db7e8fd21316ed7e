"""What one source sees of the project through its `#include` lines."""

from __future__ import annotations

import re
from pathlib import Path

from shape_lsp.formats.cpp_operators.headers import header, included_paths
from shape_lsp.formats.cpp_operators.kernels.outline import Scope, outline, type_names
from shape_lsp.syntax.cpp.tokens import UNKNOWN
from shape_lsp.workspace.sources import Sources

#: What these declare is known, even in a project that has their headers.
LIBRARIES = (("at",), ("c10",), ("torch",), ("std",), ("torch", "stable"), ("torch", "headeronly"))
#: A namespace that a macro names or opens, and names that link without their namespace.
_UNCLEAR_SCOPES = (
    r"namespace\s++(?:\w++::)*+[A-Z][A-Z0-9_]++\s*+\{",
    "NAMESPACE_BEGIN",
    "BEGIN_NAMESPACE",
    'extern "C"',
)


def visible_paths(sources: Sources, path: Path) -> dict[Path, None]:
    """For `Sources.remembered`. A source, and all the project's files that it includes."""
    paths, seen = [path], {path: None}
    for each in paths:
        new = [included for included in sources.remembered(included_paths, each) if included not in seen]
        seen.update(dict.fromkeys(new))
        paths += new
    return seen


def macro_names(sources: Sources, path: Path) -> frozenset[str]:
    """For `Sources.remembered`."""
    paths = sources.remembered(visible_paths, path)
    return frozenset(name for each in paths for name in sources.remembered(header, each).macros)


def meanings(sources: Sources, path: Path, name: str) -> list[tuple[Scope, str]]:
    """For `Sources.remembered`. Where a name is declared as a class, an alias or by `using`, and as what."""
    found = []
    for each, names in sources.remembered(_visible_type_names, path):
        if name in names:
            found += sources.remembered(outline, each).types.get(name, [])
    return [each for each in found if each[0] not in LIBRARIES]


def _visible_type_names(sources: Sources, path: Path) -> list[tuple[Path, frozenset[str]]]:
    """One question for all the headers, so that an edit need not confirm each of them again for every name."""
    return [(each, sources.remembered(type_names, each)) for each in sources.remembered(visible_paths, path)]


def starts_with_alias(sources: Sources, path: Path, written: Scope) -> bool:
    """Whether the first part of a qualified name may stand for another namespace or class."""
    found = sources.remembered(meanings, path, written[0]) if written[0] and written[1:] else []
    return any(meant != UNKNOWN and not meant.endswith(f"::{written[0]}") for _, meant in found)


def has_unclear_scopes(sources: Sources, path: Path) -> bool:
    """For `Sources.remembered`. Whether its functions may stand in other namespaces than they seem to."""
    text = document.text if (document := sources.read(path)) else ""
    code = re.search(r"\n(?:namespace|TORCH_LIBRARY)", text)
    is_included_late = code is not None and '#include "' in text[code.start() :]
    if is_included_late or any(re.search(each, text) for each in _UNCLEAR_SCOPES):
        return True
    paths = sources.remembered(visible_paths, path)
    return any(name in text for each in paths for name in sources.remembered(_opening_macros, each))


def _opening_macros(sources: Sources, path: Path) -> list[str]:
    macros = sources.remembered(header, path).macros
    bodies = ((name, each.body) for name, definitions in macros.items() for each in definitions)
    return [name for name, body in bodies if "namespace" in body and body.count("{") > body.count("}")]


def scopes_of(scope: Scope, written: Scope) -> list[Scope]:
    """Where a name that is written in a scope may be declared, innermost first."""
    if not written[0]:
        return [written[1:-1]]
    return [scope[:length] + written[:-1] for length in range(len(scope), -1, -1)]
