"""PyTorch's verdict on a changed schema. It compares the arguments by position, as the JIT sees them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.jit_defaults import INTEGERS, NAMED_INTEGERS
from shape_lsp.syntax.schema.nodes import Argument, Schema, Type

_AT_RUN_TIME = {**dict.fromkeys(INTEGERS, "int"), "Dimname": "str"}
_SCALARS = ("int", "float", "complex")
_NEW_OVERLOAD = "add the new form as another overload"


class Break(NamedTuple):
    #: In lowercase and without a full stop: "it now writes to `noise`".
    reason: str
    #: A compatible way to write it, as a sentence.
    advice: str
    #: The argument or result of the new schema that is to blame, if there is one.
    culprit: Argument | None = None


def backward_break(old: Schema, new: Schema) -> Break | None:
    """Why a call that was written for the old schema may fail with the new one."""
    return next(_backward_breaks(old, new), None)


def forward_break(old: Schema, new: Schema) -> Break | None:
    """Why a program that is saved with the new schema may fail where only the old one is known."""
    return next(_forward_breaks(old, new), None)


def _backward_breaks(old: Schema, new: Schema) -> Iterator[Break]:
    yield from _argument_breaks(old, new, is_forward=False)
    for gone in old.arguments[len(new.arguments) :]:
        yield _removed(gone)
    (old_inputs, old_outs), (new_inputs, new_outs) = _split(old), _split(new)
    for gone in old_inputs[len(new_inputs) :] + old_outs[len(new_outs) :]:
        yield _removed(gone)
    yield from _count_breaks("results", old.returns, new.returns)
    for number, (before, after) in enumerate(zip(old.returns, new.returns, strict=True), 1):
        is_same = (before.name, _size(before), _aliasing(before)) == (after.name, _size(after), _aliasing(after))
        if not (is_same and _fits(_run_time(after.type), _run_time(before.type))):
            result = "the result" if len(old.returns) == 1 else f"result {number}"
            yield Break(f"{result} was {quote(before.text)} and is now {quote(after.text)}", _keep(before), after)


def _forward_breaks(old: Schema, new: Schema) -> Iterator[Break]:
    yield from _argument_breaks(old, new, is_forward=True)
    yield from _count_breaks("out arguments", _split(old)[1], _split(new)[1])
    yield from _count_breaks("results", old.returns, new.returns)


def _split(schema: Schema) -> tuple[list[Argument], list[Argument]]:
    """The arguments before the first out argument, and all from there on."""
    first = schema.arguments.index(schema.outs[0]) if schema.outs else len(schema.arguments)
    return schema.arguments[:first], schema.arguments[first:]


def _count_breaks(what: str, old: list[Argument], new: list[Argument]) -> Iterator[Break]:
    if len(old) != len(new):
        reason = f"the number of {what} went from {len(old)} to {len(new)}"
        yield Break(reason, f"Keep the old {what}, and {_NEW_OVERLOAD}.")


def _argument_breaks(old: Schema, new: Schema, is_forward: bool) -> Iterator[Break]:
    """What both directions ask of the arguments that the schemas share, and of appended ones."""
    (old_inputs, old_outs), (new_inputs, new_outs) = _split(old), _split(new)
    for before, after in [*zip(old_inputs, new_inputs, strict=False), *zip(old_outs, new_outs, strict=False)]:
        if before.name != after.name:
            yield _displaced(old, new, before, after)
        elif after in new.keyword_only and before in old.positional:
            yield Break(f"{_name(after)} is now keyword-only", "Keep it before the `*`.", after)
        elif reason := _change_in(before, after, is_forward):
            yield Break(reason, _keep(before), after)
    for added in new_inputs[len(old_inputs) :]:
        if added.default is None:
            yield Break(f"the new argument {_name(added)} has no default", f"Give it one, or {_NEW_OVERLOAD}.", added)
        elif is_forward and isinstance(_default(added), list):
            yield Break(f"the new argument {_name(added)} has a list as its default", "Make it optional.", added)


def _displaced(old: Schema, new: Schema, before: Argument, after: Argument) -> Break:
    is_kept = any(each.name == before.name for each in new.arguments)
    is_new = all(each.name != after.name for each in old.arguments)
    if is_kept and is_new:
        advice = f"Put it after the old inputs and give it a default, or {_NEW_OVERLOAD}."
        return Break(f"the new argument {_name(after)} comes before {_name(before)}", advice, after)
    if is_kept:
        return Break(f"{_name(after)} now stands in the place of {_name(before)}", "Keep the old order.", after)
    if is_new:
        return Break(f"{_name(before)} is now called {_name(after)}", _keep(before), after)
    return _removed(before)


def _removed(argument: Argument) -> Break:
    return Break(f"the argument {_name(argument)} is gone", _keep(argument))


def _change_in(before: Argument, after: Argument, is_forward: bool) -> str | None:
    name = _name(after)
    if before.is_write != after.is_write:
        return f"it {'now' if after.is_write else 'no longer'} writes to {name}"
    passed, taken = (after, before) if is_forward else (before, after)
    is_same = (_size(before), _aliasing(before)) == (_size(after), _aliasing(after))
    if not (is_same and _fits(_run_time(passed.type), _run_time(taken.type))):
        return f"{name} was {_type(before)} and is now {_type(after)}"
    if before.default is None:
        return f"{name} has gained a default" if is_forward and after.default is not None else None
    if after.default is None:
        return f"{name} has lost its default"
    if _default(before) == _default(after):
        return None
    if before.default == after.default:
        return f"the default {quote(after.default)} of {name} is another kind of value for {_type(after)}"
    return f"the default of {name} was {quote(before.default)} and is now {quote(after.default)}"


def _keep(argument: Argument) -> str:
    return f"Keep {quote(argument.text)}, and {_NEW_OVERLOAD}."


def _name(argument: Argument) -> str:
    return quote(argument.name or "")


def _type(argument: Argument) -> str:
    return quote(argument.layout.type.of(argument.text))


def _aliasing(argument: Argument) -> tuple[bool, set[str], set[str]] | None:
    note = argument.annotation
    return (note.is_write, set(note.aliases), set(note.aliases_after or note.aliases)) if note else None


def _size(argument: Argument) -> str:
    """The 2 of `int[2]`, which is no part of the type."""
    return "".join(suffix.strip("[]?") for suffix in argument.type.suffixes)


def _run_time(type_: Type) -> tuple[str, ...]:
    """`SymInt[2]?` is `("int", "[]", "?")`."""
    return _AT_RUN_TIME.get(type_.base, type_.base), *("?" if each == "?" else "[]" for each in type_.suffixes)


def _fits(passed: tuple[str, ...], taken: tuple[str, ...]) -> bool:
    if taken[-1] == "?":
        return _fits(passed[:-1] if passed[-1] == "?" else passed, taken[:-1])
    return passed == taken or (taken == ("Scalar",) and len(passed) == 1 and passed[0] in _SCALARS)


#: With its type, since `1`, `1.0` and `True` differ.
_Constant = tuple[type, object]


def _default(argument: Argument) -> _Constant | list[_Constant]:
    text, type_ = (argument.default or "").strip(), _run_time(argument.type)
    if text.startswith("["):
        return [_constant(each.strip(), type_[0]) for each in text[1:-1].split(",") if each.strip()]
    size = _size(argument)
    # The length is tested first, so that a size of billions makes no list.
    if type_[-1] == "[]" and 0 < len(size) < 5 and size.isdecimal() and text != "None":
        return [_constant(text, type_[0])] * int(size)
    return _constant(text, "".join(type_))


def _constant(text: str, type_: str) -> _Constant:
    """Only a plain `float` turns `1` into `1.0`. An optional one does not."""
    if text in NAMED_INTEGERS:
        return int, NAMED_INTEGERS[text]
    if text.startswith(("'", '"')):
        return str, re.sub(r"""\\(['"\\])""", r"\1", text[1:-1])
    is_float = type_ == "float" or "." in text or "e" in text
    kind = complex if type_ == "complex" or "j" in text else float if is_float else int
    try:
        return kind, kind(text)
    except ValueError:  # `None`, `True`, or a word that the JIT does not know.
        return object, text
