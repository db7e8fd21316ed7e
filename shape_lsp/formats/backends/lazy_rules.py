"""What the generator for lazy tensors refuses under `full_codegen`, `ir_gen` and `non_native`."""

from __future__ import annotations

import re

from shape_lsp.formats.backends.file import FORWARD_LISTS, NPU, BackendFile
from shape_lsp.formats.backends.signatures import Member, members_under
from shape_lsp.model.cpp.types import NoCppForm
from shape_lsp.model.entry import NON_FUNCTIONAL
from shape_lsp.model.release import Release
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema, Type
from shape_lsp.syntax.spelling import closest
from shape_lsp.syntax.yaml.nodes import items_of
from shape_lsp.text import Document, Location, Span
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.project import Project

_NODE_TYPES = "Tensor Scalar ScalarType int SymInt bool float str Device Generator Layout MemoryFormat"
_SHAPES_HEADER = "torch/csrc/lazy/core/shape_inference.h"
_BY_HAND = "Move it to `supported`, and write its kernel by hand."


def _members(key: str, file: BackendFile, project: Project) -> list[Member]:
    return members_under((key,), file, project.operators) if project.operators and file.dialect is not NPU else []


def _is_in_pytorch(file: BackendFile, project: Project) -> bool:
    """Another backend may give the generator a header and shape inference of its own."""
    return project.tree is not None and file.document.path.is_relative_to(project.tree / "aten")


def _fits_a_node(type_: Type, release: Release) -> bool:
    if type_.text == "Generator":
        return release.lazy_nodes_hold_generators
    is_list_of_optionals = type_.text.startswith("Tensor?[") and type_.suffixes[-1] != "?"
    return type_.base in _NODE_TYPES.split() and not is_list_of_optionals


def _fits_a_kernel(type_: Type, is_symint: bool) -> bool:
    """Tensors, scalars and symbolic integers are operands of the node, and few lists of those can be passed on."""
    if all(suffix == "?" for suffix in type_.suffixes):
        return True
    is_plain_list = type_.suffixes[0] != "?" and type_.suffixes[1:] in ((), ("?",))
    if type_.base == "Scalar":
        return type_.suffixes[-1] == "?"
    return is_plain_list or not (type_.base == "Tensor" or (type_.base == "SymInt" and is_symint))


def _unfit_for_a_node(schema: Schema, release: Release) -> Argument | None:
    return next((each for each in schema.arguments if not _fits_a_node(each.type, release)), None)


def _why_no_kernel(member: Member, release: Release) -> tuple[Span, str] | None:
    schema = member.operator.schema
    unfit = (each for each in schema.arguments if not _fits_a_kernel(each.type, member.is_symint))
    if argument := _unfit_for_a_node(schema, release) or next(unfit, None):
        return argument.type_span, f"it takes a {quote(argument.type.text)}"
    generators = [each for each in schema.keyword_only if each.type.text in ("Generator", "Generator?")]
    if len(generators) > 1:
        return generators[1].span, "it takes two generators"
    has_operand = any(
        each.type.base == "Tensor" or (member.is_symint and each.type.text in ("SymInt", "SymInt?"))
        for each in schema.arguments
    )
    if not has_operand and not any(each.type.text == "Device?" for each in schema.arguments):
        return schema.name_span, "it takes neither a tensor nor a `Device?` that tells its device"
    if not has_operand and len(schema.returns) > 1:
        return schema.returns_span, "it has several results and takes no tensor"
    if (schema.outs or schema.name.is_inplace) and len(schema.returns) != 1:
        return schema.returns_span, "an out or in-place variant needs exactly one result"
    return None


