"""Which parameters each C++ interface has, and in what order."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.model.cpp.types import CppTypes, NoCppForm
from shape_lsp.model.entry import Entry
from shape_lsp.model.families import Operator
from shape_lsp.syntax.schema.arguments import read_as_torchgen
from shape_lsp.syntax.schema.nodes import Argument, Schema, Type
from shape_lsp.syntax.yaml.nodes import items_of, string_of


class Parameter(NamedTuple):
    type: str
    name: str
    default: str | None = None

    def __str__(self) -> str:
        return f"{self.type} {self.name}" + ("" if self.default is None else f"={self.default}")


def name_of(argument: Argument) -> str:
    if not argument.name:
        raise NoCppForm
    return argument.name


def api_arguments(schema: Schema) -> list[Argument | None]:
    """The arguments of the usual `at::` function, out arguments first. None stands for `TensorOptions`."""
    folded = [None if each in schema.options else each for each in schema.inputs if each not in schema.options[1:]]
    return [*schema.outs, *folded]


def options_parameter(schema: Schema) -> Parameter:
    defaults = [argument.default for argument in schema.options]
    default = "{}" if set(defaults) == {"None"} else "at::kLong" if defaults[0] == "long" else None
    return Parameter("at::TensorOptions", "options", default)


def api_parameters(operator: Operator, types: CppTypes) -> list[Parameter]:
    listed = [] if operator.is_generated else items_of(operator.entry.values.get("cpp_no_default_args"))
    without_default = {string_of(item) for item in listed}
    parameters = []
    for argument in api_arguments(operator.schema):
        if argument is None:
            parameters.append(options_parameter(operator.schema))
        else:
            default = None if argument.name in without_default else types.default(argument)
            parameters.append(Parameter(types.argument(argument.type, argument.is_write), name_of(argument), default))
    return parameters


def faithful_parameters(schema: Schema, types: CppTypes) -> list[Parameter]:
    """The parameters of torchgen's faithful signature: no `TensorOptions`, no defaults, out arguments last."""
    return [Parameter(types.argument(each.type, each.is_write), name_of(each)) for each in schema.inputs + schema.outs]


def kernel_parameters(schema: Schema, types: CppTypes) -> list[Parameter]:
    parameters = []
    for argument in schema.inputs + schema.outs:
        type_ = argument.type
        if argument in schema.options:  # A kernel gets all four as optionals, whatever the schema says.
            type_ = Type(type_.base + "?", type_.base, ("?",))
        parameters.append(Parameter(types.kernel_argument(type_, argument.is_write), name_of(argument)))
    return parameters


def meta_parameters(functional: Operator) -> list[Parameter]:
    return _structured(functional, functional.schema.inputs)


def impl_parameters(out: Operator) -> list[Parameter]:
    replaced, added = _precomputed(out.entry)
    schema = out.schema
    inputs = []
    for argument in schema.inputs:
        # The generator never replaces `self`.
        is_replaced = argument.name in replaced and argument is not schema.self_argument
        inputs += replaced[name_of(argument)] if is_replaced else [argument]
    return _structured(out, inputs + added + schema.outs)


def _structured(operator: Operator, arguments: list[Argument]) -> list[Parameter]:
    if operator.schema.options:
        raise NoCppForm
    types = CppTypes.of(operator)
    return [Parameter(types.structured_argument(each.type), name_of(each)) for each in arguments]


def _precomputed(entry: Entry) -> tuple[dict[str, list[Argument]], list[Argument]]:
    """The precomputed values that replace each argument, and those that are added."""
    replaced: dict[str, list[Argument]] = {}
    added: list[Argument] = []
    for item in items_of(entry.values.get("precomputed")):
        source, arrow, listed = (string_of(item) or "").rpartition(" -> ")
        values = replaced.setdefault(source, []) if arrow else added
        for text in listed.split(","):
            value = read_as_torchgen(text.strip(), "argument")
            if value is None:
                raise NoCppForm
            values.append(value)
    return replaced, added
