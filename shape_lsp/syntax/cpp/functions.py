"""Reads the head of a definition: what stands before a `{` outside all functions and classes."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from shape_lsp.syntax.cpp.sources import SourceToken
from shape_lsp.syntax.cpp.tokens import is_name
from shape_lsp.syntax.cpp.types import spell_type, top_level
from shape_lsp.text import Span

#: Names a namespace that other files cannot see into.
ANONYMOUS = "(anonymous)"
_NOT_FUNCTIONS = ("decltype", "noexcept", "requires", "alignas", "__attribute__", "operator")
_SPECIFIERS = ("static", "inline", "extern", "constexpr", "__host__", "__device__", "__global__", "__forceinline__")
#: After one of these, a parameter's last word is its type and not its name.
_BEFORE_TYPES = ("const", "volatile", "struct", "class", "enum", "typename")
_BUILT_IN_WORDS = ("const", "bool", "char", "short", "int", "long", "float", "double", "signed", "unsigned")


class Parameter(NamedTuple):
    #: As `spell_type` writes it.
    type: str
    #: Empty if it has none.
    name: str
    #: The type and the name in the file, without a default.
    span: Span


class Function(NamedTuple):
    """The head of a function's definition. Its types are read when they are asked for."""

    #: The namespaces around it, then the qualifiers of its name.
    scope: tuple[str, ...]
    name: SourceToken
    #: The class or namespace that is written just before the name.
    qualifier: SourceToken | None
    #: The tokens before the qualified name, between the parentheses, and after them.
    before: list[str]
    listed: list[SourceToken]
    after: list[str]

    @property
    def is_local(self) -> bool:
        """Whether other files cannot link to it."""
        return "static" in self.before or ANONYMOUS in self.scope

    def result(self) -> str:
        """The type that it returns. Empty for a constructor."""
        if "->" in self.after:
            return spell_type([*takewhile("requires".__ne__, self.after[self.after.index("->") + 1 :])])
        # The type follows any `template <...>`, attribute or use of a macro.
        start, in_template = 0, False
        for index, word in top_level(self.before):
            if word in (")", "]") or (word == ">" and in_template):
                start = index + 1
            in_template = word == "template" or (in_template and word == "<")
        words = [word for word in self.before[start:] if word not in _SPECIFIERS]
        return spell_type([word for word in words if not _is_attribute_macro(word)] or words[-1:])

    def parameters(self) -> list[Parameter]:
        found = []
        for type_, name, first, last in _parameters(tuple([token.text for token in self.listed])):
            ends = self.listed[first].locate(), self.listed[last].locate()
            found.append(Parameter(type_, name, Span(min(ends).start, max(ends).end)))
        return found

    def parameter_types(self) -> tuple[str, ...]:
        """Cheaper than `parameters`, since it finds no places."""
        return _types(tuple([token.text for token in self.listed]))


def opened_namespaces(words: Sequence[str]) -> tuple[str, ...] | None:
    """What the brace adds to the names inside it, or None if it opens no namespace."""
    if words and words[-1] == "extern":  # `extern "C"`, without its string.
        return ()
    if "namespace" not in words:
        return None
    index = words.index("namespace")
    if index and words[index - 1] == "inline":
        return ()
    return tuple(word for word in words[index + 1 :] if word != "::") or (ANONYMOUS,)


def defined_function(head: list[SourceToken], words: list[str], namespaces: tuple[str, ...]) -> Function | None:
    """`words` are the texts of the head. None for any other head, and for an operator or a destructor."""
    parentheses = _parameter_list(words)
    if parentheses is None:
        return None
    opening, closing = parentheses
    # The name is at `index`, and its qualifiers start at `first`.
    index = first = opening - 1
    while first >= 2 and words[first - 1] == "::":
        first -= 2
    if first and words[first - 1] == "~":
        return None
    scope, qualifier = (*namespaces, *words[first:index:2]), head[index - 2] if first < index else None
    return Function(scope, head[index], qualifier, words[:first], head[opening + 1 : closing], words[closing + 1 :])


def _parameter_list(words: Sequence[str]) -> tuple[int, int] | None:
    """The last parentheses that follow a function's name. Before it may stand uses of macros, with no `;`."""
    found, opening, depth = None, 0, 0
    for index, word in enumerate(words):
        if word == "(":
            if not depth:
                opening = index
            depth += 1
        elif word == ")" and depth:
            depth -= 1
            name = words[opening - 1]
            if not depth and opening and is_name(name) and not name.isupper() and name not in _NOT_FUNCTIONS:
                found = opening, index
        elif not depth and word == ":":  # Initializers or base classes follow.
            break
        elif not depth and word in ("struct", "class", "enum", "union", "="):
            found = None
    return found


@lru_cache(maxsize=1024)
def _types(words: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(type_ for type_, *_ in _parameters(words))


def _parameters(words: tuple[str, ...]) -> Iterator[tuple[str, str, int, int]]:
    """The type and the name of each, and the indices of its first and last token before any default."""
    if words in ((), ("void",)):
        return
    commas = [index for index, word in top_level(words) if word == ","]
    for comma, end in pairwise([-1, *commas, len(words)]):
        group = words[comma + 1 : end]
        written = group[: group.index("=")] if "=" in group else group
        if parameter := _type_and_name(written):
            yield *parameter, comma + 1, comma + len(written)


# Kernels have the same few parameters over and over.
@lru_cache(maxsize=4096)
def _type_and_name(written: tuple[str, ...]) -> tuple[str, str] | None:
    words = [word for word in written if not _is_attribute_macro(word)] or list(written)
    if words[:2] == ["[", "["] and "]" in words:  # `[[maybe_unused]]`
        del words[: words.index("]") + 2]
    if not words:
        return None
    last = (words.index("[") if "[" in words[1:] else len(words)) - 1
    has_type = any(word not in _BEFORE_TYPES for word in words[:last]) and words[last - 1] != "::"
    name = words.pop(last) if has_type and is_name(words[last]) and words[last] not in _BUILT_IN_WORDS else ""
    return sys.intern(spell_type(words)), name


def _is_attribute_macro(word: str) -> bool:
    """Such as `TORCH_API` or `C10_UNUSED`. Other words in capitals, such as `T` or `N`, are types and names."""
    return word.startswith(("C10_", "TORCH_", "__restrict")) or word.endswith("_API")
