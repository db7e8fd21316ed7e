"""Rename of an operator, an overload, or an argument or result."""

from __future__ import annotations

import re
from collections import Counter
from typing import Literal, NamedTuple

from shape_lsp.formats.derivatives.file import DerivativeFile, names_in
from shape_lsp.formats.derivatives.rules.subject import check_derivatives
from shape_lsp.formats.native_functions.rules.checker import OperatorChecker
from shape_lsp.ide.cursor import entry_at
from shape_lsp.ide.proposals import Change
from shape_lsp.ide.refactoring.editing import Editor, reason_to_leave
from shape_lsp.ide.refactoring.rename_argument import rename_argument
from shape_lsp.ide.refactoring.rename_operator import rename_operator, rename_overload, stem_of
from shape_lsp.ide.siblings.targets import Target, mapping_at, operator_of, shape_files, target_at
from shape_lsp.model.catalog import Catalog
from shape_lsp.model.families import Operator
from shape_lsp.rules.all_rules import load_rules
from shape_lsp.rules.rule import ERROR, Breaks
from shape_lsp.rules.running import Result
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.yaml.rewriting import needs_quotes
from shape_lsp.text import Span
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.workspace import Snapshot


class _Subject(NamedTuple):
    role: Literal["operator", "overload", "argument"]
    span: Span
    operator: Operator
    catalog: Catalog


def prepare_rename(snapshot: Snapshot, offset: int) -> Span | None:
    subject = _subject_at(snapshot, offset)
    return subject.span if subject else None


def rename(snapshot: Snapshot, offset: int, new_name: str) -> Change:
    subject = _subject_at(snapshot, offset)
    if subject is None:
        raise UserError("Put the cursor on the name of an operator, an overload or an argument.")
    role, span, operator, catalog = subject
    old_name = span.of(snapshot.document.text)
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", new_name):
        raise UserError(f"{quote(new_name)} is not a name. Use letters, digits and `_`, and no digit first.")
    if role != "overload" and needs_quotes(new_name):
        raise UserError(f"In a list or as a key, YAML would not read {quote(new_name)} as a name. Choose another.")
    _refuse_if_unsafe(snapshot, operator, catalog)

    editor = Editor()
    notices = ["Apart from mapping strings, C++ is not touched: rename kernels and their callers yourself."]
    if new_name != old_name:
        if role == "argument":
            rename_argument(editor, snapshot, operator, catalog, old_name, new_name)
        elif role == "overload":
            rename_overload(editor, snapshot, operator, catalog, new_name)
        else:
            notices += rename_operator(editor, snapshot, operator, catalog, new_name)
        _refuse_new_errors(editor, snapshot, catalog)
    notices += [f"{omission}." for omission in editor.omissions()]
    return Change(f"Rename {quote(old_name)} to {quote(new_name)}", editor.edits(), " ".join(notices))


def _subject_at(snapshot: Snapshot, offset: int) -> _Subject | None:
    if target := target_at(snapshot, offset):
        return _part_of_name(target, target.span.of(snapshot.document.text), offset)
    catalog = snapshot.siblings.catalog if snapshot.siblings else None
    if catalog is None:
        return None
    owner, spans = _argument_names_near(snapshot, offset, catalog)
    span = next((each for each in spans if each.touches(offset)), None)
    if owner is None or span is None:
        return None
    # A name that only a generated variant has cannot be chosen.
    written = [each.schema for each in catalog.relatives_of(owner) if not each.is_generated]
    is_written = any(span.of(snapshot.document.text) in names_in(schema) for schema in written)
    return _Subject("argument", span, owner, catalog) if is_written else None


def _part_of_name(target: Target, written: str, offset: int) -> _Subject | None:
    span, operator, catalog = target
    name = operator.schema.name
    if written.partition(".")[0] != name.name:
        return None
    if offset <= span.start + len(name.name):
        stem = stem_of(operator, catalog)
        length = len(stem) if name.name.startswith(stem) else len(name.name)
        return _Subject("operator", Span(span.start, span.start + length), operator, catalog)
    # The overload of a generated variant follows from that of its source.
    if written != name.text or operator.is_generated:
        return None
    return _Subject("overload", Span(span.end - len(name.overload), span.end), operator, catalog)


def _argument_names_near(snapshot: Snapshot, offset: int, catalog: Catalog) -> tuple[Operator | None, list[Span]]:
    """The operator of the entry, derivative or mapping at the cursor, and where that names arguments and results."""
    if (entry := entry_at(snapshot, offset)) and entry.schema:
        parts = entry.schema.arguments + entry.schema.returns
        return catalog.operator_of(entry), [catalog.file.locate(entry.in_schema(each.name_span)).span for each in parts]
    if mapping := mapping_at(snapshot, offset):
        parts = mapping.schema.arguments + mapping.schema.returns
        return operator_of(mapping, catalog), [mapping.locate(each.name_span).span for each in parts if each.name]
    file = snapshot.siblings.own if snapshot.siblings else None
    if isinstance(file, DerivativeFile) and (derivative := file.derivative_at(offset)) and derivative.schema:
        parts = derivative.schema.arguments + derivative.schema.returns
        spans = [file.in_schema(derivative, each.name_span).span for each in parts]
        words = [word for formula in derivative.formulas for word in formula.names]
        spans += [file.locate(derivative, word.span).span for word in words]
        return catalog.find(derivative.schema.name.text), spans
    return None, []


def _refuse_if_unsafe(snapshot: Snapshot, operator: Operator, catalog: Catalog) -> None:
    """A rename that skipped text which cannot be read would be half done, and nobody would be told."""
    assert snapshot.siblings
    operators = catalog.file
    if reason := reason_to_leave(operators.document):
        raise UserError(f"{quote(operator.name)} cannot be renamed: {operators.document.path} {reason}.")
    stem = operators.root_of(operator.schema.name).strip("_")
    broken = [file.document for file in snapshot.siblings.files if file.problems]
    broken += [file.document for file in shape_files(snapshot) if file.problems]
    tables = snapshot.sources.tables if snapshot.sources else []
    broken += [table.document for table in tables if table.problems and not table.is_generated]
    if operators.may_hide(operator.schema.name):
        broken.append(operators.document)
    if document := next((each for each in broken if stem in each.text), None):
        raise UserError(
            f"{document.path.name} has a syntax error that may hide a use of {quote(operator.name)}. Mend it first."
        )
    if snapshot.siblings.unread:
        raise UserError(snapshot.siblings.unread[0])


def _refuse_new_errors(editor: Editor, snapshot: Snapshot, catalog: Catalog) -> None:
    """The generator attaches meaning to many names. The rules know them all, so they judge the result."""
    load_rules()
    file = catalog.file
    renamed = editor.catalog_after(catalog)
    checker = OperatorChecker(file.release)
    before, after = checker.check(file), checker.check(renamed.file)
    if derivatives := snapshot.siblings and snapshot.siblings.derivatives:
        edited = DerivativeFile(editor.result_for(derivatives.document), file.release, derivatives)
        before = before + check_derivatives(derivatives, catalog)
        after = after + check_derivatives(edited, renamed)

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
