"""The C++ around the printed functions and the tables."""

from __future__ import annotations

from collections.abc import Iterator

from shape_lsp.formats.shape_functions.mappings import Mapping
from shape_lsp.formats.shape_functions.staleness import generated_rows
from shape_lsp.generate.registry.expressions import string_literal

#: MSVC refuses a literal of more than 16,380 bytes. This is the margin that PyTorch keeps.
MAX_LITERAL = 2000
#: Counts characters, and one character can take 16 bytes as escapes.
_MAX_ROW_LITERAL = 1000

# The marker is split so that review tools do not fold this file away.
_TEMPLATE = (
    "// @" "generated"
    """ by `shape-lsp generate registry` from the Python shape functions. Edit those, not this file.
#include <torch/csrc/jit/runtime/operator.h>
#include <torch/csrc/jit/runtime/serialized_shape_function_registry.h>

// clang-format off

namespace torch {{
namespace jit {{

const std::string& GetSerializedShapeFunctions() {{
  static const std::string shape_funcs = std::string()
{script};
  return shape_funcs;
}}

const OperatorMap<std::string>& GetShapeFunctionMappings() {{
  static const OperatorMap<std::string> shape_mappings {{
{plain}  }};
  return shape_mappings;
}}

const OperatorMap<std::pair<std::string, std::string>>& GetBoundedShapeMappings() {{
  static const OperatorMap<std::pair<std::string, std::string>> shape_mappings {{
{bounded}  }};
  return shape_mappings;
}}

}} // namespace jit
}} // namespace torch

// clang-format on
"""
)  # fmt: skip


def registry_source(definitions: list[str], mappings: list[Mapping]) -> str:
    script = "".join(f'+ std::string(R"=====({chunk})=====")\n' for chunk in _chunks(definitions))
    rows = generated_rows(mappings)
    return _TEMPLATE.format(
        script=script,
        plain="".join(_row(each) for each in rows if len(each.uses) == 1),
        bounded="".join(_row(each) for each in rows if len(each.uses) == 2),
    )


def _row(mapping: Mapping) -> str:
    names = ", ".join(_literals(use.name) for use in mapping.uses)
    functions = names if len(mapping.uses) == 1 else f"{{{names}}}"
    return f"    {{{_literals(mapping.schema.text)}, {functions}}},\n"


def _literals(text: str) -> str:
    return " ".join(map(string_literal, _split(text, _MAX_ROW_LITERAL))) or '""'


def _split(text: str, length: int) -> list[str]:
    return [text[start : start + length] for start in range(0, len(text), length)]


def _chunks(definitions: list[str]) -> Iterator[str]:
    """The script in short chunks, which are split between functions if possible, else between lines."""
    chunk = ""
    for part in _parts(definitions):
        if len(chunk) + len(part) > MAX_LITERAL:
            yield chunk
            chunk = ""
        chunk += part
    yield chunk


def _parts(definitions: list[str]) -> Iterator[str]:
    for definition in definitions:
        text = "\n" + definition
        for line in [text] if len(text) <= MAX_LITERAL else text.splitlines(keepends=True):
            yield from _split(line, MAX_LITERAL)
