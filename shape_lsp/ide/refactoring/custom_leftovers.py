"""The places that only a search of the text connects with a custom operator."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping

from shape_lsp.ide.refactoring.leftovers import sentence
from shape_lsp.model.custom_operators import is_known
from shape_lsp.text import Document, Edit, Location, Span
from shape_lsp.workspace.formats import ANY_CPP, PYTHON, Language
from shape_lsp.workspace.project import Project


def place_of(location: Location) -> str:
    return f"{location.document.path.name}:{location.document.line_of(location.span.start) + 1}"


def sources_naming(project: Project, name: str, language: Language) -> Iterator[Document]:
    return filter(None, map(project.sources.read, project.sources.containing(name, language)))


def left_in_project(
    project: Project, namespaces: Collection[str], name: str, edits: Mapping[Document, list[Edit]]
) -> str:
    """A sentence with the strings and attributes that look like the operator and are not edited. Empty if none."""
    edited = {document.path: each for document, each in edits.items()}
    scope = "|".join(map(re.escape, namespaces)) if all(map(is_known, namespaces)) else r"\w++"
    word = rf"(?P<name>{re.escape(name)})\b"
    patterns = {
        # A variable that holds a namespace is mostly called `ops`.
        PYTHON: rf"""(?:\b(?:{scope})::|\}}::|\b(?:{"|".join(map(re.escape, namespaces))}|ops\.\w++|ops)\.){word}""",
        ANY_CPP: rf'"(?:{scope})::{word}',
    }
    lines: dict[str, dict[int, None]] = {}
    for language, qualified in patterns.items():
        for document in sources_naming(project, name, language):
            matches = (re.finditer(each, document.text) for each in (qualified, rf"""["']{word}["']"""))
            for span in sorted(Span(*match.span("name")) for each in matches for match in each):
                if not any(edit.span.overlaps(span) for edit in edited.get(document.path, ())):
                    path = document.path.relative_to(project.sources.root).as_posix()
                    lines.setdefault(path, {})[document.line_of(span.start) + 1] = None
    places = [f"{path}:{','.join(map(str, numbers))}" for path, numbers in lines.items()]
    return sentence("Left for you to check, since they may mean this operator", places) if places else ""
