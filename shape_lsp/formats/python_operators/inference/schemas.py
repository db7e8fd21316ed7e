"""From annotations to a schema."""

from __future__ import annotations

import ast

from shape_lsp.formats.python_operators.evaluation.binding import defaults_of
from shape_lsp.formats.python_operators.evaluation.evaluator import Evaluator
from shape_lsp.formats.python_operators.evaluation.operations import items_of
from shape_lsp.formats.python_operators.registered import Inference
from shape_lsp.formats.python_operators.texts import known_text
from shape_lsp.formats.python_operators.values import NONE, Constant, External, Subscripted, Value

_TYPES = {
    "torch.Tensor": "Tensor",
    "builtins.int": "SymInt",
    "builtins.float": "float",
    "builtins.bool": "bool",
    "builtins.str": "str",
    "torch.dtype": "ScalarType",
    "torch.device": "Device",
}


def inferred_schema(inference: Inference, evaluator: Evaluator) -> str | None:
    """The schema without a name, in the newest release. None if it is unknown or refused."""
    function = inference.function
    mutated = items_of(inference.mutates_args.value) if inference.mutates_args else None
    if function is None or function.is_wrapped or isinstance(function.node, ast.Lambda) or mutated is None:
        return None

    def meaning(node: ast.expr | None) -> Value | None:
        return evaluator.meaning(node, function.scope, function.time) if node else None

    parameters, parts = function.node.args, []
    defaults = defaults_of(parameters)
    for index, each in enumerate([*parameters.args, *parameters.kwonlyargs]):
        if not (type_ := _type(meaning(each.annotation))):
            return None
        if each.arg in map(known_text, mutated):
            type_ = type_.replace("Tensor", f"Tensor(a{index}!)")
        default = meaning(defaults[each.arg])
        if default and not isinstance(default, Constant):
            return None
        parts += ["*"] * (index == len(parameters.args))
        parts.append(f"{type_} {each.arg}" + (f"={default.value}" if isinstance(default, Constant) else ""))
    result = _type(meaning(function.node.returns))
    return f"({', '.join(parts)}) -> {result}" if result else None


def _type(value: Value | None) -> str | None:
    if isinstance(value, External):
        return _TYPES.get(value.name)
    if not isinstance(value, Subscripted):
        return "()" if value == NONE else None
    types = [_type(each) or "" for each in value.arguments if each != NONE]
    base = value.base.name.rpartition(".")[2].lower()
    if not all(types) or (base != "tuple" and len(types) != 1):
        return None
    suffix = {"optional": "?", "union": "?", "list": "[]", "sequence": "[]"}.get(base)
    return f"({', '.join(types)})" if base == "tuple" else suffix and types[0] + suffix
