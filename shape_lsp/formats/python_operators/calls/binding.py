"""Binds the arguments of a call to a schema, as `torch.ops` does."""

from __future__ import annotations

import ast
from typing import NamedTuple

from shape_lsp.syntax.schema.nodes import Argument, Schema


class Binding(NamedTuple):
    #: Each expression with the argument that it is for.
    given: list[tuple[ast.expr, Argument]]
    #: Positional expressions for which the schema has no place.
    surplus: list[ast.expr]
    unknown: list[ast.keyword]
    #: Keywords for arguments that already have a value.
    doubled: list[ast.keyword]
    #: The arguments that get no value, whether or not they have a default.
    left: list[Argument]
    #: The call has `*` or `**`, which may give those.
    is_open: bool

    @property
    def missing(self) -> list[Argument]:
        return [] if self.is_open else [each for each in self.left if each.default is None]

    @property
    def fits(self) -> bool:
        """By number and by name. Types are another matter."""
        return not (self.surplus or self.unknown or self.doubled or self.missing)


def bind(call: ast.Call, schema: Schema) -> Binding:
    """Positional expressions after a `*` have no known place, and are left out."""
    count = next((index for index, each in enumerate(call.args) if isinstance(each, ast.Starred)), len(call.args))
    given = list(zip(call.args[:count], schema.positional, strict=False))
    left = {each.name: each for each in schema.arguments[len(given) :]}
    names = {each.name for each in schema.arguments}
    surplus = call.args[len(given) : count]
    unknown, doubled = [], []
    for keyword in call.keywords:
        if keyword.arg is None:
            continue
        if keyword.arg in left:
            given.append((keyword.value, left.pop(keyword.arg)))
        elif keyword.arg in names:
            doubled.append(keyword)
        else:
            unknown.append(keyword)
    is_open = count < len(call.args) or any(each.arg is None for each in call.keywords)
    return Binding(given, surplus, unknown, doubled, list(left.values()), is_open)
