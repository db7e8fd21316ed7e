"""The registry of a shape file, unless something is wrong with the file. The command line and the editor share it."""

from __future__ import annotations

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.generate.registry.cpp import registry_source
from shape_lsp.generate.registry.script import print_script
from shape_lsp.rules.checker import Checker, Finding
from shape_lsp.rules.rule import ERROR
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.snapshot import Snapshot


class HasErrors(Exception):
    def __init__(self, errors: list[Finding]) -> None:
        self.errors = errors


def checked_shape_file(snapshot: Snapshot, name: str) -> ShapeFile:
    """Raises HasErrors, or a UserError that calls the file by this name."""
    if snapshot.notices:
        raise UserError(snapshot.notices[0])
    file = snapshot.file(ShapeFile)
    if file is None or not (file.mappings or file.problems or file.computed_mappings):
        raise UserError(f"{name} has no mappings to generate from.")
    if errors := [finding for finding in Checker().findings(snapshot) if finding.severity is ERROR]:
        raise HasErrors(errors)
    if file.problems:  # The settings have switched that rule off.
        raise UserError(f"{name}: {file.problems[0].message}")
    return file


def registry_of(file: ShapeFile) -> str:
    """Raises HasErrors if a function cannot be printed."""
    script = print_script(file)
    if script.refusals:
        raise HasErrors(
            [Finding(each.location, ERROR, "unprintable", each.message, (), None) for each in script.refusals]
        )
    return registry_source(script.definitions, file.mappings)
