"""The traits that a check can name in `needs`. Each key of an entry is a trait too.

A trait is a cheap sign that a check may have something to say. Without them, calling the checks takes a fifth of a run.
"""

from __future__ import annotations

from functools import lru_cache

from shape_lsp.formats.native_functions.rules.argument_names import KEYWORDS
from shape_lsp.formats.native_functions.rules.keys import has_wrong_type
from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.entry import COMPOSITES, Entry
from shape_lsp.model.families import Family, NameGroup
from shape_lsp.model.release import Release
from shape_lsp.rules.running import Traits
from shape_lsp.syntax.problem import Fault
from shape_lsp.syntax.schema.nodes import FUNCTIONAL, MUTABLE, OUT, SCRATCH, Argument, OperatorName, Schema
from shape_lsp.syntax.yaml.nodes import Collection, Node

_STRUCTURED_KEYS = frozenset(["structured_inherits", "precomputed", "ufunc_inner_loop"])
_WITH_METHOD = ("method", "function, method", "method, function")


def entry_traits(entry: Entry) -> Traits:
    """For the checks of an entry and of its schema."""
    schema, values, release = entry.schema, entry.values, entry.release
    if schema is None or (entry.problems and not release.is_legacy and lacks_dash(entry)):
        return ("unreadable", "yaml problems")
    name, text = schema.name.text, schema.text
    traits = [*_key_traits(release.entry_keys, tuple(values), tuple([value.type for value in values.values()]))]
    if entry.problems:
        traits.append("yaml problems")
    if isinstance(entry.node, Collection) and len(entry.node.children) > 2 * len(values):
        traits.append("odd keys")
    if schema.problems:
        traits.append("schema problems")
    if schema.namespace or not _is_usual(schema.name) or release.is_legacy:
        traits.append("unusual name")
    if name.startswith(("_foreach", "bernoulli.p")):
        traits.append("special name")
    if "rand" in name or "dropout" in text or "Generator" in text:
        traits.append("random")
    if "!)?" in text:
        traits.append("optional write")
    if "variants" in values:
        traits += _variant_traits(entry, schema, values["variants"].value)
    if "tags" in values and not (values["tags"].type == "str" and entry.tags.keys() <= release.tags):
        traits.append("unusual tags")
    if "device_check" in values and values["device_check"].value not in release.device_checks:
        traits.append("unusual device check")
    if entry.is_view:
        traits.append("view")
    if entry.delegate and "::" in entry.delegate:
        traits.append("structured keys")
    if entry.has_table:
        traits += _table_traits(entry, values["dispatch"])
    elif schema.options or name.startswith("new_") or "_like" in name or "_symint" in name:
        traits += ["factory", "symint"]
    return tuple(traits)


def _is_usual(name: OperatorName) -> bool:
    text, plain, overload = name.text, name.name, name.overload
    is_well_formed = text.isascii() and plain.isidentifier() and (overload.isidentifier() or text == plain)
    is_reserved = "__" in text or "functional" in text or plain.endswith("_out") or overload == "default"
    return is_well_formed and not is_reserved


@lru_cache(maxsize=1024)
def _key_traits(known: frozenset[str], keys: tuple[str, ...], types: tuple[str, ...]) -> list[str]:
    traits = [key if key in known else "odd keys" for key in keys]
    if any(map(has_wrong_type, keys, types)):
        traits.append("wrong types")
    if not _STRUCTURED_KEYS.isdisjoint(keys):
        traits.append("structured keys")
    return sorted(traits)


def lacks_dash(entry: Entry) -> bool:
    """Two entries have run together, because the second does not start with a dash."""
    return any(problem.span.of(entry.chunk.text) == "func" for problem in entry.problems)


def _variant_traits(entry: Entry, schema: Schema, variants: str | None) -> list[str]:
    if variants not in _WITH_METHOD:
        return [] if variants == "function" else ["unusual variants", "unusual method"]
    receiver = schema.self_argument
    is_usual = receiver and receiver.type.text == "Tensor" and not schema.outs and "python_module" not in entry.values
    return [] if is_usual else ["unusual method"]


