"""A C++ source with registrations or kernels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from shape_lsp.formats.cpp_operators import arguments
from shape_lsp.formats.cpp_operators.arguments import Key, Text
from shape_lsp.formats.cpp_operators.blocks import Block, Call, Kind, Tokens, blocks_in
from shape_lsp.formats.cpp_operators.finding import Finder
from shape_lsp.formats.cpp_operators.headers import VisibleMacros
from shape_lsp.formats.cpp_operators.naming import may_register
from shape_lsp.formats.cpp_operators.unread import hidden_outside_blocks, is_template
from shape_lsp.model.custom_operators import (
    UNKNOWN,
    CustomDeclaration,
    CustomFile,
    Library,
    Registration,
    is_known,
)
from shape_lsp.model.symbols import OperatorId
from shape_lsp.syntax.cpp.expansion import extent
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.text import Document, Location, Span
from shape_lsp.workspace.sources import Sources

_PART = r"(?:\w|\{[^{}]*\})"
#: The start of a schema, or the name in an `impl`.
NAME = rf"\s*+(?:(?P<namespace>{_PART}++)\s*+::\s*+)?(?P<id>(?P<name>{_PART}*+)(?:\s*+\.\s*+(?P<overload>{_PART}++))?)"


class Statement:
    """A `def` or an `impl`, with its arguments told apart."""

    def __init__(self, block: Block, call: Call, source: str) -> None:
        self.block = block
        self.call = call
        self.is_def = call.method.text == "def"
        first, *others = call.arguments
        self.text: Text = arguments.text_of(first, source)
        name = re.match(NAME, self.text.string.value)
        assert name
        #: The groups of `NAME`.
        self.name = name
        self.tags: Tokens = []
        self.key: Key | None = None
        if self.is_def and others and (len(others) > 1 or arguments.is_tag_list(others[0])):
            self.tags = arguments.tags_in(others.pop())
        elif len(others) == 2 and others[0]:
            self.key = arguments.key_of(others[0])
        key, kernel = arguments.without_dispatch(others[-1] if others else [])
        self.key = self.key or key
        #: Without `torch::dispatch`. Empty if there is none.
        self.kernel = kernel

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
    def dispatch_key(self) -> str | None:
        key = self.key.name if self.key else self.block.key
        if not self.key and not key and arguments.may_have_key(self.kernel):
            return None
        return "" if key == "CatchAll" else key

    def span_of(self, group: str) -> Span:
        return self.text.string.locate(Span(*self.name.span(group)))


class CppDeclaration(CustomDeclaration):
    def __init__(self, statement: Statement, location: Location) -> None:
        name, value = statement.name, statement.text.string.value
        if name["namespace"] and not is_known(name["namespace"]):
            value = " " * name.start("id") + value[name.start("id") :]
        #: Otherwise `schema` has only the name.
        self.has_known_text = statement.call.is_closed and (statement.text.is_known or is_known(value))
        schema = parse_jit_schema(value if self.has_known_text else value[: name.end()])
        super().__init__(schema, location, statement.id.namespace, statement.text.string)
        self.id = statement.id
        self.statement = statement
        self.branches, self.guard = statement.call.method.branches, statement.call.guard


class CppRegistration(Registration):
    """An `impl`, or a `def` with a kernel."""

    def __init__(self, statement: Statement, location: Location) -> None:
        id_ = statement.id
        super().__init__(id_._replace(overload="") if id_.overload == "default" else id_, location)
        self.statement = statement
        self.block = statement.block
        #: The expression that gives the kernel, with the project's macros expanded.
        self.kernel = statement.kernel
        self.dispatch_key = statement.dispatch_key
        self.branches, self.guard = statement.call.method.branches, statement.call.guard
        if name := arguments.kernel_name(self.kernel):
            self.function = Location(location.document, name.span)

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        edits = self.statement.text.string.edits(Span(*self.statement.name.span("id")), new.text)
        return [(Location(self.location.document, span), text) for span, text in edits]


class CppFile(CustomFile):
    """Its blocks, with their definitions and registrations."""

    def __init__(self, document: Document, blocks: Sequence[Block] = ()) -> None:
        super().__init__(document)
        self.blocks = list(blocks)
        self.statements: list[Statement] = []
        self.registrations: list[CppRegistration] = []
        #: How many calls, macros and uses of a library in its blocks could not be followed.
        self.not_understood = 0
        functions = self._follow_functions()
        for block in self.blocks:
            if block.kind is Kind.LIBRARY and not block.is_function and len(block.arguments) == 2:
                place = self.at(extent(block.arguments[0] or [block.opener]))
                self.libraries.append(Library(block.namespace, place, block.branches))
            for call in block.calls:
                if call.method.text in ("def", "impl") and call.arguments and call.arguments[0]:
                    self._add(Statement(block, call, document.text))
            if unknown := [each for each in block.handed_to if each.text not in functions]:
                self.not_understood += len(unknown)
                self.hidden += [OperatorId(block.namespace, UNKNOWN, "")] * block.may_define

    @property
    def references(self) -> Sequence[CppRegistration]:
        return self.registrations

    def item_at(self, offset: int) -> Span | None:
        return self.first_on_line(offset, self._items) if self.blocks else None

    @cached_property
    def _items(self) -> list[Span]:
        heads = [extent([each.opener, *(token for part in each.arguments for token in part)]) for each in self.blocks]
        items: list[Span] = []
        for span in sorted([*heads, *(call.span for block in self.blocks for call in block.calls)]):
            # The parts of one macro's expansion are one item.
            start, end = items.pop() if items and items[-1].overlaps(span) else span
            items.append(Span(start, max(end, span.end)))
        return items

    def _follow_functions(self) -> set[str]:
        """Gives each function that takes a library the head of the blocks that call it. Returns those functions."""
        callers: dict[str, list[Block]] = {}
        for block in self.blocks:
            for name in block.handed_to:
                callers.setdefault(name.text, []).append(block)
        followed = set()
        # A function stands above those that call it.
        for block in reversed([each for each in self.blocks if each.is_function and each.has_body]):
            heads = {(each.kind, each.namespace, each.key) for each in callers.get(block.opener.text, ())}
            if len(heads) == 1:
                ((block.kind, block.namespace, block.key),) = heads
                # It may be called under a condition.
                block.calls = [each._replace(guard=each.guard or block.span.start) for each in block.calls]
                followed.add(block.opener.text)
        return followed

    def _add(self, statement: Statement) -> None:
        self.statements.append(statement)
        if not statement.is_named:
            self.not_understood += 1
            if statement.is_def:
                self.hidden.append(statement.id._replace(name=statement.id.name or UNKNOWN))
            return
        location = self.at(statement.span_of("id"))
        if statement.is_def:
            self.declarations.append(declaration := CppDeclaration(statement, location))
            self.not_understood += not declaration.has_known_text
        if statement.kernel or not statement.is_def:
            self.registrations.append(CppRegistration(statement, location))


def read(sources: Sources, path: Path) -> CppFile | None:
    document = sources.read(path)
    if document is None:
        return None
    blocks: list[Block] = []
    is_read = not is_template(document.text)
    if is_read and may_register(document, sources):
        stretches = Finder(document.text, VisibleMacros(sources, path)).stretches()
        blocks = [block for stretch in stretches for block in blocks_in(stretch)]
    file = CppFile(document, blocks)
    file.hidden += hidden_outside_blocks(document.text, is_read)
    return file
