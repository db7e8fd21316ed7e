"""The arguments of a call of `torch.library`, apart from names and keys."""

from __future__ import annotations

import ast

from shape_lsp.formats.python_operators.evaluation.binding import defaults_of
from shape_lsp.formats.python_operators.evaluation.torch_library import FUNCTION_PARAMETERS, parameters_of
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.operator_names import operator_argument
from shape_lsp.formats.python_operators.registered import Argument, LibraryCall
from shape_lsp.formats.python_operators.rules.reporting import report_in_string, title_of, when_reached
from shape_lsp.formats.python_operators.texts import Text, known_text
from shape_lsp.formats.python_operators.values import NONE, CustomOp, Function, Operators
from shape_lsp.model.release import Release
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import closest
from shape_lsp.text import Span

_KINDS = ("DEF", "FRAGMENT", "IMPL")
_ALIAS_ANALYSES = ("", "FROM_SCHEMA", "CONSERVATIVE")
_TABLES = ("register_meta", "register_decomposition")
_NEED_A_STRING = ("custom_op", "triton_op", "define", "Library.define", "define(lib)")
_ADDED_LATER = frozenset(
    {"custom_op", "triton_op", "infer_schema"}
    | {f"register_{each}" for each in ("fake", "kernel", "autograd", "vmap", "autocast", "torch_dispatch")}
)
_MEANT_KEYWORDS = {
    "devices": "device_types",
    "device": "device_types",
    "mutates": "mutates_args",
    "key": "dispatch_key",
}


