"""What `infer_schema` refuses in a function."""

from __future__ import annotations

import ast
import re

from shape_lsp.formats.custom_schemas.rules import surplus_arguments
from shape_lsp.formats.python_operators.inference import types
from shape_lsp.formats.python_operators.inference.schemas import Annotated, Parameter, Prototype, argument_text
from shape_lsp.formats.python_operators.inference.substitutes import substitute
from shape_lsp.model.custom_operators import UNKNOWN
from shape_lsp.model.release import NEWEST, builtin_release
from shape_lsp.rules.engine import Checks
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import Fault, quote
from shape_lsp.syntax.python import shown
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.text import Location, Span

_FOR_PARAMETERS = (
    "Use `Tensor`, `int`, `float`, `bool`, `str`, `torch.dtype`, `torch.device`, an `Optional` of one, "
    "or a list of tensors or numbers."
)
_FOR_RESULTS = "Use `None`, `Tensor`, a list of tensors, `int`, `float`, `bool`, or a tuple of a fixed length."


def name_of(prototype: Prototype, node: ast.arg) -> Location:
    """Without its annotation."""
    document, (start, _) = prototype.function.module.locate(node)
    return Location(document, Span(start, start + len(node.arg)))


@rule("unsupported-annotation", ERROR)
def unsupported_annotation(prototype: Prototype) -> Reports:
    """`custom_op`, `triton_op` and `infer_schema` make a schema out of a function's annotations. They need one for
    every parameter and for the result, and know only a few types. An annotation in quotes must be one that the running
    module can evaluate. So it cannot name what exists only under `TYPE_CHECKING`. The fix writes the nearest type:
    `List[int]` for `Tuple[int, int]`.

    Bad:
        @torch.library.custom_op("mylib::clear_rows", mutates_args=("x",))
        def clear_rows(x: Tensor, rows: Tuple[int, int]) -> None:
            x[list(rows)] = 0
    Good:
        @torch.library.custom_op("mylib::clear_rows", mutates_args=("x",))
        def clear_rows(x: Tensor, rows: List[int]) -> None:
            x[list(rows)] = 0
    """
    refused = [(each.annotated, False) for each in prototype.parameters if each.schema_type is None]
    refused += [(prototype.result, True)] if None in prototype.result_types else []
    failures = set()
    for annotated, is_result in refused:
        if annotated.node is None or annotated.failure in failures:
            continue
        place = prototype.function.module.locate(annotated.node)
        if annotated.failure:
            failures.add(annotated.failure)  # One missing import is one mistake.
            yield Report(place, annotated.failure)
        else:
            yield _refused_type(prototype, annotated, place, is_result=is_result)


def _refused_type(prototype: Prototype, annotated: Annotated, place: Location, *, is_result: bool) -> Report:
    type_, release = annotated.python_type, prototype.release
    meant = substitute(type_, prototype.function, release, is_result=is_result)
    newest = builtin_release(NEWEST)
    is_newer = None not in (types.result_types(type_, newest) if is_result else [types.parameter_type(type_, newest)])
    role = "a result" if is_result else "a parameter"
    assert annotated.node
    message = f"{release.title if is_newer else 'PyTorch'} does not take {shown(annotated.node)} as the type of {role}."
    if any(each.name == types.QUOTED for each in type_.walk()):
        message = f"PyTorch leaves the string in {shown(annotated.node)} unread, and so finds no type."
    advice = f"Write {quote(meant)}." if meant else _advice(type_, is_result=is_result)
    has_comment = "#" in place.text
    return Report(place, f"{message} {advice}").replaced_by(None if has_comment else meant, safe=False)


def _advice(type_: types.PythonType, *, is_result: bool) -> str:
    parts = list(type_.walk())
    if any(each.name == types.QUOTED for each in parts):
        return "Remove the quotes."
    if is_result and any(types.without_none(each) != each for each in parts):
        return "A result is never optional: return an empty tensor, or a list of tensors."
    if not is_result and types.without_none(type_) != type_ and types.TENSOR in parts:
        return "A list of tensors is never optional: pass an empty list."
    return _FOR_RESULTS if is_result else _FOR_PARAMETERS


@rule("unsupported-annotation", ERROR)
def missing_annotation(prototype: Prototype) -> Reports:
    function = prototype.function
    for each in prototype.parameters:
        if each.annotated.node is None:
            place = name_of(prototype, each.node)
            report = Report(place, f"PyTorch infers the schema from annotations. Give {quote(each.name)} one.")
            default = each.default_node.value if isinstance(each.default_node, ast.Constant) else None
            meant = f"{each.name}: {type(default).__name__}" if isinstance(default, int | float | str) else None
            yield report.replaced_by(meant, safe=False)
    if prototype.node.returns is None:
        message = "PyTorch infers the schema from annotations. Give the result one, such as `-> Tensor` or `-> None`."
        yield Report(function.location, message)


