"""AOTInductor's C shim: the operators that it lists, its checked-in headers, and what they must declare."""

from __future__ import annotations

import ast
import re
from functools import lru_cache
from typing import NamedTuple

from shape_lsp.syntax.python import parse_python
from shape_lsp.syntax.schema.nodes import Argument, Schema, Type
from shape_lsp.text import Document, Location, Span

FALLBACK_OPS = "torchgen/aoti/fallback_ops.py"
HEADERS = "torch/csrc/inductor/aoti_torch/generated/c_shim_{}.h"
#: The header that calls through the dispatcher. It has a list of its own.
ATEN_SHIM = "aten"
#: Each header's dispatch key. Only those in `ALWAYS_COMPARED` are generated in every build.
DEVICES = {"cpu": "CPU", "cuda": "CUDA", ATEN_SHIM: "", "mps": "MPS", "xpu": "XPU"}
ALWAYS_COMPARED = ("cpu", "cuda", ATEN_SHIM)
_C_TYPES = {
    **dict.fromkeys(("bool", "DeviceIndex", "Layout", "MemoryFormat", "ScalarType"), "int32_t"),
    **{"int": "int64_t", "SymInt": "int64_t", "float": "double", "Scalar": "double", "str": "const char*"},
    **{"Tensor": "AtenTensorHandle", "Generator": "AtenGeneratorHandle"},
}
#: For each operator, the arguments that each later version of its C function added.
Listed = dict[str, dict[int, list[str]]]


class Declared(NamedTuple):
    parameters: list[str]
    location: Location


class Header(NamedTuple):
    device: str
    #: By the function's name after the device: `add_Tensor`.
    declared: dict[str, Declared]
    #: None if the checkout's list is absent or unreadable.
    listed: Listed | None


@lru_cache(maxsize=16)
def read_header(device: str, document: Document, fallback_ops: str) -> Header:
    declared = {
        match[1]: Declared(match[2].split(", ") if match[2] else [], Location(document, Span(*match.span(1))))
        for match in re.finditer(rf"AOTITorchError aoti_torch_{device}_(\w+)\(([^()]*)\);", document.text)
    }
    table = "aten_shimified_ops" if device == ATEN_SHIM else "inductor_fallback_ops"
    return Header(device, declared, _read_lists(fallback_ops).get(table))


@lru_cache(maxsize=4)
def _read_lists(source: str) -> dict[str, Listed]:
    module, lists = parse_python(source), {}
    for statement in module.body if isinstance(module, ast.Module) else ():
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                try:
                    lists[name] = _listed(ast.literal_eval(value))
                except (ValueError, TypeError, AttributeError):
                    continue
    return lists


def _listed(table: set[str] | dict[str, dict[str, list[str] | dict[str, list[str]]]]) -> Listed:
    """The list was a set of names before its operators had versions."""
    return {
        name.removeprefix("aten.").removesuffix(".default"): {
            int(version[1:]): list(added.get("new_args", []) if isinstance(added, dict) else added)
            for version, added in (table[name] if isinstance(table, dict) else {}).items()
            if version != "since"
        }
        for name in table
    }


def c_name(operator: str) -> str:
    return operator.replace(".", "_")


def c_parameters(schema: Schema, left_out: set[str]) -> list[tuple[str, Argument]] | None:
    """Each with the argument or result that it comes from. None if the shim has no C form for one of them."""
    parameters = []
    for argument in schema.outs + schema.inputs:
        if argument.name not in left_out:
            if (parts := _c_parts(argument.type)) is None:
                return None
            parameters += [(f"{type_} {argument.name}{ending}", argument) for type_, ending in parts]
    for index, result in enumerate([] if schema.outs or schema.name.is_inplace else schema.returns):
        if result.type.text not in _C_TYPES:
            return None
        parameters.append((f"{_C_TYPES[result.type.text]}* ret{index}", result))
    return parameters


def _c_parts(type_: Type) -> list[tuple[str, str]] | None:
    """The C types for one argument, each with what is appended to its name."""
    if not type_.suffixes:
        if type_.base == "Device":
            return [("int32_t", ""), ("int32_t", "_index_")]
        return [(_C_TYPES[type_.base], "")] if type_.base in _C_TYPES else None
    if (inner := _c_parts(type_.element)) is None:
        return None
    if type_.suffixes[-1] == "?":
        return [(inner[0][0] + "*", ""), *inner[1:]]
    return [(f"const {inner[0][0]}*", ""), ("int64_t", "_len_")]
