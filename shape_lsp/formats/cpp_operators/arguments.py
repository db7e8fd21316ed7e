"""What the arguments of `def` and `impl` mean: strings, dispatch keys, kernels and tags."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from shape_lsp.formats.cpp_operators.blocks import Tokens, split_arguments
from shape_lsp.model.custom_operators import UNKNOWN
from shape_lsp.syntax.cpp.expansion import PlacedToken
from shape_lsp.syntax.cpp.strings import literal_at
from shape_lsp.syntax.cpp.tokens import is_name
from shape_lsp.syntax.source_string import SourceString
from shape_lsp.text import Span

SELECTIVE = ("TORCH_SELECTIVE_SCHEMA", "TORCH_SELECTIVE_NAME")
_STRING_WRAPPERS = (*SELECTIVE, "schema", "string", "parseSchema", "")
_KERNEL_WRAPPERS = ("TORCH_FN", "TORCH_BOX")
_MAX_WRAPPERS = 5
_TORCH_NAMESPACES = ("torch", "at", "c10", "headeronly")


class Text(NamedTuple):
    """A schema or a name. What is unknown of it stands in braces."""

    string: SourceString
    is_known: bool
    #: The `TORCH_SELECTIVE_` macro around it.
    selective: PlacedToken | None
    #: Its parser is told to take an unknown type for a type variable.
    allows_type_variables: bool


class Key(NamedTuple):
    """A dispatch key as it is given to one call."""

    #: `CUDA`, also for `torch::kCUDA`. None if it is a variable or a call.
    name: str | None
    token: PlacedToken
    #: It is written as a device, which stands for that device's key.
    is_device: bool = False


def is_literal(token: PlacedToken) -> bool:
    return token.text.startswith(('"', 'R"'))


def as_call(tokens: Tokens) -> tuple[PlacedToken | None, list[Tokens]] | None:
    """For `a::f(x, y)`: `f` and its arguments. For `(x)` there is no name. None for any other expression."""
    opening = next((at for at, each in enumerate(tokens) if each.text != "::" and not is_name(each.text)), None)
    if opening is None or tokens[opening].text != "(":
        return None
    arguments, after, is_closed = split_arguments(tokens, opening)
    return (tokens[opening - 1] if opening else None, arguments) if is_closed and after == len(tokens) else None


def _is_in_other_namespace(tokens: Tokens, index: int) -> bool:
    """Whether a name that PyTorch has too is written as the project's own: `my::Tag`."""
    qualifier = tokens[index - 2].text if index >= 2 and tokens[index - 1].text == "::" else "torch"
    return is_name(qualifier) and qualifier not in _TORCH_NAMESPACES


def text_of(tokens: Tokens, source: str, constants: Mapping[str, Tokens]) -> Text:
    selective, allows_type_variables = None, False
    for _ in range(_MAX_WRAPPERS):
        if len(tokens) > 4 and "".join(each.text for each in tokens[-4:]) in (".c_str()", ".data()"):
            tokens = tokens[:-4]
        name, arguments = as_call(tokens) or (None, [])
        if not (arguments and arguments[0]) or (name.text if name else "") not in _STRING_WRAPPERS:
            break
        # A project's own `schema` may build anything, and `std::string` may take a part.
        if name and name.text == "schema" and "torch" not in (tokens[0].text, tokens[1].text):
            break
        if name and name.text == "string" and len(arguments) > 1:
            break
        last = [each.text for each in arguments[-1]]
        allows_type_variables |= last == ["true"] or bool(name and name.text == "parseSchema" and last != ["false"])
        tokens, selective = arguments[0], name if name and name.text in SELECTIVE else selective
    if len(tokens) == 1:
        tokens = _in_place_of(tokens[0], constants.get(tokens[0].text, [])) or tokens
    # A whole schema is checked where it is written. A name stays where it is used, as it may be used many times.
    if all(each.defined_at for each in tokens) and any("(" in each.text for each in tokens):
        tokens = [each._replace(span=each.defined_at or each.span, is_written=True) for each in tokens]
    pieces = []
    is_known = True
    for token in tokens:
        # What follows an `#if` inside a string differs between builds.
        if not is_literal(token) or token.branches != tokens[0].branches:
            pieces.append(SourceString.standing_for(UNKNOWN, source, token.span))
            is_known = False
            break
        pieces.append(_piece(token, source))
        is_known &= token.is_known
    return Text(SourceString.joined(pieces), is_known, selective, allows_type_variables)


