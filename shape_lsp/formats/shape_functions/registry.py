"""Which TorchScript shape functions the runtime ends up with for an operator."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import Definition, FunctionUse, Mapping
from shape_lsp.formats.shape_functions.matching import TWIN_FUNCTIONS, reaches, twin_bases
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.workspace.files import resolve
from shape_lsp.workspace.formats import REGISTRY_NAME, SHAPES_IN_TREE, SHAPES_NAME
from shape_lsp.workspace.project import Project


class Binding(NamedTuple):
    """A mapping or a row of C++ that is in force for an operator."""

    mapping: Mapping
    #: One function, or the lower and the upper bound, each with its definition if that is at hand.
    functions: list[tuple[str, Definition | None]]
    #: The operator that the mapping reaches, if it only passes its function on to this one.
    twin_of: Operator | None = None


class Registry:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.python = python = project.files_of(ShapeFile)
        #: The C++ files, in the order in which the runtime loads them.
        self.tables = tables = project.files_of(TableFile)
        # The runtime loads the generated table, but the Python file says what that is meant to hold.
        readable = [file for file in python if not file.problems]
        written = [table for table in tables if not table.is_generated]
        generated = [] if readable else [table for table in tables if table.is_generated]
        #: The mappings of each file. A later file replaces what an earlier one has registered.
        self._layers = [file.mappings for file in (*written, *generated)] + [file.mappings for file in readable]

    def function_named(self, name: str) -> Definition | None:
        """What C++ means by a name. The Python source is preferred to its generated copy."""
        files: list[ShapeFile | TableFile] = [*self.python, *self.tables]
        return next(filter(None, (file.function_named(name) for file in files)), None)

    def definition_of(self, use: FunctionUse) -> Definition | None:
        is_python = any(file.document is use.location.document for file in self.python)
        return use.function if is_python else self.function_named(use.name)

    def generated_from(self, file: ShapeFile) -> TableFile | None:
        """The checked-in C++ that is generated from this file. An extension's own shape file has none."""
        path, tree = file.document.path, self.project.tree
        is_the_trees = tree is not None and path == resolve(tree / SHAPES_IN_TREE)
        if not (
            is_the_trees or (path.name == SHAPES_NAME and self.project.files.exists(path.with_name(REGISTRY_NAME)))
        ):
            return None
        return next((each for each in self.tables if each.document.path.name == REGISTRY_NAME), None)

    def mappings_to(self, function: Definition) -> list[Mapping]:
        return [
            mapping
            for layer in self._layers
            for mapping in layer
            if any(use.name == function.name and self.definition_of(use) is function for use in mapping.uses)
        ]

    def bindings_of(self, operator: Operator, operators: OperatorFile) -> list[Binding]:
        """The shape function and then the bounds, as far as the operator has them."""
        bases = twin_bases(operator, operators)
        exact = bounded = None
        for layer in self._layers:
            for base in bases:
                mapping = _last(layer, base, function_count=1)
                if mapping and (name := TWIN_FUNCTIONS.get(mapping.uses[0].name)):
                    exact = Binding(mapping, [(name, self.function_named(name))], base)
            if mapping := _last(layer, operator, function_count=1):
                exact = self._binding(mapping)
            if mapping := _last(layer, operator, function_count=2):
                bounded = self._binding(mapping)
        return [binding for binding in (exact, bounded) if binding]

    def _binding(self, mapping: Mapping) -> Binding:
        return Binding(mapping, [(use.name, self.definition_of(use)) for use in mapping.uses])


def _last(mappings: list[Mapping], operator: Operator, function_count: int) -> Mapping | None:
    for mapping in reversed(mappings):
        if len(mapping.uses) == function_count and reaches(mapping.schema, operator.schema, operator.namespace):
            return mapping
    return None
