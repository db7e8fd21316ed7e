"""One item of native_functions.yaml. Its spans start at its chunk, so they survive edits further up."""

from __future__ import annotations

import re
from bisect import bisect, bisect_left
from functools import cached_property, lru_cache
from typing import NamedTuple

from shape_lsp.model.release import Release
from shape_lsp.syntax.problem import Problem
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.schema.parser import parse_schema
from shape_lsp.syntax.yaml.chunks import Chunk
from shape_lsp.syntax.yaml.nodes import Collection, Node, Scalar, boolean_of, items_of, pairs_of, string_of, values_of
from shape_lsp.text import Span

IMPLICIT = "CompositeImplicitAutograd"
IMPLICIT_NESTED = "CompositeImplicitAutogradNestedTensor"
EXPLICIT = "CompositeExplicitAutograd"
NON_FUNCTIONAL = "CompositeExplicitAutogradNonFunctional"
COMPOSITES = frozenset([IMPLICIT, IMPLICIT_NESTED, EXPLICIT, NON_FUNCTIONAL])
UFUNC_BACKENDS = ("CPU", "CUDA")
_ONLY_IMPLICIT = frozenset([IMPLICIT])


class Place(NamedTuple):
    entry: Entry
    span: Span


class Word(NamedTuple):
    """One of the names that a scalar lists."""

    text: str
    node: Scalar
    offset: int = 0

    @property
    def span(self) -> Span:
        return self.node.locate(Span(self.offset, self.offset + len(self.text))) if self.text else self.node.span


class Kernel(NamedTuple):
    key: Word
    #: The C++ function, perhaps with namespaces.
    name: Scalar


def words_of(node: Node | None, separator: str) -> list[Word]:
    if not isinstance(node, Scalar) or node.type != "str":
        return []
    words, offset = [], 0
    for text in node.value.split(separator):
        words.append(Word(text, node, offset))
        offset += len(text) + len(separator)
    return words


def _table_lines(table: Node) -> list[tuple[Scalar, Scalar]]:
    lines = []
    children = iter(table.children if isinstance(table, Collection) and table.type == "mapping" else ())
    for keys in children:
        name = next(children)
        if isinstance(keys, Scalar) and isinstance(name, Scalar) and keys.type == name.type == "str":
            lines.append((keys, name))
    return lines


@lru_cache(maxsize=1024)
def _keys_in(*lists: str) -> frozenset[str]:
    return frozenset(key.strip() for keys in lists for key in keys.split(","))


