"""One entry of derivatives.yaml."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from shape_lsp.model.entry import Word
from shape_lsp.syntax.cpp.expressions import Expression, read_expression
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.schema.parser import parse_schema
from shape_lsp.syntax.yaml.chunks import Chunk
from shape_lsp.syntax.yaml.nodes import Node, Scalar, pairs_of, string_of, values_of

DIFFERENTIABILITY = "output_differentiability"
_ENTRY_KEYS = ("name", "dispatch", DIFFERENTIABILITY)


class Formula(NamedTuple):
    key: Scalar
    #: The arguments or results that the key lists.
    names: tuple[Word, ...]
    value: Node

    @property
    def text(self) -> str:
        return string_of(self.value) or ""

    @property
    def is_non_differentiable(self) -> bool:
        return self.text.lower().strip() == "non_differentiable"


class Derivative:
    """One item of the file. Its spans start at its chunk, so it survives edits further up."""

    def __init__(self, chunk: Chunk, node: Node) -> None:
        self.chunk = chunk
        self.node = node
        self.pairs = pairs_of(node)
        self.values = values_of(node)
        self.keys = {key.value: key for key, _ in self.pairs if isinstance(key, Scalar)}
        name = self.values.get("name")
        self.name = name if isinstance(name, Scalar) and name.type == "str" else None
        self.schema = parse_schema(self.name.value) if self.name else None
        #: The formulas that stand directly in the entry. Beside `dispatch`, the generator does not read them.
        self.direct = [each for each in _formulas_in(node) if each.key.value not in _ENTRY_KEYS]
        #: The formulas in force: one list, or one for each autograd key.
        self.tables = [self.direct]
        if "dispatch" in self.values:
            self.tables = [_formulas_in(table) for _, table in pairs_of(self.values["dispatch"])]

    @property
    def formulas(self) -> list[Formula]:
        return [formula for table in self.tables for formula in table]

    @cached_property
    def expressions(self) -> dict[Formula, Expression]:
        """Its formulas, read as C++."""
        return {each: read_expression(each.text) for each in self.formulas}


def _formulas_in(mapping: Node) -> list[Formula]:
    formulas = []
    for key, value in pairs_of(mapping):
        if isinstance(key, Scalar):
            parts = re.finditer(r"(?:^|,)\s*([^,]*)", key.value)
            formulas.append(Formula(key, tuple(Word(part[1].rstrip(), key, part.start(1)) for part in parts), value))
    return formulas


def schema_to_repeat(schema: Schema) -> str:
    """An operator's schema as its derivative has to spell it: without a namespace."""
    return schema.text[schema.name_span.start :]


def names_in(schema: Schema) -> set[str]:
    """The arguments and results that keys and formulas can refer to."""
    return {each.name for each in schema.arguments + schema.returns if each.name}