@rule("unsupported-parameter", ERROR)
def unsupported_parameter(prototype: Prototype) -> Reports:
    """An operator has a fixed list of named arguments, so its function takes no `*args`, `**kwargs` or `/`. With
    `custom_op`, a tensor cannot be keyword-only unless the operator has the tag `out`. One that is for certain
    devices and takes no tensor needs the parameter `device: torch.device`.

    Bad:
        @torch.library.custom_op("mylib::add_all", mutates_args=("total",))
        def add_all(total: Tensor, *parts: Tensor) -> None:
            total.add_(sum(parts))
    Good:
        @torch.library.custom_op("mylib::add_all", mutates_args=("total",))
        def add_all(total: Tensor, parts: List[Tensor]) -> None:
            total.add_(sum(parts))
    """
    arguments = prototype.node.args
    if node := arguments.vararg:
        message = f"An operator cannot take {quote('*' + node.arg)}. Name each parameter, or take a list."
        yield Report(name_of(prototype, node), message)
    if node := arguments.kwarg:
        yield Report(
            name_of(prototype, node), f"An operator cannot take {quote('**' + node.arg)}. Name each parameter."
        )
    if prototype.positional_only:
        yield _slash(prototype)


def _slash(prototype: Prototype) -> Report:
    last, module = prototype.parameters[len(prototype.positional_only) - 1], prototype.function.module
    message = "An operator cannot have positional-only parameters. Remove the `/`."
    end = module.locate(last.default_node or last.node).span.end
    found = re.compile(r"(?:#[^\r\n]*+|[^,#])*+(,(?:#[^\r\n]*+|[^/#])*+/)").match(module.document.text, end)
    if not found:
        return Report(name_of(prototype, last.node), message)
    report = Report(Location(module.document, Span(found.end() - 1, found.end())), message)
    edit = Location(module.document, Span(*found.span(1))), ""
    return report if "#" in found[1] else report.fixed_by("Remove the `/`", edit, safe=True)


@rule("invalid-default", ERROR)
def unsupported_default(prototype: Prototype) -> Reports:
    release = prototype.release
    for each in prototype.parameters:
        if not (each.default and each.default_node):
            continue
        place, kind = prototype.function.module.locate(each.default_node), each.default.kind
        advice = "Make the parameter optional with the default `None`, or leave the default out."
        if each.is_tensor and "[]" in (each.schema_type or ""):
            advice = "Leave the default out."
        if each.default.is_refused:
            yield Report(place, f"PyTorch cannot put {kind} into a schema as a default. {advice}")
        elif kind and not release.infers_named_defaults:
            yield Report(place, f"{release.title} cannot put {kind} into a schema as a default. {advice}")
        elif each.default.text in ("inf", "-inf", "nan"):
            yield Report(place, f"A schema has no spelling for {quote(each.default.text)}. {advice}")
        elif reason := _refused_in_schema(each):
            yield Report(place, reason)


def _refused_in_schema(parameter: Parameter) -> str | None:
    """`infer_schema` writes any default that it can print, and the schema's parser then judges it."""
    default, type_ = parameter.default, parameter.schema_type
    if not default or default.text is None or type_ is None or type_ == UNKNOWN:
        return None
    if default.text[0] == '"' and re.search(r'["\r\n]', re.sub(r"(?s)\\.", "", default.text[1:-1])):
        return "PyTorch puts this string between double quotes without escaping it. Choose another default."
    argument = argument_text(parameter._replace(node=ast.arg("x")))
    if not parse_jit_schema(f"f({argument}) -> ()").problems:
        return None
    assert parameter.default_node
    if default.text == "None" and type_ != "Tensor[]" and type_ != "Tensor?[]":
        return f"{quote(parameter.name)} can default to `None` only if it is optional. Make its type `Optional`."
    return (
        f"PyTorch refuses {shown(parameter.default_node)} as the default of a {quote(type_)}. "
        "Write a value of that type, or leave the default out."
    )


@rule("reserved-argument-name", ERROR)
def unusable_name(prototype: Prototype) -> Reports:
    for each in prototype.parameters:
        problems = parse_jit_schema(f"f(int {each.name}) -> ()").problems
        if not each.name.isascii() or any(problem.fault is Fault.KEYWORD for problem in problems):
            message = f"A schema cannot have an argument named {quote(each.name)}. Rename the parameter."
            yield Report(name_of(prototype, each.node), message)


@rule("unsupported-parameter", ERROR)
def too_many_parameters(prototype: Prototype) -> Reports:
    for first, message in surplus_arguments(prototype.parameters):
        yield Report(name_of(prototype, first.node), message)


FUNCTION: Checks[[Prototype]] = Checks(
    unsupported_parameter,
    missing_annotation,
    unsupported_annotation,
    unsupported_default,
    unusable_name,
    too_many_parameters,
)
