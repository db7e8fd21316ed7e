"""Reads the head of a definition: what stands before a `{` outside all functions and classes."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from shape_lsp.syntax.cpp.directives import Branch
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
    #: Where it ends, after any default.
    end: int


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
    #: All its tokens.
    head: list[SourceToken]
    #: The `#if` branches that it stands in.
    branches: tuple[Branch, ...]

    @property
    def is_local(self) -> bool:
        """Whether other files cannot link to it."""
        return "static" in self.before or ANONYMOUS in self.scope

    @property
    def is_from_macro(self) -> bool:
        """Whether a macro writes some of its parameter list."""
        return any(token.source.origins for token in self._with_parentheses())

    @property
    def has_directive(self) -> bool:
        """Whether a line among its parameters starts with `#`."""
        first, *_, last = self._with_parentheses()
        listed = first.source.text[first.start : last.start] if first.source is last.source else ""
        return "#" in listed and re.search(r"(?m)^[ \t]*#", listed) is not None

    def specifiers(self) -> tuple[str, ...]:
        """Those that tell how it links, `noexcept`, and `const` if it returns a constant value."""
        found: list[str] = [word for word in ("static", "inline", "constexpr", "template") if word in self.before]
        if "noexcept" in self.after and "(" not in self.after:
            found.append("noexcept")
        if "const" in self.before or "const" in self.after:
            outer = [word for _, word in top_level([self.head[index].text for index in self._result_indices()])]
            if "const" in outer and "&" not in outer and "*" not in outer:
                found.append("const")
        return tuple(found)

    def extent(self) -> Span:
        """The whole head."""
        return _covering(self.head[0], self.head[-1])

    def span_of(self, word: str) -> Span:
        """Where one of its specifiers stands."""
        return next(token for token in reversed(self.head) if token.text == word).locate()

    def parentheses(self) -> tuple[Span, Span]:
        first, *_, last = self._with_parentheses()
        return first.locate(), last.locate()

    def result(self) -> str:
        """The type that it returns. Empty for a constructor."""
        return _spelled(tuple([self.head[index].text for index in self._result_indices()]))

    def result_span(self) -> Span | None:
        """None if it has no result, or a macro writes it."""
        tokens = [self.head[index] for index in self._result_indices()]
        return _covering(tokens[0], tokens[-1]) if tokens and not any(each.source.origins for each in tokens) else None

    def _with_parentheses(self) -> list[SourceToken]:
        end = len(self.head) - len(self.after)
        return self.head[end - len(self.listed) - 2 : end]

    def _result_indices(self) -> Sequence[int]:
        if "->" in self.after:
            arrow = self.after.index("->") + 1
            start = len(self.head) - len(self.after) + arrow
            return range(start, start + len([*takewhile("requires".__ne__, self.after[arrow:])]))
        # The type follows any `template <...>`, attribute or use of a macro.
        start, in_template = 0, False
        for index, word in top_level(self.before):
            if word in (")", "]") or (word == ">" and in_template):
                start = index + 1
            in_template = word == "template" or (in_template and word == "<")
        indices = [index for index in range(start, len(self.before)) if self.before[index] not in _SPECIFIERS]
        return [index for index in indices if not _is_attribute_macro(self.before[index])] or indices[-1:]

    def parameters(self) -> list[Parameter]:
        found = []
        for type_, name, first, last, end in _parameters(tuple([token.text for token in self.listed])):
            span = _covering(self.listed[first], self.listed[last])
            # A default may be a literal, which is no token of a head. So it is found from the mark after it.
            following = self._with_parentheses()[end + 1]
            if end > last + 1 and not self.is_from_macro:
                end = len(following.source.text[: following.start].rstrip())
            else:
                end = span.end
            found.append(Parameter(type_, name, span, end))
        return found

    def parameter_list(self) -> tuple[tuple[str, ...], tuple[str, ...], tuple[int, ...]]:
        """The types, the names, and the indices of the parameters that have a default."""
        return _listed(tuple([token.text for token in self.listed]))


def _covering(one: SourceToken, other: SourceToken) -> Span:
    ends = one.locate(), other.locate()
    return Span(min(ends).start, max(ends).end)


_spelled = lru_cache(maxsize=1024)(spell_type)


def opened_namespaces(words: Sequence[str]) -> tuple[str, ...] | None:
    """What the brace adds to the names inside it, or None if it opens no namespace."""
    if words and words[-1] == "extern":  # `extern "C"`, without its string.
        return ()
    if "namespace" not in words:
        return None
    index = words.index("namespace")
    if index and words[index - 1] == "inline":
        return ()
    # An attribute may stand on either side of the name, and `a::inline b` adds only `a`.
    outer = takewhile("inline".__ne__, (word for _, word in top_level(words[index + 1 :])))
    return tuple(word for word in outer if is_name(word) and word != "__attribute__") or (ANONYMOUS,)


def template_parameters(words: Sequence[str]) -> set[str]:
    """The names that the `template <...>` of a head declares, and perhaps those of some types around them."""
    if "template" not in words:
        return set()
    last = len(words) - words[::-1].index("template")
    end = next((last + index for index, word in top_level(words[last:]) if word == ">"), len(words))
    pairs = pairwise(words[words.index("template") : end + 1])
    return {name for name, mark in pairs if is_name(name) and mark in (",", ">", "=")}


def declared_type(words: Sequence[str]) -> str | None:
    """The name of the class or the enum that a head declares."""
    outer = list(takewhile(":".__ne__, (word for _, word in top_level(words))))
    keywords = [index for index, word in enumerate(outer) if word in ("struct", "class", "union", "enum")]
    if not keywords or "=" in outer or _parameter_list(outer):
        return None
    names = [word for word in outer[keywords[-1] + 1 :] if is_name(word) and word not in ("final", *_NOT_FUNCTIONS)]
    return names[-1] if names else None


def defined_function(
    head: list[SourceToken], words: list[str], namespaces: tuple[str, ...], branches: tuple[Branch, ...] = ()
) -> Function | None:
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
    return Function(
        scope, head[index], qualifier, words[:first], head[opening + 1 : closing], words[closing + 1 :], head, branches
    )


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
def _listed(words: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...], tuple[int, ...]]:
    found = list(_parameters(words))
    defaults = tuple(index for index, (*_, last, end) in enumerate(found) if end > last + 1)
    return tuple(each[0] for each in found), tuple(each[1] for each in found), defaults


def _parameters(words: tuple[str, ...]) -> Iterator[tuple[str, str, int, int, int]]:
    """The type and the name of each, the indices of its first and last token before any default, and its end."""
    if words in ((), ("void",)):
        return
    for comma, end in pairwise([-1, *_separators(words), len(words)]):
        group = words[comma + 1 : end]
        written = group[: group.index("=")] if "=" in group else group
        if parameter := _type_and_name(written):
            yield *parameter, comma + 1, comma + len(written), end


def _separators(words: tuple[str, ...]) -> list[int]:
    """The commas between parameters. In a default, `<` and `>` may be operators, as in `1 << 20`."""
    depth = 0
    #: The commas outside all `<`, and those after each open one. Its `>` shows that they separate template arguments.
    commas: list[list[int]] = [[]]
    for index, word in enumerate(words):
        if word in ("(", "[", "{"):
            depth += 1
        elif word in (")", "]", "}"):
            depth = max(depth - 1, 0)
        elif depth:
            continue
        elif word == "<" and is_name(words[index - 1]) and words[index + 1 : index + 2] not in (("<",), ("=",)):
            commas.append([])
        elif word == ">" and len(commas) > 1:
            commas.pop()
        elif word == ",":
            commas[-1].append(index)
    return [index for each in commas for index in each]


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
