"""The records that the 2019 parser made of an entry. They name types as the C++ of that year did."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import yaml

from shape_lsp.generate.declarations.values import Record, number_or_text
from shape_lsp.model.entry import Entry
from shape_lsp.syntax.schema.nodes import TENSOR_OPTIONS, Argument, Schema
from shape_lsp.syntax.yaml.nodes import Node, Scalar, items_of, pairs_of

_TYPES = {
    "Generator?": "Generator *",
    "Generator*": "Generator *",
    "Tensor[]": "TensorList",
    "Tensor?[]": "TensorList",
    "int[]": "IntArrayRef",
    "int": "int64_t",
    "int?": "int64_t?",
    "Dimname[]?": "DimnameList?",
    "float": "double",
    "str": "std::string",
}
_DEFAULTS: dict[str, bool | str] = {
    "True": True,
    "False": False,
    "None": "c10::nullopt",
    "Mean": "Reduction::Mean",
    "contiguous_format": "MemoryFormat::Contiguous",
    "per_tensor_affine": "QScheme::PER_TENSOR_AFFINE",
}
#: The keys that are copied into the record, with their defaults.
_FLAGS = {
    "requires_tensor": False,
    "matches_jit_signature": True,
    "cpu_half": False,
    "cpu_bfloat16": False,
    "cpu_bool": False,
    "cuda_bool": False,
    "deprecated": False,
    "device_guard": True,
    "named_guard": True,
}
_SIZED_LIST = re.compile(r"(int|bool)\[(\d+)\]")


def legacy_declaration(entry: Entry, schema: Schema) -> Record:
    def written(key: str, otherwise: Any) -> Any:
        return _data(entry.values[key]) if key in entry.values else otherwise

    arguments = [_argument(each, each in schema.keyword_only) for each in schema.arguments]
    outs = [each for each in arguments if each.get("output")]
    inputs = _with_folded_options([each for each in arguments if not each.get("output")])
    for out, result in zip(outs, schema.returns, strict=False):
        if result.name:
            out["field_name"] = result.name
    name = f"{written('name', schema.name.text)}{'_out' if outs else ''}"
    return {
        "mode": "native",
        "schema_string": f"aten::{schema.text}",
        "name": name,
        "inplace": schema.name.is_inplace,
        "return": outs or [_result(index, schema) for index in range(len(schema.returns))],
        "variants": written("variants", ["function"]),
        **{key: written(key, otherwise) for key, otherwise in _FLAGS.items()},
        "arguments": written("arguments", outs + inputs),
        "type_method_definition_dispatch": written("dispatch", name),
        "python_module": written("python_module", ""),
    }


def _argument(argument: Argument, is_keyword: bool) -> Record:
    text = argument.type.text
    record: Record = {
        "type": _type(text).rstrip("?"),
        "name": argument.name or "",
        "is_nullable": "?" in text and text != "Generator?",
        "annotation": argument.annotation.text if argument.annotation else None,
    }
    sized = _SIZED_LIST.match(text)
    if sized and sized[1] == "int" and int(sized[2]):
        record["size"] = int(sized[2])
    if argument.default is not None:
        record["default"] = _default(argument.default, text)
    if is_keyword:
        is_out = argument.is_write and record["type"] == "Tensor"
        record["kwarg_only"] = not is_out
        if is_out:
            record["output"] = True
    return record


def _type(text: str) -> str:
    if sized := _SIZED_LIST.match(text):
        return "IntArrayRef" if sized[1] == "int" else f"std::array<bool,{sized[2]}>"
    return _TYPES.get(text, text)


def _default(text: str, type_text: str) -> bool | int | float | str:
    if text == "None" and type_text == "Generator?":
        return "nullptr"
    if text == "None" and _type(type_text).startswith("Tensor?"):
        return "{}"
    if text.startswith("[") and "]" in text:
        return "{" + text[1:-1] + "}"
    return _DEFAULTS[text] if text in _DEFAULTS else number_or_text(text)


def _with_folded_options(arguments: list[Record]) -> list[Record]:
    folded: list[Record] = []
    count = len(TENSOR_OPTIONS)
    for argument in arguments:
        folded.append(argument)
        if [each["name"] for each in folded[-count:]] == list(TENSOR_OPTIONS):
            dtype = folded[-count]
            options: Record = {"type": "TensorOptions", "name": "options", "is_nullable": False, "annotation": None}
            if dtype.get("kwarg_only"):
                options["kwarg_only"] = True
            if "default" in dtype:
                options["default"] = "at::kLong" if dtype["default"] == "long" else "{}"
            folded[-count:] = [options]
    return folded


def _result(index: int, schema: Schema) -> Record:
    result = schema.returns[index]
    type_ = _type(result.type.text)
    if result.name:
        # Any occurrence before the arrow counts as a clash, even one inside another word.
        name = f"{result.name}_return" if result.name in schema.text.partition("->")[0] else result.name
    elif schema.name.is_inplace and type_ == "Tensor":
        name = "self"
    else:
        name = f"result{index}" if len(schema.returns) > 1 else "result"
    return {
        "type": type_,
        "name": name,
        "annotation": result.annotation.text if result.annotation else None,
        **({"field_name": result.name} if result.name else {}),
        "output": True,
    }


def _data(node: Node) -> Any:
    if isinstance(node, Scalar):
        if node.type in ("bool", "int", "float", "null"):
            with suppress(ValueError, yaml.YAMLError):  # `0x_` looks like a number to YAML, but is not one.
                return yaml.safe_load(node.value)
        return node.value
    if node.type == "list":
        return [_data(item) for item in items_of(node)]
    return {key.value: _data(value) for key, value in pairs_of(node) if isinstance(key, Scalar)}
