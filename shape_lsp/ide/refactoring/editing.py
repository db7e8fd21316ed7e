"""Collects the edits of one change, over all files."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from shape_lsp.model.entry import Entry
from shape_lsp.model.entry_list import EntryList
from shape_lsp.model.families import Operator
from shape_lsp.model.symbols import Reference
from shape_lsp.syntax.yaml.nodes import Scalar
from shape_lsp.syntax.yaml.rewriting import rewrite_scalar
from shape_lsp.text import Document, Edit, Location
from shape_lsp.workspace.formats import OPERATORS_IN_CHECKOUT
from shape_lsp.workspace.snapshot import Snapshot

_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}


def applied(text: str, edits: Iterable[Edit]) -> str:
    """For a text that is no file, such as a schema."""
    return Document(Path(), text).edited(edits).text


def reason_to_leave(document: Document) -> str | None:
    """Why a file is not ours to edit."""
    path = document.path
    if _PACKAGE_FOLDERS.intersection(path.parts):
        return "belongs to an installed package"
    # The build copies the checkout's files there.
    for folder in path.parents:
        if folder.parts[-2:] == ("torchgen", "packaged") and (folder.parents[1] / OPERATORS_IN_CHECKOUT).exists():
            return "is generated"
    # In two parts, or tools would take this very file for a generated one.
    return "is generated" if "@" + "generated" in document.text[:500] else None


class Editor:
    def __init__(self) -> None:
        self._edits: dict[Document, set[Edit]] = {}
        #: The references that could not follow.
        self.kept: list[Reference] = []
        #: The operators that have got another name.
        self.renamed: list[Operator] = []

    def replace(self, location: Location, text: str) -> None:
        if location.text != text:
            self._edits.setdefault(location.document, set()).add(Edit(location.span, text))

    def set_scalar(self, scalar: Scalar, location: Location, value: str) -> None:
        """`location` is where the scalar stands in its file."""
        if value != scalar.value:
            span, text = rewrite_scalar(scalar, value)
            self.replace(Location(location.document, span.shift(location.span.start - scalar.start)), text)

    def set_in_entry(self, file: EntryList, entry: Entry, scalar: Scalar, value: str) -> None:
        self.set_scalar(scalar, file.locate(entry.at(scalar)), value)

    def apply(self, edits: Iterable[tuple[Location, str]]) -> None:
        for location, text in edits:
            self.replace(location, text)

    def result(self, snapshot: Snapshot) -> Snapshot:
        """The project as it would be."""
        edited = [document.edited(edits) for document, edits in self._edits.items()]
        return snapshot.edited(*edited) if edited else snapshot

    def edits(self) -> dict[Document, list[Edit]]:
        """Those in the files that are ours to edit."""
        return {document: sorted(found) for document, found in self._edits.items() if not reason_to_leave(document)}

    def omissions(self) -> list[str]:
        """For each of the other files, a sentence without its full stop."""
        reasons = {document: reason_to_leave(document) for document in self._edits}
        return [f"{each.path.name} {reason}, and is left as it is" for each, reason in reasons.items() if reason]
