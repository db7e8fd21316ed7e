"""Looks operators up by the names that other files use, `autogen` products included."""

from __future__ import annotations

from functools import cached_property

from shape_lsp.model.entry import IMPLICIT, IMPLICIT_NESTED, Entry
from shape_lsp.model.families import Family, NameGroup, Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.schema.nodes import OperatorName


class Catalog:
    def __init__(self, file: OperatorFile, previous: Catalog | None = None) -> None:
        """A group whose entries are unchanged is taken over from `previous`, as the same object."""
        self.file = file
        self._kins: dict[str, tuple[list[Entry], NameGroup]] = dict(previous._kins) if previous else {}

    def group(self, base: str) -> NameGroup:
        """Every overload and variant of one name."""
        entries = self.file.groupable(base)
        if not entries:
            return NameGroup((), self.file.release)
        if base not in self._kins or self._kins[base][0] != entries:
            self._kins[base] = entries, NameGroup(entries, self.file.release)
        return self._kins[base][1]

    def find(self, name: str) -> Operator | None:
        return next((each for each in self.group(OperatorName(name).base).operators if each.name == name), None)

    def operator_of(self, entry: Entry) -> Operator | None:
        operators = self.group(entry.schema.name.base).operators if entry.schema else []
        return next((each for each in operators if each.schema is entry.schema), None)

    def family_of(self, operator: Operator) -> Family:
        """The operator must come from this catalog."""
        families = self.group(operator.schema.name.base).families
        return next(family for family in families if operator in variants_in(family))

    def relatives_of(self, operator: Operator) -> list[Operator]:
        """Its variants, itself included. A view and its `_copy` twin share a signature, and count as variants."""
        own = variants_in(self.family_of(operator))
        root = self.file.root_of(operator.schema.name)
        bases = dict.fromkeys([root, root + "_copy", root.replace("_inverse", "_scatter")])
        signature = operator.schema.signature()
        joined = [
            variant
            for base in bases
            for family in self.group(base).families
            if family.signature == signature._replace(base=base)
            for variant in variants_in(family)
        ]
        return joined if operator in joined and any(each.is_view for each in joined) else own

    @cached_property
    def operators(self) -> list[Operator]:
        return [operator for base in self.file.bases() for operator in self.group(base).operators]


def variants_in(family: Family) -> list[Operator]:
    return [*family.written, *(member for member in family.members.values() if member.is_generated)]


def is_only_composite(operator: Operator) -> bool:
    """It has no kernel but one made of other operators, through which autograd finds its own way."""
    keys = operator.dispatch_keys
    return bool(keys) and keys <= {IMPLICIT, IMPLICIT_NESTED} and operator.entry.delegate is None
