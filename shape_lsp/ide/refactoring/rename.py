"""Rename of an operator, an overload, or an argument or result."""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal, NamedTuple

from shape_lsp.formats.derivatives.derivative import names_in
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.ide.cursor import native_declaration_of
from shape_lsp.ide.proposals import Change
from shape_lsp.ide.refactoring.editing import Editor, reason_to_leave
from shape_lsp.ide.refactoring.leftovers import left_to_do
from shape_lsp.ide.refactoring.rename_argument import rename_argument
from shape_lsp.ide.refactoring.rename_custom import CustomName, custom_name_at, rename_custom
from shape_lsp.ide.refactoring.rename_operator import rename_operator, rename_overload, stem_of
from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.model.file import NativeDeclaration, OperatorFile
from shape_lsp.model.symbols import ArgumentName, Declaration, Reference
from shape_lsp.rules.checker import Checker
from shape_lsp.rules.engine import Result
from shape_lsp.rules.rule import ERROR, Breaks
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.yaml.rewriting import needs_quotes
from shape_lsp.text import Span
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot


class _Subject(NamedTuple):
    role: Literal["operator", "overload", "argument"]
    span: Span
    declaration: NativeDeclaration


def prepare_rename(snapshot: Snapshot, offset: int) -> Span | None:
    subject = custom_name_at(snapshot, offset) or _subject_at(snapshot, offset)
    return subject.span if subject else None


def rename(snapshot: Snapshot, offset: int, new_name: str) -> Change:
    subject = custom_name_at(snapshot, offset) or _subject_at(snapshot, offset)
    if subject is None:
        raise UserError("Put the cursor on the name of an operator, an overload or an argument.")
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", new_name):
        raise UserError(f"{quote(new_name)} is not a name. Use letters, digits and `_`, and no digit first.")
    if isinstance(subject, CustomName):
        return rename_custom(snapshot, subject, new_name)
    role, span, declaration = subject
    old_name, project = span.of(snapshot.document.text), snapshot.project
    if role != "overload" and needs_quotes(new_name):
        raise UserError(f"In a list or as a key, YAML would not read {quote(new_name)} as a name. Choose another.")
    _refuse_if_unsafe(project, declaration)
    editor = Editor()
    notices = ["Apart from mapping strings, C++ is not touched."]
    if new_name != old_name:
        if role == "argument":
            rename_argument(editor, project, declaration, old_name, new_name)
        elif role == "overload":
            rename_overload(editor, project, declaration.operator, declaration.file, new_name)
        else:
            notices += rename_operator(editor, project, declaration.operator, declaration.file, new_name)
        _refuse_new_errors(snapshot, editor.result(snapshot), declaration.file)
        changed = editor.renamed or declaration.file.relatives_of(declaration.operator)
        if left := left_to_do(snapshot, declaration.file, changed, editor.kept):
            notices += ["Left for you to check:", *left]
    notices += [f"{omission}." for omission in editor.omissions()]
    title, searched = f"Rename {quote(old_name)} to {quote(new_name)}", tuple(each.name for each in editor.renamed)
    return Change(title, editor.edits(), " ".join(notices), searched=searched)


def _subject_at(snapshot: Snapshot, offset: int) -> _Subject | None:
    symbol = snapshot.symbol_at(offset) if snapshot.project.is_modern else None
    # An `impl` or a call of an ATen operator could not follow its rename.
    if symbol is None or ((custom := snapshot.file(CustomFile)) and symbol.subject in custom.references):
        return None
    named = symbol.subject.owner if isinstance(symbol.subject, ArgumentName) else symbol.subject
    declaration = native_declaration_of(snapshot, named)
    if not (declaration and isinstance(named, Declaration | Reference)):
        return None
    file, operator, text = declaration.file, declaration.operator, snapshot.document.text
    if operator not in file.group(operator.schema.name.base).operators:  # Its schema cannot be read.
        return None
    if named is symbol.subject:
        span = named.location.span if isinstance(named, Reference) else symbol.span
        return _part_of_name(declaration, span, span.of(text), offset) if span.touches(offset) else None
    # A name that only a generated variant has cannot be chosen.
    written = [each.schema for each in file.relatives_of(operator) if not each.is_generated]
    is_written = any(symbol.span.of(text) in names_in(schema) for schema in written)
    return _Subject("argument", symbol.span, declaration) if is_written else None


def _part_of_name(declaration: NativeDeclaration, span: Span, written: str, offset: int) -> _Subject | None:
    name = declaration.schema.name
    if written.partition(".")[0] != name.name:
        return None
    if offset <= span.start + len(name.name):
        stem = stem_of(declaration.operator, declaration.file)
        length = len(stem) if name.name.startswith(stem) else len(name.name)
        return _Subject("operator", Span(span.start, span.start + length), declaration)
    # The overload of a generated variant follows from that of its source.
    if written != name.text or declaration.operator.is_generated:
        return None
    return _Subject("overload", Span(span.end - len(name.overload), span.end), declaration)


def _refuse_if_unsafe(project: Project, declaration: NativeDeclaration) -> None:
    """A rename that skipped text which cannot be read would be half done, and nobody would be told."""
    operators, name = declaration.file, declaration.schema.name
    if reason := reason_to_leave(operators.document):
        raise UserError(f"{quote(name.text)} cannot be renamed: {operators.document.path} {reason}.")
    others = (file for file in project.all_files() if file is not operators)
    broken = [file.document for file in others if file.problems and not file.is_generated]
    if operators.may_hide(name):
        broken.append(operators.document)
    stem = operators.root_of(name).strip("_")
    if document := next((each for each in broken if stem in each.text), None):
        message = f"{document.path.name} has a syntax error that may hide a use of {quote(name.text)}. Fix it first."
        raise UserError(message)
    if project.unread:
        raise UserError(project.unread[0])


def _refuse_new_errors(old: Snapshot, new: Snapshot, operators: OperatorFile) -> None:
    """The generator attaches meaning to many names. The rules know them all, so they judge the result."""
    checker = Checker()
    paths = [file.document.path for file in (operators, *old.project.files_of(DerivativeFile))]
    before, after = ([each for path in paths for each in checker.results(side.of(path))] for side in (old, new))
    # Messages change with the names in them, so the errors of each rule are counted rather than compared.
    grown = _fatal_counts(after) - _fatal_counts(before)
    suspects = [result.report.message for result in after if _is_fatal(result) and result.check.name in grown]
    if suspects:
        known = {result.report.message for result in before}
        message = next((each for each in suspects if each not in known), suspects[0])
        raise UserError(f"PyTorch would refuse this name: {message}")


def _fatal_counts(results: list[Result]) -> Counter[str]:
    return Counter(result.check.name for result in results if _is_fatal(result))


def _is_fatal(result: Result) -> bool:
    """An error, or a name that gets past the generator and stops the compiler or the loader."""
    return result.severity is ERROR or result.check.breaks is Breaks.SCHEMA or result.check.name.startswith("reserved-")
