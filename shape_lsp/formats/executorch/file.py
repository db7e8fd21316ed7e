"""A parsed ExecuTorch kernel list. An entry refers to an ATen operator with `op`, or defines its own with `func`."""

from __future__ import annotations

from functools import cached_property

from shape_lsp.formats.listing import Listing, declarations_in
from shape_lsp.model.entry import Entry, Word
from shape_lsp.model.entry_list import EntryList
from shape_lsp.model.release import Release
from shape_lsp.model.symbols import Declaration
from shape_lsp.syntax.problem import Fault
from shape_lsp.syntax.yaml.nodes import Scalar
from shape_lsp.text import Document

KERNEL_KEYS = frozenset(("kernels", "type_alias", "dim_order_alias"))


class ExecuTorchFile(EntryList):
    def __init__(self, document: Document, release: Release, previous: ExecuTorchFile | None = None) -> None:
        # The generator takes its own keys out and hands the rest to torchgen's parser for native_functions.yaml.
        super().__init__(document, release._replace(entry_keys=release.entry_keys | KERNEL_KEYS), previous)
        # Unlike native_functions.yaml, it may be empty.
        of_document = [each for each in self.problems if each.fault is not Fault.NOT_A_LIST or each.span.end]
        self.problems = self.yaml.problems_in_chunks() + of_document

    @property
    def only_selects(self) -> bool:
        """A list without any kernel picks operators for a build on ATen's kernels, which does not look them up."""
        return not any("kernels" in entry.values or "dispatch" in entry.values for entry in self.entries)

    def declarations_named(self, name: str) -> list[Declaration]:
        return declarations_in(self, self.entries, name)

    @cached_property
    def references(self) -> list[Listing]:
        named = ((entry, word) for entry in self.entries if (word := reference_in(entry)))
        return [Listing(word.text, self.locate(entry.at(word)), "ExecuTorch", "op") for entry, word in named]


def reference_in(entry: Entry) -> Word | None:
    """The name under `op`, without the `aten::` that it may have. Beside `func`, it refers to nothing."""
    value = entry.values.get("op")
    if "func" in entry.values or not isinstance(value, Scalar) or value.type != "str":
        return None
    name = value.value.removeprefix("aten::")
    return Word(name, value, len(value.value) - len(name))
