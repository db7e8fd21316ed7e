"""C++ signatures as torchgen declares them. An entry that cannot be read, or written in C++, has none."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.model.cpp.names import function_name, is_structured_kernel, kernel_name, variants_of
from shape_lsp.model.cpp.parameters import (
    Parameter,
    api_parameters,
    faithful_parameters,
    impl_parameters,
    kernel_parameters,
    meta_parameters,
)
from shape_lsp.model.cpp.types import CppTypes, NoCppForm
from shape_lsp.model.families import Family, Operator
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.syntax.yaml.nodes import items_of


def function_signatures(operator: Operator) -> list[str]:
    """The overloads in `at::`, the usual one first."""
    return _api_signatures(operator, is_method=False) if "function" in variants_of(operator) else []


def method_signatures(operator: Operator) -> list[str]:
    schema = operator.schema
    is_method = "method" in variants_of(operator) and schema.self_argument and not schema.outs
    return _api_signatures(operator, is_method=True) if is_method else []


def kernel_signature(operator: Operator, family: Family, dispatch_key: str) -> str:
    """The signature of an operator's kernel under a key, or the empty string.

    An entry without a table has its kernel under `CompositeImplicitAutograd`. One that delegates uses
    the `impl` of its out variant, unless it names a kernel of its own.
    """
    name = kernel_name(operator, dispatch_key)
    out = _structured_out(family)
    if name is None and operator.is_structured and out and is_structured_kernel(out.entry, dispatch_key):
        operator, name = out, kernel_name(out, dispatch_key)
    if not (name and name.isidentifier() and _is_valid(operator)):
        return ""
    try:
        if not operator.is_generated and is_structured_kernel(operator.entry, dispatch_key):
            return f"TORCH_IMPL_FUNC({name})({_joined(impl_parameters(operator))})" if operator.schema.outs else ""
        types = CppTypes.of(operator, symint="_symint" in name)
        return f"{types.results(operator.schema.returns)} {name}({_joined(kernel_parameters(operator.schema, types))})"
    except NoCppForm:
        return ""


def dispatcher_signature(operator: Operator, name: str) -> str:
    """That of a kernel which is registered for an operator with `impl`, or the empty string."""
    try:
        types, schema = CppTypes.of(operator, symint=True), operator.schema
        signature = f"{types.results(schema.returns)} {name}({_joined(faithful_parameters(schema, types))})"
    except NoCppForm:
        return ""
    return signature if _is_valid(operator) else ""


def meta_signature(family: Family) -> str | None:
    out, functional = _structured_out(family), family.members.get(Kind.FUNCTIONAL)
    if not (out and functional and _is_valid(out) and _is_valid(functional)):
        return None
    macro = "TORCH_PRECOMPUTE_META_FUNC" if items_of(out.entry.values.get("precomputed")) else "TORCH_META_FUNC"
    name = functional.schema.name
    head = f"{macro}2({name.name}, {name.overload})" if name.overload else f"{macro}({name.name})"
    try:
        return f"{head}({_joined(meta_parameters(functional))})"
    except NoCppForm:
        return None


def _api_signatures(operator: Operator, is_method: bool) -> list[str]:
    if not _is_valid(operator):
        return []
    schema = operator.schema
    # The plain name is left to the binding that somebody writes by hand.
    is_manual = not operator.is_generated and operator.entry.flag("manual_cpp_binding")
    prefix = ("Tensor::" if is_method else "at::") + ("__dispatch_" if is_manual else "")
    signatures = []
    try:
        for symint in (False, True) if schema.takes("SymInt") else (False,):
            types = CppTypes.of(operator, symint)
            name = schema.name.name + "_symint" + ("_out" if schema.outs else "") if symint else function_name(schema)
            overloads = [(name, api_parameters(operator, types))]
            if schema.outs or schema.options:
                overloads.append((name + ("f" if schema.outs else ""), faithful_parameters(schema, types)))
            for each, parameters in overloads:
                listed = _joined(parameter for parameter in parameters if not is_method or parameter.name != "self")
                qualifier = " const" if is_method else ""
                signatures.append(f"{types.results(schema.returns)} {prefix}{each}({listed}){qualifier}")
    except NoCppForm:
        return []
    return signatures


def _structured_out(family: Family) -> Operator | None:
    out = family.members.get(Kind.OUT)
    return out if out and not out.is_generated and out.entry.is_structured else None


def _is_valid(operator: Operator) -> bool:
    entry = operator.entry
    return not entry.release.is_legacy and operator.schema.is_complete and entry.is_readable()


def _joined(parameters: Iterable[Parameter]) -> str:
    return ", ".join(map(str, parameters))
