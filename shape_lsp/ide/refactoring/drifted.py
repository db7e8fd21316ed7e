"""Finds the variants and mappings that an edited schema has left behind. No history is kept, so the files must tell."""

from __future__ import annotations

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import Mapping, MappingFile
from shape_lsp.formats.shape_functions.matching import candidates, runtime_type, same_signature
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.model.difference import Parameter, Parameters, distance, shared_parameters
from shape_lsp.model.families import Family, Operator, share_overload_name
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.schema.nodes import Kind, Schema
from shape_lsp.workspace.project import Project

#: How many arguments two variants may differ in if nothing else joins them. A changed one counts twice.
_NEAR = 4


def left_behind(edited: Operator, operators: OperatorFile, former: Schema | None) -> list[Operator]:
    """The written variants whose signature it had. `former` is its schema as its derivative still spells it."""
    own = operators.family_of(edited)
    assert own
    partner = _partner(own, edited, former)
    families = [own, partner] if partner else [own]
    relatives = operators.relatives_of(edited)
    stale = operators.relatives_of(partner.written[0]) if partner else []
    if twin := _twin(families, operators):
        stale = stale + operators.relatives_of(twin)
    written = [each for each in dict.fromkeys(stale) if not each.is_generated and each not in relatives]
    # An in-place variant cannot do without `self`. That is why `dropout(input)` and `dropout_(self)` differ for good.
    if any(each.kind is Kind.INPLACE for each in [edited, *written]):
        return [each for each in written if edited.schema.self_argument and each.schema.self_argument]
    return written


def has_stray_variant(operator: Operator, family: Family, operators: OperatorFile) -> bool:
    """Whether a written variant of a kind that its family lacks has probably drifted away from it."""
    if left_behind(operator, operators, None):
        return True
    # However far it has drifted, an out variant without a functional one belongs to somebody.
    lone = family.name_group.release.lone_outs
    orphans = (member for other in family.name_group.families if _is_orphan(other) for member in other.written)
    has_out = any(member.kind is Kind.OUT for member in family.written)
    return not has_out and any(member.kind is Kind.OUT and member.name not in lone for member in orphans)


def _delegates_to(one: Family, other: Family) -> bool:
    return any(member.entry.delegate == target.name for member in one.written for target in other.written)


def _is_orphan(family: Family) -> bool:
    """No functional variant is written, or asked for under `autogen`."""
    functional = family.members.get(Kind.FUNCTIONAL)
    if functional and functional.is_generated:
        return all(word.text != functional.name for _, word in family.autogen())
    return functional is None


def _partner(own: Family, edited: Operator, former: Schema | None) -> Family | None:
    """The family that holds the variants which `own` lacks."""
    kinds = {member.kind for member in own.written}
    parameters = shared_parameters(edited.schema)
    ranks = {}
    for other in own.name_group.families:
        if any(member.kind in kinds for member in other.written):
            continue
        gap = distance(parameters, shared_parameters(other.written[0].schema))
        is_linked = _delegates_to(own, other) or _delegates_to(other, own)
        is_certain = is_linked or (former is not None and former.signature() == other.signature)
        if is_certain or _look_parted(own, other, gap):
            ranks[other] = (not is_certain, gap, not share_overload_name(own, other))
    return min(ranks, key=lambda family: ranks[family], default=None)


def _look_parted(one: Family, other: Family, gap: int) -> bool:
    """Whether two families that nothing joins were probably one before the edit."""
    release = one.name_group.release
    if any(member.name in release.lone_outs | release.lone_inplaces for member in one.written + other.written):
        return False
    orphaned = {member.kind for family in (one, other) if _is_orphan(family) for member in family.written}
    if not orphaned or gap > _NEAR:
        return False
    # An in-place operator often stands alone, and an out variant never does.
    return share_overload_name(one, other) or Kind.OUT in orphaned or (gap <= 1 and Kind.INPLACE in orphaned)


def _twin(families: list[Family], operators: OperatorFile) -> Operator | None:
    """For a view, its `_copy` twin of the same overload name; for such a twin, the view."""
    for member in (each for family in families for each in family.variants):
        name = member.schema.name
        overload = name.text[len(name.name) :]
        if member.is_view and not name.is_inplace:
            is_inverse = name.name.endswith("_inverse")
            twin_name = name.name.replace("_inverse", "_scatter") if is_inverse else f"{name.name}_copy"
            twin = operators.find(twin_name + overload)
            if twin and "view_copy" in twin.entry.tags:
                return twin
        elif "view_copy" in member.entry.tags and member.kind is Kind.FUNCTIONAL:
            view = operators.find(operators.root_of(name) + overload)
            if view and view.is_view:
                return view
    return None


def mappings_named(project: Project, operators: list[Operator]) -> list[Mapping]:
    """The mappings that have the name of one of these operators, whether or not they still reach it."""
    names = {operator.schema.name.name for operator in operators}
    files: list[MappingFile] = [*project.files_of(ShapeFile), *project.files_of(TableFile)]
    return [each for file in files if not file.is_generated for each in file.mappings if each.id.name in names]


def meant_by(mapping: Mapping, operators: OperatorFile) -> Operator | None:
    """The operator that a mapping reaches, or else the one that it has most likely lost."""
    schema = mapping.schema
    overloads = candidates(schema, operators)
    if reached := same_signature(schema, overloads):
        return reached
    # The JIT adds overloads on plain numbers, such as `aten::add.int`, that are not in the YAML.
    if "Tensor" not in schema.text[schema.name_span.end :]:
        overloads = [each for each in overloads if each.name == schema.name.text]

    def remoteness(operator: Operator) -> float:
        """Another overload name weighs more than an added argument, and less than a changed one."""
        return gap_between(schema, operator.schema) + 1.5 * (operator.name != schema.name.text)

    return min(overloads, key=remoteness, default=None)


def gap_between(one: Schema, other: Schema) -> int:
    """How many arguments only one of them has at run time."""
    return distance(_parameters(one), _parameters(other))


def _parameters(schema: Schema) -> Parameters:
    return [(Parameter(each.name, runtime_type(each.type), None, False), each) for each in schema.arguments]
