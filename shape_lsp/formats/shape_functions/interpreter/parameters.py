"""Binds the values of a call to a function's parameters."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from shape_lsp.formats.shape_functions.interpreter.limits import Budget, Raised
from shape_lsp.syntax.problem import quote


def bind_parameters(
    budget: Budget,
    function: str,
    parameters: ast.arguments,
    arguments: list[Any],
    keywords: dict[str, Any],
    value_of_default: Callable[[ast.expr], Any],
) -> dict[str, Any]:
    positional = [each.arg for each in parameters.posonlyargs + parameters.args]
    defaults: dict[str, ast.expr | None] = dict.fromkeys(positional)
    defaults.update(zip(reversed(positional), reversed(parameters.defaults), strict=False))
    defaults.update(zip((each.arg for each in parameters.kwonlyargs), parameters.kw_defaults, strict=True))
    budget.spend(len(defaults))
    if len(arguments) > len(positional) and not parameters.vararg:
        raise Raised(f"TypeError: {quote(function)} got {len(arguments)} arguments, but takes {len(positional)}.")
    given, surplus = dict(zip(positional, arguments, strict=False)), {}
    for name, value in keywords.items():
        is_parameter = name in defaults and name not in positional[: len(parameters.posonlyargs)]
        if is_parameter and name not in given:
            given[name] = value
        elif parameters.kwarg and not is_parameter:
            surplus[name] = value
        else:
            raise Raised(f"TypeError: {quote(function)} {'already has' if is_parameter else 'takes no'} {quote(name)}.")
    for name, default in defaults.items():
        if name not in given:
            if default is None:
                raise Raised(f"TypeError: {quote(function)} needs a value for {quote(name)}.")
            given[name] = value_of_default(default)
    if parameters.vararg:
        given[parameters.vararg.arg] = tuple(arguments[len(positional) :])
    if parameters.kwarg:
        given[parameters.kwarg.arg] = surplus
    return given
