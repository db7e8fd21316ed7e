"""A parsed deprecated.yaml."""

from __future__ import annotations

import re
from functools import cached_property
from typing import Self

from shape_lsp.model.entry import Word
from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.release import Release
from shape_lsp.model.symbols import ATEN, Declaration, OperatorId, Reference
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.syntax.schema.parser import parse_schema
from shape_lsp.syntax.yaml.chunks import Chunk, YamlList
from shape_lsp.syntax.yaml.nodes import Node, Scalar, items_of, values_of
from shape_lsp.text import Document, Location, Span

#: The one constant that a call may pass. It counts as a `Scalar`.
ONE = "1"
_CALL = re.compile(r"(\w+)(?:\.\w+)?\((.*)\)")


class Forwarder:
    """One item of the file. Its spans start at its chunk."""

    def __init__(self, chunk: Chunk, node: Node) -> None:
        self.chunk = chunk
        self.node = node
        self.name, self.call = _string_under(node, "name"), _string_under(node, "aten")
        self.schema = parse_schema(self.name.value) if self.name else None
        #: The operator's name in the call, without `_out`. None if the call cannot be read.
        self.target: Word | None = None
        self.calls_out = False
        self.passed: list[Word] = []
        if self.call and (match := _CALL.match(self.call.value)):
            self.calls_out = match[1].endswith("_out")
            self.target = Word(match[1].removesuffix("_out"), self.call)
            offset = match.start(2)
            for text in match[2].split(", "):
                self.passed.append(Word(text, self.call, offset))
                offset += len(text) + 2

    def mismatch(self, target: Schema) -> str | None:
        """Why the call does not fit an overload. None if it does, or if a mistake of its own leaves that open."""
        if self.schema is None:
            return None
        own = {each.name: each for each in self.schema.arguments}
        wanted = target.outs + target.inputs if self.calls_out else target.arguments
        for word, argument in zip(self.passed, wanted, strict=False):
            given = "Scalar" if word.text == ONE else _type_of(own[word.text]) if word.text in own else None
            if given not in (None, _type_of(argument)):
                takes = f"{quote(_type_of(argument))} for {quote(argument.name or '')}"
                return f"takes {takes}, but is passed {quote(word.text)}, which is {quote(given or '')}"
        if missing := next((each for each in wanted[len(self.passed) :] if each.default is None), None):
            return f"needs {quote(missing.name or '')}, which is not passed"
        if [(_type_of(each), each.name) for each in self.schema.returns] != [
            (_type_of(each), each.name) for each in target.returns
        ]:
            returned, promised = (quote(each.returns_span.of(each.text)) for each in (target, self.schema))
            return f"returns {returned}, not {promised}"
        return None


def _string_under(node: Node, key: str) -> Scalar | None:
    value = values_of(node).get(key)
    return value if isinstance(value, Scalar) and value.type == "str" else None


def _type_of(argument: Argument) -> str:
    return argument.annotated(argument.annotation.text if argument.annotation else None)


class DeprecatedName(Reference):
    """An operator's name in an old signature or in its call. The types decide which overload it means."""

    kind = "deprecated"

    def __init__(self, forwarder: Forwarder, name: str, location: Location) -> None:
        super().__init__(OperatorId(ATEN, name, ""), location)
        self._forwarder = forwarder

    def refers_to(self, declaration: Declaration) -> bool:
        return self.id[:2] == declaration.id[:2] and self._forwarder.mismatch(declaration.schema) is None

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        return [(self.location, new.name)]


class DeprecatedFile(ParsedFile):
    def __init__(self, document: Document, previous: DeprecatedFile | None = None) -> None:
        super().__init__(document)
        self.yaml: YamlList[Forwarder] = YamlList(document, _forwarders_in, previous.yaml if previous else None)
        self.forwarders = self.yaml.items
        # The list's reader shows how an entry of native_functions.yaml starts.
        self.problems = [
            each._replace(message=each.message.replace("`- func:`", "`- name:`"))
            for each in self.yaml.problems_in_chunks() + self.yaml.problems
        ]

    @classmethod
    def parse(cls, document: Document, release: Release, previous: Self | None) -> Self:
        return cls(document, previous)

    def in_forwarder(self, forwarder: Forwarder, span: Span) -> Location:
        return self.at(span.shift(self.yaml.start_of(forwarder.chunk) or 0))

    def item_at(self, offset: int) -> Span:
        return self.yaml.span_at(offset)

    @cached_property
    def references(self) -> list[DeprecatedName]:
        names = []
        for each in self.forwarders:
            if each.target:
                words = [each.target]
                # An old signature may also be an old name, which is none of the operator's.
                if each.name and each.schema and each.schema.name.name == each.target.text:
                    words.insert(0, Word(each.target.text, each.name, each.schema.name_span.start))
                names += [DeprecatedName(each, word.text, self.in_forwarder(each, word.span)) for word in words]
        return names


def _forwarders_in(chunk: Chunk) -> list[Forwarder]:
    return [Forwarder(chunk, node) for node in items_of(chunk.parsed.root)]