def _table_traits(entry: Entry, table: Node) -> list[str]:
    lines, keys = entry.table_lines, entry.dispatch_keys
    traits = []
    is_usual = isinstance(table, Collection) and len(table.children) == 2 * len(lines) > 0
    written_keys = 0
    for listed, name in lines:
        written_keys += listed.value.count(",") + 1
        is_usual = is_usual and name.value.isidentifier()
        if "_symint" in name.value:
            traits = ["symint"]
    has_sound_keys = len(keys) == written_keys and keys <= entry.release.dispatch_keys
    if not (is_usual and has_sound_keys) or "ufunc_inner_loop" in entry.values:
        traits.append("unusual table")
    if entry.is_implicit:
        traits.append("implicit table")
    if len(keys) > 1 and len(keys & COMPOSITES) > 1:
        traits.append("several composites")
    return traits


def piece_traits(piece: Argument, release: Release) -> Traits:
    """For the checks of one argument or return."""
    base, name = piece.type.base, piece.name
    traits = ["default"] if piece.default else []
    if base not in release.types or base in release.types_without_cpp:
        traits.append("unusual type")
    if piece.type.suffixes and base in ("bool", "SymInt"):
        traits.append("unusual type")
    if name is not None and not (name.isidentifier() and name.isascii()):
        traits += ["unusual type", "unusual name"]  # In `Tensor &self`, the name takes a part of the type.
    return tuple(traits)


def prototype_traits(entry: Entry, schema: Schema) -> Traits:
    traits = []
    names = {argument.name for argument in schema.arguments}
    if len(names) < len(schema.arguments):
        traits.append("repeated names")
    if not KEYWORDS.isdisjoint(names):
        traits.append("keywords")
    if "pin_memory" in names:
        traits += ["pin_memory", "options"] if schema.options else ["pin_memory"]
    if "=" in schema.text:
        traits.append("defaults")
    if schema.outs:
        traits.append("outs")
    if schema.name.is_inplace or schema.text.count("(") > 1 or "out" in schema.name.overload:
        traits += _aliasing_traits(entry, schema)
    return tuple(traits)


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


def kin_traits(group: NameGroup) -> Traits:
    operators = group.operators
    is_crowded = len(operators) > MAX_OVERLOADS
    has_repeats = len({operator.name for operator in operators}) < len(operators)
    has_rivals = sum([len(family.members) for family in group.families]) < len(operators)
    return ("collisions",) if is_crowded or has_repeats or has_rivals else ()


def family_traits(family: Family) -> Traits:
    is_group = family.is_group
    traits = _group_traits(family) if is_group else {"no group"}
    for member in family.written:
        entry = member.entry
        if entry.autogen or "generated" in entry.tags:
            traits.add("autogen group" if is_group else "autogen alone")
            traits.add("autogen")
        if member.is_structured:
            traits.add("structured")
        if "ufunc_inner_loop" in entry.values:
            traits.add("ufunc")
        if member.kind is not FUNCTIONAL and len(family.name_group.families) > 1:
            traits.add("mutating among several")
        # Through an alias or an escape, an entry may hold text that is not written in it.
        text = entry.chunk.text
        if "::" in text or "\\" in text or entry.chunk.parsed.uses_anchors:
            traits.add("namespaces")
    if SCRATCH in family.members:
        traits.add("scratch")
    return frozenset(traits)


def _group_traits(family: Family) -> set[str]:
    members, traits = family.members, set()
    for member in family.written:
        schema = member.schema
        if _has_several_aliases(schema):
            traits.add("several aliases")
        if member.is_view or (member.kind is FUNCTIONAL and "Tensor(" in schema.text):
            traits.add("aliasing group")
        if schema.options:
            traits.add("options")
    if MUTABLE in members:
        traits.add("mutable group")
    if members[OUT].name in family.name_group.release.cumulative_outs:
        traits.add("cumulative")
    if members[FUNCTIONAL].is_generated:
        traits.add("autogen group")
    return traits
