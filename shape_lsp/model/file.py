"""A parsed native_functions.yaml, with its operators by name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from shape_lsp.model.entry import Entry, Word
from shape_lsp.model.entry_list import EntryList
from shape_lsp.model.families import Family, NameGroup, Operator, intended_base, view_root
from shape_lsp.model.parsed_file import first_at
from shape_lsp.model.parts import parts_of
from shape_lsp.model.release import Release
from shape_lsp.model.symbols import ArgumentName, Declaration, OperatorId, Reference, Symbol
from shape_lsp.syntax.schema.nodes import OperatorName, Schema
from shape_lsp.syntax.yaml.chunks import YamlList
from shape_lsp.syntax.yaml.nodes import Scalar
from shape_lsp.text import Document

_POSSIBLE_NAME = re.compile(r"(?:^-|func\b)\W*(\w+)|\b(\w++)[.(]", re.MULTILINE)


class NativeDeclaration(Declaration):
    """An operator of native_functions.yaml, written there or produced by `autogen`."""

    def __init__(self, file: OperatorFile, operator: Operator) -> None:
        super().__init__(operator.schema, file.locate(operator.at_name()), operator.namespace)
        self.file = file
        self.operator = operator


class Delegate(Reference):
    kind = "delegate"


class _Filed(NamedTuple):
    """The entries of one version by their base names, and the groups that were made of them so far."""

    yaml: YamlList[Entry]
    entries: dict[str, list[Entry]]
    groups: dict[str, NameGroup]


class OperatorFile(EntryList):
    def __init__(self, document: Document, release: Release, previous: OperatorFile | None = None) -> None:
        super().__init__(document, release, previous)
        #: The latest version whose entries were filed by name. A check of the file itself seldom needs that.
        self._filed: _Filed | None = previous._filed if previous else None

    @property
    def _by_name(self) -> _Filed:
        """After an edit, only the names of the changed entries are filed again."""
        old = self._filed
        if old and old.yaml is self.yaml:
            return old
        new = self._filed = _Filed(self.yaml, dict(old.entries if old else {}), dict(old.groups if old else {}))
        removed, added = self.yaml.changes_since(old.yaml if old else None)
        for base in self.refile(new.entries, _with_bases(removed), _with_bases(added)):
            new.groups.pop(base, None)
        return new

    def refile(self, filed: dict[str, list[Entry]], removed: dict[Entry, str], added: dict[Entry, str]) -> list[str]:
        """Updates lists of entries, each in the order of the file, and returns the keys whose lists changed."""
        arrivals: dict[str, list[Entry]] = {key: [] for key in removed.values()}
        for entry, key in added.items():
            arrivals.setdefault(key, []).append(entry)
        changed = []
        for key, entries in arrivals.items():
            old = filed.pop(key, [])
            if old:
                entries = sorted([each for each in old if each not in removed] + entries, key=self.position_of)
            if entries:
                filed[key] = entries
            if entries != old:
                changed.append(key)
        return changed

    def root_of(self, name: OperatorName) -> str:
        """What the names of an operator's variants, and of a view and its `_copy` twin, have in common."""
        return view_root(intended_base(name.base), self.release)

    def possible_roots(self, entry: Entry) -> set[str]:
        """The roots that a broken entry may have been meant to have, judged by the words in its text."""
        words = {first or second for first, second in _POSSIBLE_NAME.findall(entry.text)}
        words |= {word.removesuffix("_out").removesuffix("_functional_") for word in words}
        roots = {self.root_of(OperatorName(word)) for word in words}
        if not entry.has_name:
            roots |= {self.root_of(each.schema.name) for each in self.around(entry) if each.schema}
        return roots

    def may_hide(self, name: OperatorName) -> bool:
        """Whether an entry that cannot be read may be an overload of this name."""
        suspects = [*self._by_name.entries.get(name.base, []), *self._misfiled]
        return any(not each.is_readable() and self.root_of(name) in self.possible_roots(each) for each in suspects)

    def names(self) -> set[str]:
        """The written names, without overloads."""
        return {entry.schema.name.name for entry in self.entries if entry.schema}

    def bases_starting(self, prefix: str) -> list[str]:
        return sorted(base for base in self._by_name.entries if base.startswith(prefix))

    def entries_named(self, base: str) -> list[Entry]:
        return self._by_name.entries.get(base, [])

    def group(self, base: str) -> NameGroup:
        """The readable overloads and variants of one name. It stays one object until one of them is edited."""
        _, entries, groups = self._by_name
        if base not in entries:
            return NameGroup((), self.release)
        if base not in groups:
            readable = [each for each in entries[base] if each.schema and _can_be_grouped(each.schema)]
            groups[base] = NameGroup(readable, self.release)
        return groups[base]

    @cached_property
    def operators(self) -> list[Operator]:
        """All of them, generated ones included."""
        bases = dict.fromkeys(_with_bases(self.entries).values())
        return [operator for base in bases for operator in self.group(base).operators]

    def overloads(self, name: OperatorName, namespace: str = "") -> list[Operator]:
        """Every operator of this name, whatever its overload."""
        named = (each for each in self.group(name.base).operators if each.schema.name.name == name.name)
        return [each for each in named if namespace in ("", each.namespace)]

    def find(self, name: str, namespace: str = "") -> Operator | None:
        """By name and overload: `add.Tensor`."""
        named = (each for each in self.group(OperatorName(name).base).operators if each.name == name)
        return next((each for each in named if namespace in ("", each.namespace)), None)

    def operator_of(self, entry: Entry) -> Operator | None:
        operators = self.group(entry.schema.name.base).operators if entry.schema else []
        return next((each for each in operators if each.entry is entry and not each.is_generated), None)

    def family_of(self, operator: Operator) -> Family | None:
        """None for an entry that cannot be read."""
        families = self.group(operator.schema.name.base).families
        return next((each for each in families if any(m.entry is operator.entry for m in each.written)), None)

    def relatives_of(self, operator: Operator) -> list[Operator]:
        """Its variants, itself included. A view and its `_copy` twin share a signature, and count as variants."""
        root, signature = self.root_of(operator.schema.name), operator.schema.signature()
        joined = [
            variant
            for base in dict.fromkeys([root, root + "_copy", root.replace("_inverse", "_scatter")])
            for family in self.group(base).families
            if family.signature == signature._replace(base=base)
            for variant in family.variants
        ]
        if operator in joined and any(each.is_view for each in joined):
            return joined
        family = self.family_of(operator)
        return family.variants if family else [operator]

    def declarations_named(self, name: str) -> list[NativeDeclaration]:
        return [NativeDeclaration(self, operator) for operator in self.overloads(OperatorName(name))]

    @cached_property
    def references(self) -> list[Delegate]:
        return [delegate for entry in self.entries if entry.delegate and (delegate := self._delegate_in(entry))]

    def symbol_at(self, offset: int) -> Symbol | None:
        entry = self.entry_at(offset)
        if entry is None:
            return None
        start = self.start_of(entry.chunk) or 0
        # Of two parts that meet at the cursor, the one that starts there.
        parts = sorted(parts_of(entry), key=lambda part: -part.span.start)
        names = first_at(offset, self._names_in(entry))
        return names or first_at(offset, (Symbol(part.span.shift(start), part) for part in parts))

    def _names_in(self, entry: Entry) -> Iterator[Symbol]:
        if entry.schema:
            declaration = NativeDeclaration(self, self.operator_of(entry) or Operator(entry, entry.schema))
            yield Symbol(declaration.location.span, declaration)
            for word in entry.autogen:
                if generated := self.find(word.text):
                    yield Symbol(self.locate(entry.at(word)).span, NativeDeclaration(self, generated))
            for each in entry.schema.arguments + entry.schema.returns:
                if each.name:
                    yield Symbol(self.locate(entry.in_schema(each.name_span)).span, ArgumentName(declaration))
        if delegate := self._delegate_in(entry):
            yield Symbol(delegate.location.span, delegate)

    def _delegate_in(self, entry: Entry) -> Delegate | None:
        value = entry.values.get("structured_delegate")
        if not (entry.delegate and isinstance(value, Scalar)):
            return None
        return Delegate(OperatorId.parse(entry.delegate), self.locate(entry.at(Word(entry.delegate, value))))

    @cached_property
    def _misfiled(self) -> list[Entry]:
        """The entries that may not be listed under the name that they were meant to have."""
        return [
            each
            for each in self.entries
            if not each.schema or each.problems or each.schema.problems or not each.has_name
        ]


def _with_bases(entries: list[Entry]) -> dict[Entry, str]:
    return {entry: entry.schema.name.base for entry in entries if entry.schema}


def _can_be_grouped(schema: Schema) -> bool:
    # An in-place entry without `self` is an error, and nothing can be generated from it.
    return schema.is_complete and (schema.self_argument is not None or not schema.name.is_inplace)