@rule("invalid-registration", ERROR)
@when_reached
def arguments_do_not_fit(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
    if not call.mismatch or call.name == "register_decomposition":
        return
    kind, name, node = call.mismatch
    title, parameters = title_of(call), parameters_of(call.name)
    written = _call_with(call.node, node) if call.is_direct else None
    place = file.module.locate(node) if written and node else call.location
    keyword = next((each for each in written.keywords if each.value is node), None) if written else None
    if keyword:
        start = file.module.locate(keyword).span.start
        place = file.at(Span(start, start + len(name)))
    if kind == "missing":
        yield _missing(file, call, name)
    elif kind == "surplus":
        by_name = [each.arg for each in parameters.kwonlyargs if each.arg not in call.arguments]
        advice = f"Name it, as in {quote(by_name[0] + '=...')}." if by_name else "Remove it."
        report = Report(place, f"{title} takes no more arguments by position. {advice}")
        if written and by_name:
            before = file.at(Span(place.span.start, place.span.start))
            is_last = node is written.args[-1]
            report = (
                report.fixed_by(f"Write {quote(by_name[0] + '=')}", (before, f"{by_name[0]}="), safe=False)
                if is_last
                else report
            )
        yield report
    elif kind == "positional":
        report = Report(place, f"{title} takes {quote(name)} only by position. Remove {quote(name + '=')}.")
        position = [each.arg for each in parameters.posonlyargs].index(name)
        if written and keyword is written.keywords[0] and len(written.args) == position:
            prefix = Span(place.span.start, place.span.end + 1)
            if prefix.of(file.document.text) == f"{name}=":
                report = report.fixed_by("Give it by position", (file.at(prefix), ""), safe=True)
        yield report
    elif kind == "repeated":
        yield Report(place, f"{title} is given {quote(name)} twice. Remove one.")
    else:
        free = [each for each in defaults_of(parameters) if each not in call.arguments]
        meant = _MEANT_KEYWORDS[name] if _MEANT_KEYWORDS.get(name) in free else closest(name, free)
        advice = f"Did you mean {quote(meant)}?" if meant else "Remove it."
        yield Report(place, f"{title} has no parameter {quote(name)}. {advice}").replaced_by(
            meant if keyword else None, safe=False
        )


def _call_with(node: ast.expr, argument: ast.expr | None) -> ast.Call | None:
    """Of `f(a)(b)`, the call that is given an argument, or else the first."""
    while isinstance(node, ast.Call):
        is_given = any(each is argument for each in (*node.args, *(keyword.value for keyword in node.keywords)))
        if is_given or (argument is None and not isinstance(node.func, ast.Call)):
            return node
        node = node.func
    return None


def _missing(file: PythonFile, call: LibraryCall, name: str) -> Report:
    written = _call_with(call.node, None) if call.is_direct else None
    if call.name == "CustomOp.register_fake" and written and not written.keywords:
        brackets = file.at(Span(call.location.span.end, file.module.locate(written).span.end))
        report = Report(brackets, "As a decorator, an operator's `register_fake` takes no brackets. Remove them.")
        return report.replaced_by("" if brackets.span.of(file.document.text) == "()" else None, safe=True)
    if name != "mutates_args":
        return Report(call.location, f"{title_of(call)} needs an argument for {quote(name)}. Add it.")
    message = f"{title_of(call)} needs `mutates_args`. Name the parameters that it writes to, or give `()`."
    report = Report(call.location, message)
    given = [*written.args, *(each.value for each in written.keywords)] if written else []
    ends = [file.module.locate(each).span.end for each in given]
    if not ends or file.document.text.startswith("))", max(ends)):
        return report
    return report.fixed_by(
        "Add `mutates_args=()`", (file.at(Span(max(ends), max(ends))), ", mutates_args=()"), safe=False
    )


@rule("invalid-registration", ERROR)
def too_new(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
    # An alias or a condition may well choose by the release.
    is_spelled = file.document.text.endswith("library.", 0, call.location.span.start)
    if not (call.guard.is_certain and call.is_direct and release.library_functions):
        return
    if is_spelled and call.name in _ADDED_LATER and call.name not in release.library_functions:
        yield Report(
            call.location, f"{release.title} has no {quote('torch.library.' + call.name)}. It came with a later one."
        )
    elif call.name == "custom_op" and "tags" in call.arguments and "tags" not in release.custom_op_keywords:
        yield Report(call.arguments["tags"].location, f"In {release.title}, `custom_op` takes no `tags`. Remove them.")
    elif "allow_override" in call.arguments and not release.takes_allow_override:
        message = f"In {release.title}, {title_of(call)} takes no `allow_override`. Remove it."
        yield Report(call.arguments["allow_override"].location, message)


@rule("invalid-registration", ERROR)
@when_reached
def unknown_choice(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
    for name, choices in (("kind", _KINDS), ("alias_analysis", _ALIAS_ANALYSES)):
        argument = call.arguments.get(name)
        text = argument.value if argument else None
        if argument and isinstance(text, Text) and text.is_known and text.value not in choices:
            near = (each for each in choices if each and text.value.upper().startswith(each[:3]))
            meant = next(near, None) or closest(text.value.upper(), choices)
            listed = ", ".join(quote(each) for each in choices if each)
            message = f"{quote(text.value)} is no {name.replace('_', ' ')} of a library. Write one of {listed}."
            yield report_in_string(
                argument, text, Span(0, len(text.value)), message, meant, safe=meant == text.value.upper()
            )


@rule("invalid-registration", ERROR)
@when_reached
def not_an_operator(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
    argument = operator_argument(call)
    value, title = argument.value if argument else None, title_of(call)
    if argument is None or (call.mismatch and not isinstance(value, Function)):
        return
    if isinstance(value, Function) and not value.is_wrapped:
        wanted = "the operator" if call.name in _TABLES else "the operator's name"
        yield Report(argument.location, f"{title} is given a function where it needs {wanted}. Give that first.")
    elif call.name in _TABLES:
        if isinstance(value, Text | CustomOp):
            yield Report(
                argument.location, f"{title} takes an operator from `torch.ops`. Write `torch.ops.namespace.name`."
            )
    elif isinstance(value, Operators | CustomOp) and call.name in (*_NEED_A_STRING, "impl", "Library._register_fake"):
        yield Report(argument.location, f"{title} takes the operator's name as a string.")
    elif isinstance(value, CustomOp) and call.name in ("Library.impl", "impl(lib)"):
        yield Report(
            argument.location, f"{title} does not take the object of a `custom_op`. Call its `register_kernel`."
        )
    elif isinstance(value, Operators) and len(value.names) == 2:
        yield _packet(file, argument, title)


def _packet(file: PythonFile, argument: Argument, title: str) -> Report:
    report = Report(
        argument.location, f"{title} takes one overload, and this stands for all. Add `.default`, or its name."
    )
    if not isinstance(argument.node, ast.Attribute | ast.Name):
        return report
    end = argument.location.span.end
    return report.fixed_by("Add `.default`", (file.at(Span(end, end)), ".default"), safe=False)


@rule("invalid-registration", ERROR)
@when_reached
def not_a_function(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
    for argument in filter(None, map(call.arguments.get, FUNCTION_PARAMETERS)):
        if call.name == "Library.impl" and isinstance(argument.value, Text):
            example = quote(f'impl(name, kernel, "{known_text(argument.value) or "CPU"}")')
            yield Report(argument.location, f"A library's `impl` takes the kernel before the key: {example}.")
        elif call.name in ("Library.impl", "impl(lib)") and argument.value == NONE and _follows_impl(file, call):
            message = "This is `None`: `@torch.library.impl` with a qualified name does not return the function."
            yield Report(argument.location, f"{message} Call it with the function instead.")
    if call.name.endswith("register_kernel") and isinstance(call.value("device_types"), Function):
        message = (
            '`register_kernel` takes the devices first, so this registers nothing. Write `register_kernel("cpu")`.'
        )
        yield Report(call.location, message, accepted=True)
    key = call.arguments.get("dispatch_key")
    if call.name == "impl(lib)" and key and isinstance(key.value, Function):
        yield Report(key.location, "With a library, `impl` is only a decorator. Call the library's own `impl`.")


def _follows_impl(file: PythonFile, call: LibraryCall) -> bool:
    """Any other `None` may stand in for a function that failed to import."""
    name = getattr(call.arguments["fn"].node, "id", None)
    functions = (each.attached.node for each in file.registrations if each.attached and each.call.name == "impl")
    return any(
        isinstance(each, ast.FunctionDef) and (each.name == name or call.node in each.decorator_list)
        for each in functions
    )
