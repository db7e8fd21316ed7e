"""`TORCH_LIBRARY` blocks and the calls in them, read from expanded tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from shape_lsp.formats.cpp_operators.finding import BLOCK_WORD, OPENER, Stretch
from shape_lsp.model.custom_operators import UNKNOWN
from shape_lsp.syntax.cpp.directives import Branch, exclude_each_other
from shape_lsp.syntax.cpp.expansion import PlacedToken, looks_like_macro
from shape_lsp.syntax.cpp.tokens import is_name
from shape_lsp.text import Span

Tokens = list[PlacedToken]
#: Where a block starts, and the index of a token in it. A place would not do, as those of a macro share one.
Guard = tuple[int, int]
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_CONDITIONS = frozenset(("if", "else", "for", "while", "do", "switch", "try", "catch", "?", "&"))
_LONGEST_TEMPLATE = 30
#: These stand before a name that they do not declare.
_NOT_TYPES = ("return", "else", "do", "case", "new", "const")
_STATEMENT_ENDS = (";", "{", "}", ")", "else")
#: How the names start of PyTorch's macros that register nothing.
_CHECKING_MACROS = ("TORCH_CHECK", "TORCH_WARN", "TORCH_INTERNAL_", "C10_", "STD_TORCH_")


class Kind(Enum):
    LIBRARY = "TORCH_LIBRARY"
    FRAGMENT = "TORCH_LIBRARY_FRAGMENT"
    IMPL = "TORCH_LIBRARY_IMPL"
    #: A function that takes a `torch::Library&`, and is not called from exactly one kind of block in its file.
    #: Or the block of a macro that we cannot see.
    UNKNOWN = ""


class Call(NamedTuple):
    """`m.def(...)`, `m.impl(...)` or another method of a block's library."""

    method: PlacedToken
    #: One that is still to be typed is empty.
    arguments: list[Tokens]
    #: From the library's variable, or the dot of a chained call, to the closing parenthesis or to where it breaks off.
    span: Span
    is_closed: bool
    #: Tells apart the `if`, loop or inner braces that it stands in. None if it runs whenever its block does.
    guard: Guard | None


class Block:
    def __init__(self, opener: PlacedToken, scope: tuple[str, ...]) -> None:
        #: The name of PyTorch's macro, or of the function that takes a library.
        self.opener = opener
        #: The C++ namespaces around it, outermost first, without the unnamed ones.
        self.scope = scope
        self.is_stable = opener.text.startswith("STABLE_")
        is_torch_macro = re.fullmatch(OPENER, opener.text) is not None
        #: It is made by a wrapper whose `#define` is not in the project, or differs between builds.
        self.is_unknown_macro = not is_torch_macro and _is_wrapper(opener)
        self.is_function = not (is_torch_macro or self.is_unknown_macro)
        self.kind = Kind(opener.text.removeprefix("STABLE_")) if is_torch_macro else Kind.UNKNOWN
        #: What stands between the parentheses of its head.
        self.arguments: list[Tokens] = []
        self.namespace = UNKNOWN
        #: Empty unless it is an `_IMPL` block, and None if it is unknown.
        self.key: str | None = None
        #: The name of its library: `m`.
        self.variable = ""
        #: From its head to its closing brace, or to where it breaks off.
        self.span = opener.span
        self.has_body = False
        self.calls: list[Call] = []
        #: The functions and unknown macros that may use its library. Empty text stands for any other such code.
        self.handed_to: list[PlacedToken] = []
        #: The variables, types and namespaces that it may declare, which hide those outside it.
        self.local_names: set[str] = set()
        #: It has an `if` or a `switch`, so a call with a guard may never run.
        self.has_choice = False

    @property
    def branches(self) -> tuple[Branch, ...]:
        return self.opener.branches

    @property
    def has_head(self) -> bool:
        """Whether it is made by one of PyTorch's macros, whose arguments are typed to their end."""
        return self.has_body and not (self.is_function or self.is_unknown_macro)

    @property
    def may_define(self) -> bool:
        return self.kind is not Kind.IMPL