@rule("lazy-codegen", ERROR)
def kernel_cannot_be_generated(file: BackendFile, project: Project) -> Reports:
    """The generator for lazy tensors writes an IR node for each item of `full_codegen`, `ir_gen` and `non_native`, and
    a kernel for those of `full_codegen`. It knows only some argument types, takes the device from a tensor or a
    `Device?`, and wants one result from an out or in-place variant. In PyTorch's own tree, an operator that is neither
    structured nor a `view_copy` also needs its `compute_shape_` line in shape_inference.h, character for character.

    Given:
        - func: pick(Tensor self, Tensor?[] indices) -> Tensor
          dispatch:
            CPU: pick
          autogen: pick.out
    Bad:
        backend: Lazy
        cpp_namespace: torch::lazy
        full_codegen:
          - pick
    Good:
        backend: Lazy
        cpp_namespace: torch::lazy
        supported:
          - pick
    """
    for member in _members("full_codegen", file, project):
        operator, found = member.operator, _why_no_kernel(member, file.release)
        is_bare_copy = "view_copy" in operator.entry.tags and NON_FUNCTIONAL not in operator.dispatch_keys
        if found is None and is_bare_copy and _is_in_pytorch(file, project):
            found = operator.schema.name_span, f"a `view_copy` needs a {NON_FUNCTIONAL} kernel to infer its shape"
        if found:
            message = f"No lazy kernel can be generated for {quote(operator.name)}: {found[1]}. {_BY_HAND}"
            yield Report(member.listing.location, message, ((operator.at(found[0]), "In its schema."),))


@rule("lazy-codegen", ERROR)
def node_cannot_be_generated(file: BackendFile, project: Project) -> Reports:
    for listing, operator, _ in _members("ir_gen", file, project):
        if argument := _unfit_for_a_node(operator.schema, file.release):
            message = f"An IR node cannot hold the {quote(argument.type.text)} of {quote(operator.name)}. Remove it here, and write the node by hand."
            yield Report(listing.location, message, ((operator.at(argument.type_span), "In its schema."),))
    for entry in file.definitions if file.dialect is not NPU else ():
        if entry.schema and entry.is_readable() and (argument := _unfit_for_a_node(entry.schema, file.release)):
            message = (
                f"An IR node cannot hold a {quote(argument.type.text)}. Use another type, or write the node by hand."
            )
            yield Report(file.locate(entry.in_schema(argument.type_span)), message)


@rule("lazy-codegen", ERROR)
def nodes_without_kernels(file: BackendFile, project: Project) -> Reports:
    key = next((key for key in ("ir_gen", "non_native") if items_of(file.values.get(key))), None)
    # A misspelt key, or a value that is no list, has its own error.
    lists = [value for name, value in file.values.items() if name in FORWARD_LISTS or closest(name, FORWARD_LISTS)]
    if key and file.dialect is not NPU and all(each.type in ("list", "null") and not items_of(each) for each in lists):
        message = f"`{key}` alone makes no backend. List at least one operator under `supported` or `full_codegen`."
        yield Report(file.at(file.keys[key].span), message)


@rule("lazy-codegen", ERROR)
def missing_shape_declaration(file: BackendFile, project: Project) -> Reports:
    members = _members("full_codegen", file, project)
    header = _shapes_header(project) if members and _is_in_pytorch(file, project) else None
    if header is None:
        return
    lines = set(header.text.splitlines())
    declared = {each: line for each in members if (line := _shape_declaration(each, file.release))}
    for member, line in declared.items():
        if line in lines:
            continue
        # The lines of other overloads are not this one misspelt.
        found = re.finditer(rf"\bcompute_shape_{re.escape(member.name)}\b", header.text)
        others = set(declared.values())
        near = [each for each in found if header.line_span(header.line_of(each.start())).of(header.text) not in others]
        related = tuple((Location(header, Span(*each.span())), "This is not the same text.") for each in near)
        message = f"shape_inference.h needs exactly this line for {quote(member.operator.name)}: `{line}`"
        yield Report(member.listing.location, message, related)


def _shapes_header(project: Project) -> Document | None:
    try:
        return project.files.read(project.tree / _SHAPES_HEADER) if project.tree else None
    except UserError:  # A part of a checkout proves nothing.
        return None


def _shape_declaration(member: Member, release: Release) -> str | None:
    """None for an operator that needs none, or that has another error."""
    operator = member.operator
    if operator.is_structured or "view_copy" in operator.entry.tags or _why_no_kernel(member, release):
        return None
    try:
        parameters = ", ".join(map(str, member.parameters()))
    except NoCppForm:
        return None
    return f"TORCH_API std::vector<torch::lazy::Shape> compute_shape_{member.name}({parameters});"
