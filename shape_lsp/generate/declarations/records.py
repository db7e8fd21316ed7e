"""One record for each operator, with the fields and the order of torchgen's."""

from __future__ import annotations

from shape_lsp.generate.declarations.legacy import legacy_declaration
from shape_lsp.generate.declarations.values import Record, number_or_text
from shape_lsp.model.cpp.names import function_name, variants_of
from shape_lsp.model.cpp.parameters import api_arguments, options_parameter
from shape_lsp.model.cpp.types import CppTypes, NoCppForm
from shape_lsp.model.entry import IMPLICIT, IMPLICIT_NESTED, Entry
from shape_lsp.model.families import NameGroup, Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.syntax.schema.nodes import Argument, Schema, Type
from shape_lsp.syntax.yaml.nodes import string_of
from shape_lsp.workspace.files import UserError

#: What `method_of` calls each variant.
_OWNERS = {"method": "Tensor", "function": "namespace"}


def declarations(file: OperatorFile) -> list[Record]:
    """The written operators, then the generated ones. The file must have no errors.

    Raises UserError for an entry that cannot be described, which a silenced error may let through.
    """
    for entry in file.entries:
        if not (entry.schema and entry.schema.is_complete):
            raise _error(file, entry, "this entry has no schema that can be read")
        if not file.release.is_legacy and entry.schema.name.is_inplace and not entry.schema.self_argument:
            raise _error(file, entry, "this in-place operator has no `self`")
    if file.release.is_legacy:
        return [legacy_declaration(entry, entry.schema) for entry in file.entries if entry.schema]
    records = []
    for operator in NameGroup(file.entries, file.release).operators:
        try:
            records.append(_declaration(operator))
        except NoCppForm:
            raise _error(file, operator.entry, "a type of this operator cannot be written in C++") from None
    return records


def _error(file: OperatorFile, entry: Entry, reason: str) -> UserError:
    line = file.document.line_of(file.locate(entry.at_name()).span.start) + 1
    return UserError(f"{file.document.path}:{line}: {reason}.")


def _declaration(operator: Operator) -> Record:
    schema, entry, types = operator.schema, operator.entry, CppTypes.of(operator)
    is_written = not operator.is_generated
    values = entry.values if is_written else {}
    variants = variants_of(operator)
    arguments = {each: _argument(each, schema, types) for each in schema.arguments}
    argument_types = ", ".join(record["type"] for record in arguments.values())
    return {
        "name": function_name(schema),
        "operator_name": schema.name.name,
        "overload_name": schema.name.overload,
        "manual_kernel_registration": is_written and bool(entry.flag("manual_kernel_registration")),
        "category_override": string_of(values.get("category_override")) or "",
        "schema_string": "aten::" + schema.text.removeprefix(f"{schema.namespace}::"),
        "arguments": [arguments[each] if each else _options(schema) for each in api_arguments(schema)],
        "schema_order_cpp_signature": f"{types.results(schema.returns)} ({argument_types})",
        "schema_order_arguments": list(arguments.values()),
        "method_of": ["Type", *(owner for variant, owner in _OWNERS.items() if variant in variants)],
        "mode": "native",
        "python_module": string_of(values.get("python_module")) or "",
        "returns": [_result(index, schema, types) for index in range(len(schema.returns))],
        "inplace": schema.name.is_inplace,
        "is_factory_method": bool(schema.options) and "method" not in variants,
        "abstract": _is_abstract(entry),
        "device_guard": is_written and entry.flag("device_guard") is not False,
        "with_gil": False,
        "deprecated": False,
        "has_math_kernel": operator.is_implicit,
    }


def _is_abstract(entry: Entry) -> bool:
    """Whether backends have kernels of their own. A generated variant has the value of its base entry."""
    keys = entry.dispatch_keys
    return bool(entry.delegate) or not keys or not keys <= {IMPLICIT, IMPLICIT_NESTED}


def _argument(argument: Argument, schema: Schema, types: CppTypes) -> Record:
    type_ = argument.type
    record: Record = {
        "annotation": argument.annotation.text if argument.annotation else None,
        "dynamic_type": _dynamic_type(type_, types),
        "is_nullable": "?" in type_.suffixes,
        "name": argument.name,
        "type": types.argument(type_, argument.is_write),
    }
    if (default := types.default(argument)) is not None:
        record["default"] = default == "true" if default in ("true", "false") else number_or_text(default)
    if argument in schema.outs:
        record["output"] = record["allocate"] = True
        index = schema.outs.index(argument)
        if index < len(schema.returns) and schema.returns[index].name:
            record["field_name"] = schema.returns[index].name
    elif argument in schema.keyword_only:
        record["kwarg_only"] = True
    if (size := _list_size(type_)) is not None:
        record["size"] = size
    return dict(sorted(record.items()))


def _options(schema: Schema) -> Record:
    type_, name, default = options_parameter(schema)
    return {
        "annotation": None,
        **({"default": default} if default else {}),
        "dynamic_type": type_,
        "is_nullable": False,
        "kwarg_only": True,
        "name": name,
        "type": type_,
    }


def _result(index: int, schema: Schema, types: CppTypes) -> Record:
    result = schema.returns[index]
    return {
        "dynamic_type": _dynamic_type(result.type, types),
        **({"field_name": result.name} if result.name else {}),
        "name": _result_name(index, schema),
        "type": types.result(result.type, result.is_write),
    }


def _result_name(index: int, schema: Schema) -> str | None:
    name = schema.returns[index].name
    if schema.name.is_inplace:
        return "self"
    if index < len(schema.outs):
        return schema.outs[index].name
    if name:
        return f"{name}_return" if any(argument.name == name for argument in schema.arguments) else name
    return f"result{index}" if len(schema.returns) > 1 else "result"


def _without_optional(type_: Type) -> Type:
    while type_.suffixes[-1:] == ("?",):
        type_ = type_.element
    return type_


def _dynamic_type(type_: Type, types: CppTypes) -> str:
    plain = _without_optional(type_)
    return "at::Tensor" if plain.text == "Tensor" else types.argument(plain)


def _list_size(type_: Type) -> int | None:
    """The size of a fixed-size list. None for booleans, whose C++ type has the size in it."""
    suffixes = _without_optional(type_).suffixes
    if not suffixes or (type_.base == "bool" and len(suffixes) == 1) or not suffixes[-1][1:-1].isdecimal():
        return None
    return int(suffixes[-1][1:-1])