class Entry:
    """Values of the wrong type read as absent; the rules report them."""

    def __init__(self, chunk: Chunk, node: Node | None, problems: list[Problem], release: Release) -> None:
        self.chunk = chunk
        #: None if the YAML is broken.
        self.node = node
        self.problems = problems
        self.release = release
        self.values = values = values_of(node)

        func = values.get("func")
        self.func = func if isinstance(func, Scalar) and func.type == "str" else None
        self.schema: Schema | None = None
        if self.func and release.is_legacy:
            from shape_lsp.syntax.schema.legacy import parse_legacy_schema

            self.schema = parse_legacy_schema(self.func.value)
        elif self.func:
            self.schema = parse_schema(self.func.value)

        self.is_structured = "structured" in values and self.flag("structured") is True
        self.delegate = string_of(values["structured_delegate"]) if "structured_delegate" in values else None
        self.tags = self._read_tags() if "tags" in values else {}
        self.autogen = words_of(values["autogen"], ", ") if "autogen" in values and values["autogen"].value else []
        self.has_table = "dispatch" in values and values["dispatch"].type != "null"
        #: The lines of the dispatch table that have a string on both sides.
        self.table_lines = _table_lines(values["dispatch"]) if self.has_table else []
        #: Every key under which this entry registers a kernel.
        self.dispatch_keys = _ONLY_IMPLICIT
        if self.has_table or self.is_structured or self.delegate is not None:
            self.dispatch_keys = _keys_in(*[keys.value for keys, _ in self.table_lines])
        if "ufunc_inner_loop" in values and self.ufunc_loops():
            self.dispatch_keys = self.dispatch_keys.union(UFUNC_BACKENDS)
        self.is_implicit = IMPLICIT in self.dispatch_keys
        self.is_view = self._is_view()

    @property
    def pairs(self) -> list[tuple[Node, Node]]:
        """Its keys and values as they are written, repeats included."""
        return pairs_of(self.node)

    @property
    def text(self) -> str:
        """Its chunk, or its own part of that in a list in brackets, where all entries share one."""
        is_shared = len(items_of(self.chunk.parsed.root)) > 1
        return self.node.span.of(self.chunk.text) if self.node and is_shared else self.chunk.text

    @cached_property
    def kernels(self) -> list[Kernel]:
        kernels = []
        for keys, name in self.table_lines:
            offset = 0
            for text in keys.value.split(","):
                kernels.append(Kernel(Word(text.strip(), keys, offset + len(text) - len(text.lstrip())), name))
                offset += len(text) + 1
        return kernels

    @property
    def has_name(self) -> bool:
        return self.schema is not None and self.schema.name.base.isidentifier()

    def is_readable(self) -> bool:
        """Whether its schema can be compared with another."""
        schema = self.schema
        if schema is None or self.problems or schema.problems or not self.has_name:
            return False
        return all(each.type.base in self.release.types for each in schema.arguments + schema.returns)

    def flag(self, key: str) -> bool | None:
        return boolean_of(self.values.get(key))

    def is_set(self, key: str) -> bool:
        return key in self.values and self.values[key].type != "null"

    def variants(self) -> list[Word]:
        return words_of(self.values.get("variants"), ", ")

    def method_variant(self) -> Word | None:
        return next((word for word in self.variants() if word.text == "method"), None)

    def kernel(self, key: str) -> Kernel | None:
        return next((kernel for kernel in reversed(self.kernels) if kernel.key.text == key), None)

    def ufunc_loops(self) -> list[tuple[Node | None, Node]]:
        """Each loop's key and value. A bare string is the `Generic` loop, and has no key."""
        loops = self.values.get("ufunc_inner_loop")
        return [(None, loops)] if loops and loops.type == "str" else [*pairs_of(loops)]

    def at(self, part: Node | Word) -> Place:
        return Place(self, part.span)

    def at_key(self, key: str) -> Place:
        """The key, or the operator's name if the key is absent."""
        found = (node for node, _ in reversed(self.pairs) if isinstance(node, Scalar) and node.value == key)
        node = next(found, None)
        return self.at(node) if node else self.at_name()

    def at_value(self, key: str) -> Place:
        """The value if it is a visible scalar, else its key."""
        value = self.values.get(key)
        return self.at(value) if isinstance(value, Scalar) and value.end > value.start else self.at_key(key)

    def in_schema(self, span: Span) -> Place:
        assert self.func
        return Place(self, self.func.locate(span))

    def at_name(self) -> Place:
        if self.schema:
            return self.in_schema(self.schema.name_span)
        start = self.node.start if self.node else 0
        first_line = re.match(r"[^\r\n]*", self.chunk.text[start : self.node.end if self.node else None])
        length = first_line.end() if first_line else 0
        return Place(self, Span(start, start + length) if length else Span(max(start - 1, 0), start))

    def _read_tags(self) -> dict[str, Word]:
        value = self.values["tags"]
        if self.release.comma_tags:
            return {word.text: word for word in words_of(value, ", ") if word.node.value}
        nodes = [value] if isinstance(value, Scalar) else items_of(value)
        return {node.value: Word(node.value, node) for node in nodes if isinstance(node, Scalar) and node.type == "str"}

    def _is_view(self) -> bool:
        schema = self.schema
        if schema is None:
            return False
        if "inplace_view" in self.tags and schema.name.text not in self.release.false_views:
            return True
        for result in schema.returns:
            if result.annotation and not result.is_write:
                return True
        return "-> *" in schema.text and any(
            a.annotation and "*" in a.annotation.aliases_after for a in schema.arguments
        )


def _start(problem: Problem) -> int:
    return problem.span.start


def read_entries(chunk: Chunk, release: Release) -> list[Entry]:
    """A broken chunk is one entry without a node."""
    root, problems = chunk.parsed.root, chunk.parsed.problems
    if root is None or root.type != "list":
        # Text before the first dash may be an entry that has lost its own.
        return [Entry(chunk, None, problems if root is None else [], release)] if problems or pairs_of(root) else []
    entries = []
    problems = sorted(problems, key=_start)
    for item in items_of(root):
        own = (
            problems
            and problems[bisect_left(problems, item.start, key=_start) : bisect(problems, item.end, key=_start)]
        )
        entries.append(Entry(chunk, item, own, release))
    return entries
