"""Runs the rules of custom operators in Python."""

from __future__ import annotations

from shape_lsp.formats.custom_registrations.checker import CustomChecker
from shape_lsp.formats.custom_registrations.rules import REGISTRATIONS
from shape_lsp.formats.custom_schemas.classes import CLASSES
from shape_lsp.formats.custom_schemas.rules import SCHEMA
from shape_lsp.formats.python_operators.calls.checking import CALLS, check_calls
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.functions.checking import FUNCTIONS, check_functions
from shape_lsp.formats.python_operators.inference.checking import INFERENCE, check_inference
from shape_lsp.formats.python_operators.rules.checking import check_registrations
from shape_lsp.formats.python_operators.rules.lists import LIBRARY_CALL, MODULE, UNREAD
from shape_lsp.formats.python_operators.running.rules import FAKE_RESULTS, check_fake_results
from shape_lsp.rules.engine import Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.workspace.snapshot import Snapshot


class PythonChecker(CustomChecker):
    checks = (
        PROBLEMS,
        UNREAD,
        LIBRARY_CALL,
        SCHEMA,
        CLASSES,
        MODULE,
        REGISTRATIONS,
        *INFERENCE,
        *CALLS,
        *FUNCTIONS,
        FAKE_RESULTS,
    )

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(PythonFile)
        assert file
        results = PROBLEMS.run(file)
        if file.module.error:
            return results + UNREAD.run(file)
        results += check_registrations(file, snapshot.project)
        results += check_inference(file, snapshot.project) + check_calls(file, snapshot.project)
        results += check_functions(snapshot, file, results) + check_fake_results(snapshot, file)
        return results + self.breaking_changes(snapshot, file)
