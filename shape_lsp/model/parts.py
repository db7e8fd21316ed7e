"""The parts of an entry that the cursor can be on, other than the names of operators and arguments."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from shape_lsp.model.entry import Entry
from shape_lsp.model.kernels.ufuncs import loops_of
from shape_lsp.syntax.schema.nodes import Argument
from shape_lsp.syntax.yaml.nodes import Scalar
from shape_lsp.text import Span


class Role(Enum):
    KEY = auto()
    TYPE = auto()
    ANNOTATION = auto()
    DISPATCH_KEY = auto()
    KERNEL = auto()
    TAG = auto()


class Part(NamedTuple):
    role: Role
    text: str
    entry: Entry
    span: Span
    #: For a kernel, the keys that it serves.
    dispatch_keys: tuple[str, ...] = ()


def annotation_span(argument: Argument) -> Span:
    start = argument.start + argument.text.index("(")
    return Span(start, argument.start + argument.text.index(")") + 1)


def parts_of(entry: Entry) -> Iterator[Part]:
    """Their spans start at the entry's chunk."""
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
    for loop in loops_of(entry):
        yield Part(Role.KERNEL, loop.function, entry, loop.span, loop.dispatch_keys)
    for name, word in entry.tags.items():
        yield Part(Role.TAG, name, entry, word.span)
