"""Sorts entries into families and view sets as torchgen does, and adds the variants that it generates."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from shape_lsp.model import autogen
from shape_lsp.model.entry import EXPLICIT, IMPLICIT, IMPLICIT_NESTED, Entry, Place, Word
from shape_lsp.model.release import Release
from shape_lsp.model.symbols import ATEN
from shape_lsp.syntax.schema.nodes import FUNCTIONAL, INPLACE, MUTABLE, OUT, Kind, OperatorName, Schema, Signature
from shape_lsp.text import Span


class Operator:
    """A written entry, with its schema."""

    is_generated = False

    def __init__(self, entry: Entry, schema: Schema) -> None:
        self.entry = entry
        self.schema = schema
        self.name = schema.name.text
        self.kind = schema.kind
        self.is_implicit = entry.is_implicit
        self.is_view = entry.is_view
        #: It is a structured kernel, or delegates to one.
        self.is_structured = entry.is_structured or entry.delegate is not None
        self.dispatch_keys = entry.dispatch_keys

    @property
    def namespace(self) -> str:
        return (self.entry.schema and self.entry.schema.namespace) or ATEN

    @property
    def is_only_composite(self) -> bool:
        """It has no kernel but one made of other operators, through which autograd finds its own way."""
        keys = self.dispatch_keys
        return bool(keys) and keys <= {IMPLICIT, IMPLICIT_NESTED} and self.entry.delegate is None

    def at_name(self) -> Place:
        return self.entry.at_name()

    def at(self, span: Span) -> Place:
        return self.entry.in_schema(span)


class GeneratedOperator(Operator):
    """A variant that torchgen makes from an entry. Its place is its name under `autogen`."""

    is_generated = True

    def __init__(self, base: Operator, kind: Kind) -> None:
        self._base = base
        self.entry = base.entry
        self.name = (autogen.out_name if kind is OUT else autogen.functional_name)(base.schema)
        self.kind = kind
        self.is_implicit = self.is_view = self.is_structured = False
        self.dispatch_keys = frozenset([EXPLICIT])

    @cached_property
    def schema(self) -> Schema:  # type: ignore[override]
        """Made on demand, because a check rarely needs more than the name."""
        return (autogen.generate_out if self.kind is OUT else autogen.generate_functional)(self._base.schema)

    def at_name(self) -> Place:
        word = next((word for word in self.entry.autogen if word.text == self.name), None)
        return self.entry.at(word) if word else self.entry.at_value("autogen")

    def at(self, span: Span) -> Place:
        return self.at_name()


class Family:
    """The variants with one signature."""

    def __init__(self, group: NameGroup, signature: Signature) -> None:
        self.name_group = group
        self.signature = signature
        self.written: list[Operator] = []
        #: The first operator of each kind, generated ones included.
        self.members: dict[Kind, Operator] = {}
        #: The member that missing variants are generated from. None if torchgen passes the family over.
        self.base: Operator | None = None
        #: It has a functional and an out variant, which makes it a group to torchgen.
        self.is_group = False

    @property
    def variants(self) -> list[Operator]:
        return [*self.written, *(member for member in self.members.values() if member.is_generated)]

    def autogen(self) -> list[tuple[Entry, Word]]:
        return [(member.entry, word) for member in self.written for word in member.entry.autogen]

    def wants_out(self) -> bool:
        """Whether torchgen tries to generate an out variant. It only looks for the letters `out`."""
        base = self.base
        if base is None or not base.entry.autogen:
            return False
        if OUT in self.members and not self.members[OUT].is_generated:
            return False
        return "out" in (base.entry.values["autogen"].value or "") and can_have_out(base.schema)


class ViewSet(NamedTuple):
    """The operators with one signature once `_copy` is dropped from their names."""

    name_group: NameGroup
    families: list[Family]
    operators: list[Operator]
    view: Operator | None
    inplace: Operator | None
    #: The functional operator that is no view: `f_copy`.
    twin: Operator | None


def can_have_out(schema: Schema) -> bool:
    return schema.kind is INPLACE or "Tensor" in [result.type.base for result in schema.returns]


def share_overload_name(one: Family, other: Family) -> bool:
    return any(_stem(ours) == _stem(theirs) for ours in one.written for theirs in other.written)


def _stem(operator: Operator) -> str:
    """`Tensor` for both `add.Tensor` and `add.Tensor_out`."""
    overload = operator.schema.name.overload
    return overload.removesuffix("out").removesuffix("_") if operator.kind is OUT else overload


def intended_base(base: str) -> str:
    """A name without the stray characters that torchgen takes for part of it, so that its variants are still found."""
    word = None if base.isidentifier() else re.search(r"[^\W\d]\w*", base)
    return OperatorName(word[0]).base if word else base


def view_root(base: str, release: Release) -> str:
    """The name that a view shares with its twin."""
    if base.endswith("_copy"):
        return base.replace("_copy", "")
    if base.endswith("_scatter") and release.inverse_views:
        return base.replace("scatter", "inverse")
    return base


class NameGroup:
    """The entries whose names share a root. Apart from delegates, no rule across entries looks further."""

    def __init__(self, entries: Iterable[Entry], release: Release) -> None:
        self.release = release
        self.operators: list[Operator] = []
        families: dict[Signature, Family] = {}
        may_have_views = False
        for entry in entries:
            if schema := entry.schema:
                operator, signature = Operator(entry, schema), schema.signature()
                family = families.get(signature) or families.setdefault(signature, Family(self, signature))
                family.written.append(operator)
                family.members.setdefault(operator.kind, operator)
                self.operators.append(operator)
                may_have_views = may_have_views or entry.is_view or signature.base.endswith(("_copy", "_scatter"))
        self.families = list(families.values())
        for family in self.families:
            family.base = self._base_of(family)
            self._generate(family)
            family.is_group = FUNCTIONAL in family.members and OUT in family.members
        #: Empty without a view or a twin, when there is nothing to check.
        self.view_sets = self._view_sets() if may_have_views else []

    def _base_of(self, family: Family) -> Operator | None:
        release, members = self.release, family.members
        is_manual = is_implicit = True
        for member in family.written:
            if member.is_view and member.schema.name.name not in release.groupable_views:
                return None
            is_manual = (
                is_manual
                and "manual_cpp_binding" in member.entry.values
                and bool(member.entry.flag("manual_cpp_binding"))
            )
            is_implicit = (
                is_implicit and member.is_implicit and not (release.core_needs_variants and "core" in member.entry.tags)
            )
        inplace = members.get(INPLACE)
        if is_manual or is_implicit or (inplace and inplace.name in release.lone_inplaces):
            return None
        mutable = members.get(MUTABLE)
        first = (mutable or inplace) if release.generates_from_mutable_first else (inplace or mutable)
        return first or members.get(OUT) or members.get(FUNCTIONAL)

    def _generate(self, family: Family) -> None:
        base = family.base
        if base is None:
            return
        if family.wants_out() and not autogen.obstacle_to_out(base.schema):
            self._add(family, GeneratedOperator(base, OUT))
        if OUT in family.members and FUNCTIONAL not in family.members and base.kind is not OUT:
            self._add(family, GeneratedOperator(base, FUNCTIONAL))

    def _add(self, family: Family, operator: Operator) -> None:
        family.members[operator.kind] = operator
        self.operators.append(operator)

    def _view_sets(self) -> list[ViewSet]:
        joined: dict[Signature, list[Family]] = {}
        for family in self.families:
            key = family.signature._replace(base=view_root(family.signature.base, self.release))
            joined.setdefault(key, []).append(family)
        view_sets = []
        for families in joined.values():
            operators = [operator for family in families for operator in family.members.values()]
            view = next((each for each in operators if each.is_view and each.kind is not INPLACE), None)
            inplace = next((each for each in operators if each.is_view and each.kind is INPLACE), None)
            twin = next((each for each in operators if not each.is_view and each.kind is FUNCTIONAL), None)
            view_sets.append(ViewSet(self, families, operators, view, inplace, twin))
        return view_sets
