"""The places that only a search of the text connects with a custom operator."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from shape_lsp.formats.custom_features import features_for, features_of
from shape_lsp.ide.refactoring.leftovers import sentence
from shape_lsp.model.custom_operators import is_known
from shape_lsp.text import Document, Edit, Location, Span
from shape_lsp.workspace.formats import CONTENT_FORMATS, Language
from shape_lsp.workspace.project import Project


def sources_naming(project: Project, name: str, language: Language) -> Iterator[Document]:
    return filter(None, map(project.sources.read, project.sources.containing(name, language)))


def left_in_project(
    project: Project, namespaces: Collection[str], name: str, edits: Mapping[Document, list[Edit]]
) -> str:
    """Tells of what may mean the operator and is not edited. Empty if there is nothing."""
    edited = {document.path: each for document, each in edits.items()}
    mentions = (
        Location(document, span)
        for document, span in _mentions(project, namespaces, name)
        if not any(each.span.overlaps(span) for each in edited.get(document.path, ()))
    )
    listed = {
        "Left for you to check, since they may mean this operator": _lines(project, mentions),
        "Names that are computed were not followed": _lines(project, _computed(project, namespaces, name)),
    }
    return " ".join(sentence(title, places) for title, places in listed.items() if places)


def _mentions(project: Project, namespaces: Collection[str], name: str) -> Iterator[Location]:
    known = "|".join(map(re.escape, namespaces))
    possible = known if all(map(is_known, namespaces)) else r"\w++"
    word = rf"(?P<name>{re.escape(name)})\b"
    for format_ in reversed(CONTENT_FORMATS):  # Python has most of the callers, and a long list is cut short.
        qualified = f"(?:{features_of(format_).namespace_pattern(known, possible)}){word}"
        for document in sources_naming(project, name, format_.language):
            matches = (re.finditer(each, document.text) for each in (qualified, rf"""["']{word}["']"""))
            yield from (Location(document, Span(*match.span("name"))) for each in matches for match in each)


def _computed(project: Project, namespaces: Collection[str], name: str) -> Iterator[Location]:
    known = "|".join(map(re.escape, namespaces))
    # Only these can hand a name to PyTorch, and a namespace is often in every module of its project.
    for document in (each.document for each in project.custom_operators.files):
        found = features_for(document).computed_names(document, known)
        yield from (Location(document, span) for span, start in found if name.startswith(start))


def _lines(project: Project, places: Iterable[Location]) -> list[str]:
    lines: dict[str, set[int]] = {}
    for document, span in places:
        path = document.path.relative_to(project.sources.root).as_posix()
        lines.setdefault(path, set()).add(document.line_of(span.start) + 1)
    return [f"{path}:{','.join(map(str, sorted(numbers)))}" for path, numbers in lines.items()]
