"""Renames a family of operators, or the overload name that its variants share."""

from __future__ import annotations

from copy import copy

from shape_lsp.formats.decorators.file import NamedRegistration, attribute_of
from shape_lsp.ide.refactoring.editing import Editor
from shape_lsp.model import autogen
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration, OperatorFile
from shape_lsp.model.symbols import OperatorId
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind, OperatorName
from shape_lsp.syntax.yaml.nodes import Scalar
from shape_lsp.text import common_length
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.project import Project

_FOREACH = "_foreach_"


def stem_of(operator: Operator, operators: OperatorFile) -> str:
    """What the names of all its variants start with: `view` for `view_copy.out`, and `slice` for `slice_scatter`."""
    bases = sorted(each.schema.name.base for each in operators.relatives_of(operator))
    first, last = bases[0], bases[-1]
    return first if first == last else first[: common_length(first, last)].removesuffix("_")


def rename_operator(
    editor: Editor, project: Project, operator: Operator, operators: OperatorFile, typed: str
) -> list[str]:
    """Returns what the user should be told."""
    stem, own = stem_of(operator, operators), operator.schema.name
    # The variant's own ending may have been typed as well.
    new = typed.removesuffix(own.name[len(stem) :]) if own.name.startswith(stem) else OperatorName(typed).base
    if not new or OperatorName(new).base != new:
        raise UserError(
            f"{quote(typed)} ends like an in-place or functional variant. Give the name without that ending."
        )

    relatives = operators.relatives_of(operator)
    others = [each for each in operators.group(own.base).operators if each not in relatives]
    all_twins = operators.group(_FOREACH + stem).operators
    twins = [each for each in all_twins if not others or _follows(each, relatives, others, operators)]
    names = {each: _respelt(each.schema.name, stem, new) for each in relatives}
    names |= {each: _respelt(each.schema.name, _FOREACH + stem, _FOREACH + new) for each in twins}
    _apply(editor, project, operators, names)

    kept = [each.name for each in [*others, *all_twins] if each not in names]
    listed = ", ".join(map(quote, kept[:3])) + (" and more" if len(kept) > 3 else "")
    return [f"Overloads with other arguments keep their name: {listed}."] if kept else []


def _respelt(name: OperatorName, stem: str, new: str) -> str:
    base = new + name.base[len(stem) :]
    if name.is_inplace:
        spelt = f"__i{base[2:]}" if base.startswith("__") and base.endswith("__") else base + "_"
    else:
        spelt = base + name.name[len(name.base) :]
    return spelt + name.text[len(name.name) :]


def _follows(twin: Operator, relatives: list[Operator], others: list[Operator], operators: OperatorFile) -> bool:
    """Whether a `_foreach_` operator belongs to the renamed overloads, by the types of its lists' elements."""
    family = operators.relatives_of(twin)

    def agreement(plain: Operator) -> tuple[bool, bool]:
        """The generator compares only as many arguments as both have. One with the same number is the better match."""
        own, theirs = ([each.annotated(None) for each in one.schema.inputs] for one in (family[0], plain))
        fits = all(other in (mine, mine.removesuffix("[]")) for mine, other in zip(own, theirs, strict=False))
        return fits, fits and len(own) == len(theirs)

    return max(map(agreement, relatives)) > max(map(agreement, others))


def rename_overload(editor: Editor, project: Project, operator: Operator, operators: OperatorFile, new: str) -> None:
    old = operator.schema.name.overload
    # The overload of an out variant says nothing about the others, while theirs is often repeated in it.
    relatives = operators.relatives_of(operator)
    overloads = {old: new, f"{old}_out": f"{new}_out"}
    names = {}
    for relative in [operator] if operator.kind is Kind.OUT else relatives:
        name = relative.schema.name
        if name.overload in overloads and not relative.is_generated:
            names[relative] = f"{name.name}.{overloads[name.overload]}"
    for relative in relatives:
        source = operators.operator_of(relative.entry)
        if relative.is_generated and source and source in names:
            schema = copy(source.schema)
            schema.name = OperatorName(names[source])
            names[relative] = autogen.out_name(schema) if relative.schema.outs else autogen.functional_name(schema)
    _apply(editor, project, operators, names)


def _apply(editor: Editor, project: Project, operators: OperatorFile, names: dict[Operator, str]) -> None:
    for name in names.values():
        if (other := operators.find(name)) and other not in names:
            line = operators.document.line_of(operators.locate(other.at_name()).span.start) + 1
            raise UserError(f"{quote(name)} already exists, at {operators.document.path.name}:{line}.")
    by_text = {operator.name: name for operator, name in names.items()}

    for operator, name in names.items():
        entry, declaration = operator.entry, NativeDeclaration(operators, operator)
        if entry.func and not operator.is_generated:
            editor.set_in_entry(operators, entry, entry.func, operator.schema.renamed(name))
        new = OperatorId.parse(name, operator.namespace)
        for reference in project.index.references_to(declaration):
            if isinstance(reference, NamedRegistration) and reference.covers_all:
                edits = reference.replaced_by(_attributes_for(reference.id.name, operators, names))
            else:
                edits = reference.renamed(declaration.id, new)
            editor.apply(edits)
            editor.kept += [] if edits else [reference]
    editor.renamed += names
    for entry in operators.entries:
        if isinstance(value := entry.values.get("autogen"), Scalar):
            listed = ", ".join(by_text.get(word, word) for word in value.value.split(", "))
            editor.set_in_entry(operators, entry, value, listed)


def _attributes_for(bare: str, operators: OperatorFile, names: dict[Operator, str]) -> list[str]:
    """What covers the same overloads after the rename as `aten.bare` does before it, and no others."""
    attributes = []
    for operator in operators.overloads(OperatorName(bare)):
        new = OperatorId.parse(names.get(operator, operator.name))
        is_shared = new.name != bare and operators.overloads(OperatorName(new.name))
        attributes.append(attribute_of(new) if is_shared else f"aten.{new.name}")
    return list(dict.fromkeys(attributes))
