"""The macros that a source can see: its own, and those of the project's headers that it includes."""

from __future__ import annotations

import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from shape_lsp.limits import MAX_DEPTH
from shape_lsp.syntax.cpp.directives import (
    Branch,
    Conditionals,
    Directive,
    exclude_each_other,
    is_within,
    parse_directive,
)
from shape_lsp.syntax.cpp.expansion import UNDECIDED, PlacedToken
from shape_lsp.syntax.cpp.macros import Macro, definition_in
from shape_lsp.syntax.cpp.tokens import COMMENT, DIRECTIVE, LITERAL
from shape_lsp.text import Span, common_length
from shape_lsp.workspace.files import resolve
from shape_lsp.workspace.sources import Sources

#: PyTorch's own, which are read as they stand, even in a project that has their definitions.
TORCH_MACRO = r"(?:STABLE_)?TORCH_LIBRARY(?:_FRAGMENT|_IMPL)?|TORCH_(?:FN|BOX|SELECTIVE_NAME|SELECTIVE_SCHEMA)"
#: Common in blocks, and not worth a search through the headers.
_NOT_MACROS = frozenset(("CPU", "CUDA", "MPS", "XPU"))
#: Of more definitions of one name, only the latest are kept.
_MAX_DEFINITIONS = 16


class Header(NamedTuple):
    #: As they are written, without quotes.
    includes: tuple[str, ...]
    #: Every definition of each name.
    macros: dict[str, list[Macro]]


def header(sources: Sources, path: Path) -> Header:
    """For `Sources.remembered`. Any source can be read as a header."""
    document = sources.read(path)
    includes: list[str] = []
    macros: dict[str, list[Macro]] = {}
    conditionals = Conditionals()
    for match in re.finditer(f"{COMMENT}|{LITERAL}|{DIRECTIVE}", document.text if document else ""):
        if match[0][0] == "#":
            conditionals.read(directive := parse_directive(match[0], match.start()))
            if conditionals.is_dead:
                continue
            if name := _included_by(directive):
                includes.append(name)
            elif (definition := definition_in(directive)) and definition[1]:
                macros.setdefault(definition[0], []).append(definition[1])
    return Header(tuple(includes), macros)


def included_paths(sources: Sources, path: Path) -> tuple[Path, ...]:
    """For `Sources.remembered`. The project's files that a source includes itself."""
    found = (_resolve(sources, path.parent, name) for name in sources.remembered(header, path).includes)
    return tuple(filter(None, found))


def _included_by(directive: Directive) -> str | None:
    match = re.match(r'\s*["<]([^"<>\0]{1,250})[">]', directive.rest)
    return match[1] if match and directive.keyword in ("include", "import") else None


def _resolve(sources: Sources, folder: Path, name: str) -> Path | None:
    """Only the build knows the include path. Of the files that fit, the nearest is taken, if there is one."""
    parts = PurePosixPath(name).parts
    if "." not in name or name.startswith("/") or not parts:
        return None
    beside = folder
    for part in parts:
        beside = beside.parent if part == ".." else beside / part
    if beside.is_relative_to(sources.root) and sources.exists(beside):
        return resolve(beside)  # A link back to its own folder would give it ever new names.
    ending = tuple(part for part in parts if part != "..")
    fitting = [each for each in sources.named(parts[-1]) if each.parts[-len(ending) :] == ending]
    nearness = [(common_length(each.parts, folder.parts), "include" in each.parts) for each in fitting]
    return fitting[nearness.index(max(nearness))] if fitting and nearness.count(max(nearness)) == 1 else None


class VisibleMacros:
    """Follows the directives of a source, in order. Its headers are read when a name needs them."""

    def __init__(self, sources: Sources, path: Path) -> None:
        self._sources = sources
        self._path = path
        #: None stands for an `#undef`.
        self._own: dict[str, list[tuple[Macro | None, tuple[Branch, ...]]]] = {}
        self._headers: list[Header] | None = None
        self._included: dict[str, Macro | None] = {}

    def read(self, directive: Directive, written: str, branches: tuple[Branch, ...]) -> None:
        if definition := definition_in(directive):
            name, macro = definition
            if macro and macro.parameters is None and '"' in macro.body:
                literals = (each for each in re.finditer(f"{COMMENT}|R?(?:{LITERAL})", written) if each.lastgroup)
                macro = macro._replace(literals=tuple(Span(*each.span()).shift(directive.start) for each in literals))
            kept = [each for each in self._own.get(name, []) if not is_within(each[1], branches)]
            self._own[name] = [*kept[-_MAX_DEFINITIONS:], (macro, branches)]

    def find(self, token: PlacedToken) -> Macro | None:
        name = token.text
        if name.isupper() and re.fullmatch(TORCH_MACRO, name):
            return None
        own = [each for each in self._own.get(name, []) if not exclude_each_other(each[1], token.branches)]
        if not own:
            return self._in_headers(name) if name not in _NOT_MACROS else None
        macro, branches = own[-1]
        if is_within(token.branches, branches):
            return macro
        # `#define f g` under an `#if` renames a function in some builds only.
        return macro if name.isupper() and len({each and each.body for each, _ in own}) == 1 else UNDECIDED

    def leads_to(self, token: PlacedToken, word: str) -> bool:
        """Whether a macro has a word in its body, or in that of a macro that it uses."""
        names, seen = [token.text], set[str]()
        while names and len(seen) < MAX_DEPTH:
            seen.add(name := names.pop())
            macro = self.find(token._replace(text=name))
            for each in self._every_definition(name) if macro is UNDECIDED else filter(None, [macro]):
                if word in each.body:
                    return True
                names += sorted(set(re.findall(r"\b[A-Z_][A-Z0-9_]+\b", each.body)) - seen)
        # Where the search stops early, the expansion decides, or says that it cannot.
        return bool(names) and any(macro and word in macro.body for each in self._own.values() for macro, _ in each)

    def _every_definition(self, name: str) -> list[Macro]:
        own = [macro for macro, _ in self._own.get(name, []) if macro]
        return own or self._definitions_in_headers(name)

    def _in_headers(self, name: str) -> Macro | None:
        if name not in self._included:
            found = self._definitions_in_headers(name)
            # A name that is not in capitals is mostly a macro in some builds only.
            is_undecided = any(each != found[0] or not name.isupper() for each in found)
            self._included[name] = UNDECIDED if is_undecided else next(iter(found), None)
        return self._included[name]

    def _definitions_in_headers(self, name: str) -> list[Macro]:
        if self._headers is None:
            paths, seen = [self._path], {self._path}
            for path in paths:
                new = [each for each in self._sources.remembered(included_paths, path) if each not in seen]
                seen.update(new)
                paths += new
            self._headers = [self._sources.remembered(header, path) for path in paths[1:]]
        return [macro for each in self._headers for macro in each.macros.get(name, ())]
