"""Which checks run on a Python file of shape functions, and on a C++ table."""

from __future__ import annotations

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.rules import (
    conventions,
    mapping_targets,
    mappings,
    registry,
    signatures,
    torchscript,
)
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.rules.problems import PROBLEMS
from shape_lsp.workspace.snapshot import Snapshot

MAPPINGS = Checks(
    mapping_targets.mapping_other_overload,
    mapping_targets.mapping_duplicate,
    mapping_targets.mapping_drift,
    mappings.mapping_syntax,
    mappings.mapping_too_long,
    mappings.mapping_without_namespace,
    mappings.mapping_mismatch,
    mappings.mapping_unknown_operator,
    registry.undefined_shape_function,
)
IN_PROJECT = Checks(registry.stale_registry, conventions.shape_unused_parameter)
FUNCTIONS = Checks(
    conventions.shape_returns_input,
    conventions.shape_may_return_input,
    conventions.shape_changes_input,
    conventions.shape_irregular_loop,
    conventions.shape_unused_function,
    signatures.shape_parameter_count,
    signatures.shape_parameter_order,
    signatures.shape_parameter_type,
    signatures.shape_result_count,
    signatures.shape_result_type,
    torchscript.script_unsupported,
    torchscript.script_undefined_name,
    torchscript.script_type,
    torchscript.script_call,
    torchscript.shape_missing_return,
)


class ShapeChecker(FileChecker):
    checks = (PROBLEMS, MAPPINGS, IN_PROJECT, FUNCTIONS)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file, project = snapshot.file(ShapeFile), snapshot.project
        assert file
        results = PROBLEMS.run(file) + MAPPINGS.run(file, project) + IN_PROJECT.run(file, project)
        return results + FUNCTIONS.run(file, project.operators)


class TableChecker(FileChecker):
    checks = (PROBLEMS, MAPPINGS)

    def check(self, snapshot: Snapshot) -> list[Result]:
        file = snapshot.file(TableFile)
        assert file
        results = MAPPINGS.run(file, snapshot.project)
        if file.is_generated:
            results = [each._replace(report=registry.in_generated_file(each.report)) for each in results]
        return PROBLEMS.run(file) + results
