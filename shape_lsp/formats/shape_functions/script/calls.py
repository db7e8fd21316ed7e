"""Calls of built-in functions, of methods and of the file's own functions."""

from __future__ import annotations

import ast

from shape_lsp.formats.shape_functions.intrinsics import MATH_CONSTANTS, MATH_FUNCTIONS
from shape_lsp.formats.shape_functions.script import conditions, containers
from shape_lsp.formats.shape_functions.script.advice import mismatch
from shape_lsp.formats.shape_functions.script.annotations import type_of
from shape_lsp.formats.shape_functions.script.evaluator import BUILT_IN_FUNCTIONS, Evaluator
from shape_lsp.formats.shape_functions.script.overloads import (
    CHANGING_METHODS,
    FUNCTIONS,
    LIST_METHODS,
    MATH,
    fills_list,
    result_of,
)
from shape_lsp.formats.shape_functions.script.refusal import Reason, Refused, code_of, refuse
from shape_lsp.formats.shape_functions.script.types import (
    BOOL,
    FLOAT,
    INT,
    NONE,
    STR,
    TENSOR,
    UNKNOWN,
    Type,
    compound,
    list_of,
    without_none,
)
from shape_lsp.formats.shape_functions.script.values import UNKNOWN_VALUE, Meaning, Signature, Value, converted
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import shown
from shape_lsp.syntax.spelling import did_you_mean

_UNCHECKED_FUNCTIONS = ("dict", "complex", "getattr", "hasattr", "hash", "id")
#: Python's built-ins that TorchScript lacks, with what to write instead.
_MISSING_FUNCTIONS = {
    "reversed": "Write `x[::-1]`, or a `range` that counts down.",
    "map": "Write a comprehension.",
    "filter": "Write a loop that appends under an `if`.",
    "set": "Use a list.",
    "frozenset": "Use a list.",
    "iter": "Write a `for` loop.",
    "next": "Write a `for` loop.",
    "type": "Write `isinstance`.",
    "repr": "Write `str`.",
    "format": "Write an f-string.",
}
_PYTHON_KEYWORDS = ("key", "reverse", "default", "start", "ndigits")
#: Any operator whose `self` fits can be called as a method, so some names work by accident.
_ACCIDENTAL_LIST_METHODS = ("Delete", "add_", "mul_", "all", "any", "sorted", "sum", "dequantize", "join")
_ACCIDENTAL_NUMBER_METHODS = ("pow", "remainder", "where", "xlogy", "float_power", "bucketize", "searchsorted")
_INSTEAD_OF_TENSOR_METHOD = {"dim": "len(x)", "ndim": "len(x)", "size": "x[i]", "shape": "x", "sizes": "x"}


def call(checker: Evaluator, node: ast.Call, wanted: Type | None) -> Value:
    callee = node.func
    if isinstance(callee, ast.Name):
        if local := checker.scopes.get(callee.id):
            if local.type != UNKNOWN:
                raise refuse(Reason.CALL, callee, f"{shown(callee)} is `{local.type}` here, not a function.")
            return UNKNOWN_VALUE
        if callee.id in BUILT_IN_FUNCTIONS:
            return _built_in(checker, node, callee.id, wanted)
        found = checker.resolve(callee)
        if found.signature:
            return _helper(checker, node, found.signature)
        if found.meaning is Meaning.UNDEFINED and callee.id in _MISSING_FUNCTIONS:
            return _missing(checker, node, callee.id)
        if found.meaning is Meaning.UNDEFINED and callee.id.endswith(("Error", "Exception")):
            _arguments(checker, node)
            return UNKNOWN_VALUE
        return _imported(checker, node, found.path)
    if isinstance(callee, ast.Attribute):
        path = _path_of(checker, callee)
        return _method(checker, node, callee) if path is None else _imported(checker, node, path)
    if (called := checker.stored(callee).type) != UNKNOWN:
        raise refuse(Reason.CALL, callee, f"This is `{called}`, not a function. Is an operator or a comma missing?")
    return UNKNOWN_VALUE


def attribute(checker: Evaluator, node: ast.Attribute) -> Value:
    path = _path_of(checker, node)
    if path is None:
        _check_member(node, checker.value(node.value))
    return Value(FLOAT) if path in MATH_CONSTANTS else UNKNOWN_VALUE


def _path_of(checker: Evaluator, node: ast.expr) -> str | None:
    """The dotted name of an imported member, such as `torch.jit.annotate`. None for a member of a value."""
    if isinstance(node, ast.Attribute):
        owner = _path_of(checker, node.value)
        return None if owner is None else f"{owner}.{node.attr}"
    if isinstance(node, ast.Name) and not checker.scopes.get(node.id) and not checker.scopes.why_undefined(node):
        return checker.resolve(node).path
    return None


def _arguments(checker: Evaluator, node: ast.Call) -> list[Value] | None:
    """The positional arguments, or None if there are keywords or their number is unknown."""
    values = checker.values(node.args)
    for keyword in node.keywords:
        checker.value(keyword.value)
    return None if node.keywords else values


