"""A parsed ExecuTorch kernel list. An entry refers to an ATen operator with `op`, or defines its own with `func`."""

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.formats.lists import Mention, SiblingFile, problems_of, says_empty
from shape_lsp.model.entry import Entry, Word
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.release import Release
from shape_lsp.syntax.yaml.nodes import Scalar
from shape_lsp.text import Document

KERNEL_KEYS = frozenset(("kernels", "type_alias", "dim_order_alias"))


class ExecuTorchFile(SiblingFile):
    """Unlike native_functions.yaml, it may be empty."""

    def __init__(self, document: Document, release: Release, previous: ExecuTorchFile | None = None) -> None:
        super().__init__(document, release)
        # The generator takes its own keys out and hands the rest to torchgen's parser for native_functions.yaml.
        dialect = release._replace(entry_keys=release.entry_keys | KERNEL_KEYS)
        self.listing: OperatorFile = OperatorFile(document, dialect, previous.listing if previous else None)
        self.problems = [each for each in problems_of(self.listing.items) if not says_empty(each)]

    @property
    def title(self) -> str:
        return "ExecuTorch"

    @property
    def entry_starts(self) -> list[int]:
        return self.listing.items.starts

    @property
    def only_selects(self) -> bool:
        """A list without any kernel picks operators for a build on ATen's kernels, which does not look them up."""
        return not any("kernels" in entry.values or "dispatch" in entry.values for entry in self.listing.entries)

    def _find_mentions(self) -> Iterator[Mention]:
        for entry in self.listing.entries:
            if word := reference_in(entry):
                yield Mention(word.text, self.listing.locate(entry.at(word)), "op")


def reference_in(entry: Entry) -> Word | None:
    """The name under `op`, without the `aten::` that it may have. Beside `func`, it refers to nothing."""
    value = entry.values.get("op")
    if "func" in entry.values or not isinstance(value, Scalar) or value.type != "str":
        return None
    name = value.value.removeprefix("aten::")
    return Word(name, value, len(value.value) - len(name))
