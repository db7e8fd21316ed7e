"""YAML nodes that remember where they were written."""

from __future__ import annotations

from shape_lsp.syntax.source_string import SourceString
from shape_lsp.text import Span


class Scalar:
    __slots__ = ("end", "source", "start", "type", "value")

    def __init__(self, start: int, end: int, value: str, type_: str, source: str) -> None:
        self.start = start
        self.end = end
        self.value = value
        #: The YAML 1.1 type: "str", "bool", "null", "int" and so on.
        self.type = type_
        #: The text that `start` and `end` point into. Empty for an alias, which has no text of its own.
        self.source = source

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    def locate(self, part: Span) -> Span:
        """Where a part of the decoded value stands in the source."""
        written = self.source[self.start : self.end]
        if not written:
            return self.span
        # From the right, because an anchor, a tag or a block header can precede the value.
        found = written.rfind(self.value)
        if found >= 0:
            return part.shift(self.start + found)
        return SourceString(self.value, self.source, self.span, self._places).locate(part)

    def _places(self) -> list[Span]:
        """Where each character of a folded or escaped value starts, and then where the value ends."""
        written = self.source[self.start : self.end]
        at = written.find("\n") + 1 if written[0] in "|>" else int(written[0] in "'\"")
        escapes = written[0] == '"'
        offsets = []
        for char in self.value:
            while at < len(written) and written[at].isspace() and not char.isspace():
                at += 1
            offsets.append(min(at, len(written)))
            if escapes and written.startswith("\\", at):
                at += {"x": 4, "u": 6, "U": 10}.get(written[at + 1 : at + 2], 2)
            else:
                at += 2 if written[0] == char == "'" else 1
        offsets.append(min(at, len(written)))
        return [Span(offset, min(offset + 1, len(written))).shift(self.start) for offset in offsets]


class Collection:
    __slots__ = ("children", "end", "start", "type", "values")
    #: So that any node can be asked for its text.
    value = None

    def __init__(self, start: int, end: int, type_: str, children: list[Node]) -> None:
        self.start = start
        self.end = end
        #: "list" or "mapping"
        self.type = type_
        #: For a mapping, keys and values in turn.
        self.children = children
        #: What `values_of` has found, once the children are complete.
        self.values: dict[str, Node] | None = None

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


Node = Scalar | Collection


def string_of(node: Node | None) -> str | None:
    return node.value if isinstance(node, Scalar) and node.type == "str" else None


def boolean_of(node: Node | None) -> bool | None:
    if isinstance(node, Scalar) and node.type == "bool":
        return node.value.lower() in ("true", "yes", "on")
    return None


def items_of(node: Node | None) -> list[Node]:
    return node.children if isinstance(node, Collection) and node.type == "list" else []


def keys_of(node: Node | None) -> list[Node]:
    return node.children[::2] if isinstance(node, Collection) and node.type == "mapping" else []


def pairs_of(node: Node | None) -> list[tuple[Node, Node]]:
    if isinstance(node, Collection) and node.type == "mapping":
        return list(zip(node.children[::2], node.children[1::2], strict=True))
    return []


def value_under(mapping: Node | None, name: str) -> Node | None:
    """Of a key that is written twice, the first."""
    return next((value for key, value in pairs_of(mapping) if string_of(key) == name), None)


def visible_span(key: Node, value: Node) -> Span:
    """What to underline for a wrong value: itself if it is a visible scalar, else its key."""
    return value.span if isinstance(value, Scalar) and value.end > value.start else key.span


def values_of(node: Node | None) -> dict[str, Node]:
    """A mapping's values by their keys. Of a key that is written twice, the last counts."""
    if not isinstance(node, Collection) or node.type != "mapping":
        return {}
    if node.values is None:
        node.values = values = {}
        children = iter(node.children)
        for key in children:
            value = next(children)
            if key.value is not None:
                values[key.value] = value
    return node.values
