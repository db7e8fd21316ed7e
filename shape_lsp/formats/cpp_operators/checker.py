"""Runs the rules of custom operators in C++."""

from __future__ import annotations

from shape_lsp.formats.cpp_operators.file import CppFile
from shape_lsp.rules.engine import FileChecker, Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.workspace.snapshot import Snapshot


class CppChecker(FileChecker):
    checks = (PROBLEMS,)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(CppFile)
        assert file
        return PROBLEMS.run(file)