def blocks_in(stretch: Stretch) -> Iterator[Block]:
    tokens = stretch.tokens
    starts = [at for at, each in enumerate(tokens) if BLOCK_WORD in each.text and re.fullmatch(OPENER, each.text)]
    if tokens and 0 not in starts and (_is_wrapper(tokens[0]) or "Library" in [each.text for each in tokens[2:6]]):
        starts.insert(0, 0)
    previous = None
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        block = Block(tokens[start], stretch.scope)
        own = tokens[start:end]
        if len(own) < 2 or own[1].text != "(":
            continue
        arguments, after, _ = split_arguments(own, 1)
        block.arguments = _of_every_build(arguments, block.branches)
        _read_head(block)
        if block.is_function:
            block.local_names = {own[at].text for at in range(2, after) if _is_declared(own, at)} - {block.variable}
        block.has_body = after < len(own) and own[after].text == "{"
        is_closed = block.has_body and _read_body(block, own, after + 1)
        reached = own[-1].span.end if is_closed else tokens[end].span.start if end < len(tokens) else stretch.end
        block.span = Span(block.opener.span.start, max(reached, *(each.span.end for each in own)))
        if previous and exclude_each_other(previous.branches, block.branches):
            _share_body(previous, block)
        previous = None if is_closed else block
        yield block


def _is_wrapper(token: PlacedToken) -> bool:
    return not token.is_known or re.match(rf"(?!MAKE_)(?:\w*_)?{BLOCK_WORD}", token.text) is not None


def split_arguments(tokens: Tokens, opening: int, variable: str = "") -> tuple[list[Tokens], int, bool]:
    """The arguments after an opening bracket, the index after them, and whether their bracket is closed."""
    arguments: list[Tokens] = [[]]
    depth = braces = angles = 0
    for index in range(opening + 1, len(tokens)):
        word = tokens[index].text
        depth += _NESTING.get(word, 0)
        braces += (word == "{") - (word == "}")
        if depth < 0 and _NESTING[word] and (word == "}") == (tokens[opening].text == "{"):
            return arguments if arguments != [[]] else [], index + 1, True
        starts_call = word == variable and not depth and _text_at(tokens, index + 1) == "."
        if depth < 0 or (word == ";" and braces <= 0) or starts_call:
            return arguments, index, False
        if not depth:
            angles = max(angles + (word == "<") - (word == ">"), 0)
        if word == "," and not depth and not angles:
            arguments.append([])
        else:
            arguments[-1].append(tokens[index])
    return arguments, len(tokens), False


def _of_every_build(arguments: list[Tokens], branches: tuple[Branch, ...]) -> list[Tokens]:
    """The arguments that the branches of an `#if` give in place of each other become one unknown argument."""
    varying = [at for at, tokens in enumerate(arguments) if any(each.branches != branches for each in tokens)]
    if len(varying) < 2:
        return arguments
    first, last = varying[0], varying[-1]
    unknown = arguments[first][0]._replace(text=UNKNOWN, is_known=False, is_written=False)
    return [*arguments[:first], [unknown], *arguments[last + 1 :]]


def _is_declared(tokens: Tokens, index: int) -> bool:
    """Whether a name follows a type, `using` or `namespace`, as it does where it is declared."""
    first, before, word, after = (_text_at(tokens, index + step) for step in (-2, -1, 0, 1))
    if not is_name(word) or after == "::" or (first, before) == ("using", "namespace"):
        return False
    if before in ("&", "*"):
        return first not in ("[", ",", "=") and (first, before) != ("(", "&")
    return before == ">" or (is_name(before) and before not in _NOT_TYPES)


def _text_at(tokens: Tokens, index: int) -> str:
    return tokens[index].text if 0 <= index < len(tokens) else ""


def _read_head(block: Block) -> None:
    arguments = block.arguments
    if block.is_function or block.is_unknown_macro:
        library = arguments[0 if block.is_function else -1] if arguments else []
        block.variable = library[-1].text if library else ""
        return
    block.namespace = _namespace(arguments[0]) if arguments else UNKNOWN
    block.variable = arguments[-1][-1].text if len(arguments) > 1 and arguments[-1] else ""
    if block.kind is not Kind.IMPL:
        block.key = ""
    elif len(arguments) == 3 and len(key := arguments[1]) == 1 and key[0].is_known and is_name(key[0].text):
        block.key = key[0].text


