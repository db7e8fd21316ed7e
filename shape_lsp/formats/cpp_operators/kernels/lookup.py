"""Looks up the names of functions and types as the compiler of one source would, as far as the project shows."""

from __future__ import annotations

import re
from collections.abc import Container
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from shape_lsp.formats.cpp_operators.headers import header, included_paths
from shape_lsp.formats.cpp_operators.kernels.outline import Declared, Scope, function_names, outline, type_names
from shape_lsp.model.cpp.equality import QUALIFIED_NAME
from shape_lsp.model.kernels.wanted import Head
from shape_lsp.syntax.cpp.tokens import UNKNOWN
from shape_lsp.workspace.formats import ANY_CPP
from shape_lsp.workspace.sources import Sources

#: What these declare is known, even in a project that has their headers.
_LIBRARIES = (("at",), ("c10",), ("torch",), ("std",), ("torch", "stable"), ("torch", "headeronly"))
_BUILT_IN = frozenset(("const", "void", "bool", "int", "long", "unsigned", "float", "double", "int64_t", "size_t"))
_MAX_ALIAS_DEPTH = 6
_MAX_LENGTH = 500


def visible_paths(sources: Sources, path: Path) -> dict[Path, None]:
    """For `Sources.remembered`. A source, and all the project's files that it includes."""
    paths, seen = [path], {path: None}
    for each in paths:
        new = [included for included in sources.remembered(included_paths, each) if included not in seen]
        seen.update(dict.fromkeys(new))
        paths += new
    return seen


def definitions_named(sources: Sources, name: str) -> list[Declared]:
    """For `Sources.remembered`. Those of the whole project."""
    paths = [each for each in sources.containing(name, ANY_CPP) if name in sources.remembered(function_names, each)]
    found = (each for path in paths for each in sources.remembered(outline, path).functions.get(name, ()))
    return [each for each in found if each.is_definition]


def head_of(sources: Sources, declared: Declared) -> Head:
    """With the aliases written out that its file can see."""
    function, path = declared.function, declared.document.path
    head = Head.of(function, {})
    own = {name for word, name in pairwise(function.before) if word in ("typename", "class")}

    def plain(type_: str) -> str:
        type_ = re.sub(r"\[\[\w*\]\]$", "", type_).removeprefix("const " * ("[[" in type_ and "&" not in type_))
        if own.intersection(re.findall(r"\w+", type_)):
            return UNKNOWN
        return sources.remembered(_written_out, path, declared.scope, type_, 0)

    macros = sources.remembered(header, path).macros
    used = {name for token in function.head for name in token.source.active}
    has_pack = any("." in each for each in head.types)
    is_open = head.is_open or has_pack or any(len(macros.get(name, ())) > 1 for name in used)
    # A word in capitals before a type is a macro that exports the function.
    result = re.sub(r"^[A-Z_][A-Z0-9_]+ (?=[\w:])", "", head.result)
    return head._replace(result=plain(result), types=tuple(map(plain, head.types)), is_open=is_open)


def _written_out(sources: Sources, path: Path, scope: Scope, type_: str, depth: int) -> str:
    def meaning(match: re.Match[str]) -> str:
        written = tuple(match[0].split("::"))
        if match[0] in _BUILT_IN or tuple(filter(None, written[:-1])) in _LIBRARIES:
            return match[0]
        meanings = sources.remembered(_meanings, path, written[-1])
        if meanings is None:
            return UNKNOWN
        found = next(filter(None, ([each for each in meanings if each[0] == at] for at in _scopes(scope, written))), [])
        # One that a `using namespace` brings in may be meant, or the namesake in PyTorch.
        if not found and len(written) == 1:
            own = sources.remembered(outline, path).used_namespaces
            found = [each for each in meanings if any(each[0][-len(used) :] == used for _, used in own if used)]
        if not found:
            return match[0]
        if depth >= _MAX_ALIAS_DEPTH:
            return UNKNOWN
        first, *others = {sources.remembered(_written_out, path, *each, depth + 1) for each in found}
        # A `const` or `&` beside the alias of a reference does not mean what it would mean beside its text.
        is_merged = first.endswith(("&", "*")) and match[0] != type_
        return UNKNOWN if others or is_merged else first

    expanded = re.sub(QUALIFIED_NAME, meaning, type_)
    return expanded if len(expanded) <= _MAX_LENGTH else UNKNOWN


def _meanings(sources: Sources, path: Path, name: str) -> list[tuple[Scope, str]] | None:
    """Where a source can see a type's name declared, and as what. None if it is a macro."""
    found = []
    for each in sources.remembered(visible_paths, path):
        if name in sources.remembered(header, each).macros:
            return None
        if name in sources.remembered(type_names, each):
            found += sources.remembered(outline, each).types.get(name, [])
    return [each for each in found if each[0] not in _LIBRARIES]


def _scopes(scope: Scope, written: Scope) -> list[Scope]:
    """Where a name that is written in a scope may be declared, innermost first."""
    if not written[0]:
        return [written[1:-1]]
    return [scope[:length] + written[:-1] for length in range(len(scope), -1, -1)]


class Functions:
    """The functions that the blocks of one source can name."""

    def __init__(self, sources: Sources, path: Path, text: str) -> None:
        self._sources = sources
        self._path = path
        self._text = text

    def is_hidden(self, name: str) -> bool:
        """Whether a macro or a variable may have the name."""
        return name in self._variables or any(name in macros for _, _, macros in self._visible)

    def visible(self, scope: Scope, written: Scope) -> list[Declared]:
        name = written[-1]
        paths = (path for path, names, _ in self._visible if name in names or path == self._path)
        found = [each for path in paths for each in self._sources.remembered(outline, path).functions.get(name, ())]
        return self.meant(found, scope, written)

    def meant(self, found: list[Declared], scope: Scope, written: Scope) -> list[Declared]:
        """Those of the innermost scope that has any, and those that a `using` may add."""
        direct = ([each for each in found if each.scope == at] for at in _scopes(scope, written))
        innermost = next(filter(None, direct), [])
        prefixes = [used for used, name in self._usings if name in ("", written[0])]
        added = {at for prefix in prefixes for at in _scopes(scope, prefix + written)} if written[0] else set()
        added -= {each.scope for each in innermost}
        return innermost + [each for each in found if each.scope in added]

    @cached_property
    def _visible(self) -> list[tuple[Path, frozenset[str], Container[str]]]:
        remembered = self._sources.remembered
        return [
            (each, remembered(function_names, each), remembered(header, each).macros)
            for each in remembered(visible_paths, self._path)
        ]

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
        return set(re.findall(r"auto[\s&*]++(?:const\s++)?(\w++)\s*+[={]", self._text))
