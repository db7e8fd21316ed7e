"""A C++ source with registrations or kernels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from shape_lsp.formats.cpp_operators import arguments
from shape_lsp.formats.cpp_operators.blocks import Block, Call, Kind, blocks_in
from shape_lsp.formats.cpp_operators.constants import constants_in
from shape_lsp.formats.cpp_operators.finding import Finder, Stretch
from shape_lsp.formats.cpp_operators.headers import VisibleMacros
from shape_lsp.formats.cpp_operators.operator_files import may_register
from shape_lsp.formats.cpp_operators.statements import Statement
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
from shape_lsp.syntax.cpp.functions import Function
from shape_lsp.syntax.cpp.scanner import scan
from shape_lsp.syntax.problem import Problem
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.text import Document, Location, Span
from shape_lsp.workspace.sources import Sources


class CppDeclaration(CustomDeclaration):
    def __init__(self, statement: Statement, location: Location) -> None:
        name, value = statement.name, statement.text.string.value
        if name["namespace"] and not is_known(name["namespace"]):
            value = " " * name.start("id") + value[name.start("id") :]
        #: Otherwise `schema` has only the name.
        self.has_known_text = statement.is_whole and (statement.text.is_known or is_known(value))
        schema = parse_jit_schema(value if self.has_known_text else value[: name.end()])
        super().__init__(schema, location, statement.id.namespace, statement.text.string)
        self.id = statement.id
        # `def` with a kernel allows them too, and only a boxed kernel is then not compared with the schema.
        is_boxed = any(each.text.startswith("makeFromBoxed") for each in statement.kernel)
        self.allows_type_variables = statement.text.allows_type_variables or is_boxed
        self.statement = statement
        self.branches, self.guard = statement.call.method.branches, statement.call.guard

    def renamed(self, new: OperatorId) -> list[tuple[Location, str]]:
        return _respelled(self.statement, self.location.document, self.id, new)


class CppRegistration(Registration):
    """An `impl`, or a `def` with a kernel."""

    def __init__(self, statement: Statement, location: Location) -> None:
        id_ = statement.id
        is_default = id_.overload == "default" and not statement.is_def  # That is a mistake of its own.
        super().__init__(id_._replace(overload="") if is_default else id_, location)
        self.statement = statement
        self.block = statement.block
        #: The expression that gives the kernel, with the project's macros expanded.
        self.kernel = statement.kernel
        self.dispatch_key = statement.dispatch_key
        self.branches, self.guard = statement.call.method.branches, statement.call.guard
        if not statement.name["namespace"] and self.block.has_head and any(self.block.arguments[:1]):
            self.namespace_location = Location(location.document, extent(self.block.arguments[0]))
        if name := arguments.kernel_name(self.kernel):
            self.function = Location(location.document, name.span)

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        return _respelled(self.statement, self.location.document, old, new)


def _respelled(
    statement: Statement, document: Document, old: OperatorId, new: OperatorId
) -> list[tuple[Location, str]]:
    """A macro may stand for the part that stays."""
    group, text = "id", new.text
    if old.overload == new.overload:
        group, text = "name", new.name
    elif old.name == new.name and old.overload and new.overload:
        group, text = "overload", new.overload
    edits = statement.text.string.edits(Span(*statement.name.span(group)), text)
    return [(Location(document, span), each) for span, each in edits]


class CppFile(CustomFile):
    """Its blocks, with their definitions and registrations."""

    def __init__(self, document: Document, stretches: Sequence[Stretch] = ()) -> None:
        super().__init__(document)
        self.blocks = [block for stretch in stretches for block in blocks_in(stretch)]
        self.statements: list[Statement] = []
        self.registrations: list[CppRegistration] = []
        #: The definitions without a proper name. They are checked, but left out of the index.
        self.misnamed: list[CppDeclaration] = []
        #: The first `class_` for each namespace and name.
        self.classes: dict[tuple[str, str], Call] = {}
        constants = constants_in(stretches, document.text)
        functions = self._follow_functions()
        for block in self.blocks:
            if block.kind is Kind.LIBRARY and block.has_head and len(block.arguments) == 2:
                self.libraries.append(self._library(block))
            for call in block.calls:
                first = call.arguments[0] if call.arguments else []
                if first and call.method.text in ("def", "impl"):
                    self._add(Statement(block, call, document.text, constants))
                elif first and call.method.text == "class_":
                    name = arguments.text_of(first, document.text, constants).string.value
                    self.classes.setdefault((block.namespace, name), call)
            if block.is_unknown_macro and not block.has_body:
                self.not_understood += 1
                self.hidden.append(OperatorId(UNKNOWN, UNKNOWN, ""))
            if unknown := [each for each in block.handed_to if each.text not in functions]:
                self.not_understood += len(unknown)
                self.hidden += [OperatorId(block.namespace, UNKNOWN, "")] * block.may_define

    @property
    def references(self) -> Sequence[CppRegistration]:
        return self.registrations

    def item_at(self, offset: int) -> Span | None:
        """A block's head or one of its calls. Elsewhere the head of a function, or one line of its body."""
        item = self.first_on_line(offset, self._items)
        if item.start == item.end:
            item = self.first_on_line(offset, self._function_heads)
        return item if item.start < item.end else self.document.line_span(self.document.line_of(offset))

    @cached_property
    def _function_heads(self) -> list[Span]:
        return sorted(each.extent() for each in scan(self.document.text) if isinstance(each, Function))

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
        followed: set[str] = set()
        functions = [each for each in self.blocks if each.is_function and each.has_body]
        names = Counter(each.opener.text for each in functions)
        for block in reversed(functions):  # A function stands above those that call it.
            spellings = (block.opener.text, "::".join((*block.scope[-1:], block.opener.text)))
            heads = {(each.kind, each.namespace, each.key) for name in spellings for each in callers.get(name, ())}
            if len(heads) == 1 and names[block.opener.text] == 1:
                ((block.kind, block.namespace, block.key),) = heads
                # It may be called under a condition.
                block.calls = [each._replace(guard=each.guard or (block.span.start, 0)) for each in block.calls]
                followed.update(spellings)
        return followed

    def _library(self, block: Block) -> Library:
        opener = block.opener
        as_fragment = (self.at(opener.span), f"{opener.text}_FRAGMENT") if opener.is_written else None
        place = self.at(extent(block.arguments[0] or [opener]))
        return Library(block.namespace, place, block.branches, as_fragment=as_fragment)

    def _add(self, statement: Statement) -> None:
        self.statements.append(statement)
        if statement.is_malformed:  # It has its own finding, and the name that was meant is anyone's guess.
            if statement.is_def:
                self.hidden.append(statement.id._replace(name=UNKNOWN))
                self.misnamed.append(CppDeclaration(statement, self.at(statement.text.string.span)))
            return
        if not statement.is_named:
            self.not_understood += 1
            if statement.is_def:
                self.hidden.append(statement.id._replace(name=statement.id.name or UNKNOWN))
            return
        location = self.at(statement.span_of("id"))
        if statement.is_def and self.admits(declaration := CppDeclaration(statement, location)):
            self.declarations.append(declaration)
            self.not_understood += not declaration.has_known_text
        if (statement.kernel or not statement.is_def) and self.admits(kernel := CppRegistration(statement, location)):
            self.registrations.append(kernel)


def read(sources: Sources, path: Path) -> CppFile | None:
    document = sources.read(path)
    if document is None:
        return None
    stretches: list[Stretch] = []
    problems: list[Problem] = []
    is_read = not is_template(document.text)
    if is_read and may_register(document, sources):
        finder = Finder(document.text, VisibleMacros(sources, path))
        stretches, problems = list(finder.stretches()), list(finder.problems())
    file = CppFile(document, stretches)
    file.problems += problems
    file.hidden += hidden_outside_blocks(document.text, is_read)
    if problems:
        file.hidden.append(OperatorId(UNKNOWN, UNKNOWN, ""))
    return file
