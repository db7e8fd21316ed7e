"""What the rules about mappings share. They apply alike to Python's calls and to the rows of C++ tables."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.jit_only import is_jit_schema
from shape_lsp.formats.shape_functions.mappings import Mapping, MappingFile
from shape_lsp.formats.shape_functions.matching import candidates, mapping_string, reached_operator
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.rule import Report
from shape_lsp.syntax.word_diff import word_edits
from shape_lsp.text import Edit
from shape_lsp.workspace.project import Project

# A file's findings are worked out again after every edit of any open file.
differences = lru_cache(maxsize=256)(word_edits)


def authored_mappings(file: MappingFile, project: Project) -> list[Mapping]:
    """The file's mappings, less generated copies of Python's: advice on those belongs where they are written."""
    if not file.is_generated:
        return file.mappings
    written = {mapping.schema.text for source in project.files_of(ShapeFile) for mapping in source.mappings}
    return [mapping for mapping in file.mappings if mapping.schema.text not in written]


def matched(file: MappingFile, project: Project) -> Iterator[tuple[Mapping, Operator]]:
    if operators := project.modern_operators:
        for mapping in authored_mappings(file, project):
            if operator := reached_operator(mapping.schema, operators):
                yield mapping, operator


def unmatched(mappings: list[Mapping], operators: OperatorFile) -> Iterator[tuple[Mapping, list[Operator]]]:
    """Each well-formed mapping that reaches nothing that we know, with the overloads of its name."""
    for mapping in mappings:
        schema = mapping.schema
        if not schema.namespace or schema.problems or reached_operator(schema, operators):
            continue
        if not (schema.namespace == "aten" and is_jit_schema(schema)) and not operators.may_hide(schema.name):
            yield mapping, candidates(schema, operators)


def with_edits(report: Report, title: str, mapping: Mapping, changes: list[Edit], *, safe: bool) -> Report:
    """With the fix that makes these changes in the mapping's string, if each can be written there."""
    edits = [mapping.edits(*change) for change in changes]
    if not edits or not all(edits):
        return report
    return report.fixed_by(title, *(edit for group in edits for edit in group), safe=safe)


def with_schema_of(report: Report, mapping: Mapping, operator: Operator, *, safe: bool) -> Report:
    changes = differences(mapping.schema.text, mapping_string(operator))
    # PyTorch's generator would copy a double quote into C++ unescaped.
    safe = safe and not any('"' in change.text for change in changes)
    return with_edits(report, f"Write the schema of `{operator.name}`", mapping, changes, safe=safe)
