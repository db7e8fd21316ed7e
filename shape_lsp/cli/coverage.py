"""`shape-lsp coverage`"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from shape_lsp.cli.options import add_project_arguments
from shape_lsp.cli.project import NoOperatorsError, workspace_for
from shape_lsp.cli.terminal import complain, printable, shown_path
from shape_lsp.formats.backends.coverage import KERNEL_LISTS, Coverage, coverage_of, listed_names
from shape_lsp.formats.backends.file import BackendFile
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import similar
from shape_lsp.workspace.files import UserError, resolve
from shape_lsp.workspace.layout import operators_under
from shape_lsp.workspace.snapshot import Snapshot

_MAX_NAMED = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a backend's file, such as xla_native_functions.yaml")
    parser.add_argument(
        "--tag", action="append", default=[], help="only operators with this tag, such as core; if repeated, with all"
    )
    add_project_arguments(parser)
    parser.add_argument("--output-format", choices=("text", "json"), default="text")


def run(options: Namespace) -> int:
    snapshot = workspace_for(options).snapshot(resolve(Path(options.file)))
    backend, operators = _backend_of(snapshot), _operators_of(snapshot)
    everything = coverage_of(backend, operators)
    _check_tags(options.tag, operators.release.tags.union(*(each.tags for each in everything)))
    chosen = [each for each in everything if set(options.tag).issubset(each.tags)]
    if options.output_format == "json":
        print(json.dumps([each._asdict() for each in chosen], indent=2))
    else:
        subject = f"{backend.backend or backend.document.path.name} on {operators.release.title}"
        print("\n".join(map(printable, _lines(subject, options.tag, chosen))))
    if unknown := sorted(listed_names(backend) - {each.name for each in everything}):
        names = ", ".join(map(quote, unknown[:_MAX_NAMED]))
        rest = f" and {len(unknown) - _MAX_NAMED} more" if len(unknown) > _MAX_NAMED else ""
        complain(f"listed, but not in {operators.release.title}, and so not counted: {names}{rest}.", "warning")
    return 0


def _backend_of(snapshot: Snapshot) -> BackendFile:
    """A list that cannot be read would pass for an empty one, and all of its operators for missing."""
    backend, path = snapshot.file(BackendFile), shown_path(snapshot.document.path)
    if backend is None:
        raise UserError(f"{path} is not a backend's file, which has keys such as `backend` and `supported`.")
    if backend.problems:
        line = backend.document.line_of(backend.problems[0].span.start) + 1
        raise UserError(f"{path}:{line}: the YAML has a mistake, which `shape-lsp check` explains.")
    for key in KERNEL_LISTS:
        if key in backend.values and backend.values[key].type not in ("list", "null"):
            raise UserError(f"{path}: `{key}` must be a list, with a dash before each name.")
    return backend


def _operators_of(snapshot: Snapshot) -> OperatorFile:
    project, root = snapshot.project, snapshot.settings.root
    if snapshot.notices:
        raise UserError(snapshot.notices[0])
    # Another PyTorch than the one that was asked for must not stand in.
    if root and not operators_under(project.files, root):
        raise NoOperatorsError(f"under {root}")
    if not project.is_modern:
        raise UserError("coverage needs the operators of PyTorch 1.13 or later.")
    file = project.operators
    if file is None or not file.entries:
        raise NoOperatorsError(
            "with operators " + (f"under {root}" if root else "near this file or in an installed torch")
        )
    for entry in file.entries:
        if not (entry.schema and entry.schema.is_complete and entry.has_name) or entry.problems:
            line = file.document.line_of(file.locate(entry.at_name()).span.start) + 1
            place = f"{shown_path(file.document.path)}:{line}"
            raise UserError(f"{place}: this entry cannot be read, which `shape-lsp check` explains.")
    return file


def _check_tags(wanted: list[str], known: frozenset[str]) -> None:
    for tag in wanted:
        if tag not in known:
            choices = ", ".join(map(quote, similar(tag, known, count=3) or sorted(known)))
            raise UserError(f"this PyTorch has no tag {quote(tag)}." + (f" Try {choices}." if choices else ""))


def _lines(subject: str, tags: list[str], operators: list[Coverage]) -> Iterator[str]:
    counts = Counter(each.status for each in operators)
    noun = "operator" if len(operators) == 1 else "operators"
    yield f"{subject}: {len(operators)} {noun}" + (f" tagged {' and '.join(tags)}" if tags else "")
    yield f"  {counts['listed']:5} listed"
    yield f"  {counts['default']:5} served by a default kernel of PyTorch"
    yield f"  {counts['missing']:5} missing"
    if counts["missing"]:
        yield from ("", "Missing:")
        yield from (f"  {each.name}" for each in operators if each.status == "missing")
