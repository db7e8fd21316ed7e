"""The C++ that the generators declare for the operators of a backend's lists."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.formats.backends.file import BackendFile
from shape_lsp.formats.listing import Listing
from shape_lsp.model.cpp.names import function_name
from shape_lsp.model.cpp.parameters import Parameter, faithful_parameters
from shape_lsp.model.cpp.types import CppTypes
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile


class Member(NamedTuple):
    """A listed operator, as a static member of the backend's class. Its types may raise NoCppForm."""

    listing: Listing
    operator: Operator
    #: It stands under `symint` too.
    is_symint: bool

    @property
    def name(self) -> str:
        return function_name(self.operator.schema) + ("_symint" if self.is_symint else "")

    def parameters(self) -> list[Parameter]:
        return faithful_parameters(self.operator.schema, CppTypes.of(self.operator, self.is_symint))

    def result(self) -> str:
        return CppTypes.of(self.operator, self.is_symint).results(self.operator.schema.returns)


def members_under(keys: tuple[str, ...], file: BackendFile, operators: OperatorFile) -> list[Member]:
    """One for each operator of these lists that exists and can be read."""
    symbolic = {each.name for each in file.references if each.key == "symint"}
    members: dict[str, Member] = {}
    for listing in file.references:
        operator = operators.find(listing.name) if listing.key in keys else None
        if operator and operator.entry.is_readable():
            members.setdefault(listing.name, Member(listing, operator, listing.name in symbolic))
    return list(members.values())
