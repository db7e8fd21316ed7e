"""torch-mlir's library of shape and dtype functions."""
# ruff: noqa: RUF002

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.formats.mlir import BAR
from shape_lsp.formats.mlir.file import KINDS, MlirFile, MlirFunction, function_name
from shape_lsp.formats.mlir.signature import expected_header
from shape_lsp.formats.name_rules import same_operator
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.jit_only import is_jit_name
from shape_lsp.formats.shape_functions.module import Module
from shape_lsp.formats.shape_functions.rules.mapping_support import differences
from shape_lsp.formats.shape_functions.rules.registry import UNDEFINED, undefined
from shape_lsp.model.families import Operator
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.rules.rule import ERROR, WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import closest
from shape_lsp.syntax.word_diff import shown_span
from shape_lsp.text import Location, Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

#: A search for a similar name takes a while, and an old torch lacks many operators.
_MAX_SUGGESTIONS = 5


def _verified(file: MlirFile, project: Project) -> Iterator[tuple[MlirFunction, Operator | None]]:
    """The functions that torch-mlir compares with a schema, each with its operator if that is known."""
    operators = project.modern_operators
    for function in file.in_force.values():
        if not function.is_exempt:
            yield function, operators.find(function.operator.text, function.namespace) if operators else None


@rule("mlir-signature", ERROR)
def mlir_signature(file: MlirFile, project: Project) -> Reports:
    """A `def` line in torch-mlir's library differs from the one that follows from the operator's schema. torch-mlir
    compares the two as text, unless the function is marked `@not_present_in_registry`.

    Given:
        - func: trim(Tensor self, int[2] by=1) -> Tensor
    Bad:
        def aten〇trim〡shape(self: List[int], by: List[int] = (1, 1)) -> List[int]:
            return self
    Good:
        def aten〇trim〡shape(self: List[int], by: List[int] = (1, 1,)) -> List[int]:
            return self
    """
    for function, operator in _verified(file, project):
        if function.kind not in KINDS:
            yield _wrong_kind(function)
        elif operator and operator.entry.is_readable():
            document = file.document
            written = function.header.of(document.text)
            wanted = expected_header(function.name, function.kind, operator.schema)
            if written != wanted:
                span = shown_span(differences(written, wanted)[0], written).shift(function.header.start)
                message = f"torch-mlir wants this line exactly as the schema gives it. Write `{wanted}`"
                report = Report(Location(document, span), message, ((operator.at_name(), "The schema."),))
                # Anything but a change of layout may need a change in the body too.
                is_layout = _without_layout(written) == _without_layout(wanted)
                yield report.fixed_by("Write the line", (Location(document, function.header), wanted), safe=is_layout)


def _without_layout(header: str) -> str:
    return "".join(header.split()).replace(",)", ")").replace("'", '"')


def _wrong_kind(function: MlirFunction) -> Report:
    kind = closest(function.kind, KINDS)
    message = f"The name ends in `{BAR}` (U+3021) and a kind. Use one of: {', '.join(KINDS)}."
    meant = kind and function_name(function.namespace, function.operator.text, kind)
    return Report(function.name_location, message).replaced_by(meant, safe=False)


@rule("mlir-unknown-operator", WARNING)
def mlir_unknown_operator(file: MlirFile, project: Project) -> Reports:
    """A function in torch-mlir's library is named after an `aten` operator that is not in the YAML. It is a warning
    because C++ registers a few more.

    Bad:
        def aten〇havle〡shape(self: List[int]) -> List[int]:
            return self
    Good:
        def aten〇halve〡shape(self: List[int]) -> List[int]:
            return self
    """
    operators = project.modern_operators
    searches = 0
    for function, operator in _verified(file, project):
        name = function.operator
        if not operators or operator or function.namespace != "aten" or function.kind not in KINDS:
            continue
        if is_jit_name(name) or operators.may_hide(name):
            continue
        overloads = [each.name for each in same_operator(name, operators) if each.namespace == "aten"]
        searches += not overloads
        meant = closest(name.text, overloads or (operators.names() if searches <= _MAX_SUGGESTIONS else ()))
        meant = meant or next(iter(overloads), None)
        advice = f"Did you mean {quote(meant)}?" if meant else "If it has no schema, add `@not_present_in_registry`."
        report = Report(
            function.name_location,
            f"There is no operator {quote(name.text)} in {operators.document.path.name}. {advice}",
        )
        # An operator that is only spelt alike has another shape, and a second definition would replace the first.
        renamed = function_name("aten", meant, function.kind) if meant and overloads else None
        yield report.replaced_by(None if renamed in file.in_force else renamed, safe=False)


@rule("mlir-duplicate", WARNING)
def mlir_duplicate(file: MlirFile, project: Project) -> Reports:
    """torch-mlir's library defines a function twice. Only the later definition counts.

    Bad:
        def aten〇halve〡shape(self: List[int]) -> List[int]:
            return []

        def aten〇halve〡shape(self: List[int]) -> List[int]:
            return self
    Good:
        def aten〇halve〡shape(self: List[int]) -> List[int]:
            return self
    """
    earlier: dict[str, MlirFunction] = {}
    for function in file.functions:
        if first := earlier.get(function.name):
            line = file.document.line_of(first.header.start) + 1
            message = f"This replaces the definition on line {line}. Keep one of them."
            yield Report(function.name_location, message, ((first.name_location, "The earlier one."),))
        earlier[function.name] = function


@rule(UNDEFINED, ERROR)
def undefined_upstream_function(file: MlirFile, project: Project) -> Reports:
    upstream = next(iter(project.files_of(ShapeFile)), None) if file.upstream_uses else None
    if upstream is None or upstream.problems:
        return
    module = Module(upstream)
    for span in file.upstream_uses:
        name = span.of(file.document.text)
        if not module.may_define(name):
            report = undefined(
                Location(file.document, span), name, f"in {upstream.document.path.name}", module.functions
            )
            yield report._replace(accepted=not _is_compiled(file, span))


def _is_compiled(file: MlirFile, span: Span) -> bool:
    """A helper is compiled only if something calls it, which is not followed here."""
    return any(function.source.span.overlaps(span) for function in file.in_force.values())


FILE = Checks(mlir_signature, mlir_unknown_operator, mlir_duplicate, undefined_upstream_function)


class MlirChecker(FileChecker):
    checks = (PROBLEMS, FILE)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(MlirFile)
        assert file
        return PROBLEMS.run(file) or FILE.run(file, snapshot.project)
