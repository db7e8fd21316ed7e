"""Runs the rules of custom operators in C++."""

from __future__ import annotations

from shape_lsp.formats.cpp_operators.file import CppDeclaration, CppFile
from shape_lsp.formats.custom_schemas.rules import SCHEMA
from shape_lsp.rules.engine import FileChecker, Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.workspace.snapshot import Snapshot


class CppChecker(FileChecker):
    checks = (PROBLEMS, SCHEMA)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(CppFile)
        assert file
        results = PROBLEMS.run(file)
        for declaration in file.declarations:
            if isinstance(declaration, CppDeclaration) and declaration.has_known_text:
                results += SCHEMA.run(declaration, snapshot.project.release)
        return results
