"""A parsed derivatives.yaml."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.formats.lists import Mention, SiblingFile, problems_of
from shape_lsp.model.entry import Word
from shape_lsp.model.release import Release
from shape_lsp.syntax.schema.nodes import OperatorName, Schema
from shape_lsp.syntax.schema.parser import parse_schema
from shape_lsp.syntax.yaml.chunks import Chunk, YamlList, read_list
from shape_lsp.syntax.yaml.nodes import Node, Scalar, items_of, pairs_of, string_of, values_of
from shape_lsp.text import Document, Location, Span

DIFFERENTIABILITY = "output_differentiability"
_ENTRY_KEYS = ("name", "dispatch", DIFFERENTIABILITY)


class Formula(NamedTuple):
    key: Scalar
    #: The arguments or results that the key lists.
    names: list[Word]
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


def _formulas_in(mapping: Node) -> list[Formula]:
    formulas = []
    for key, value in pairs_of(mapping):
        if isinstance(key, Scalar):
            parts = re.finditer(r"(?:^|,)\s*([^,]*)", key.value)
            formulas.append(Formula(key, [Word(part[1].rstrip(), key, part.start(1)) for part in parts], value))
    return formulas


def schema_to_repeat(schema: Schema) -> str:
    """An operator's schema as its derivative has to spell it: without a namespace."""
    return schema.text[schema.name_span.start :]


def names_in(schema: Schema) -> set[str]:
    """The arguments and results that keys and formulas can refer to."""
    return {each.name for each in schema.arguments + schema.returns if each.name}


class DerivativeFile(SiblingFile):
    def __init__(self, document: Document, release: Release, previous: DerivativeFile | None = None) -> None:
        super().__init__(document, release)
        self.items: YamlList = read_list(document.text, previous.items if previous else None)
        chunks, starts = self.items.chunks, self.items.starts
        # The list's reader shows how an entry of native_functions.yaml starts.
        self.problems = [
            each._replace(message=each.message.replace("`- func:`", "`- name:`")) for each in problems_of(self.items)
        ]
        known = previous._derivatives_of if previous else {}
        self._derivatives_of: dict[Chunk, list[Derivative]] = {
            chunk: known.get(chunk) or [Derivative(chunk, node) for node in items_of(chunk.parsed.root)]
            for chunk in chunks
        }
        self._starts = dict(zip(chunks, starts, strict=True))
        self.derivatives = [each for derivatives in self._derivatives_of.values() for each in derivatives]
        #: By the name that an operator's variants share.
        self.by_base: dict[str, list[Derivative]] = {}
        for derivative in self.derivatives:
            if derivative.schema:
                self.by_base.setdefault(derivative.schema.name.base, []).append(derivative)

    @property
    def title(self) -> str:
        return "Autograd"

    @property
    def entry_starts(self) -> list[int]:
        return self.items.starts

    def locate(self, derivative: Derivative, span: Span) -> Location:
        return self.at(span.shift(self._starts[derivative.chunk]))

    def in_schema(self, derivative: Derivative, span: Span) -> Location:
        assert derivative.name
        return self.locate(derivative, derivative.name.locate(span))

    def at_name(self, derivative: Derivative) -> Location:
        assert derivative.schema
        return self.in_schema(derivative, derivative.schema.name_span)

    def written_for(self, name: OperatorName) -> list[Derivative]:
        return [each for each in self.by_base.get(name.base, []) if each.schema and each.schema.name.text == name.text]

    def derivative_at(self, offset: int) -> Derivative | None:
        chunk = self.items.chunks[max(bisect_right(self.items.starts, offset) - 1, 0)]
        begun = [each for each in self._derivatives_of[chunk] if each.node.start <= offset - self._starts[chunk]]
        return begun[-1] if begun else None

    def _find_mentions(self) -> Iterator[Mention]:
        for derivative in self.derivatives:
            if derivative.schema and derivative.schema.name.text:
                yield Mention(derivative.schema.name.text, self.at_name(derivative), "name")
