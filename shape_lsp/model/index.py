"""Joins the declarations and references of a project's files."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.symbols import Declaration, Reference


class OperatorIndex:
    """Each file keeps its own symbols by name, so an edit of one file leaves the others' as they are."""

    def __init__(self, operators: ParsedFile | None, read_files: Callable[[], list[ParsedFile]]) -> None:
        self._operators = operators
        self._read_files = read_files

    def resolve(self, reference: Reference) -> list[Declaration]:
        """What a reference stands for. A decorator may stand for several overloads."""
        # Most are answered by native_functions.yaml, and then no other file has to be read.
        found = _declared_in(self._operators, reference) if self._operators else []
        return found or [each for file in self._files for each in _declared_in(file, reference)]

    def references_to(self, declaration: Declaration) -> list[Reference]:
        """The places that name an operator."""
        found = (each for file in self._files for each in file.references_to(declaration))
        return [seen for each in found if (seen := each.beside(self._files, declaration))]

    def uses_of(self, declaration: Declaration) -> list[Reference]:
        """The places that serve an operator, such as the derivative that it shares with another variant."""
        return [each for file in self._files for each in file.uses_of(declaration)]

    @cached_property
    def _files(self) -> list[ParsedFile]:
        files = self._read_files()
        readable = {type(file) for file in files if not file.problems}
        return [file for file in files if not (file.is_generated and file.generated_from in readable)]


def _declared_in(file: ParsedFile, reference: Reference) -> list[Declaration]:
    found = [each for each in file.declarations_named(reference.id.name) if reference.refers_to(each)]
    # Of two declarations of one operator, the second is a mistake.
    return [each for index, each in enumerate(found) if all(each.id != earlier.id for earlier in found[:index])]
