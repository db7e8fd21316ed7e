"""Gives a call's arguments to a function's parameters, by Python's rules."""

from __future__ import annotations

import ast
from typing import NamedTuple

from shape_lsp.formats.python_operators.values import UNKNOWN_VALUE, Arguments, Given, Mismatch


class Bound(NamedTuple):
    named: dict[str, Given]
    #: What is left for `*args` and `**kwargs`.
    rest: Arguments
    #: The first, if there are several.
    mismatch: Mismatch | None


def defaults_of(parameters: ast.arguments) -> dict[str, ast.expr | None]:
    """For every parameter but `*args` and `**kwargs`."""
    positional = [*parameters.posonlyargs, *parameters.args]
    defaults = [*[None] * (len(positional) - len(parameters.defaults)), *parameters.defaults, *parameters.kw_defaults]
    return {each.arg: default for each, default in zip([*positional, *parameters.kwonlyargs], defaults, strict=True)}


def bind(parameters: ast.arguments, arguments: Arguments) -> Bound:
    positional = [each.arg for each in (*parameters.posonlyargs, *parameters.args)]
    by_keyword = {each.arg for each in (*parameters.args, *parameters.kwonlyargs)}
    named = dict(zip(positional, arguments.positional, strict=False))
    surplus = arguments.positional[len(positional) :]
    mismatches = [Mismatch("surplus", "", surplus[0].node)] if surplus and not parameters.vararg else []
    others = []
    for name, given in arguments.keywords:
        if name not in by_keyword and parameters.kwarg:
            others.append((name, given))
        elif name in named:
            mismatches.append(Mismatch("repeated", name, given.node))
        else:
            named[name] = given
            if name not in by_keyword:
                mismatches.append(Mismatch("positional" if name in positional else "unknown", name, given.node))
    for name, default in defaults_of(parameters).items():
        if name not in named and arguments.is_open:
            named[name] = Given(UNKNOWN_VALUE)
        elif name not in named and default is None:
            mismatches.append(Mismatch("missing", name))
    return Bound(named, Arguments(surplus, tuple(others), arguments.is_open), next(iter(mismatches), None))
