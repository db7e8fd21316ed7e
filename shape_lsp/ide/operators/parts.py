"""The part of an entry that the cursor is on, other than the operator's name."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from shape_lsp.ide.cursor import entry_at
from shape_lsp.model.entry import Entry, Place
from shape_lsp.syntax.schema.nodes import Argument
from shape_lsp.syntax.yaml.nodes import Scalar
from shape_lsp.text import Span
from shape_lsp.workspace.workspace import Snapshot


class Role(Enum):
    KEY = auto()
    TYPE = auto()
    ANNOTATION = auto()
    DISPATCH_KEY = auto()
    KERNEL = auto()
    TAG = auto()
    DELEGATE = auto()


class Part(NamedTuple):
    role: Role
    text: str
    entry: Entry
    span: Span
    #: For a kernel, the keys that it serves.
    dispatch_keys: tuple[str, ...] = ()


def part_at(snapshot: Snapshot, offset: int) -> Part | None:
    entry = entry_at(snapshot, offset)
    if entry is None or snapshot.operators is None:
        return None
    parts = [part._replace(span=snapshot.operators.locate(Place(entry, part.span)).span) for part in _parts_of(entry)]
    # Of two parts that meet at the cursor, the one that starts there.
    return max((part for part in parts if part.span.touches(offset)), key=lambda part: part.span.start, default=None)


def annotation_span(argument: Argument) -> Span:
    start = argument.start + argument.text.index("(")
    return Span(start, argument.start + argument.text.index(")") + 1)


def _parts_of(entry: Entry) -> Iterator[Part]:
    for key, _ in entry.pairs:
        if isinstance(key, Scalar):
            yield Part(Role.KEY, key.value, entry, key.span)
    for argument in entry.schema.arguments + entry.schema.returns if entry.schema else ():
        yield Part(Role.TYPE, argument.type.text, entry, entry.in_schema(argument.base_span).span)
        if argument.annotation:
            span = entry.in_schema(annotation_span(argument)).span
            yield Part(Role.ANNOTATION, argument.annotation.text, entry, span)
    for kernel in entry.kernels:
        keys = tuple(each.key.text for each in entry.kernels if each.name is kernel.name)
        yield Part(Role.DISPATCH_KEY, kernel.key.text, entry, kernel.key.span)
        yield Part(Role.KERNEL, kernel.name.value, entry, kernel.name.span, keys)
    for name, word in entry.tags.items():
        yield Part(Role.TAG, name, entry, word.span)
    if entry.delegate:
        yield Part(Role.DELEGATE, entry.delegate, entry, entry.values["structured_delegate"].span)
