"""Writes the in-place or the out variant of an entry."""

from __future__ import annotations

from shape_lsp.formats.native_functions.rules.edits import add_entry, set_autogen
from shape_lsp.ide.refactoring.drifted import has_stray_variant
from shape_lsp.model import autogen
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Family, Operator, can_have_out
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.rule import Fix
from shape_lsp.syntax.schema.nodes import Kind, OperatorName, Schema
from shape_lsp.syntax.yaml.nodes import string_of

#: Tags that describe only the functional variant.
_NOT_INHERITED = ("core", "generated")


def variant_fixes(file: OperatorFile, entry: Entry) -> list[Fix]:
    schema = entry.schema
    if not (schema and entry.is_readable() and schema.kind is Kind.FUNCTIONAL) or file.release.is_legacy:
        return []
    family = file.family_of(Operator(entry, schema))
    if family is None or schema.namespace:
        return []
    # The variants of a view and of its twin follow rules of their own.
    if "view_copy" in entry.tags or any(member.is_view for member in family.written):
        return []
    if has_stray_variant(Operator(entry, schema), family, file):
        return []
    written = {member.kind for member in family.written}
    fixes = []
    if Kind.INPLACE not in written and Kind.MUTABLE not in written:
        fixes.append(_inplace(file, family, entry, schema))
    if Kind.OUT not in written and Kind.MUTABLE not in written and entry.delegate is None:
        fixes.append(_out(file, family, entry, schema))
    return [fix for fix in fixes if fix]


def _is_taken(file: OperatorFile, name: str) -> bool:
    return any(each.name == name and not each.is_generated for each in file.overloads(OperatorName(name)))


def _shared_lines(entry: Entry, kernel_suffix: str) -> list[str]:
    """What a variant repeats of its functional entry, with a kernel of its own for each of that entry's."""
    lines = [
        f"{key}: {value}" for key in ("python_module", "device_check") if (value := string_of(entry.values.get(key)))
    ]
    if entry.delegate:
        lines.append(f"structured_delegate: {entry.delegate}")
    elif entry.kernels and not entry.is_implicit:
        names = {kernel.key.node.value: kernel.name.value for kernel in entry.kernels}
        lines += ["dispatch:", *(f"  {keys}: {name}{kernel_suffix}" for keys, name in names.items())]
    if tags := [tag for tag in entry.tags if tag not in _NOT_INHERITED]:
        listed = ", ".join(tags)
        lines.append(f"tags: {listed}" if len(tags) == 1 or entry.release.comma_tags else f"tags: [{listed}]")
    return lines


def _inplace(file: OperatorFile, family: Family, entry: Entry, schema: Schema) -> Fix | None:
    target = schema.self_argument
    is_plain = [each.type.text for each in schema.returns] == ["Tensor"] and "Tensor(" not in schema.text
    name = f"{schema.name.base}_{schema.name.text[len(schema.name.name) :]}"
    if not (target and target.type.text == "Tensor" and is_plain) or schema.options:
        return None
    if name.startswith("__") or _is_taken(file, name):
        return None
    arguments = schema.text[schema.name_span.end : schema.returns_span.start]
    at = target.base_span.end - schema.name_span.end
    lines = [f"func: {name}{arguments[:at]}(a!){arguments[at:]}Tensor(a!)", *_shared_lines(entry, "_")]
    if "python_module" not in entry.values:
        lines.insert(1, "variants: method")
    # Once there is an in-place variant, the out variant is generated from it.
    needs_out = family.base is not None or not entry.is_implicit
    if needs_out and all(member.kind is not Kind.OUT for member in family.written):
        if _is_taken(file, autogen.out_name(schema)):
            return None
        lines.append(f"autogen: {autogen.out_name(schema)}")
    fix = add_entry(entry, lines, safe=False)
    moved = set_autogen(entry, [], safe=False) if needs_out and entry.autogen else None
    return fix and Fix("Add the in-place variant", (*(moved.edits if moved else ()), *fix.edits), False)


def _out(file: OperatorFile, family: Family, entry: Entry, schema: Schema) -> Fix | None:
    if not can_have_out(schema) or autogen.obstacle_to_out(schema) or _is_taken(file, autogen.out_name(schema)):
        return None
    out = autogen.generate_out(schema)
    names = [argument.name for argument in out.arguments]
    if (schema.options and len(out.outs) > 1) or len(set(names)) < len(names):
        return None
    fix = add_entry(entry, [f"func: {out.text}", *_shared_lines(entry, "_out")], safe=False)
    removals = [set_autogen(member.entry, [], safe=False) for member in family.written if member.entry.autogen]
    if fix is None or not all(removals):
        return None
    return Fix("Add the out variant", (*(edit for each in removals if each for edit in each.edits), *fix.edits), False)
