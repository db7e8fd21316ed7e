"""The expression that an `impl` is given as its kernel."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.formats.cpp_operators.arguments import as_call
from shape_lsp.formats.cpp_operators.blocks import Tokens, split_arguments
from shape_lsp.formats.cpp_operators.kernels.outline import Declared, Scope
from shape_lsp.syntax.cpp.functions import defined_function
from shape_lsp.syntax.cpp.sources import Origin, Source, SourceToken
from shape_lsp.syntax.cpp.tokens import is_name
from shape_lsp.syntax.cpp.types import top_level
from shape_lsp.text import Document, Span

LAMBDA = "lambda"
_WRAPPERS = ("TORCH_FN", "TORCH_BOX", "CppFunction", "makeFromUnboxedFunction")
_MAX_WRAPPERS = 8


class Expression(NamedTuple):
    #: The function's name after its qualifiers, without template arguments. An empty first part is a leading `::`.
    #: Empty for a lambda.
    path: Scope
    #: The name, or the lambda.
    tokens: Tokens
    has_box: bool
    #: The parameter list of the function type that it is cast to, without parentheses. None if that is an alias.
    cast: Tokens | None
    has_cast: bool


def read_expression(tokens: Tokens) -> Expression | None:
    """None for a kernel that is boxed by hand, or made by code that we do not know."""
    has_box, cast = False, None
    for _ in range(_MAX_WRAPPERS):
        words = [each.text for each in tokens]
        if not words or not all(each.is_known for each in tokens):
            return None
        call = as_call(tokens)
        if words[0] in ("&", "+"):
            tokens = tokens[1:]
        elif call and len(call[1]) == 1 and (not call[0] or call[0].text in _WRAPPERS):
            has_box |= words[0] == "TORCH_BOX"
            tokens = call[1][0]
        elif words[0] in ("static_cast", "("):
            ends = [index for index, word in top_level(words) if word in (">", ")")]
            if not ends:
                return None
            cast, tokens = tokens[: ends[0]], tokens[ends[0] + 1 :]
        else:
            path = () if words[0] == "[" else _path(words)
            return None if path is None else Expression(path, tokens, has_box, _listed(cast or []), cast is not None)
    return None


def _path(words: list[str]) -> Scope | None:
    outer = [word for _, word in top_level(words) if word not in ("<", ">")]
    parts = tuple(" ".join(outer).replace(" :: ", "::").removeprefix(":: ").split("::"))
    if not all(part and " " not in part and is_name(part) for part in parts):
        return None
    return ("", *parts) if words[0] == "::" else parts


def _listed(cast: Tokens) -> Tokens | None:
    words = [each.text for each in cast]
    pointers = [index for index in range(len(words)) if words[index : index + 4] == ["(", "*", ")", "("]]
    return cast[pointers[0] + 4 : -1] if pointers and words[-1] == ")" else None


def as_function(document: Document, scope: Scope, start: Span, head: Tokens, body: Span | None) -> Declared | None:
    """`head` starts with a parameter list. The function's name stands at `start`."""
    file = Source(document.text)

    def standing_for(text: str, span: Span) -> SourceToken:
        return SourceToken(text, 0, Source(text, (Origin(text, span),)))

    tokens = [standing_for("auto", start), standing_for(LAMBDA, start)] + [
        SourceToken(each.text, each.span.start, file) if each.is_written else standing_for(each.text, each.span)
        for each in head
    ]
    function = defined_function(tokens, [each.text for each in tokens], scope)
    return Declared(document, function, True, body) if function and function.name.text == LAMBDA else None


def read_lambda(document: Document, scope: Scope, tokens: Tokens) -> Declared | None:
    words = [each.text for each in tokens]
    opening = split_arguments(tokens, 0)[1]
    if words[opening : opening + 1] != ["("]:
        return None
    closed = split_arguments(tokens, opening)[1]
    if "{" not in words[closed:]:
        return None
    brace = words.index("{", closed)
    if words[-1] != "}":  # It is called, and gives the kernel.
        return None
    head = tokens[opening:brace]
    if "->" not in words[closed:brace] and not any(each == "return" or each.isupper() for each in words[brace:]):
        head = head + [tokens[0]._replace(text=each, is_written=False) for each in ("->", "void")]
    is_written = tokens[brace].is_written and tokens[-1].is_written
    body = Span(tokens[brace].span.start, tokens[-1].span.end) if is_written else None
    return as_function(document, scope, tokens[0].span, head, body)
