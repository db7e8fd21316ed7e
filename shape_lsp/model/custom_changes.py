"""The custom operators that were added, removed or changed between two versions of a project."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from shape_lsp.model.changes import Change, added, changed, removed
from shape_lsp.model.compatibility import backward_break
from shape_lsp.model.custom_operators import CustomDeclaration, CustomFile, CustomOperators
from shape_lsp.model.symbols import OperatorId


def counterparts(
    declaration: CustomDeclaration, other: CustomOperators, path: Path | None = None
) -> list[CustomDeclaration]:
    """Its definitions in another version, where its file has this path. Other files may be for other builds."""
    namespace, name, overload = declaration.id
    found = [each for each in other.overloads(namespace, name) if each.id.overload == overload]
    return [each for each in found if each.location.document.path == path] or found


def changed_into(old: CustomDeclaration, news: list[CustomDeclaration]) -> CustomDeclaration | None:
    """The counterpart that does the least harm. None if one is the same, or if a schema cannot be read."""
    if not all(each.is_readable for each in (old, *news)) or _signature(old) in map(_signature, news):
        return None
    return min(news, key=lambda each: backward_break(old.schema, each.schema) is not None, default=None)


def may_have_hidden(id_: OperatorId, before: Iterable[CustomFile], after: Iterable[CustomFile]) -> bool:
    """Whether a definition may have moved into code that is not understood.

    Such code that stood beside the definition did not define the operator, which would have been a load error.
    """
    return sum(file.count_hiding(id_) for file in after) > sum(file.count_hiding(id_) for file in before)


def custom_changes_between(
    old: CustomOperators, new: CustomOperators, new_path: Callable[[Path], Path]
) -> list[Change]:
    """In the order of their names, and one for each. `new_path` leads from an old file to its new version."""
    changes: dict[str, Change] = {}
    for change in sorted(_changes(old, new, new_path), key=lambda each: (each.name, each.is_backward_compatible)):
        changes.setdefault(change.name, change)
    return list(changes.values())


def _changes(old: CustomOperators, new: CustomOperators, new_path: Callable[[Path], Path]) -> Iterator[Change]:
    for before in old.declarations:
        news = counterparts(before, new, new_path(before.location.document.path))
        if after := changed_into(before, news):
            yield changed(before.id.qualified, before.schema, after.schema)
        elif not (news or may_have_hidden(before.id, old.files, new.files)):
            yield removed(before.id.qualified, before.schema)
    for after in new.declarations:
        if not (counterparts(after, old) or may_have_hidden(after.id, new.files, old.files)):
            yield added(after.id.qualified, after.schema)


def _signature(declaration: CustomDeclaration) -> object:
    """Without the spacing, which is free outside a default."""
    schema = declaration.schema
    parts = schema.positional, schema.keyword_only, schema.returns
    return [[("".join(each.text.split()), each.name, each.default) for each in part] for part in parts]
