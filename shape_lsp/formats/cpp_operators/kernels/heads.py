"""The types of a kernel, with the project's aliases written out. One that may have several meanings is unknown."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

from shape_lsp.formats.cpp_operators.headers import header
from shape_lsp.formats.cpp_operators.kernels.outline import Declared, Scope, outline
from shape_lsp.formats.cpp_operators.kernels.types import are_same, parse_type
from shape_lsp.formats.cpp_operators.kernels.visible import (
    LIBRARIES,
    macro_names,
    meanings,
    scopes_of,
    starts_with_alias,
    visible_paths,
)
from shape_lsp.model.cpp.equality import QUALIFIED_NAME
from shape_lsp.model.kernels.wanted import Head
from shape_lsp.syntax.cpp.functions import template_parameters
from shape_lsp.syntax.cpp.tokens import UNKNOWN
from shape_lsp.workspace.sources import Sources

_BUILT_IN = frozenset(("const", "void", "bool", "int", "long", "unsigned", "float", "double", "int64_t", "size_t"))
_MAX_ALIAS_DEPTH = 6
_MAX_LENGTH = 500


def head_of(sources: Sources, declared: Declared, local_names: Collection[str] = ()) -> Head:
    """`local_names` are those of the block around a lambda or a cast."""
    function, path = declared.function, declared.document.path
    head = Head.of(function, {})
    of_class = sources.remembered(outline, path).class_parameters.get(declared.scope, ()) if declared.scope else ()
    own = template_parameters(function.before).union(of_class) - _BUILT_IN

    def plain(type_: str) -> str:
        type_ = re.sub(r"\[\[\w*\]\]$", "", type_).removeprefix("const " * ("[[" in type_ and "&" not in type_))
        if any(name in own or name in local_names for name in re.findall(r"(?<![\w:])\w+", type_)):
            return UNKNOWN
        if "long long" in type_ and _may_be_for_other_system(declared):
            return UNKNOWN
        return sources.remembered(_written_out, path, declared.scope, type_, 0)

    has_choice = _has_branches(declared)
    has_pack = any("." in each for each in head.types)
    is_open = head.is_open or has_choice or has_pack or _has_unknown_macro(sources, declared)
    # A word in capitals before a type is a macro that exports the function.
    result = UNKNOWN if has_choice else plain(re.sub(r"^[A-Z_][A-Z0-9_]+ (?=[\w:])", "", head.result))
    return head._replace(result=result, types=tuple(map(plain, head.types)), is_open=is_open)


def _has_unknown_macro(sources: Sources, declared: Declared) -> bool:
    """Whether a macro may stand for other parameters than those that are read."""
    function, path = declared.function, declared.document.path
    words = {token.text for token in function.listed}
    # Those of headers are not expanded.
    if "__VA_OPT__" in words or not words.isdisjoint(sources.remembered(macro_names, path)):
        return True
    macros = sources.remembered(header, path).macros
    used = {name for token in function.head for name in token.source.active}
    return any(len(macros.get(name, ())) > 1 or declared.document.count(f"ifndef {name}") for name in used)


def _has_branches(declared: Declared) -> bool:
    """Whether an `#else` gives other builds another head. Only that of the first branch is read."""
    start, end = declared.function.extent()
    return (
        re.search(r"#\s*+el", declared.document.text[start : declared.body.start if declared.body else end]) is not None
    )


def _may_be_for_other_system(declared: Declared) -> bool:
    """On Windows and macOS, `int64_t` is `long long`."""
    conditions = " ".join(each.directive for each in declared.function.branches)
    return declared.document.path.suffix == ".mm" or re.search("WIN|MSC|APPLE|linux", conditions) is not None


def _written_out(sources: Sources, path: Path, scope: Scope, type_: str, depth: int) -> str:
    def meaning(match: re.Match[str]) -> str:
        written = tuple(match[0].split("::"))
        if match[0] in _BUILT_IN or tuple(filter(None, written[:-1])) in LIBRARIES:
            return match[0]
        if written[-1] in sources.remembered(macro_names, path) or starts_with_alias(sources, path, written):
            return UNKNOWN
        found = _candidates(sources, path, scope, written)
        if not found:
            return match[0]
        if depth >= _MAX_ALIAS_DEPTH:
            return UNKNOWN
        first, *others = {sources.remembered(_written_out, path, *each, depth + 1) for each in found}
        # A `const` or `&` beside the alias of a reference does not mean what it would mean beside its text.
        is_merged = first.endswith(("&", "*")) and match[0] != type_
        # The namesake in PyTorch may be meant, through a `using` or a namespace around the function.
        has_namesake = parse_type(match[0]) is not None and not are_same(first, match[0])
        return UNKNOWN if others or is_merged or has_namesake else first

    expanded = re.sub(QUALIFIED_NAME, meaning, type_)
    return expanded if len(expanded) <= _MAX_LENGTH else UNKNOWN


def _candidates(sources: Sources, path: Path, scope: Scope, written: Scope) -> list[tuple[Scope, str]]:
    """The project's declarations that the name of a type may mean."""
    every = sources.remembered(meanings, path, written[-1])
    scopes = scopes_of(scope, written)
    found = next(filter(None, ([each for each in every if each[0] == at] for at in scopes)), [])
    if not every or written[1:] or (found and found[0][0] == scope):
        return found
    if found:
        # A base class or a `using namespace` may bring in a nearer one. Hardly so for a name such as `Tensor`.
        return found if parse_type(written[0]) else every
    used = {name for each in sources.remembered(visible_paths, path) for name in sources.remembered(_used, each)}
    return [each for each in every if not used.isdisjoint(each[0][-1:])]


def _used(sources: Sources, path: Path) -> list[str]:
    """The last part of each namespace after `using namespace`."""
    document = sources.read(path)
    return re.findall(r"using\s++namespace\s++(?:\w*+::)*+(\w++)", document.text) if document else []
