"""Carries the edited signature of one variant to the other variants, the derivative and the mappings."""

from __future__ import annotations

from shape_lsp.formats.derivatives.derivative import schema_to_repeat
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.executorch.file import ExecuTorchFile
from shape_lsp.formats.shape_functions.mappings import Mapping
from shape_lsp.formats.shape_functions.matching import reached_operator
from shape_lsp.ide.proposals import Change
from shape_lsp.ide.refactoring.arguments import rename_in_derivative, rename_in_entry, rename_in_kernels
from shape_lsp.ide.refactoring.drifted import gap_between, left_behind, mappings_named, meant_by
from shape_lsp.ide.refactoring.editing import Editor, reason_to_leave
from shape_lsp.ide.refactoring.leftovers import left_to_do
from shape_lsp.ide.refactoring.parameters import update_shape_functions
from shape_lsp.ide.refactoring.signatures import carried_to_mapping, carried_to_variant, renames_between
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration, OperatorFile
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.workspace.snapshot import Snapshot

_TITLE = "Update the rest of this operator"


def update_the_rest(snapshot: Snapshot, offset: int) -> Change | None:
    project = snapshot.project
    entry, before = snapshot.entry_at(offset), project.modern_operators
    edited = before.operator_of(entry) if before and entry and entry.is_readable() else None
    if not (before and edited) or not _is_model(edited, before) or reason_to_leave(snapshot.document):
        return None
    derivatives = project.files_of(DerivativeFile)
    written = [each for file in derivatives for each in file.written_for(edited.schema.name)]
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
        editor.set_in_entry(before, variant.entry, variant.entry.func, carried)
    for each in [edited, *stale]:
        rename_in_entry(editor, before, each.entry, renames)

    after = editor.result(snapshot).operators
    model = after and after.find(edited.name)
    if not (after and model):
        return None
    relatives = after.relatives_of(model)
    for file in derivatives:
        _update_derivatives(editor, file, relatives)
    for listing in project.files_of(ExecuTorchFile) if renames else ():
        rename_in_kernels(editor, listing, {each.name for each in relatives}, renames)

    # Mappings may leave a default out for good, so one is its own witness only if nothing else could be.
    stands_alone = former is None and all(each is model or each.is_generated for each in relatives)
    targets: dict[Mapping, Schema] = {}
    for mapping in mappings_named(project, relatives):
        is_former = (
            former is not None and _has_arguments_of(mapping, former) and not reached_operator(mapping.schema, before)
        )
        is_well_formed = mapping.schema.namespace and not mapping.schema.problems
        meant = reached_operator(mapping.schema, before) or (meant_by(mapping, after) if is_well_formed else None)
        target = model if is_former else meant and after.find(meant.name)
        old = mapping.schema if stands_alone else witness
        new_defaults = _changed_defaults(old, edited.schema) if old else set()
        if target and target in relatives and (new_defaults or not reached_operator(mapping.schema, after)):
            editor.apply(mapping.rewritten(carried_to_mapping(target.schema, mapping.schema, new_defaults)))
            targets[mapping] = target.schema
    left = update_shape_functions(editor, project, targets)

    # Until a code action is chosen, an editor shows nothing but its title.
    omissions = editor.omissions() + left
    title = f"{_TITLE} ({'; '.join(omissions)})" if omissions else _TITLE
    edits = editor.edits()
    if not edits:
        return None
    # Those that had drifted from the edited entry are found under their old signatures.
    changed = [found for relative in relatives if (found := before.find(relative.name))]
    named = [each for one in changed for each in project.index.references_to(NativeDeclaration(before, one))]
    calls = [each for each in named if each.kind in ("derivative", "formula", "deprecated", "torch-mlir")]
    sentences = [*left_to_do(snapshot, before, changed, calls), *(f"{each[0].upper()}{each[1:]}." for each in left)]
    sentences += [f"{each}." for each in editor.omissions()]
    notice = " ".join(["Left for you to check:", *sentences]) if sentences else ""
    return Change(title, edits, notice, searched=tuple(each.name for each in changed))


def _is_model(operator: Operator, operators: OperatorFile) -> bool:
    """A half-typed schema is not carried anywhere, nor is one of two with the same name."""
    names = [argument.name or "" for argument in operator.schema.arguments]
    is_valid = all(name.isidentifier() for name in names) and len(set(names)) == len(names)
    namesakes = [each for each in operators.group(operator.schema.name.base).operators if each.name == operator.name]
    return is_valid and sum(not each.is_generated for each in namesakes) == 1


def _update_derivatives(editor: Editor, file: DerivativeFile, relatives: list[Operator]) -> None:
    for operator in relatives:
        wanted = schema_to_repeat(operator.schema)
        for derivative in file.written_for(operator.schema.name):
            assert derivative.name and derivative.schema
            editor.set_scalar(derivative.name, file.in_derivative(derivative, derivative.name.span), wanted)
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


def _has_arguments_of(mapping: Mapping, schema: Schema) -> bool:
    is_namesake = mapping.schema.name.name == schema.name.name and not mapping.schema.problems
    return is_namesake and gap_between(mapping.schema, schema) == 0