def _namespace(tokens: Tokens) -> str:
    if len(tokens) != 1:
        return UNKNOWN
    text = tokens[0].text
    if looks_like_macro(text) or re.fullmatch(r"[A-Z]{2,}", text):
        return f"{{{text}}}"
    name = text.strip('"')  # Quotes are a mistake of their own.
    return name if re.fullmatch(r"[\w{}]+", name) else UNKNOWN


def _share_body(first: Block, second: Block) -> None:
    """Two heads in the branches of an `#if` have one body, of which only what they agree on is known."""
    if first.kind is not second.kind and Kind.IMPL in (first.kind, second.kind):
        second.kind = Kind.UNKNOWN
    if first.namespace != second.namespace:
        second.namespace = UNKNOWN
    if first.key != second.key:
        second.key = None
    second.is_stable &= first.is_stable


def _read_body(block: Block, tokens: Tokens, index: int) -> bool:
    """Returns whether the body is closed."""
    braces: list[Guard] = []
    parentheses = 0
    condition: Guard | None = None
    while index < len(tokens):
        token, before = tokens[index], tokens[index - 1].text
        word, here = token.text, (block.opener.span.start, index)
        is_library = word == block.variable and before not in (".", "->", "::")
        if _text_at(tokens, index + 1) != "." and _is_declared(tokens, index):
            block.local_names.add(word)
        if is_library and word in block.local_names:
            block.handed_to.append(token._replace(text=""))
        elif is_library:
            guard = condition if condition is not None else braces[-1] if braces else None
            if (after := _read_calls(block, tokens, index, guard)) > index:
                index = after
                continue
            callee = _callee(tokens, index - 2) if before == "(" else token._replace(text="")
            if before != ")" and _text_at(tokens, index + 1) != ".":  # The first is `(void)m`.
                block.handed_to.append(callee)
        elif word == "}" and not braces:
            return True
        elif word in ("{", "}") or (word == ";" and not parentheses):
            braces[len(braces) - (word == "}") :] = [here] if word == "{" else []
            condition = None
        elif word in ("(", ")"):
            parentheses = max(parentheses + _NESTING[word], 0)
        elif word in ("case", "default") and braces:
            braces[-1] = here
        elif word in _CONDITIONS:
            condition = here
            block.has_choice |= word in ("if", "switch")
        elif not token.is_known or (before in _STATEMENT_ENDS and _may_be_our_macro(word)):
            block.handed_to.append(token)
        index += 1
    return False


def _callee(tokens: Tokens, index: int) -> PlacedToken:
    """The name of a function, with its innermost qualifier."""
    name = tokens[index]
    is_qualified = _text_at(tokens, index - 1) == "::" and is_name(tokens[index - 2].text)
    return name._replace(text=f"{tokens[index - 2].text}::{name.text}") if is_qualified else name


def _may_be_our_macro(word: str) -> bool:
    return looks_like_macro(word) and not word.startswith(_CHECKING_MACROS)


def _read_calls(block: Block, tokens: Tokens, index: int, guard: Guard | None) -> int:
    """Reads a chain of calls from the library's variable on, and returns the index after it."""
    start, dot = index, index + 1
    while _text_at(tokens, dot) == "." and (opening := _opening_after(tokens, dot + 1)):
        arguments, after, is_closed = split_arguments(tokens, opening, block.variable)
        spans = [each.span for each in tokens[start:after]]
        span = Span(min(spans).start, max(each.end for each in spans))
        arguments = _of_every_build(arguments, tokens[dot + 1].branches)
        block.calls.append(Call(tokens[dot + 1], arguments, span, is_closed, guard))
        index = start = dot = after
        if block.calls[-1].method.text == "class_":  # The rest of the chain is the class's.
            break
    return index


def _opening_after(tokens: Tokens, method: int) -> int | None:
    """The parenthesis of `def(` or `class_<T>(`."""
    words = [each.text for each in tokens[method + 1 : method + _LONGEST_TEMPLATE]]
    if words[:1] not in (["("], ["<"]) or "(" not in words:
        return None
    return method + 1 + words.index("(")
