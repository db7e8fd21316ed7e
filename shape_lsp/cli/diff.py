"""`shape-lsp diff`"""

from __future__ import annotations

import json
import os
import re
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from shape_lsp.cli.formats import paint, place_of
from shape_lsp.cli.project import workspace_for
from shape_lsp.cli.terminal import complain, printable
from shape_lsp.formats.backends.file import BackendFile
from shape_lsp.formats.executorch.file import ExecuTorchFile
from shape_lsp.model.changes import Change, Schemas, changes_between
from shape_lsp.model.custom_changes import custom_changes_between
from shape_lsp.model.custom_operators import CustomOperators
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.release import NEWEST, builtin_release
from shape_lsp.rules.all_rules import RULES
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.workspace.custom_files import custom_operators
from shape_lsp.workspace.files import UserError, folders_up_from, resolve
from shape_lsp.workspace.formats import NATIVE_FUNCTIONS, OPERATORS_NAME, SOURCE_SUFFIXES
from shape_lsp.workspace.git import GitRevision
from shape_lsp.workspace.layout import find_layout, operators_under
from shape_lsp.workspace.releases import find_release
from shape_lsp.workspace.settings import Settings
from shape_lsp.workspace.workspace import Workspace

_RED, _GREEN = "31", "32"
_VERDICTS = {
    (True, True): "backward and forward compatible",
    (True, False): "backward compatible, not forward compatible",
    (False, True): "not backward compatible, but forward compatible",
    (False, False): "neither backward nor forward compatible",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", help="a folder, a file with operators or a git revision")
    parser.add_argument("new", metavar="NEW", help="the same, for the later version")
    parser.add_argument("--only", metavar="FILE", help="only the operators of this backend file or ExecuTorch list")
    parser.add_argument("--output-format", choices=("text", "json"), default="text")


def run(options: Namespace) -> int:
    listed = None if options.only is None else _listed_in(options)
    changes = _changes(_find(options.old), _find(options.new))
    shown = [each for each in changes if listed is None or each.name in listed]
    if options.output_format == "json":
        print(json.dumps([_record(each) for each in shown], indent=2))
    else:
        print("\n".join(_lines(shown)))
    return 0


def _listed_in(options: Namespace) -> set[str]:
    snapshot = workspace_for(options).snapshot(resolve(Path(options.only)))
    file = snapshot.file(BackendFile) or snapshot.file(ExecuTorchFile)
    if file is None:
        raise UserError(f"{options.only} is neither a backend file nor an ExecuTorch list.")
    if file.problems:
        line = file.document.line_of(file.problems[0].span.start) + 1
        raise UserError(f"{options.only}:{line}: {file.problems[0].message}")
    names = {each.id.text for each in file.references}
    if isinstance(file, ExecuTorchFile):  # An entry may repeat an ATen operator's schema.
        schemas = [entry.schema for entry in file.entries if entry.schema]
        names |= {each.text[: each.name_span.end].removeprefix("aten::") for each in schemas}
    return names


class _Side(NamedTuple):
    """One of the two versions."""

    name: str
    workspace: Workspace
    #: The operator file, if there is one.
    operators: Path | None
    #: The file or folder whose custom operators count otherwise.
    place: Path
    #: What to say if it has no operators.
    complaint: str


def _find(name: str) -> _Side:
    """A name that is both a path and a revision is the path."""
    if os.path.lexists(name):
        workspace, path = Workspace(Settings(), RULES), resolve(Path(name))
        file = None if path.name.endswith(SOURCE_SUFFIXES) else path
        found = operators_under(workspace.files(), path) if path.is_dir() else file
        advice = "Pass a checkout, site-packages, an extension or the file."
        return _Side(name, workspace, found, path, f"found no {OPERATORS_NAME} under {name}. {advice}")
    here = resolve(Path.cwd())
    try:
        revision = GitRevision(here, name)
    except UserError as error:
        raise UserError(f"{name} is no file or folder, and could not be read as a revision: {error}") from None
    workspace = Workspace(Settings(), RULES, revision)
    found = next(filter(None, (operators_under(workspace.files(), each) for each in folders_up_from(here))), None)
    return _Side(
        name, workspace, found, revision.top, f"the revision {name} has no {OPERATORS_NAME} in or above this folder."
    )


def _changes(old: _Side, new: _Side) -> Iterable[Change]:
    """Of the operator files if there are any, and otherwise of the custom operators."""
    if old.operators or new.operators:
        return changes_between(_schemas_of(old), _schemas_of(new))
    before, after = _custom_operators_of(old), _custom_operators_of(new)
    if not (before.declarations or after.declarations):
        raise UserError(f"{old.complaint} Neither version defines a custom operator.")
    return custom_changes_between(before, after, lambda path: new.place / path.relative_to(old.place))


def _custom_operators_of(side: _Side) -> CustomOperators:
    folder = side.place if side.place.is_dir() else side.place.parent
    side.workspace.folders = [folder] if folder == side.place else []
    files = side.workspace.inputs().sources_in(folder).remembered(custom_operators).files
    operators = CustomOperators(each for each in files if each.document.path.is_relative_to(side.place))
    for file in (each for each in operators.files if each.problems):
        place = "{path}:{line}".format_map(place_of(file.at(file.problems[0].span)))
        complain(f"in {side.name}, the operators of a file with a syntax error are not compared: {place}.", "warning")
    if unread := [each for each in operators.declarations if not each.is_readable]:
        place = "{path}:{line}".format_map(place_of(unread[0].location))
        others = f" and {len(unread) - 1} more" if unread[1:] else ""
        complain(f"in {side.name}, only the name is compared where no schema can be read: {place}{others}.", "warning")
    return operators


def _schemas_of(version: _Side) -> Schemas:
    side, files, path = version.name, version.workspace.files(), version.operators
    if path is None:
        raise UserError(version.complaint)
    document = files.read(path)
    try:
        release = find_release(files, find_layout(files, path, NATIVE_FUNCTIONS, None).tree, document)
    except UserError:  # The schemas can be read without the files that tell the release.
        release = None
    file = OperatorFile(document, release if release and not release.is_legacy else builtin_release(NEWEST))
    names = [entry.schema.name.text for entry in file.entries if entry.schema]
    if release and release.is_legacy and len(set(names)) < len(names):
        raise UserError(f"{side} is in the 2019 dialect, which has no overload names to compare by.")
    schemas = Schemas(file)
    if not schemas.by_name and (schemas.unreadable or any(each.span.end for each in file.problems)):
        raise UserError(f"{side} has no schema that can be read. Pass an operator file, such as {OPERATORS_NAME}.")
    for entry in schemas.unreadable:
        line = document.line_of(file.locate(entry.at_name()).span.start) + 1
        complain(f"line {line} of {path.name} in {side} has no schema that parses, and is left out.", "warning")
    return schemas


def _record(change: Change) -> dict[str, object]:
    return {
        "name": change.name,
        "change": change.kind,
        "old": _named(change.old, change.name) if change.old else None,
        "new": _named(change.new, change.name) if change.new else None,
        "backward_compatible": change.is_backward_compatible,
        "forward_compatible": change.is_forward_compatible,
        "reason": change.reason,
    }


def _lines(changes: list[Change]) -> Iterator[str]:
    """What breaks callers comes last, where a terminal leaves it in sight."""
    for change in sorted(changes, key=lambda each: (not each.is_backward_compatible, each.kind)):
        if change.old and change.new:
            verdict = _VERDICTS[change.is_backward_compatible, change.is_forward_compatible]
            old, new = _marked(*(printable(_named(each, change.name)) for each in (change.old, change.new)))
            yield f"changed {printable(change.name)}: {verdict}"
            yield from (f"  - {old}", f"  + {new}")
            if not (change.is_backward_compatible and change.is_forward_compatible):
                yield f"  {printable(change.reason)}"
        elif schema := change.old or change.new:
            kind = paint(change.kind.ljust(7), _RED if change.old else _GREEN)
            yield f"{kind} {printable(_named(schema, change.name))}"
    counts = Counter(each.kind for each in changes)
    breaks = sum(not each.is_backward_compatible for each in changes)
    summary = ", ".join(f"{counts[kind]} {kind}" for kind in ("added", "removed", "changed"))
    yield f"\n{summary}; {breaks} not backward compatible." if changes else "No operator differs."


def _named(schema: Schema, name: str) -> str:
    """A custom operator's namespace usually stands outside its schema."""
    return name + schema.after_name if "::" in name else schema.text


def _marked(old: str, new: str) -> tuple[str, str]:
    """With `[-...-]` and `{+...+}` around the words that differ, as git marks them."""
    ours, theirs = (re.findall(r"[^\s,()]+(?:\([^(),]*\)[^\s,()]*(?= \w))?|.", text) for text in (old, new))
    old = new = ""
    for tag, start, end, their_start, their_end in SequenceMatcher(None, ours, theirs, False).get_opcodes():
        gone, added = "".join(ours[start:end]), "".join(theirs[their_start:their_end])
        old += paint(f"[-{gone}-]", _RED) if gone and tag != "equal" else gone
        new += paint(f"{{+{added}+}}", _GREEN) if added and tag != "equal" else added
    return old, new
