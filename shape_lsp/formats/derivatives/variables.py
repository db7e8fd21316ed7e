"""The variables that the generator declares around a formula."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.formats.derivatives.derivative import Formula
from shape_lsp.syntax.schema.nodes import Argument, Kind, Schema

NON_DIFFERENTIABLE = "non_differentiable"
#: The words that stand for a whole formula.
BACKWARD_WORDS = {NON_DIFFERENTIABLE: "These arguments have no gradient."}
FORWARD_WORDS = {
    "auto_element_wise": "The backward formula, applied to the tangent. For an element-wise operator with one input.",
    "auto_linear": "The operator itself, applied to the tangents. For a linear operator.",
}
#: Where a backward formula only asks a variable for one of these, the generator saves the answer in its place.
_QUESTIONS = (
    r"{0}(?:->sym_sizes|.(?:sym_sizes|sym_strides|sym_blocksize|sym_numel|numel|options|scalar_type|dim|layout|is_conj))"
    r"\(\)|{0}.sym_size\(-?\w+\)"
    r"|(?:zeros_like|TensorGeometry|to_args_(?:sizes|sizes_symint|scalartypes))\({0}\)"
)


class Variable(NamedTuple):
    name: str
    description: str
    #: The argument or return that it comes from.
    source: Argument | None = None


def result_names(schema: Schema) -> list[str]:
    """What a formula calls each return."""
    is_single = len(schema.returns) == 1
    return [each.name or ("result" if is_single else f"result{index}") for index, each in enumerate(schema.returns)]


def cpp_inputs(schema: Schema) -> dict[str, Argument | None]:
    """By their names in C++, where the four TensorOptions arguments are one."""
    inputs: dict[str, Argument | None] = {each.name or "": each for each in schema.inputs if each not in schema.options}
    return inputs | {"options": None} if schema.options else inputs


def variables_in(formula: Formula, table: list[Formula], schema: Schema) -> dict[str, Variable]:
    """Those that are meant for a formula to read. `table` holds the formulas beside it."""
    inputs = cpp_inputs(schema)
    is_backward = formula.names[0].text in inputs
    # A forward formula stands in the kernel, which takes the four options one by one.
    arguments = inputs if is_backward else {each.name or "": each for each in schema.inputs}
    found = [Variable(name, "An argument.", each) for name, each in arguments.items()]
    for name, each in zip(result_names(schema), schema.returns, strict=True):
        name = "result" if schema.kind is Kind.INPLACE else name + "_return" if name in inputs else name
        found.append(Variable(name, "A result.", each))
    if schema.name.base.startswith("_foreach_"):
        found.append(Variable("i", "The index of the tensor in the list."))
    found += _backward(formula, schema) if is_backward else _forward(table, schema)
    return {each.name: each for each in reversed(found)}


def _backward(formula: Formula, schema: Schema) -> list[Variable]:
    named = (each for each in schema.returns if each.name and each.type.base == "Tensor")
    found = [
        Variable("grad", "The gradient of the first differentiable result."),
        Variable("grads", "The gradients of the differentiable results, in order."),
        *(Variable(f"grad_{each.name}", "The gradient of a result.", each) for each in named),
        Variable("retain_variables", "Whether the graph is kept for another backward pass."),
    ]
    mask = Variable("grad_input_mask", "For each argument in the key, whether its gradient is needed.")
    return [*found, mask] if len(formula.names) > 1 else found


def _forward(table: list[Formula], schema: Schema) -> list[Variable]:
    found = []
    listed = {word.text for each in table if not each.is_non_differentiable for word in each.names}
    for each in schema.inputs:
        if each.name in listed:
            found.append(Variable(f"{each.name}_p", "The value of an argument, without its tangent.", each))
            found.append(Variable(f"{each.name}_t", "The tangent of an argument.", each))
    if own := schema.self_argument:
        found.append(Variable("original_self_p", "The value of `self` before an in-place operator wrote to it.", own))
        found.append(Variable("original_self_t", "The tangent of `self` before an in-place operator wrote to it.", own))
    return found


def saved_use(formula: Formula, name: str) -> re.Match[str] | None:
    """The first place that makes the generator save a variable itself for the backward pass."""
    word = re.escape(name)
    uses = (
        re.finditer(rf"{_QUESTIONS.format(word)}|\b(?P<whole>{word})\b", formula.text) if name in formula.text else ()
    )
    return next((use for use in uses if use["whole"]), None)


def any_use(formula: Formula, name: str) -> re.Match[str] | None:
    """The first place that makes the generator save a variable or something about it."""
    word = re.escape(name)
    return re.search(rf"{_QUESTIONS.format(word)}|\b{word}\b", formula.text) if name in formula.text else None
