"""PyYAML's events to nodes. `compose` and `load` are avoided: they recurse, expand aliases and drop repeated keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import yaml
from yaml import MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent, SequenceStartEvent
from yaml._yaml import CParser

from shape_lsp.limits import MAX_ALIASED_NODES, MAX_DEPTH, MAX_ENTRY_LENGTH, MAX_KEYS
from shape_lsp.syntax.problem import TOO_DEEP, Fault, Problem, quote
from shape_lsp.syntax.yaml.nodes import Collection, Node, Scalar, items_of, values_of
from shape_lsp.text import Span

#: A collection of fewer characters is within every limit.
_SURELY_SMALL = min(MAX_KEYS, MAX_ENTRY_LENGTH)
_TAG_PREFIX = "tag:yaml.org,2002:"
_IMPLICIT_TYPES = yaml.resolver.Resolver.yaml_implicit_resolvers


class Parsed(NamedTuple):
    #: None if the text is empty or broken.
    root: Node | None
    problems: list[Problem]
    anchors: dict[str, Node]
    #: An anchor or alias was met, so the result depends on the text before this one.
    uses_anchors: bool
    #: A `...` that ends the document.
    end_marker: Span | None
    #: The text stops inside a quotation or brackets.
    unfinished: bool


class _Refusal(Exception):
    def __init__(self, span: Span, message: str, fault: Fault = Fault.YAML) -> None:
        self.problem = Problem(fault, span, message)


def _span_of(event: Any) -> Span:
    return Span(event.start_mark.index, event.end_mark.index)


def _refuse_if_large(node: Collection, ancestors: list[Collection]) -> None:
    """The work for one finding can grow with its entry, so thousands in one entry would take minutes."""
    first = Span(node.start, node.start + 1)
    if node.type == "mapping" and len(node.children) > 2 * MAX_KEYS:
        raise _Refusal(first, f"A mapping with more than {MAX_KEYS:,} keys is not checked. Split it.", Fault.LIMIT)
    if [each.type for each in ancestors] == ["list"] and node.end - node.start > MAX_ENTRY_LENGTH:
        message = f"An entry of more than {MAX_ENTRY_LENGTH:,} characters is not checked. Shorten it."
        raise _Refusal(first, message, Fault.LIMIT)


def parse_yaml(text: str, earlier_anchors: Mapping[str, Node]) -> Parsed:
    reader = _Reader(text, earlier_anchors)
    root, unfinished = None, False
    try:
        root = reader.read()
    except _Refusal as refusal:
        reader.problems = [refusal.problem]
    except (yaml.YAMLError, UnicodeEncodeError) as error:
        from shape_lsp.syntax.yaml.errors import explain  # A valid file never needs its many patterns.

        reader.problems = [explain(text, error)]
        mark = getattr(error, "problem_mark", None)
        unfinished = mark is not None and mark.index >= len(text)
    return Parsed(root, reader.problems, reader.anchors, reader.uses_anchors, reader.end_marker, unfinished)


def parse_items(text: str, stretches: list[tuple[int, str]]) -> list[Parsed] | None:
    """What `parse_yaml` gives for each (start, text), each a list of one mapping, but in one faster pass.

    None if the text is anything but plain and valid.
    """
    reader = _Reader(text, {}, iter(stretches))
    try:
        root = reader.read()
    except (_Refusal, yaml.YAMLError, UnicodeEncodeError, StopIteration):
        return None
    items = items_of(root)
    if reader.problems or reader.uses_anchors or reader.end_marker or len(items) != len(stretches):
        return None
    parsed = []
    for item, (_, stretch) in zip(items, stretches, strict=True):
        # The dash comes first in its stretch, and no item has run on into the next.
        if item.type != "mapping" or not 0 < item.start <= item.end <= len(stretch):
            return None
        parsed.append(Parsed(Collection(0, item.end, "list", [item]), [], {}, False, None, False))
    return parsed


def end_of_first_item(text: str) -> int | None:
    """Where the first item of a list ends, or None if it is broken."""
    depth = 0
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth == 1 and isinstance(event, yaml.CollectionEndEvent) and event.end_mark:
                return int(event.end_mark.index)
            if depth > MAX_DEPTH:
                break
    except (yaml.YAMLError, UnicodeEncodeError):
        pass
    return None


@lru_cache(maxsize=4096)
def _plain_type(value: str) -> str:
    for tag, pattern in _IMPLICIT_TYPES[value[:1]]:
        if pattern.match(value):
            return str(tag).removeprefix(_TAG_PREFIX)
    return "str"


class _Reader:
    def __init__(
        self, text: str, earlier_anchors: Mapping[str, Node], items: Iterator[tuple[int, str]] | None = None
    ) -> None:
        """With `items`, each item of the top list has its spans relative to the next (start, text) of those."""
        self.text = text
        self.items = items
        self.earlier_anchors = earlier_anchors
        self.anchors: dict[str, Node] = {}
        self.problems: list[Problem] = []
        self.uses_anchors = False
        self.end_marker: Span | None = None

    def read(self) -> Node | None:
        base, text = 0, self.text
        documents: list[Node] = []
        children = documents
        stack: list[Collection] = []
        event: Any
        node: Node
        for event in iter(CParser(text).get_event, None):
            kind = type(event)
            if kind is ScalarEvent:
                # Filled in here, because calling `Scalar` for each would be a tenth of the time that reading takes.
                node = scalar = object.__new__(Scalar)
                scalar.start = event.start_mark.index - base
                scalar.end = event.end_mark.index - base
                scalar.value = value = event.value
                scalar.type = _plain_type(value) if value[:1] in _IMPLICIT_TYPES and not event.style else "str"
                scalar.source = text
                children.append(node)
            elif kind is MappingStartEvent or kind is SequenceStartEvent:
                if len(stack) == MAX_DEPTH:
                    raise _Refusal(_span_of(event), TOO_DEEP, Fault.LIMIT)
                resolved = "mapping" if kind is MappingStartEvent else "list"
                if self.items and len(stack) == 1:
                    base, text = next(self.items)
                node = Collection(event.start_mark.index - base, event.end_mark.index - base, resolved, [])
                children.append(node)
                stack.append(node)
                children = node.children
            elif kind is MappingEndEvent or kind is SequenceEndEvent:
                closed = stack.pop()
                # A block collection ends with its last child, not with the comments after it.
                end = event.end_mark.index
                closed.end = end - base if end > event.start_mark.index or not children else children[-1].end
                if closed.end - closed.start > _SURELY_SMALL:
                    _refuse_if_large(closed, stack)
                if kind is MappingEndEvent and len(children) > 2 and 2 * len(values_of(closed)) < len(children):
                    self._find_repeated_keys(children[::2])
                children = stack[-1].children if stack else documents
                continue
            else:
                if kind is yaml.AliasEvent:
                    children.append(self._resolve(event))
                elif kind is yaml.DocumentStartEvent and documents:
                    raise _Refusal(
                        _span_of(event), "`---` starts a second YAML document, but the file is one list. Remove it."
                    )
                elif kind is yaml.DocumentEndEvent and event.explicit:
                    self.end_marker = _span_of(event)
                continue
            if event.anchor or event.tag:
                self._apply_properties(event, node)
        return documents[0] if documents else None

    def _apply_properties(self, event: Any, node: Node) -> None:
        if event.anchor:
            self.uses_anchors = True
            if event.anchor in self.anchors or event.anchor in self.earlier_anchors:
                raise _Refusal(
                    _span_of(event), f"The anchor {quote('&' + event.anchor)} is already defined. Rename this one."
                )
            self.anchors[event.anchor] = node
        if event.tag and event.tag != "!":
            if event.tag not in yaml.SafeLoader.yaml_constructors:
                raise _Refusal(
                    _span_of(event), f"A leading `!` makes a YAML tag, and {quote(event.tag)} is none. Remove it."
                )
            if isinstance(node, Scalar):
                node.type = event.tag.removeprefix(_TAG_PREFIX)

    def _find_repeated_keys(self, keys: list[Node]) -> None:
        seen: dict[str, Scalar] = {}
        for key in keys:
            if isinstance(key, Scalar) and (first := seen.setdefault(key.value, key)) is not key:
                message = f"{quote(key.value)} is written twice here. Keep one."
                self.problems.append(Problem(Fault.DUPLICATE_KEY, key.span, message, first=first.span))

    def _resolve(self, alias: Any) -> Node:
        """A copy of the anchored node in which every part stands on the alias, so that findings land in this entry."""
        self.uses_anchors = True
        target = self.anchors.get(alias.anchor) or self.earlier_anchors.get(alias.anchor)
        if target is None:
            raise _Refusal(
                _span_of(alias), f"No anchor {quote('&' + alias.anchor)} precedes this alias. Write the value out."
            )
        start, end = alias.start_mark.index, alias.end_mark.index
        budget = iter(range(MAX_ALIASED_NODES))

        def copy(node: Node, depth: int) -> Node:
            if next(budget, None) is None or depth > MAX_DEPTH:
                raise _Refusal(
                    _span_of(alias),
                    "This alias stands for far more than an entry can hold. Write the value out.",
                    Fault.LIMIT,
                )
            if isinstance(node, Scalar):
                return Scalar(start, end, node.value, node.type, "")
            # A mapping that is still open may have a key without its value yet.
            whole = len(node.children) - (node.type == "mapping" and len(node.children) % 2)
            return Collection(start, end, node.type, [copy(child, depth + 1) for child in node.children[:whole]])

        return copy(target, 0)
