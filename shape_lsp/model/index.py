"""Joins the declarations and references of a project's files."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from shape_lsp.model.custom_operators import CustomDeclaration, CustomOperators, Registration
from shape_lsp.model.parsed_file import ParsedFile
from shape_lsp.model.symbols import ATEN, Declaration, Reference


class OperatorIndex:
    """Each file keeps its own symbols by name, so an edit of one file leaves the others' as they are."""

    def __init__(
        self,
        read_operators: Callable[[], ParsedFile | None],
        read_files: Callable[[], list[ParsedFile]],
        read_custom: Callable[[], CustomOperators] | None = None,
    ) -> None:
        """Each part is read when a question needs it. Only the file of a custom operator has `read_custom`."""
        self._read_operators = read_operators
        self._read_files = read_files
        self._read_custom = read_custom

    def resolve(self, reference: Reference) -> list[Declaration]:
        """What a reference stands for. A decorator may stand for several overloads."""
        if self._read_custom and reference.id.namespace not in ("", ATEN):
            return [*self._read_custom().resolve(reference)]
        # Most are answered by native_functions.yaml, and then no other file has to be read.
        operators = self._read_operators()
        found = _declared_in(operators, reference) if operators else []
        return found or [each for file in self._files for each in _declared_in(file, reference)]

    def references_to(self, declaration: Declaration) -> list[Reference]:
        """The places that name an operator."""
        files = self._files_for(declaration)
        found = (each for file in files for each in file.references_to(declaration))
        return [seen for each in found if (seen := each.beside(files, declaration))] + self._custom(declaration)

    def uses_of(self, declaration: Declaration) -> list[Reference]:
        """The places that serve an operator, such as the derivative that it shares with another variant."""
        found = [each for file in self._files_for(declaration) for each in file.uses_of(declaration)]
        return found + [each for each in self._custom(declaration) if isinstance(each, Registration)]

    def _files_for(self, declaration: Declaration) -> list[ParsedFile]:
        """PyTorch's own lists do not name a custom operator, and take long to read."""
        return [] if isinstance(declaration, CustomDeclaration) else self._files

    def _custom(self, declaration: Declaration) -> list[Reference]:
        return self._read_custom().references_to(declaration) if self._read_custom else []

    @cached_property
    def _files(self) -> list[ParsedFile]:
        files = self._read_files()
        readable = {type(file) for file in files if not file.problems}
        return [file for file in files if not (file.is_generated and file.generated_from in readable)]


def _declared_in(file: ParsedFile, reference: Reference) -> list[Declaration]:
    found = [each for each in file.declarations_named(reference.id.name) if reference.refers_to(each)]
    # Of two declarations of one operator, the second is a mistake.
    return [each for index, each in enumerate(found) if all(each.id != earlier.id for earlier in found[:index])]
