"""Changes since the base revision that break a custom operator's callers. It is loaded only when there is a base."""

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.formats.native_functions.rules.breaking import explain_break
from shape_lsp.model.compatibility import backward_break
from shape_lsp.model.custom_changes import changed_into, counterparts, may_have_hidden
from shape_lsp.model.custom_operators import CustomDeclaration, CustomFile
from shape_lsp.rules.engine import Checks
from shape_lsp.rules.rule import WARNING, Report, Reports, rule
from shape_lsp.text import Location, Span
from shape_lsp.workspace.allow_list import find_allow_list
from shape_lsp.workspace.custom_files import custom_file
from shape_lsp.workspace.snapshot import Snapshot


@rule("breaking-change", WARNING)
def custom_breaking_change(file: CustomFile, snapshot: Snapshot, base: Snapshot) -> Reports:
    """Each is reported in the file that had the operator, even if it has moved."""
    project, former = snapshot.project, base.file(CustomFile)
    if not project.sources.is_complete:  # Another file may have it now.
        return
    for old in [*(former.declarations if former else ()), *_orphans(file, snapshot, base)]:
        news = counterparts(old, project.custom_operators, file.document.path)
        if not (news or base.project.sources.is_complete):  # The base may lack the macro that gives the namespace.
            news = [each for each in file.declarations if each.id.text == old.id.text]
        new = changed_into(old, news)
        cause = backward_break(old.schema, new.schema) if new else None
        if not cause and (news or _may_be_hidden(old, snapshot, base)):
            continue
        if message := explain_break(old.id.qualified, old.id.namespace, old.schema, cause, find_allow_list(project)):
            place = new and (new.locate(cause.culprit.span) if cause and cause.culprit else new.location)
            if place and place.document is file.document:
                yield Report(place, message)
            else:
                related = ((place, "It is defined here now."),) if place else ()
                yield Report(_successor(old, file, former), message, related)


BROKEN = Checks(custom_breaking_change)


def _orphans(file: CustomFile, snapshot: Snapshot, base: Snapshot) -> Iterator[CustomDeclaration]:
    """The definitions of files that were deleted, or have nothing left to check. The first file speaks for them."""
    files, storage = snapshot.project.custom_operators.files, base.project.files.storage
    defining_first = sorted(files, key=lambda each: not each.declarations)
    if file is next((each for each in defining_first if storage.former_path(each.document)), None):
        kept = {storage.former_path(each.document) for each in files}
        for former in base.project.custom_operators.files:
            yield from former.declarations if former.document.path not in kept else ()


def _may_be_hidden(old: CustomDeclaration, snapshot: Snapshot, base: Snapshot) -> bool:
    """Only the files that may hide it are read at the base revision."""
    hiding = [each for each in snapshot.project.custom_operators.files if each.count_hiding(old.id)]
    formers = (
        custom_file(base.project.sources, format_, each.document.path)
        for each in hiding
        for format_ in snapshot.of(each.document.path).formats
        if format_.by_content
    )
    return may_have_hidden(old.id, filter(None, formers), hiding)


def _successor(old: CustomDeclaration, file: CustomFile, former: CustomFile | None) -> Location:
    """The definition that now stands in its place, or else the nearest thing of ours."""
    earlier = former.declarations[: former.declarations.index(old)] if former and old in former.declarations else []
    indexes = {each.id: index for index, each in enumerate(file.declarations)}
    index = next((indexes[each.id] + 1 for each in reversed(earlier) if each.id in indexes), 0)
    places = [each.location for each in file.declarations] or [each.location for each in file.references[:1]]
    return places[min(index, len(places) - 1)] if places else file.at(Span(0, 0))
