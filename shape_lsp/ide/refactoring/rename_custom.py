"""Rename of a custom operator or of its overload, in C++ and Python at once."""

from __future__ import annotations

import keyword
from collections import Counter
from typing import NamedTuple

from shape_lsp.formats.custom_features import features_for
from shape_lsp.ide.cursor import declarations_of
from shape_lsp.ide.proposals import Change
from shape_lsp.ide.refactoring.custom_leftovers import left_in_project, sources_naming
from shape_lsp.ide.refactoring.editing import Editor
from shape_lsp.model.custom_operators import CustomDeclaration, CustomFile, CustomOperators
from shape_lsp.model.symbols import OperatorId, Reference
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Location, Span
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.formats import CONTENT_FORMATS
from shape_lsp.workspace.snapshot import Snapshot

Named = CustomDeclaration | Reference


class CustomName(NamedTuple):
    """The part of an operator's name that the cursor is on."""

    span: Span
    id: OperatorId
    is_overload: bool

    def changed(self, id_: OperatorId, new_name: str) -> OperatorId:
        return id_._replace(overload=new_name) if self.is_overload else id_._replace(name=new_name)


def custom_name_at(snapshot: Snapshot, offset: int) -> CustomName | None:
    """Only where the name is written out. A variable or a function is for the language's own server to rename."""
    file, document = snapshot.file(CustomFile), snapshot.document
    if not (file and file.symbol_at(offset)):
        return None
    line = document.line_span(document.line_of(offset)).of(document.text)
    for named in _all([file]):
        for is_overload, written in enumerate(filter(None, (named.id.name, named.id.overload))):
            name = CustomName(Span(offset, offset), named.id, bool(is_overload))
            for place, _ in _edits(named, name, "_" + written) if written in line else ():
                is_here = place.document.path == document.path and place.span.touches(offset)
                if is_here and place.span.of(document.text) == written:
                    is_custom = any(isinstance(each, CustomDeclaration) for each in declarations_of(snapshot, named))
                    return name._replace(span=place.span) if is_custom else None
    return None


def _edits(named: Named, name: CustomName, new_name: str) -> list[tuple[Location, str]]:
    new = name.changed(named.id, new_name)
    edits = named.renamed(named.id, new) if isinstance(named, Reference) else named.renamed(new)
    return edits if all(features_for(place.document).can_rename(place) for place, _ in edits) else []


def rename_custom(snapshot: Snapshot, name: CustomName, new_name: str) -> Change:
    """Raises UserError rather than leave a definition, a registration or a call behind."""
    project, old_name = snapshot.project, name.span.of(snapshot.document.text)
    title = f"Rename {quote(old_name)} to {quote(new_name)}"
    if new_name == old_name:
        return Change(title, {})
    if not project.sources.is_complete:
        raise UserError("The project's sources have not been read yet. Try again in a moment.")
    for document in (each for one in CONTENT_FORMATS for each in sources_naming(project, name.id.name, one.language)):
        if (file := project.custom_operators.file_at(document.path)) and features_for(document).has_syntax_error(file):
            raise UserError(
                f"{document.path.name} has a syntax error that may hide a use of {quote(old_name)}. Fix it first."
            )
    if keyword.iskeyword(new_name):
        raise UserError(f"{quote(new_name)} is a keyword of Python, so `torch.ops` could not name it. Choose another.")
    places = _places(project.custom_operators, name)
    _refuse_if_taken(project.custom_operators, name, places, new_name)
    editor = Editor()
    for each in places:
        editor.apply(_edits(each, name, new_name))
    if omitted := editor.omissions():
        raise UserError(f"{quote(old_name)} cannot be renamed everywhere: {omitted[0]}.")
    _refuse_unless_whole(snapshot, editor.result(snapshot), name, places, new_name)
    edits, namespaces = editor.edits(), {each.id.namespace for each in places}
    spelling = name.id.text if name.is_overload else name.id.name
    return Change(title, edits, left_in_project(project, namespaces, spelling, edits))


def _places(operators: CustomOperators, name: CustomName) -> list[Named]:
    """All overloads share a name. A namespace that the build chooses joins those that it may be."""
    everywhere: list[Named] = [each for each in operators.declarations if each.id.name == name.id.name]
    everywhere += operators.references_named(name.id.name)
    meant = {
        namespace: {each.id.namespace for each in operators.overloads(namespace, name.id.name)}
        for namespace in {each.id.namespace for each in everywhere}
    }
    defined = meant[name.id.namespace]
    return [
        each
        for each in everywhere
        if meant[each.id.namespace] & defined and (not name.is_overload or each.id.overload == name.id.overload)
    ]


def _refuse_if_taken(operators: CustomOperators, name: CustomName, places: list[Named], new_name: str) -> None:
    if name.is_overload and new_name == "default":
        raise UserError("PyTorch keeps `default` for the overload without a name. Choose another.")
    for new in dict.fromkeys(name.changed(each.id, new_name) for each in places):
        for other in operators.overloads(new.namespace, new.name):
            if not name.is_overload or other.id.overload == new_name:
                raise UserError(f"{quote(other.id.qualified)} is taken: {other.location.short_address} defines it.")


def _refuse_unless_whole(old: Snapshot, new: Snapshot, name: CustomName, places: list[Named], new_name: str) -> None:
    """Reads the result again, since a macro, a constant or a wrapper may make several names of one text."""
    before, after, renamed = old.project.custom_operators, new.project.custom_operators, set(places)
    expected = Counter(name.changed(each.id, new_name) if each in renamed else each.id for each in _all(before.files))
    found = Counter(each.id for each in _all(after.files))
    if found == expected:
        return
    refusal = f"{quote(name.id.text)} cannot be renamed"
    ids = {each.id for each in places}
    if stuck := next((each for each in _all(after.files) if each.id in ids), None):
        reason = "takes the name from a macro, a variable or a function. Write it out there first"
        raise UserError(f"{refusal}: {stuck.location.short_address} {reason}.")
    lost = expected - found
    if other := next((each for each in _all(before.files) if each.id in lost and each not in renamed), None):
        raise UserError(
            f"{refusal}: {quote(other.id.qualified)} at {other.location.short_address} would change with it."
        )
    raise UserError(f"{refusal}: not every place could be read with {quote(new_name)} in it. Choose another name.")


def _all(files: list[CustomFile]) -> list[Named]:
    return [each for file in files for named in (file.declarations, file.references) for each in named]