def _overloaded(node: ast.Call, name: str, signatures: str, arguments: list[Value] | None) -> Value:
    if arguments is None:
        return UNKNOWN_VALUE
    # Tensors have many more overloads than our tables.
    if any(each.type == TENSOR for each in arguments):
        return Value(INT) if name in ("len", "int") else UNKNOWN_VALUE
    type_ = result_of(signatures, arguments)
    if type_ is None:
        given = ", ".join(str(each.type) for each in arguments)
        raise mismatch(node, f"TorchScript has no `{name}({given})`.", *arguments, reason=Reason.CALL)
    return Value(type_)


def _built_in(checker: Evaluator, node: ast.Call, name: str, wanted: Type | None) -> Value:
    if name in containers.ITERATORS:
        message = f"In TorchScript a `{name}` can only be looped over. Wrap it in `list(...)`."
        raise refuse(Reason.UNSUPPORTED, node, message)
    if name == "isinstance":
        return Value(conditions.condition(checker, node).type) if len(node.args) == 2 else UNKNOWN_VALUE
    if name in _UNCHECKED_FUNCTIONS:
        return UNKNOWN_VALUE
    if name == "list":
        return _list(checker, node, wanted)
    for keyword in node.keywords:
        if keyword.arg in _PYTHON_KEYWORDS or name == "print":
            raise refuse(Reason.CALL, keyword, f"TorchScript's `{name}` takes no `{keyword.arg}`. Remove it.")
    arguments = _arguments(checker, node)
    match name, arguments:
        case "len", [Value(type=Type(name="dict" | "tuple"))]:
            return Value(INT)
        case "len", [subject] if subject.type.name not in ("list", "str", "Tensor", "unknown"):
            # An overload takes a list of anything, and a last list parameter takes its elements one by one.
            message = f"This is `{subject.type}`, not a list, so in TorchScript its `len` is always 1."
            checker.traps.append(mismatch(node.args[0], message, subject).refusal._replace(is_accepted=True))
            return Value(INT)
        case "len", [_, _, *_]:
            return UNKNOWN_VALUE
        case "bool", [subject]:
            conditions.check_truth(node.args[0], subject)
            return Value(BOOL)
        case "tuple", [subject] if subject.type.name not in ("tuple", "unknown"):
            message = f"In TorchScript a tuple has a fixed length, so `{subject.type}` cannot become one. Keep a list."
            raise refuse(Reason.UNSUPPORTED, node, message)
        case "divmod", [first, second] if first.type == second.type == INT:
            return Value(compound("tuple", INT, INT))
        case "print", _:
            return Value(NONE)
        case "round", [_, _]:
            return UNKNOWN_VALUE
    return _overloaded(node, name, FUNCTIONS[name], arguments) if name in FUNCTIONS else UNKNOWN_VALUE


def _list(checker: Evaluator, node: ast.Call, wanted: Type | None) -> Value:
    if not node.args:
        return containers.list_value([], wanted)
    if len(node.args) > 1:
        raise refuse(Reason.CALL, node, "`list` takes one argument. Write the elements in `[...]`.")
    source = node.args[0]
    if containers.is_iterator(source, checker):
        return containers.list_value([(source, containers.iteration(checker, source).element)], wanted)
    iterable = checker.value(source)
    if iterable.type.name in ("list", "unknown"):
        return Value(iterable.type, origin=iterable.origin)
    if iterable.type == STR:
        return Value(list_of(STR))
    return containers.list_value([(source, containers.element_of(source, iterable))], wanted)


def _missing(checker: Evaluator, node: ast.Call, name: str) -> Value:
    # TorchScript takes such a function for one on tensors that Python will run.
    first = checker.stored(node.args[0]).type if node.args else UNKNOWN
    is_plain = bool(node.args) and (name in ("map", "filter") or code_of(node.args[0]).startswith("range("))
    if first in (TENSOR, UNKNOWN) and not is_plain:
        return UNKNOWN_VALUE
    raise refuse(Reason.UNSUPPORTED, node.func, f"TorchScript has no `{name}`. {_MISSING_FUNCTIONS[name]}")


def _imported(checker: Evaluator, node: ast.Call, path: str) -> Value:
    module, _, name = path.rpartition(".")
    if module == "math":
        if name in MATH:
            return _overloaded(node, path, MATH[name], _arguments(checker, node))
        if name not in MATH_FUNCTIONS:
            advice = "Multiply in a loop." if name == "prod" else did_you_mean(name, MATH) or "Write it out."
            raise refuse(Reason.UNSUPPORTED, node.func, f"TorchScript has no {quote(path)}. {advice}")
    if path == "torch.jit.annotate" and len(node.args) == 2:
        annotated = type_of(node.args[0], checker.lookup)
        value = checker.value(node.args[1], annotated)
        return Value(annotated if value.type in (annotated, NONE) else UNKNOWN)
    # A function of torch may be a special form that takes types or functions.
    if not path.startswith("torch"):
        for argument in node.args:
            checker.stored(argument)
    return UNKNOWN_VALUE


