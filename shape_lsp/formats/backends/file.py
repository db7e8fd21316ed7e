"""A parsed backend file, such as xla_native_functions.yaml: one mapping, with lists of operator names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.formats.lists import Mention, SiblingFile
from shape_lsp.model.entry import Entry
from shape_lsp.model.release import Release
from shape_lsp.syntax.schema.parser import trim
from shape_lsp.syntax.yaml.chunks import Chunk
from shape_lsp.syntax.yaml.nodes import Collection, Node, Scalar, items_of, pairs_of, string_of, values_of
from shape_lsp.syntax.yaml.reader import parse_yaml
from shape_lsp.text import Document, Span


class Format(NamedTuple):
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


TORCHGEN = Format(
    texts=("backend", "cpp_namespace", "class_name"),
    flags=("use_out_as_primary", "device_guard"),
    name_lists=("supported", "autograd", "full_codegen", "ir_gen", "symint"),
    schema_lists=("non_native",),
)
#: Ascend's torch_npu has a generator of its own. An item of its name lists may also be a mapping with `func`.
NPU = Format(
    texts=("backend", "cpp_namespace"),
    flags=(),
    name_lists=("supported", "autograd", "symint", "quant", "nestedtensor"),
    schema_lists=("custom", "custom_autograd"),
    unread=("custom_supported", "extra_headers", "tocpu", "unsupported"),
)
#: These say something about an operator without giving it a kernel, and the generator skips names that it cannot find.
MODIFIER_LISTS = ("symint", "ir_gen")


class BackendFile(SiblingFile):
    def __init__(self, document: Document, release: Release) -> None:
        super().__init__(document, release)
        # An editor may hand us the BOM, which libyaml does not count. A line end is as wide.
        text = "\n" + document.text[1:] if document.text.startswith("\ufeff") else document.text
        chunk = Chunk(text, parse_yaml(text, {}))
        self.root = chunk.parsed.root
        self.problems = chunk.parsed.problems
        self.pairs = pairs_of(self.root)
        self.values = values_of(self.root)
        self.keys = {key.value: key for key, _ in self.pairs if isinstance(key, Scalar)}
        self.backend = string_of(self.values.get("backend"))
        is_npu = self.backend == "NPU" or document.path.name.startswith("npu_")
        self.format = NPU if is_npu else TORCHGEN
        #: The schemas that it defines itself, without the keys beside them. Their spans start at the top of the file.
        self.definitions = [
            Entry(chunk, Collection(item.start, item.end, "mapping", [key, value]), [], release)
            for name in self.format.schema_lists
            for item in items_of(self.values.get(name))
            for key, value in pairs_of(item)
            if string_of(key) == "func"
        ]

    @property
    def title(self) -> str:
        return self.backend or self.document.path.name

    @property
    def entry_starts(self) -> list[int]:
        """The lines of the keys, and of the items of their lists."""
        nodes = [node for key, value in self.pairs for node in (key, *items_of(value))]
        lines = sorted({0, *(self.document.line_of(node.start) for node in nodes)})
        return [self.document.line_span(line).start for line in lines]

    def definition_of(self, name: str) -> Entry | None:
        """The operator of the backend's own that a listed name stands for. `non_native` defines IR nodes, not those."""
        definitions = self.definitions if self.format is NPU else []
        return next((each for each in definitions if each.schema and each.schema.name.text == name), None)

    def name_in(self, item: Node) -> Scalar | None:
        """The scalar by which an item of a name list names its operator."""
        named = value_under(item, "func") if self.format is NPU and item.type == "mapping" else item
        return named if isinstance(named, Scalar) and named.type == "str" else None

    def _find_mentions(self) -> Iterator[Mention]:
        for key, items in self.values.items():
            for item in items_of(items) if key in self.format.name_lists else ():
                if scalar := self.name_in(item):
                    span = Span(0, len(scalar.value))
                    if scalar is not item:  # Under `func`, the rest of a schema may follow.
                        span = trim(scalar.value, Span(0, len(scalar.value.partition("(")[0])))
                    yield Mention(span.of(scalar.value), self.at(scalar.locate(span)), key)


def value_under(mapping: Node | None, name: str) -> Node | None:
    return next((value for key, value in pairs_of(mapping) if string_of(key) == name), None)
