"""Adds the likely cause, and a fix, to a type error."""

from __future__ import annotations

import ast

from shape_lsp.formats.shape_functions.script.refusal import Node, Reason, Refusal, Refused, Region, Rewrite, code_of
from shape_lsp.formats.shape_functions.script.types import (
    ANY,
    FLOAT,
    INT,
    NONE,
    SHAPE,
    TENSOR,
    Type,
    is_optional,
    list_of,
)
from shape_lsp.formats.shape_functions.script.values import Value
from shape_lsp.syntax.problem import quote


def mismatch(node: Node, message: str, *values: Value, reason: Reason = Reason.TYPE, otherwise: str = "") -> Refused:
    """The error for `values` whose types do not match. `otherwise` is the advice if no cause is found."""
    refusal = Refusal(reason, Region.of(node), message)
    for value in values:
        others = [each.type for each in values if each is not value]
        if explained := _by_origin(refusal, value, others):
            return Refused(explained)
    types = [value.type for value in values]
    if any(map(is_optional, types)):
        otherwise = "An Optional can be used once an `if` or an `assert` has tested its name with `is None`."
    elif ANY in types:
        otherwise = "`Any` can only be passed on. Annotate the real type."
    return Refused(refusal._replace(message=f"{message} {otherwise}".rstrip()))


def _by_origin(refusal: Refusal, value: Value, others: list[Type]) -> Refusal | None:
    def because(cause: Node, advice: str, rewrite: Rewrite | None = None) -> Refusal:
        related = ((Region.of(cause), "The type comes from here."),)
        return refusal._replace(message=f"{refusal.message} {advice}", related=related, rewrite=rewrite)

    is_of_tensors = TENSOR in (value.type, *value.type.members)
    match value.origin:
        case ast.arg(arg=name) as parameter if is_of_tensors:
            return because(parameter, f"{quote(name)} has no annotation, which makes it a Tensor. Annotate it.")
        case ast.Assign(targets=[ast.Name(id=name) as target], value=ast.List()) if is_of_tensors:
            wanted = _guess_list_type(others)
            rewrite = Rewrite(f"Annotate {quote(name)}", Region.after(target), f": {wanted}")
            return because(target, f"A bare `[]` holds tensors. Write {quote(f'{name}: {wanted} = []')}.", rewrite)
        case ast.Assign(targets=[ast.Name(id=name) as target]) if value.type == NONE and others:
            return because(target, f"Write {quote(f'{name}: Optional[{others[0]}] = None')}.")
        case ast.List() as literal if is_of_tensors:
            return because(literal, "A bare `[]` holds tensors. Annotate the result, or a name that holds it.")
        case ast.BinOp(op=ast.Div()) as division if FLOAT in (value.type, *value.type.members):
            whole = code_of(ast.BinOp(division.left, ast.FloorDiv(), division.right))
            return because(division, "`/` gives a float. Write `//`.", Rewrite.of(division, whole))
        case ast.BinOp(op=ast.Pow()) as power if FLOAT in (value.type, *value.type.members):
            rewrite = Rewrite.of(power, f"int({code_of(power)})")
            return because(power, "In TorchScript `**` gives a float. Wrap it in `int(...)`.", rewrite)
        case ast.AugAssign() as update if value.type == FLOAT:
            text = _as_int_assignment(update)
            advice = f"In TorchScript `/=`, `%=` and `**=` give a float. Write {quote(text)}."
            return because(update, advice, Rewrite.of(update, text))
    return None


def _as_int_assignment(update: ast.AugAssign) -> str:
    """`x = x // y` for `x /= y`, and likewise for `%=` and `**=`."""
    operator = ast.FloorDiv() if isinstance(update.op, ast.Div) else update.op
    result = code_of(ast.BinOp(update.target, operator, update.value))
    if isinstance(operator, ast.Pow):
        result = f"int({result})"
    return f"{code_of(update.target)} = {result}"


def _guess_list_type(others: list[Type]) -> Type:
    """A guess at the type of a `[]`, from the types that it is used with."""
    other = others[-1] if others else INT
    if other.name == "list":
        return other
    return SHAPE if other.name == "Union" else list_of(other)