def _check_member(node: ast.Attribute, owner: Value) -> None:
    type_, name = owner.type, node.attr
    if type_ == TENSOR and name in ("append", "insert", "extend", "pop", "remove"):
        raise mismatch(node, f"A Tensor has no {quote(name)}.", owner)
    if type_.name in ("unknown", "Tensor", "str", "dict") or name.startswith(("_", "bitwise_", "special_")):
        return
    methods = (*LIST_METHODS, *_ACCIDENTAL_LIST_METHODS) if type_.name == "list" else _ACCIDENTAL_NUMBER_METHODS
    if name in methods:
        return
    advice = ""
    if type_.name == "list" and name in _INSTEAD_OF_TENSOR_METHOD:
        advice = f"A shape is the list of a tensor's sizes: write `{_INSTEAD_OF_TENSOR_METHOD[name]}`."
    elif type_.name == "list":
        advice = did_you_mean(name, LIST_METHODS) or f"A list has {', '.join(sorted(LIST_METHODS))}."
    raise mismatch(node, f"`{type_}` has no {quote(name)}.", Value(type_), otherwise=advice)


def _method(checker: Evaluator, node: ast.Call, callee: ast.Attribute) -> Value:
    owner, name = checker.value(callee.value), callee.attr
    _check_member(callee, owner)
    arguments = _arguments(checker, node)
    if owner.type == STR and name == "format":
        if node.keywords:
            raise refuse(Reason.CALL, node.keywords[0], "TorchScript's `format` takes no keywords. Write an f-string.")
        return Value(STR)
    if owner.type.name != "list" or name not in LIST_METHODS:
        return UNKNOWN_VALUE
    if name in CHANGING_METHODS:
        checker.note_change(callee, owner)
    if arguments is None:
        return UNKNOWN_VALUE
    type_ = result_of(LIST_METHODS[name], [owner, *arguments])
    if type_ is None:
        given = ", ".join(str(each.type) for each in arguments)
        # What is appended tells what a bare `[]` was meant to be.
        hint = [Value(list_of(arguments[-1].type))] if arguments and name in ("append", "insert") else []
        message = f"`{owner.type}` has no `{name}({given})`."
        raise mismatch(node, message, owner, *arguments, *hint, reason=Reason.CALL)
    return Value(type_)


def _helper(checker: Evaluator, node: ast.Call, signature: Signature) -> Value:
    values = checker.values(node.args)
    if values is None:
        return Value(signature.result.type)
    given = _bound_arguments(checker, node, signature, values)
    for position, (place, value) in given.items():
        parameter = signature.parameters[position]
        if not converted(value, parameter.type):
            message = (
                f"{quote(parameter.name)} of {shown(node.func)} is `{parameter.type}`, but this is `{value.type}`."
            )
            advice = "A parameter without an annotation is a Tensor." if parameter.type == TENSOR else ""
            raise mismatch(
                place, message, value, Value(without_none(parameter.type)), reason=Reason.CALL, otherwise=advice
            )
        if position in signature.changes:
            checker.note_change(place, value)
    return _returned(signature.result, {position: value for position, (_, value) in given.items()})


def _bound_arguments(
    checker: Evaluator, node: ast.Call, signature: Signature, values: list[Value]
) -> dict[int, tuple[ast.expr, Value]]:
    """The node and value of each argument, by its parameter's position."""
    parameters = signature.parameters
    places = containers.places_of(node, node.args, values)
    given = dict(enumerate(zip(places, values, strict=True)))
    positional = sum(not each.is_keyword_only for each in parameters)
    if positional and fills_list(values[positional - 1 :], parameters[positional - 1].type):
        given = {position: each for position, each in given.items() if position < positional}
        given[positional - 1] = places[positional - 1], Value(parameters[positional - 1].type)
    elif len(values) > positional:
        raise _wrong_call(places[positional], node, signature, "This argument is one too many")
    names = [each.name for each in parameters]
    for keyword in node.keywords:
        name = keyword.arg or ""
        if name not in names or names.index(name) in given:
            mistake = "is given twice" if name in names else "is not a parameter"
            raise _wrong_call(keyword, node, signature, f"{quote(name)} {mistake}")
        given[names.index(name)] = keyword.value, checker.value(keyword.value)
    for position, parameter in enumerate(parameters):
        if position not in given and not parameter.has_default:
            raise _wrong_call(node, node, signature, f"{quote(parameter.name)} is missing")
    return given


def _wrong_call(place: ast.expr | ast.keyword, node: ast.Call, signature: Signature, mistake: str) -> Refused:
    names = ", ".join(each.name for each in signature.parameters)
    return refuse(Reason.CALL, place, f"{mistake}: the function is {quote(f'{code_of(node.func)}({names})')}.")


def _returned(result: Value, arguments: dict[int, Value]) -> Value:
    """A function's result in terms of its caller's parameters."""
    sources = [arguments.get(position, UNKNOWN_VALUE) for position in result.inputs]
    inputs = frozenset(position for source in sources for position in source.inputs)
    is_input = result.is_input and all(source.is_input for source in sources)
    return Value(result.type, inputs, is_input, tuple(_returned(part, arguments) for part in result.parts))
