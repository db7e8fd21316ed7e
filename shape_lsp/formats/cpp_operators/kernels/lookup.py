"""Looks up the names of functions as the compiler of one source would, as far as the project shows."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path

from shape_lsp.formats.cpp_operators.kernels.outline import Declared, Scope, function_names, outline
from shape_lsp.formats.cpp_operators.kernels.visible import (
    has_unclear_scopes,
    macro_names,
    meanings,
    scopes_of,
    starts_with_alias,
    visible_paths,
)
from shape_lsp.workspace.formats import ANY_CPP
from shape_lsp.workspace.sources import Sources

#: A variable or a template's parameter that may hold a function.
_VARIABLES = (r"auto[\s&*]++(?:const\s++)?(\w++)\s*+[={>]", r"\(\*\s*+(?:const\s++)?(\w++)\)\s*+\([^;=]{0,500}+=")


def definitions_named(sources: Sources, name: str) -> list[Declared]:
    """For `Sources.remembered`. Those of the whole project."""
    paths = [each for each in sources.containing(name, ANY_CPP) if name in sources.remembered(function_names, each)]
    found = (each for path in paths for each in sources.remembered(outline, path).functions.get(name, ()))
    return [each for each in found if each.is_definition]


class Functions:
    """The functions that the blocks of one source can name."""

    def __init__(self, sources: Sources, path: Path, text: str) -> None:
        self._sources = sources
        self._path = path
        self._text = text

    def is_hidden(self, written: Scope) -> bool:
        """Whether a macro, a variable or an alias may give the name another meaning."""
        if written[-1] in self._variables or written[-1] in self._sources.remembered(macro_names, self._path):
            return True
        return starts_with_alias(self._sources, self._path, written)

    def has_clear_scopes(self, found: list[Declared]) -> bool:
        """Whether the blocks and some functions stand in the namespaces that they seem to."""
        paths = {self._path, *(each.document.path for each in found)}
        return not any(self._sources.remembered(has_unclear_scopes, each) for each in sorted(paths))

    def visible(self, scope: Scope, written: Scope) -> list[Declared]:
        name = written[-1]
        paths = (path for path, names in self._visible if name in names or path == self._path)
        found = [each for path in paths for each in self._sources.remembered(outline, path).functions.get(name, ())]
        meant = self.meant(found, scope, written)
        return meant if not meant or len(meant) == len(found) or self.has_clear_scopes(found) else found

    def meant(self, found: list[Declared], scope: Scope, written: Scope) -> list[Declared]:
        """Those of the innermost scope that has any, and those that a `using` may add."""
        if not found:
            return []
        # `using other::f` hides every `f` further out.
        declaring = {each.scope for each in found} | {
            at for at, _ in self._sources.remembered(meanings, self._path, written[-1])
        }
        nearest = next((at for at in scopes_of(scope, written) if at in declaring), None)
        innermost = [each for each in found if each.scope == nearest]
        prefixes = [used for used, name in self._usings if name in ("", written[0])]
        added = {at for prefix in prefixes for at in scopes_of(scope, prefix + written)} if written[0] else set()
        added -= {each.scope for each in innermost}
        return innermost + [each for each in found if each.scope in added]

    @cached_property
    def _visible(self) -> list[tuple[Path, frozenset[str]]]:
        remembered = self._sources.remembered
        return [(each, remembered(function_names, each)) for each in remembered(visible_paths, self._path)]

    @cached_property
    def _usings(self) -> set[tuple[Scope, str]]:
        """A namespace, and the one name that is taken from it, if not all are. Those inside a block count too."""
        found = set()
        for is_whole, name in re.findall(r"using\s+(namespace\s+)?([\w:]+)\s*;", self._text):
            parts = tuple(name.split("::"))
            found.add((parts, "") if is_whole else (parts[:-1], parts[-1]))
        return found

    @cached_property
    def _variables(self) -> set[str]:
        return {name for each in _VARIABLES for name in re.findall(each, self._text)}
