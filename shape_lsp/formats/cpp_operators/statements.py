"""A `def` or an `impl`, with its arguments told apart."""

from __future__ import annotations

import re
from collections.abc import Mapping

from shape_lsp.formats.cpp_operators import arguments
from shape_lsp.formats.cpp_operators.arguments import Key, Text
from shape_lsp.formats.cpp_operators.blocks import Block, Call, Tokens
from shape_lsp.model.custom_operators import is_known
from shape_lsp.model.symbols import OperatorId
from shape_lsp.text import Span

_PART = r"(?:\w|\{[^{}]*\})"
#: The start of a schema, or the name in an `impl`.
NAME = rf"\s*+(?:(?P<namespace>{_PART}++)\s*+::\s*+)?(?P<id>(?P<name>{_PART}*+)(?:\s*+\.\s*+(?P<overload>{_PART}++))?)"


class Statement:
    def __init__(self, block: Block, call: Call, source: str, constants: Mapping[str, Tokens]) -> None:
        self.block = block
        self.call = call
        self.is_def = call.method.text == "def"
        first, *others = call.arguments
        self.text: Text = arguments.text_of(first, source, constants)
        name = re.match(NAME, self.text.string.value)
        assert name
        #: The groups of `NAME`.
        self.name = name
        #: A comma stands between two literals of its schema.
        self.is_parted = self.is_def and bool(others and others[0]) and arguments.is_literal(others[0][0])
        self.tags: Tokens = []
        self.key: Key | None = None
        has_schema = "(" in self.text.string.value or not self.text.is_known
        if self.is_def and others and (len(others) > 1 or arguments.is_tag_list(others[0], source, has_schema)):
            self.tags = arguments.tags_in(others.pop())
        elif len(others) == 2 and others[0]:
            self.key = arguments.key_of(others[0])
        key, kernel = arguments.without_dispatch(others[-1] if others else [])
        self.key = self.key or key
        #: Without `torch::dispatch`. Empty if there is none.
        self.kernel = [] if self.is_parted else kernel

    @property
    def id(self) -> OperatorId:
        """A namespace that contradicts the block's is a mistake of its own, so the block's counts."""
        written, namespace = self.name["namespace"], self.block.namespace
        if written and (namespace == "_" or (is_known(written) and not is_known(namespace))):
            namespace = written
        return OperatorId(namespace, self.name["name"], self.name["overload"] or "")

    @property
    def is_named(self) -> bool:
        return bool(self.name["name"]) and is_known(self.name["id"])

    @property
    def is_whole(self) -> bool:
        return self.call.is_closed and not self.is_parted

    @property
    def is_malformed(self) -> bool:
        """Its string does not start with a name and then end or go on with a parenthesis."""
        rest = self.text.string.value[self.name.end() :].lstrip()
        is_name = self.name["id"].isascii() and not re.search(r"^$|^[\d.]|\.\s*\d", self.name["id"])
        return self.text.is_known and not (is_name and rest[:1] in ("", "("))

    @property
    def dispatch_key(self) -> str | None:
        key = self.key.name if self.key and self.key.name != "CatchAll" else self.block.key
        if not self.key and not key and arguments.may_have_key(self.kernel):
            return None
        return "" if key == "CatchAll" else key

    def span_of(self, group: str) -> Span:
        return self.text.string.locate(Span(*self.name.span(group)))
