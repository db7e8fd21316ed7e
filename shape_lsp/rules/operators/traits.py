"""The traits that a check can name in `needs`. Each key of an entry is a trait too.

A trait is a cheap sign that a check may have something to say. Without them, calling the checks takes a fifth of a run.
"""

from __future__ import annotations

import re

from shape_lsp.operators.entry import COMPOSITES, Entry
from shape_lsp.operators.families import Family
from shape_lsp.syntax.problem import Fault
from shape_lsp.syntax.schema import Kind, Schema
from shape_lsp.syntax.yaml_nodes import Collection

#: Traits that a piece of text anywhere in the entry gives.
_TELLTALES = (
    *((text, "random") for text in ("rand", "dropout", "Generator")),
    *((text, "factory") for text in ("new_", "_like", "pin_memory")),
    *((text, "structured keys") for text in ("structured_inherits", "precomputed", "ufunc_inner_loop")),
    ("_foreach", "foreach"),
    ("_symint", "symint"),
    ("bernoulli.p", "bernoulli"),
    ("::", "namespaces"),
    ("!)?", "optional write"),
    ("dtype", "dtype"),
    ("=", "defaults"),
)
_USUAL_NAME = re.compile(r"(?!__|.*functional|\w*_out\b)[A-Za-z_]\w*(\.(?!__|default$)\w+)?", re.ASCII)


def _is_disguised(entry: Entry) -> bool:
    """Through an alias or an escape, an entry may hold text that is not written in it."""
    return entry.chunk.parsed.uses_anchors or "\\" in entry.chunk.text


def entry_traits(entry: Entry) -> frozenset[str]:
    schema, text = entry.schema, entry.chunk.text
    if schema is None or (entry.problems and not entry.release.is_legacy and lacks_dash(entry)):
        return frozenset(["unreadable", "yaml problems"])
    is_disguised = _is_disguised(entry)
    traits = [trait for telltale, trait in _TELLTALES if telltale in text or is_disguised]
    traits += entry.values
    if entry.problems:
        traits.append("yaml problems")
    if schema.problems:
        traits.append("schema problems")
    if not entry.release.entry_keys.issuperset(entry.values) or len(entry.pairs) > len(entry.values):
        traits.append("odd keys")
    if schema.namespace or not _USUAL_NAME.fullmatch(schema.name.text) or entry.release.is_legacy:
        traits.append("unusual name")
    if schema.outs:
        traits.append("outs")
    if schema.options:
        traits.append("options")
    if entry.is_view:
        traits.append("view")
    if entry.has_table:
        traits += _table_traits(entry)
    if schema.name.is_inplace or schema.text.count("(") > 1 or "out" in schema.name.overload:
        traits += _aliasing_traits(entry, schema)
    return frozenset(traits)


def lacks_dash(entry: Entry) -> bool:
    """Two entries have run together, because the second does not start with a dash."""
    return any(problem.span.of(entry.chunk.text) == "func" for problem in entry.problems)


def _table_traits(entry: Entry) -> list[str]:
    table, kernels, keys = entry.values["dispatch"], entry.kernels, entry.dispatch_keys
    names = {kernel.name for kernel in kernels if kernel.name.value.isidentifier()}
    has_one_kernel_a_line = isinstance(table, Collection) and len(table.children) == 2 * len(names) > 0
    is_usual = has_one_kernel_a_line and len(keys) == len(kernels) and keys <= entry.release.dispatch_keys
    traits = [] if is_usual and "ufunc_inner_loop" not in entry.values else ["unusual table"]
    if entry.is_implicit:
        traits.append("implicit table")
    if len(keys & COMPOSITES) > 1:
        traits.append("several composites")
    return traits


def _aliasing_traits(entry: Entry, schema: Schema) -> list[str]:
    if not _has_readable_aliasing(entry, schema):
        return []
    traits = ["aliasing", "in-place" if schema.name.is_inplace else "not in-place"]
    if schema.outs:
        traits.append("readable outs")
    if schema.mutated:
        traits.append("mutated")
    if _has_several_aliases(schema):
        traits.append("several aliases")
    return traits


def _has_several_aliases(schema: Schema) -> bool:
    return schema.text.count("Tensor(", schema.name_span.end, schema.returns_span.start) > 1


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
    return {result.type.base for result in schema.returns} <= types


def family_traits(family: Family) -> frozenset[str]:
    is_group, members = family.is_group, family.members
    traits = ["group" if is_group else "no group"]
    for member in family.written:
        entry = member.entry
        if entry.autogen or "generated" in entry.tags:
            traits += ["autogen", "autogen group"] if is_group else ["autogen"]
        if member.is_structured:
            traits.append("structured")
        if "ufunc_inner_loop" in entry.values:
            traits.append("ufunc")
        if member.kind is not Kind.FUNCTIONAL:
            traits.append("mutating")
        if "::" in entry.chunk.text or _is_disguised(entry):
            traits.append("namespaces")
        if is_group and _has_several_aliases(member.schema):
            traits.append("several aliases")
        if is_group and (member.is_view or (member.kind is Kind.FUNCTIONAL and "Tensor(" in member.schema.text)):
            traits.append("aliasing group")
        if is_group and member.schema.options:
            traits.append("options")
    if Kind.SCRATCH in members:
        traits.append("scratch")
    if is_group and Kind.MUTABLE in members:
        traits.append("mutable group")
    if is_group and members[Kind.OUT].name in family.kin.release.cumulative_outs:
        traits.append("cumulative")
    if is_group and members[Kind.FUNCTIONAL].is_generated:
        traits.append("autogen group")
    return frozenset(traits)
