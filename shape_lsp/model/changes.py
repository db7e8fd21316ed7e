"""The operators that were added, removed or changed between two versions of an operator file."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from shape_lsp.model.compatibility import backward_break, forward_break
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.symbols import ATEN
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.syntax.schema.parser import parse_schema
from shape_lsp.syntax.yaml.nodes import string_of, value_under
from shape_lsp.syntax.yaml.reader import parse_yaml

_FUNC_LINE = re.compile(r"^[- \t]*(func:.*)", re.MULTILINE)


class Change(NamedTuple):
    name: str
    #: None for an operator that was added.
    old: Schema | None
    #: None for one that was removed.
    new: Schema | None
    is_backward_compatible: bool
    is_forward_compatible: bool
    reason: str

    @property
    def kind(self) -> str:
        return "added" if self.old is None else "removed" if self.new is None else "changed"


def full_name(operator: Operator) -> str:
    """`add.Tensor`, with its namespace unless that is ATen's."""
    return _qualified(operator.namespace, operator.name)


def _qualified(namespace: str, name: str) -> str:
    return name if namespace in ("", ATEN) else f"{namespace}::{name}"


def parses(schema: Schema) -> bool:
    return schema.is_complete and not schema.problems


def operators_of(file: OperatorFile, base: str) -> dict[str, Operator]:
    """By full name, those of one base name whose schemas parse, and what `autogen` makes of them."""
    written = [Operator(entry, entry.schema) for entry in file.entries_named(base) if entry.schema]
    generated = [each for each in file.group(base).operators if each.is_generated]
    found: dict[str, Operator] = {}
    for operator in written + generated:
        if operator.entry.schema and parses(operator.entry.schema):
            found.setdefault(full_name(operator), operator)
    return found


class Schemas:
    """Every schema of a file that parses, whatever else is wrong."""

    def __init__(self, file: OperatorFile) -> None:
        self.by_name = {
            name: operator.schema
            for base in file.bases_starting("")
            for name, operator in operators_of(file, base).items()
        }
        #: The entries that give no schema.
        self.unreadable: list[Entry] = []
        #: The names that broken entries may stand for.
        self._hidden: set[str] = set()
        for entry in file.entries:
            if entry.schema and parses(entry.schema):
                continue
            schemas = [entry.schema] if entry.schema else _in_broken_yaml(entry.text)
            for schema in schemas:
                name = _qualified(schema.namespace, schema.name.text)
                self._hidden.add(name)
                if parses(schema):
                    self.by_name.setdefault(name, schema)
            for words in re.findall(r"autogen:(.*)", entry.text):
                self._hidden.update(re.findall(r"[\w.]+", words))
            if not (schemas and all(map(parses, schemas))):
                self.unreadable.append(entry)

    def may_hide(self, name: str) -> bool:
        return name in self._hidden and name not in self.by_name


def _in_broken_yaml(text: str) -> list[Schema]:
    """Each `func` line, read alone."""
    values = (string_of(value_under(parse_yaml(line, {}).root, "func")) for line in _FUNC_LINE.findall(text))
    return [parse_schema(value) for value in values if value]


def changes_between(old: Schemas, new: Schemas) -> Iterable[Change]:
    """In the order of their names. An operator that cannot be read on one side is left out."""
    for name in sorted(old.by_name.keys() | new.by_name.keys()):
        before, after = old.by_name.get(name), new.by_name.get(name)
        if before and after:
            if before.text[before.name_span.end :] != after.text[after.name_span.end :]:
                yield changed(name, before, after)
        elif before and not new.may_hide(name):
            yield removed(name, before)
        elif after and not old.may_hide(name):
            yield added(name, after)


def removed(name: str, old: Schema) -> Change:
    return Change(name, old, None, False, False, "The operator is gone.")


def added(name: str, new: Schema) -> Change:
    return Change(name, None, new, True, False, "The operator is new, so the old version cannot run it.")


def changed(name: str, old: Schema, new: Schema) -> Change:
    backward, forward = backward_break(old, new), forward_break(old, new)
    reasons = dict.fromkeys(each.reason for each in (backward, forward) if each)
    reason = "; ".join(reasons) or "PyTorch accepts the change in both directions"
    return Change(name, old, new, not backward, not forward, f"{reason[0].upper()}{reason[1:]}.")
