"""Which TorchScript shape functions the runtime ends up with for an operator."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.formats.shape_functions.file import Definition, FunctionUse, Mapping, ShapeFile
from shape_lsp.formats.shape_functions.matching import compared_type, namespace_of, overloads_in, reaches
from shape_lsp.formats.shape_functions.tables import TableFile
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.schema.nodes import Argument, OperatorName, Schema

#: The loader knows these functions by name, and gives an operator's in-place twin the second.
_TWIN_FUNCTIONS = {"unary": "unary", "broadcast": "broadcast_inplace"}


class Binding(NamedTuple):
    """A mapping or a row of C++ that is in force for an operator."""

    mapping: Mapping
    #: One function, or the lower and the upper bound, each with its definition if that is at hand.
    functions: list[tuple[str, Definition | None]]
    #: The operator that the mapping reaches, if it only passes its function on to this one.
    twin_of: Operator | None = None


class Registry:
    def __init__(self, python: list[ShapeFile], tables: list[TableFile]) -> None:
        self._python = python
        self._tables = tables
        # The runtime loads the generated table, but the Python file says what that is meant to hold.
        readable = [file for file in python if not file.problems]
        written = [table for table in tables if not table.is_generated]
        generated = [] if readable else [table for table in tables if table.is_generated]
        #: The mappings of each file. A later file replaces what an earlier one has registered.
        self._layers = [file.mappings for file in (*written, *generated)] + [file.mappings for file in readable]

    def function_named(self, name: str) -> Definition | None:
        """What C++ means by a name. The Python source is preferred to its generated copy."""
        files: list[ShapeFile | TableFile] = [*self._python, *self._tables]
        return next(filter(None, (file.function_named(name) for file in files)), None)

    def definition_of(self, use: FunctionUse) -> Definition | None:
        is_python = any(file.document is use.location.document for file in self._python)
        return use.function if is_python else self.function_named(use.name)

    def mappings_of(self, operator: Operator) -> list[Mapping]:
        """Every mapping that reaches an operator, replaced ones included."""
        return [mapping for layer in self._layers for mapping in layer if reaches(mapping.schema, operator)]

    def mappings_to(self, function: Definition) -> list[Mapping]:
        return [
            mapping
            for layer in self._layers
            for mapping in layer
            if any(use.name == function.name and self.definition_of(use) is function for use in mapping.uses)
        ]

    def bindings_of(self, operator: Operator, operators: OperatorFile) -> list[Binding]:
        """The shape function and then the bounds, as far as the operator has them."""
        bases = _bases_of(operator, operators)
        exact = bounded = None
        for layer in self._layers:
            for base in bases:
                mapping = _last(layer, base, function_count=1)
                if mapping and (name := _TWIN_FUNCTIONS.get(mapping.uses[0].name)):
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
        if len(mapping.uses) == function_count and reaches(mapping.schema, operator):
            return mapping
    return None


def _inplace_twin(base: Operator, operators: OperatorFile) -> Operator | None:
    """The first overload of `name_` that takes the same arguments, and writes to its first and returns it."""
    variants = overloads_in(namespace_of(base), OperatorName(base.schema.name.name + "_"), operators)
    return next((variant for variant in variants if _is_twin(variant.schema, base.schema)), None)


def _bases_of(operator: Operator, operators: OperatorFile) -> list[Operator]:
    name = operator.schema.name
    if not name.name.endswith("_"):
        return []
    bases = overloads_in(namespace_of(operator), OperatorName(name.name[:-1]), operators)
    return [base for base in bases if (twin := _inplace_twin(base, operators)) and twin.name == operator.name]


def _is_twin(twin: Schema, base: Schema) -> bool:
    return (
        len(twin.arguments) == len(base.arguments) > 0
        and len(twin.returns) == len(base.returns) > 0
        and all(map(_fits, base.arguments, twin.arguments))
        and all(map(_fits, twin.returns, base.returns))
        and twin.arguments[0].is_write
        and twin.returns[0].is_write
    )


def _fits(given: Argument, wanted: Argument) -> bool:
    """Whether the first is a subtype of the second, under the same name."""
    own, other = compared_type(given.type), compared_type(wanted.type)
    wider = ("Scalar", "Scalar?") if own in ("int", "float", "complex") else ()
    return given.name == wanted.name and other in (own, own + "?", *wider)
