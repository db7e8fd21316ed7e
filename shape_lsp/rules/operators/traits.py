"""The traits that a check can name in `needs`. Each key of an entry is a trait too."""

from __future__ import annotations

from shape_lsp.operators.entry import Entry
from shape_lsp.operators.families import Family
from shape_lsp.syntax.problem import Fault
from shape_lsp.syntax.schema import Kind, Schema


def entry_traits(entry: Entry) -> frozenset[str]:
    schema = entry.schema
    if schema is None or (entry.problems and not entry.release.is_legacy and lacks_dash(entry)):
        return frozenset(["unreadable", "yaml problems"])
    traits = [*entry.values]
    if entry.problems:
        traits.append("yaml problems")
    if schema.problems:
        traits.append("schema problems")
    if not entry.release.entry_keys.issuperset(entry.values) or len(entry.pairs) > len(entry.values):
        traits.append("odd keys")
    if schema.outs:
        traits.append("outs")
    if schema.options:
        traits.append("options")
    if "dtype" in schema.text:
        traits.append("dtype")
    if "=" in schema.text:
        traits.append("defaults")
    if entry.is_view:
        traits.append("view")
    is_inplace = schema.name.is_inplace
    if (
        is_inplace or "Tensor(" in schema.text or "out" in schema.text or "?(" in schema.text
    ) and _has_readable_aliasing(entry, schema):
        traits.append("in-place" if is_inplace else "not in-place")
        traits.append("aliasing")
    return frozenset(traits)


def lacks_dash(entry: Entry) -> bool:
    """Two entries have run together, because the second does not start with a dash."""
    return any(problem.span.of(entry.chunk.text) == "func" for problem in entry.problems)


def _has_readable_aliasing(entry: Entry, schema: Schema) -> bool:
    """After a bad annotation or tensor type, one cannot tell what the schema means to write to."""
    if entry.release.is_legacy:
        return True
    if schema.problems and any(problem.fault is not Fault.SPACING for problem in schema.problems):
        return False
    types = entry.release.types
    for argument in schema.arguments:
        if argument.type.base not in types and (
            argument.annotation or argument.name == "self" or "Ten" in argument.text
        ):
            return False
    return all(result.type.base in types for result in schema.returns)


def family_traits(family: Family) -> frozenset[str]:
    traits = ["group" if family.is_group else "no group"]
    if family.base:
        traits.append("generating")
    for member in family.written:
        entry = member.entry
        if entry.autogen or "generated" in entry.tags:
            traits.append("autogen")
        if member.is_structured:
            traits.append("structured")
        if "ufunc_inner_loop" in entry.values:
            traits.append("ufunc")
        if member.kind is not Kind.FUNCTIONAL:
            traits.append("mutating")
        if "::" in entry.chunk.text or entry.chunk.parsed.uses_anchors:
            traits.append("namespaces")
    return frozenset(traits)