def _in_place_of(name: PlacedToken, literals: Tokens) -> Tokens:
    """A constant's literals, as if it were a macro."""
    return [
        name._replace(
            text=each.text,
            is_written=False,
            is_known=each.is_known,
            branches=each.branches,
            defined_at=each.span if each.is_written else None,
        )
        for each in literals
    ]


def _piece(token: PlacedToken, source: str) -> SourceString:
    if token.is_written and token.span.of(source) == token.text:
        return literal_at(source, token.span.start)
    value = literal_at(token.text, 0).value
    if not token.is_written or token.span.of(source) != value:
        return SourceString.standing_for(value, source, token.span)
    return SourceString(value, source, token.span, partial(_each_character, token.span))


def _each_character(span: Span) -> list[Span]:
    return [Span(at, at + 1) for at in range(*span)]


def key_of(tokens: Tokens) -> Key:
    last = tokens[-1]
    words = [each.text for each in tokens if each.text != "::"]
    if not all(re.fullmatch(r"\w+", each) for each in words) or not words:
        return Key(None, last)
    if words[-2:-1] in (["DispatchKey"], ["DeviceType"]) and not _is_in_other_namespace(tokens, len(tokens) - 3):
        return Key(last.text, last, words[-2] == "DeviceType")
    if re.fullmatch(r"k[A-Z]\w*", last.text) and words[:-1] in (["torch"], ["at"], ["c10"]):
        return Key(last.text[1:], last, True)
    # Without a namespace, it may be the project's own constant.
    return Key(last.text[1:], last, True) if words in (["kCPU"], ["kCUDA"], ["kMeta"]) else Key(None, last)


def without_dispatch(kernel: Tokens) -> tuple[Key | None, Tokens]:
    """The two parts of `torch::dispatch(key, kernel)`."""
    name, arguments = as_call(kernel) or (None, [])
    if (
        name
        and name.text == "dispatch"
        and len(arguments) == 2
        and all(arguments)
        and not _is_in_other_namespace(kernel, kernel.index(name))
    ):
        return key_of(arguments[0]), arguments[1]
    return None, kernel


def may_have_key(kernel: Tokens) -> bool:
    """Whether a kernel is made by a call that we do not know, which could be given a dispatch key too."""
    name, _ = as_call(kernel) or (None, [])
    return name is not None and name.text not in _KERNEL_WRAPPERS and not name.text.startswith("make")


def kernel_name(kernel: Tokens) -> PlacedToken | None:
    """`f` in `f`, `&ns::f<1>`, `TORCH_FN(f)` and `static_cast<T>(&f)`."""
    for _ in range(_MAX_WRAPPERS):
        words = [each.text for each in kernel]
        if words[:1] == ["static_cast"] and words[-1] == ")" and "(" in words:
            kernel = kernel[len(words) - words[::-1].index("(") : -1]
        elif words[:1] == ["&"]:
            kernel = kernel[1:]
        elif (call := as_call(kernel)) and len(call[1]) == 1 and (not call[0] or call[0].text in _KERNEL_WRAPPERS):
            kernel = call[1][0]
        else:
            path = kernel[: words.index("<")] if "<" in words and words[-1] == ">" else kernel
            return path[-1] if path and all(each.text == "::" or is_name(each.text) for each in path) else None
    return None


def is_tag_list(tokens: Tokens, source: str, has_schema: bool) -> bool:
    """Whether the second argument of `def` gives tags rather than a kernel, which a bare name needs."""
    words = [each.text for each in tokens]
    if words[:1] == ["{"] or not has_schema:
        return words[:1] == ["{"]
    if len(words) == 1:
        return bool(re.search(r"(?i:(?:^|_)tags?(?:$|_))|Tags?$", words[0])) or words[0] in _tag_variables(source)
    return "Tag" in words and words[0] not in ("[", "&", *_KERNEL_WRAPPERS)


@lru_cache(maxsize=1)
def _tag_variables(source: str) -> frozenset[str]:
    return frozenset(re.findall(r"Tag\b[\s\d,>&]{1,20}+(\w++)", source))


def tags_in(tokens: Tokens) -> Tokens:
    """The names after `Tag::`."""
    starts = (at for at in range(len(tokens) - 2) if (tokens[at].text, tokens[at + 1].text) == ("Tag", "::"))
    return [tokens[at + 2] for at in starts if tokens[at + 2].is_known and not _is_in_other_namespace(tokens, at)]
