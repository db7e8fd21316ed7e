"""Shape functions, the mappings that attach them to operators, and the C++ registry that is made of both."""

from __future__ import annotations

from shape_lsp.text import Document
from shape_lsp.workspace.formats import REGISTRY_NAME, SHAPES_NAME

#: The calls that attach functions to an operator, with their parameters.
MAPPING_CALLS = {
    "add_shape_compute_mapping": ("operator_schema", "func"),
    "add_bounded_compute_mapping": ("operator_schema", "lower_bound_func", "upper_bound_func"),
}
#: The function through which the generated file hands over its table.
GENERATED_MARK = "GetShapeFunctionMappings"
START_MARK = "SHAPE COMPUTE FUNCTIONS START"


def recognises_python(document: Document) -> bool:
    return document.path.name == SHAPES_NAME or any(call + "(" in document.text for call in MAPPING_CALLS)


def recognises_cpp(document: Document) -> bool:
    """Other parts of PyTorch map operators to strings too, and the names of the headers are common ones."""
    text = document.text
    if document.path.name in ("symbolic_shape_registry.cpp", "symbolic_shape_registry_util.cpp", REGISTRY_NAME):
        return True
    if "OperatorMap<std::string>" in text and (GENERATED_MARK in text or "shape_compute_functions" in text):
        return '{"' in text
    return START_MARK in text and 'R"' in text
