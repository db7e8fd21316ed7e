"""Runs the rules of custom operators in C++."""

from __future__ import annotations

from shape_lsp.formats.cpp_operators.block_rules import BLOCK
from shape_lsp.formats.cpp_operators.file import CppDeclaration, CppFile
from shape_lsp.formats.cpp_operators.kernels.checking import check_kernels
from shape_lsp.formats.cpp_operators.kernels.rules import KERNEL
from shape_lsp.formats.cpp_operators.statement_rules import STATEMENT
from shape_lsp.formats.custom_registrations.checker import CustomChecker
from shape_lsp.formats.custom_registrations.rules import REGISTRATIONS
from shape_lsp.formats.custom_schemas.classes import CLASSES
from shape_lsp.formats.custom_schemas.rules import SCHEMA
from shape_lsp.rules.engine import Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.workspace.snapshot import Snapshot


class CppChecker(CustomChecker):
    checks = (PROBLEMS, BLOCK, STATEMENT, SCHEMA, CLASSES, REGISTRATIONS, KERNEL)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(CppFile)
        assert file
        results = PROBLEMS.run(file)
        release = snapshot.project.release
        for block in file.blocks:
            results += BLOCK.run(file, block, release)
        for statement in file.statements:
            if statement.call.is_closed:
                results += STATEMENT.run(file, statement, release)
        results += REGISTRATIONS.run(file, snapshot.project)
        for declaration in file.declarations + file.misnamed:
            if isinstance(declaration, CppDeclaration) and declaration.has_known_text:
                results += SCHEMA.run(declaration, release) + CLASSES.run(declaration, snapshot.project)
        # A file that has only kernels answers for no operator, and its base would take long to recognise.
        if file.blocks or file in snapshot.project.custom_operators.files:
            results += self.breaking_changes(snapshot, file)
        return results + check_kernels(snapshot, file)
