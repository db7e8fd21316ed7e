"""Carries the edited signature of one variant to the other variants, the derivative and the mappings."""

from __future__ import annotations

from shape_lsp.formats.derivatives.file import DerivativeFile, schema_to_repeat
from shape_lsp.formats.executorch.file import ExecuTorchFile
from shape_lsp.formats.shape_functions.file import Mapping
from shape_lsp.formats.shape_functions.matching import candidates, runtime_type
from shape_lsp.ide.cursor import entry_at
from shape_lsp.ide.proposals import Change
from shape_lsp.ide.refactoring.arguments import rename_in_derivative, rename_in_entry, rename_in_kernels
from shape_lsp.ide.refactoring.drifted import left_behind
from shape_lsp.ide.refactoring.editing import Editor, reason_to_leave
from shape_lsp.ide.refactoring.signatures import carried_to_mapping, carried_to_variant, renames_between
from shape_lsp.ide.siblings.targets import mappings_named, operator_of
from shape_lsp.model.catalog import Catalog
from shape_lsp.model.difference import Parameter, Parameters, distance
from shape_lsp.model.families import Operator
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.workspace.workspace import Snapshot

_TITLE = "Update the rest of this operator"


def update_the_rest(snapshot: Snapshot, offset: int) -> Change | None:
    entry, siblings = entry_at(snapshot, offset), snapshot.siblings
    before = siblings.catalog if siblings and entry and entry.is_readable() else None
    edited = before.operator_of(entry) if before and entry else None
    if not (siblings and before and edited) or not _is_model(edited, before) or reason_to_leave(snapshot.document):
        return None
    written = siblings.derivatives.written_for(edited.schema.name) if siblings.derivatives else []
    former = next((each.schema for each in written if each.schema and not each.schema.problems), None)
    stale = left_behind(edited, before, former)

    # Whatever still has the old signature tells which arguments were renamed, and which defaults changed.
    witness = stale[0].schema if stale else None
    if former and former.text != edited.schema.text:
        witness = former
    renames = renames_between(witness, edited.schema) if witness else {}

    editor = Editor()
    for variant in stale:
        assert variant.entry.func
        carried = carried_to_variant(edited.schema, variant.schema)
        editor.set_in_entry(before.file, variant.entry, variant.entry.func, carried)
    for each in [edited, *stale]:
        rename_in_entry(editor, before.file, each.entry, renames)

    after = editor.catalog_after(before)
    model = after.find(edited.name)
    if model is None:
        return None
    relatives = after.relatives_of(model)
    for sibling in siblings.files:
        if isinstance(sibling, DerivativeFile):
            _update_derivatives(editor, sibling, relatives)
        elif isinstance(sibling, ExecuTorchFile) and renames:
            rename_in_kernels(editor, sibling, {each.name for each in relatives}, renames)

    # Mappings may leave a default out for good, so one is its own witness only if nothing else could be.
    stands_alone = former is None and all(each is model or each.is_generated for each in relatives)
    for mapping in mappings_named(snapshot, relatives):
        is_former = former is not None and _has_arguments_of(mapping, former) and not operator_of(mapping, before)
        target = model if is_former else _meant_by(mapping, before, after)
        old = mapping.schema if stands_alone else witness
        new_defaults = _changed_defaults(old, edited.schema) if old else set()
        if target and target in relatives and (new_defaults or not operator_of(mapping, after)):
            editor.set_mapping(mapping, carried_to_mapping(target.schema, mapping.schema, new_defaults))

    # An editor shows nothing of a code action but its title.
    omissions = editor.omissions()
    title = f"{_TITLE} ({'; '.join(omissions)})" if omissions else _TITLE
    edits = editor.edits()
    return Change(title, edits) if edits else None


def _is_model(operator: Operator, catalog: Catalog) -> bool:
    """A half-typed schema is not carried anywhere, nor is one of two with the same name."""
    names = [argument.name or "" for argument in operator.schema.arguments]
    is_sound = all(name.isidentifier() for name in names) and len(set(names)) == len(names)
    namesakes = [each for each in catalog.group(operator.schema.name.base).operators if each.name == operator.name]
    return is_sound and sum(not each.is_generated for each in namesakes) == 1


def _update_derivatives(editor: Editor, file: DerivativeFile, relatives: list[Operator]) -> None:
    for operator in relatives:
        wanted = schema_to_repeat(operator.schema)
        for derivative in file.written_for(operator.schema.name):
            assert derivative.name and derivative.schema
            editor.set_scalar(derivative.name, file.locate(derivative, derivative.name.span), wanted)
            # An anchor may lend a formula to another operator, whose arguments keep their names.
            if derivative.name.value != wanted and not derivative.chunk.parsed.anchors:
                rename_in_derivative(editor, file, derivative, renames_between(derivative.schema, operator.schema))


def _changed_defaults(old: Schema, new: Schema) -> set[str]:
    renames = renames_between(old, new)
    defaults = {renames.get(each.name or "", each.name or ""): _default_of(each) for each in old.inputs}
    return {each.name for each in new.inputs if each.name in defaults and defaults[each.name] != _default_of(each)}


def _default_of(argument: Argument) -> str:
    """Without what a mapping spells differently: quotes, and the spaces in a list."""
    default = (argument.default or "").replace('"', "'")
    return default.replace(" ", "") if default.startswith("[") else default


def _parameters(schema: Schema) -> Parameters:
    return [(Parameter(each.name, runtime_type(each.type), None, False), each) for each in schema.arguments]


def _has_arguments_of(mapping: Mapping, schema: Schema) -> bool:
    is_namesake = mapping.schema.name.name == schema.name.name and not mapping.schema.problems
    return is_namesake and distance(_parameters(mapping.schema), _parameters(schema)) == 0


def _meant_by(mapping: Mapping, before: Catalog, after: Catalog) -> Operator | None:
    """The operator that a mapping reaches, or else the one that it has most likely lost."""
    schema = mapping.schema
    if reached := operator_of(mapping, before):
        return after.find(reached.name)
    overloads = candidates(schema, after.file) if schema.namespace and not schema.problems else []
    # The JIT adds overloads on plain numbers, such as `aten::add.int`, that are not in the YAML.
    if "Tensor" not in schema.text[schema.name_span.end :]:
        overloads = [each for each in overloads if each.name == schema.name.text]

    def gap(operator: Operator) -> float:
        """Another overload name weighs more than an added argument, and less than a changed one."""
        return distance(_parameters(schema), _parameters(operator.schema)) + 1.5 * (operator.name != schema.name.text)

    return after.find(min(overloads, key=gap).name) if overloads else None
