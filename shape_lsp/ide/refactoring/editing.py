"""Collects the edits of one change, over all files."""

from __future__ import annotations

import json
from collections.abc import Iterable

from shape_lsp.ide.proposals import Change
from shape_lsp.shapes.file import Mapping
from shape_lsp.siblings.rewriting import changed_part, rewrite_scalar
from shape_lsp.syntax.yaml_nodes import Scalar
from shape_lsp.text import Document, Edit, Location, Span
from shape_lsp.workspace.kinds import OPERATORS_IN_CHECKOUT

_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}


def applied(text: str, edits: Iterable[Edit]) -> str:
    for span, replacement in sorted(set(edits), reverse=True):
        text = text[: span.start] + replacement + text[span.end :]
    return text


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

    def __bool__(self) -> bool:
        return bool(self._edits)

    def replace(self, location: Location, text: str) -> None:
        if location.span.of(location.document.text) != text:
            self._edits.setdefault(location.document, set()).add(Edit(location.span, text))

    def set_scalar(self, scalar: Scalar, location: Location, value: str) -> None:
        """`location` is where the scalar stands in its file."""
        if value != scalar.value:
            span, text = rewrite_scalar(scalar, value)
            self.replace(Location(location.document, span.shift(location.span.start - scalar.start)), text)

    def set_mapping(self, mapping: Mapping, schema: str) -> None:
        if schema != mapping.schema.text:
            whole = [(mapping.literal, json.dumps(schema, ensure_ascii=False))]
            for location, text in mapping.edits(*changed_part(mapping.schema.text, schema)) or whole:
                self.replace(location, text)

    def result_for(self, document: Document) -> Document:
        """The file as it would be."""
        edits = self._edits.get(document)
        return Document(document.path, applied(document.text, edits)) if edits else document

    def change(self, title: str, notices: list[str]) -> Change:
        edits = {}
        skipped = []
        for document, found in self._edits.items():
            if reason := reason_to_leave(document):
                skipped.append(f"{document.path.name} {reason}, and is left as it is.")
            else:
                edits[document] = sorted(found)
        return Change(title, edits, " ".join([*notices, *skipped]))


def with_part(text: str, span: Span, replacement: str) -> str:
    return applied(text, [Edit(span, replacement)])
