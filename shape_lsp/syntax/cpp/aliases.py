"""Reads the declarations that give a type another name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from shape_lsp.syntax.cpp.tokens import UNKNOWN, is_name
from shape_lsp.syntax.cpp.types import spell_type, top_level


class Alias(NamedTuple):
    """A `using` or a `typedef` outside all functions and classes."""

    name: str
    #: `UNKNOWN` for a template, and for a constant value.
    type: str


def declared_alias(words: Sequence[str]) -> Alias | None:
    """`words` are those of a declaration, without its `;`."""
    if len(words) < 3 or "namespace" in words:
        return None
    if words[0] == "typedef":
        return Alias(words[-1], _aliased(words[1:-1])) if is_name(words[-1]) else None
    if "using" not in words[:-2]:
        return None
    name, *rest = words[words.index("using") + 1 :]
    if rest[0] != "=":
        return Alias(rest[-1], spell_type([name, *rest]))
    return Alias(name, UNKNOWN if "template" in words else _aliased(rest[1:]))


def _aliased(words: Sequence[str]) -> str:
    """`spell_type` drops a value's `const`, which counts again once an `&` follows the alias."""
    outer = [word for _, word in top_level(words)]
    return UNKNOWN if "const" in outer and "&" not in outer and "*" not in outer else spell_type(words)


def remember(aliases: dict[str, str], alias: Alias) -> None:
    """A name that stands for two types, in two namespaces or `#if` branches, may be either."""
    if aliases.setdefault(alias.name, alias.type) != alias.type:
        aliases[alias.name] = UNKNOWN
