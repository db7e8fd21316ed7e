"""Hands a module's calls and schemas to their checks."""

from __future__ import annotations

from shape_lsp.formats.custom_registrations.rules import REGISTRATIONS
from shape_lsp.formats.custom_schemas.classes import CLASSES
from shape_lsp.formats.custom_schemas.rules import SCHEMA
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.rules.lists import LIBRARY_CALL, MODULE
from shape_lsp.rules.engine import Result
from shape_lsp.rules.rule import ERROR, WARNING
from shape_lsp.workspace.project import Project


def check_registrations(file: PythonFile, project: Project) -> list[Result]:
    release = project.release
    by_call = {call.order: LIBRARY_CALL.run(file, call, release) for call in file.calls}
    results = [each for found in by_call.values() for each in found]
    for definition in file.definitions:
        call = definition.call
        is_explained = any(
            each.check.name in ("schema-syntax", "invalid-operator-name") for each in by_call[call.order]
        )
        if definition.string and definition.has_known_text and not is_explained:
            for check, severity, report in SCHEMA.run(definition, release) + CLASSES.run(definition, project):
                for each in call.guard.weakened(report):
                    results.append(Result(check, WARNING if each.accepted and severity is ERROR else severity, each))
    results += MODULE.run(file, project)
    # What PyTorch refuses replaces nothing, and is not in vain either.
    refused = {each.report.place for each in results}
    refused |= {each.location for each in file.registrations if by_call[each.call.order]}
    results += [
        each for each in REGISTRATIONS.run(file, project) if each.severity is ERROR or each.report.place not in refused
    ]
    # A loop or a wrapper may repeat one mistake.
    return [*{(each.check.name, each.report.place, each.report.message): each for each in results}.values()]
