"""A parsed backend file, such as xla_native_functions.yaml: one mapping, with lists of operator names."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Self

from shape_lsp.formats.listing import Listing, declarations_in
from shape_lsp.model.entry import Entry
from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.release import Release
from shape_lsp.model.symbols import Declaration
from shape_lsp.syntax.schema.parser import trim
from shape_lsp.syntax.yaml.chunks import Chunk
from shape_lsp.syntax.yaml.nodes import Collection, Node, Scalar, items_of, pairs_of, string_of, value_under, values_of
from shape_lsp.syntax.yaml.reader import parse_yaml
from shape_lsp.text import Document, Span


class Dialect(NamedTuple):
    """The keys that one generator reads."""

    texts: tuple[str, ...]
    flags: tuple[str, ...]
    #: Lists of operator names.
    name_lists: tuple[str, ...]
    #: Lists of whole schemas under `func`.
    schema_lists: tuple[str, ...]
    #: Allowed in some release, and not checked.
    unread: tuple[str, ...] = ()

    @property
    def keys(self) -> list[str]:
        return [*self.texts, *self.flags, *self.name_lists, *self.schema_lists, *self.unread]


TORCHGEN = Dialect(
    texts=("backend", "cpp_namespace", "class_name"),
    flags=("use_out_as_primary", "device_guard"),
    name_lists=("supported", "autograd", "full_codegen", "ir_gen", "symint"),
    schema_lists=("non_native",),
)
#: Ascend's torch_npu has a generator of its own. An item of its name lists may also be a mapping with `func`.
NPU = Dialect(
    texts=("backend", "cpp_namespace"),
    flags=(),
    name_lists=("supported", "autograd", "symint", "quant", "nestedtensor"),
    schema_lists=("custom", "custom_autograd"),
    unread=("custom_supported", "extra_headers", "tocpu", "unsupported"),
)
#: The lists whose kernels are registered under the backend's own key.
FORWARD_LISTS = ("supported", "full_codegen")
#: These say something about an operator without giving it a kernel, and the generator skips names that it cannot find.
MODIFIER_LISTS = ("symint", "ir_gen")


class BackendFile(ParsedFile):
    def __init__(self, document: Document, release: Release) -> None:
        super().__init__(document)
        self.release = release
        # An editor may hand us the BOM, which libyaml does not count. A line end is as wide.
        text = "\n" + document.text[1:] if document.text.startswith("\ufeff") else document.text
        self._chunk = chunk = Chunk(text, parse_yaml(text, {}))
        self.root = chunk.parsed.root
        self.problems = chunk.parsed.problems
        self.pairs = pairs_of(self.root)
        self.values = values_of(self.root)
        self.keys = {key.value: key for key, _ in self.pairs if isinstance(key, Scalar)}
        self.backend = string_of(self.values.get("backend"))
        is_npu = self.backend == "NPU" or document.path.name.startswith("npu_")
        self.dialect = NPU if is_npu else TORCHGEN
        #: The schemas that it defines itself, without the keys beside them. Their spans start at the top of the file.
        self.definitions = [
            Entry(chunk, Collection(item.start, item.end, "mapping", [key, value]), [], release)
            for name in self.dialect.schema_lists
            for item in items_of(self.values.get(name))
            for key, value in pairs_of(item)
            if string_of(key) == "func"
        ]

    @classmethod
    def parse(cls, document: Document, release: Release, previous: Self | None) -> Self:
        return cls(document, release)

    def start_of(self, chunk: Chunk) -> int | None:
        return 0 if chunk is self._chunk else None

    def item_at(self, offset: int) -> Span:
        starts = self._item_starts
        index = bisect_right(starts, offset)
        return Span(starts[index - 1], starts[index] if index < len(starts) else len(self.document.text))

    @cached_property
    def _item_starts(self) -> list[int]:
        """The lines of the keys, and of the items of their lists."""
        nodes = [node for key, value in self.pairs for node in (key, *items_of(value))]
        lines = sorted({0, *(self.document.line_of(node.start) for node in nodes)})
        return [self.document.line_span(line).start for line in lines]

    def declarations_named(self, name: str) -> list[Declaration]:
        """`non_native` defines IR nodes, which are not operators."""
        return declarations_in(self, self.definitions if self.dialect is NPU else (), name)

    def name_in(self, item: Node) -> Scalar | None:
        """The scalar by which an item of a name list names its operator."""
        named = value_under(item, "func") if self.dialect is NPU and item.type == "mapping" else item
        return named if isinstance(named, Scalar) and named.type == "str" else None

    @cached_property
    def references(self) -> list[Listing]:
        return list(self._listings())

    def _listings(self) -> Iterator[Listing]:
        backend = self.backend or self.document.path.name
        for key, items in self.values.items():
            for item in items_of(items) if key in self.dialect.name_lists else ():
                if scalar := self.name_in(item):
                    span = Span(0, len(scalar.value))
                    if scalar is not item:  # Under `func`, the rest of a schema may follow.
                        span = trim(scalar.value, Span(0, len(scalar.value.partition("(")[0])))
                    yield Listing(span.of(scalar.value), self.at(scalar.locate(span)), backend, key)
