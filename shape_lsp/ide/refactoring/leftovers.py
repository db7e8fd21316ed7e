"""What a refactoring leaves for the user to do."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from shape_lsp.formats.decorators.file import DECOMPOSITION, META
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.ide.kernels import kernels_of, meta_definitions
from shape_lsp.ide.proposals import Change
from shape_lsp.model.cpp.names import meta_name
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration, OperatorFile
from shape_lsp.model.symbols import Reference
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.text import Location
from shape_lsp.workspace.mentions import mentions
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

#: An editor shows the list as a notification.
_MAX_LISTED = 20
_TITLES = {
    META: "Meta functions",
    DECOMPOSITION: "Decompositions",
    "derivative": "The formulas of",
    "formula": "Calls in formulas",
    "deprecated": "Deprecated signatures",
}


def left_to_do(snapshot: Snapshot, file: OperatorFile, operators: list[Operator], kept: list[Reference]) -> list[str]:
    """A sentence for each kind of place. `kept` are the references that the refactoring did not follow."""
    project = snapshot.project
    kernels, metas = _cpp_functions(snapshot, file, operators)
    listed = {"Kernels": kernels, _TITLES[META]: metas}
    references = [each for one in operators for each in project.index.references_to(NativeDeclaration(file, one))]
    # A function stays as it is even if its decorator has followed.
    for each in [*(each for each in references if each.kind in (META, DECOMPOSITION)), *kept]:
        place = each.function or each.location
        title = _TITLES.get(each.kind, f"Other places ({each.kind})")
        if each.kind in (META, DECOMPOSITION) and each in kept:
            title = "Still registered for the old name"
        listed.setdefault(title, []).append(_named(place.span.of(place.document.text), [place]))
    listed["Generated files to regenerate"] = [
        table.document.path.name
        for table in project.files_of(TableFile)
        if table.is_generated and any(table.references_named(each.schema.name.name) for each in operators)
    ]
    return [sentence(title, items) for title, items in listed.items() if items]


def mapping_files(project: Project) -> list[str]:
    """A refactoring deals with the strings in these."""
    return [str(file.document.path) for file in (*project.files_of(ShapeFile), *project.files_of(TableFile))]


def left_in_sources(project: Project, names: list[str], skipped: list[str], rename: Change | None = None) -> list[str]:
    """Searches the whole tree, so an editor must not wait for it in line. A rename also breaks Python's uses."""
    edits = {document.path: each for document, each in rename.edits.items()} if rename else {}
    found = mentions(project.files, project.tree, names, with_attributes=bool(rename)) if project.tree else []
    listed: dict[str, dict[str, list[str]]] = {}
    for document, span in sorted(found, key=lambda each: _urgency(each.document.path, project.tree)):
        is_edited = any(edit.span.overlaps(span) for edit in edits.get(document.path, ()))
        if not is_edited and str(document.path) not in skipped and project.tree:
            title = "Strings" if "::" in span.of(document.text) else "Uses in Python, which may stop `import torch`"
            path = document.path.relative_to(project.tree).as_posix()
            listed.setdefault(title, {}).setdefault(path, []).append(str(document.line_of(span.start) + 1))
    return [
        sentence(title, [f"{path}:{','.join(dict.fromkeys(lines))}" for path, lines in places.items()])
        for title, places in listed.items()
    ]


def _urgency(path: Path, tree: Path | None) -> tuple[bool, int]:
    """The list is cut short, so it starts with the top of the package, which `import torch` runs."""
    return not (tree and path.is_relative_to(tree / "torch")), len(path.parts)


def _cpp_functions(snapshot: Snapshot, file: OperatorFile, operators: list[Operator]) -> tuple[list[str], list[str]]:
    """The kernels and the structured meta functions, with their places if the C++ is at hand."""
    index = snapshot.kernels
    kernels: dict[str, list[Location]] = {}
    metas = []
    for operator in operators:
        for use in kernels_of(file, operator):
            name = use.ufuncs[0] if use.ufuncs else use.name
            kernels.setdefault(name, []).extend(use.definitions(index)[:1] if index else ())
        family = file.family_of(operator)
        if family and operator.kind is Kind.FUNCTIONAL and operator.is_structured:
            metas.append(_named(meta_name(operator.schema), meta_definitions(family, index) if index else []))
    return [_named(name, places) for name, places in kernels.items()], metas


def _named(name: str, places: Iterable[Location]) -> str:
    addresses = dict.fromkeys(f"{document.path.name}:{document.line_of(span.start) + 1}" for document, span in places)
    return f"{quote(name)} ({', '.join(addresses)})" if addresses else quote(name)


def sentence(title: str, items: list[str]) -> str:
    items = list(dict.fromkeys(items))
    more = f" and {len(items) - _MAX_LISTED} more" if len(items) > _MAX_LISTED else ""
    return f"{title}: {', '.join(items[:_MAX_LISTED])}{more}."
