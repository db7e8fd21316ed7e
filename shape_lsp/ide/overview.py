"""All that is known of an operator, as plain data."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.formats.derivatives.file import DerivativeName
from shape_lsp.formats.listing import Listing
from shape_lsp.ide.derivative_stub import file_lacking_derivative
from shape_lsp.ide.kernels import KernelUse, kernels_of, meta_definitions
from shape_lsp.ide.shape_sources import ShapeSource, other_means, shape_sources
from shape_lsp.model.cpp.signatures import function_signatures, meta_signature, method_signatures
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration, OperatorFile
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.syntax.spelling import similar
from shape_lsp.text import Location
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.kernel_index import KernelIndex
from shape_lsp.workspace.snapshot import Snapshot


class CppFunction(NamedTuple):
    #: Empty for the meta function.
    dispatch_keys: list[str]
    name: str
    signature: str
    #: None if the tree has no C++ for it.
    definition: Location | None


class Overview(NamedTuple):
    operator: Operator
    location: Location
    variants: list[Operator]
    signatures: list[str]
    meta: CppFunction | None
    kernels: list[CppFunction]
    shape_sources: list[ShapeSource]
    shape_note: str | None
    #: It needs a derivative, and has none.
    lacks_derivative: bool
    #: A variant usually shares that of the functional one.
    derivative: DerivativeName | None
    backends: list[Listing]


class UnknownOperatorError(UserError):
    def __init__(self, text: str, choices: list[str]) -> None:
        advice = f" Did you mean {', '.join(map(quote, choices))}?" if choices else ""
        super().__init__(f"there is no operator {quote(text)}.{advice}")
        self.choices = choices


def operators_called(file: OperatorFile, text: str) -> list[Operator]:
    """One overload, or all overloads of a bare name. It may be spelt `aten::add` or `torch.ops.aten.add`."""
    name = OperatorName(re.sub(r"^(.*::|torch\.(ops\.)?)?(aten\.)?", "", text))
    overloads = file.overloads(name)
    wanted = name.name if name.overload == "default" else name.text
    found = [each for each in overloads if each.name == wanted] if name.overload else overloads
    if not found:
        choices = [each.name for each in overloads] or similar(name.name, file.names(), count=5)
        raise UnknownOperatorError(text, choices)
    return found


def overview(snapshot: Snapshot, operator: Operator) -> Overview:
    file, index = snapshot.operators, snapshot.kernels
    assert file
    declaration = NativeDeclaration(file, operator)
    uses = snapshot.project.index.uses_of(declaration)
    family = file.family_of(operator)
    meta = None
    if family and operator.is_structured and (signature := meta_signature(family)):
        found = meta_definitions(family, index) if index else []
        meta = CppFunction([], family.signature.base, signature, next(iter(found), None))
    return Overview(
        operator,
        declaration.location,
        other_variants(file, operator),
        function_signatures(operator) + method_signatures(operator),
        meta,
        _functions(kernels_of(file, operator), index),
        shape_sources(snapshot.project, declaration),
        other_means(operator),
        file_lacking_derivative(snapshot.project, declaration) is not None,
        next((each for each in uses if isinstance(each, DerivativeName)), None),
        [each for each in uses if isinstance(each, Listing)],
    )


def other_variants(file: OperatorFile, operator: Operator) -> list[Operator]:
    family = file.family_of(operator)
    return [member for member in family.members.values() if member.name != operator.name] if family else []


def kind_label(operator: Operator) -> str:
    return f"{operator.kind}, generated" if operator.is_generated else operator.kind


def _functions(uses: list[KernelUse], index: KernelIndex | None) -> list[CppFunction]:
    """Keys that lead to one definition are listed together."""
    functions: dict[object, CppFunction] = {}
    for use in uses:
        definition = next(iter(use.definitions(index)), None) if index else None
        key = (use.name, use.signature, definition and (definition.document.path, definition.span))
        function = functions.setdefault(key, CppFunction([], use.name, use.signature, definition))
        function.dispatch_keys.append(use.dispatch_key)
    return list(functions.values())
