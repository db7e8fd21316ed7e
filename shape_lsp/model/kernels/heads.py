"""Reads what stands before a `{` outside all functions and classes."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import NamedTuple

from shape_lsp.model.kernels.found import Role, rough_type

#: Names a namespace that other files cannot see into.
ANONYMOUS = "(anonymous)"
_NOT_FUNCTIONS = ("decltype", "noexcept", "requires", "alignas", "__attribute__")
_STRUCTURED_ROLES = {"impl": Role.IMPL, "meta": Role.META}


class Function(NamedTuple):
    name: str
    role: Role
    #: Which of the tokens holds the name.
    position: int
    parameters: tuple[str, ...]


def opened_namespaces(tokens: Sequence[str]) -> tuple[str, ...] | None:
    """What the brace adds to the names inside it, or None if it opens no namespace."""
    if tokens and tokens[-1] == "extern":  # `extern "C"`, without its string.
        return ()
    if "namespace" not in tokens:
        return None
    index = tokens.index("namespace")
    if index and tokens[index - 1] == "inline":
        return ()
    return tuple(token for token in tokens[index + 1 :] if token != "::") or (ANONYMOUS,)


def defined_function(tokens: Sequence[str], namespaces: tuple[str, ...]) -> Function | None:
    parentheses = _parameter_list(tokens)
    if parentheses is None:
        return None
    opening, closing = parentheses
    # The name is at `index`, and its qualifiers start at `first`.
    index = first = opening - 1
    while first >= 2 and tokens[first - 1] == "::":
        first -= 2
    *scope, name = [*namespaces, *tokens[first:opening:2]]
    parameters = _parameters(tokens[opening + 1 : closing])

    if name in _STRUCTURED_ROLES and first < index and scope[-1].startswith("structured_"):
        role = _STRUCTURED_ROLES[name]
        name, index = scope.pop().removeprefix("structured_"), index - 2
    elif "static" in tokens[:first] or ANONYMOUS in scope or scope[-1:] != ["native"]:
        return Function(name, Role.HELPER, index, ())
    else:
        role = Role.PLAIN
    outer = scope[:-1] if scope[-1:] == ["native"] and scope[0] != "at" else []
    return Function("::".join([*outer, name]), role, index, parameters)


def _parameter_list(tokens: Sequence[str]) -> tuple[int, int] | None:
    """The last parentheses that follow a function's name. Before it may stand uses of macros, with no `;`."""
    found, opening, depth = None, 0, 0
    for index, token in enumerate(tokens):
        if token == "(":
            if not depth:
                opening = index
            depth += 1
        elif token == ")" and depth:
            depth -= 1
            if not depth and opening and _may_name_function(tokens[opening - 1]):
                found = opening, index
        elif not depth and token == ":":  # Initializers or base classes follow.
            break
        elif not depth and token in ("struct", "class", "enum", "union", "="):
            found = None
    return found


def _may_name_function(token: str) -> bool:
    return (token[0].isalpha() or token[0] in "_$") and not token.isupper() and token not in _NOT_FUNCTIONS


def _parameters(tokens: Sequence[str]) -> tuple[str, ...]:
    pieces: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in ("(", "<")) - (token in (")", ">"))
        if token == "," and depth <= 0:
            pieces.append([])
        else:
            pieces[-1].append(token)
    # The last word is the parameter's name, unless it stands alone.
    types = [" ".join(piece[:-1] or piece) for piece in pieces if piece not in ([], ["void"])]
    return tuple(sys.intern(rough_type(each)) for each in types)
