"""The editor's features for custom operators in Python."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from shape_lsp.formats.custom_features import ExampleRunner, Features, Stub
from shape_lsp.formats.python_operators.completion import is_typing_operator, operator_call_at
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.fake_stub import fake_stub
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.function_files import registered_elsewhere
from shape_lsp.formats.python_operators.half_typed import parsable
from shape_lsp.formats.python_operators.running.examples import run_example
from shape_lsp.model.custom_operators import CustomDeclaration, CustomFile, Registration
from shape_lsp.syntax.python_cursor import OpenCall
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.text import Document, Location, Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot


class PythonFeatures(Features):
    def definitions_of(self, project: Project, registration: Registration) -> list[Location]:
        return [registration.function] if registration.function else []

    def definition_at(self, snapshot: Snapshot, offset: int) -> dict[Registration, Span]:
        """The name in a `def`. Another module may be the one that registers it."""
        file, document = snapshot.file(PythonFile), snapshot.document
        before = document.text[document.line_span(document.line_of(offset)).start : offset]
        if not (file and re.search(r"\bdef\s+\w*\Z", before)):
            return {}
        return {
            each: each.function.span
            for each in (*file.registrations, *registered_elsewhere(snapshot.project.sources, document.path))
            if each.function and each.function.document.path == document.path and each.function.span.touches(offset)
        }

    def parsable(self, snapshot: Snapshot, offset: int) -> Snapshot:
        return parsable(snapshot, offset)

    def is_typing_operator(self, snapshot: Snapshot, offset: int) -> bool:
        return is_typing_operator(snapshot, offset)

    def call_at(self, snapshot: Snapshot, offset: int) -> tuple[OpenCall, list[Schema]] | None:
        return operator_call_at(snapshot, offset)

    def example_runner(self, snapshot: Snapshot) -> ExampleRunner | None:
        file, project = snapshot.file(PythonFile), snapshot.project
        if file is None or file.module.error:
            return None
        return partial(run_example, project, Evaluator(project.sources), file)

    def fake_stub(self, project: Project, declaration: CustomDeclaration) -> Stub | None:
        return fake_stub(project, declaration)

    def has_syntax_error(self, file: CustomFile) -> bool:
        return bool(file.problems)

    def namespace_pattern(self, known: str, possible: str) -> str:
        """A variable that holds a namespace is mostly called `ops`."""
        return rf"\b(?:{possible})::|\}}::|\b(?:{known}|ops)\."

    def computed_names(self, document: Document, namespace: str) -> Iterator[tuple[Span, str]]:
        """`f"mylib::{name}"`, `"mylib::" + name` and `getattr(torch.ops.mylib, name)`."""
        start = r"""(?P<start>\w*+)(?:\{|%s|["']\s*+\+)"""
        patterns = (
            rf"\b(?:{namespace})::{start}",
            rf"""attr\(\s*+torch\.ops\.(?:{namespace}),\s*+(?:f?["']{start}|\w++(?!["']))""",
        )
        matches = (match for each in patterns for match in re.finditer(each, document.text))
        return ((Span(*each.span()), each["start"] or "") for each in matches)
