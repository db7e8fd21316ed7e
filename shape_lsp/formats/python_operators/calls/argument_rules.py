"""Calls that the operator's schema does not accept."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from shape_lsp.formats.python_operators.calls.binding import Binding, bind
from shape_lsp.formats.python_operators.calls.resolving import ResolvedUse
from shape_lsp.formats.python_operators.calls.values import Kind, Value, refused_part, value_of
from shape_lsp.formats.python_operators.inference.defaults import dtype_of
from shape_lsp.formats.python_operators.values import External
from shape_lsp.model.symbols import ATEN, Declaration
from shape_lsp.rules.engine import Checks, FirstOf
from shape_lsp.rules.rule import WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import offset_of
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.syntax.spelling import closest
from shape_lsp.text import Location, Span

#: ATen's operators that wrap a number in a tensor, also in their in-place variants.
_TAKE_NUMBERS = (
    *("add", "sub", "subtract", "mul", "multiply", "div", "divide", "true_divide", "floor_divide"),
    *("to", "_to_copy", "copy", "_conj"),
)
_OF_TENSORS = {"shape": Kind.TUPLE, "dtype": Kind.DTYPE}
_MAX_RELATED = 8


@rule("call-arguments", WARNING)
def call_arguments(use: ResolvedUse, call: ast.Call) -> Reports:
    """A call through `torch.ops` binds to the schema by Python's rules, under the schema's names. This one fits no
    overload, so it fails whenever it is reached. An argument may be missing, surplus or doubled, a keyword unknown, or
    a keyword-only argument passed by position. Or a value is not converted, such as `2.5` for `int` or one tensor for
    `Tensor[]`.

    Bad:
        torch.library.define("mylib::scale", "(Tensor x, *, float factor=1.0) -> Tensor")

        def halve(x):
            return torch.ops.mylib.scale(x, 0.5)
    Good:
        torch.library.define("mylib::scale", "(Tensor x, *, float factor=1.0) -> Tensor")

        def halve(x):
            return torch.ops.mylib.scale(x, factor=0.5)
    """
    mistakes = [(each, list(_mistakes(use, call, each))) for each in use.candidates]
    if not mistakes or not all(reports for _, reports in mistakes):
        return
    # The nearest overload is one that fits but for a type, or else the one with the fewest mistakes.
    nearest, reports = min(mistakes, key=lambda each: (not bind(call, each[0].schema).fits, len(each[1])))
    related = tuple(
        (each.location, f"Defined as {quote(each.qualified_schema)}.") for each in use.candidates[:_MAX_RELATED]
    )
    if len({each.id for each in use.candidates}) == 1:
        yield from (each._replace(related=related) for each in reports)
    else:
        opening = f"No overload of {quote(use.id.name)} takes this call. The nearest is {quote(nearest.id.overload or 'default')}."
        yield reports[0]._replace(message=f"{opening} {reports[0].message}", related=related, fix=None)


def _mistakes(use: ResolvedUse, call: ast.Call, declaration: Declaration) -> Reports:
    schema = declaration.schema
    binding, name = bind(call, schema), quote(declaration.id.text)
    if not binding.fits:
        # Once one argument is lost or surplus, the others may be in the wrong places, so their types say nothing.
        yield from _misplaced(use, binding, schema, name)
        return
    takes_numbers = use.id.namespace == "prims" or (
        use.id.namespace == ATEN and use.id.name.removesuffix("_") in _TAKE_NUMBERS
    )
    for node, argument in binding.given:
        value = value_of(node, partial(_kind_of, use))
        if refused := refused_part(value, argument.type, numbers_are_tensors=takes_numbers):
            yield _wrong_type(use, refused, argument, is_item=refused is not value)


def _misplaced(use: ResolvedUse, binding: Binding, schema: Schema, name: str) -> Reports:
    module, unused = use.file.module, [each.name for each in binding.left if each.name]
    if binding.surplus:
        yield _surplus(use, binding, schema, name)
    for keyword in binding.doubled:
        message = f"{quote(keyword.arg or '')} is already given by position. Remove one of the two."
        yield Report(_name_of(use, keyword), message)
    for keyword in binding.unknown:
        written, missing = keyword.arg or "", [each.name for each in binding.missing]
        meant = closest(written, unused) or (missing[0] if len(missing) == len(binding.unknown) == 1 else None)
        others = f"Use one of: {', '.join(unused)}." if unused else "Remove it."
        message = f"{name} has no argument {quote(written)}. {f'Did you mean {quote(meant)}?' if meant else others}"
        yield Report(_name_of(use, keyword), message).replaced_by(meant, safe=False)
    if binding.missing and not (binding.surplus or binding.doubled or binding.unknown):
        wanted = ", ".join(quote(each.name or "") for each in binding.missing)
        place = use.reference.location if use.reference.is_spelled else module.locate_name(use.reference.node)
        yield Report(
            place, f"This call of {name} lacks {wanted}. Pass {'it' if len(binding.missing) == 1 else 'them'}."
        )


def _surplus(use: ResolvedUse, binding: Binding, schema: Schema, name: str) -> Report:
    place, count = use.file.module.locate(binding.surplus[0]), len(schema.positional)
    free = [each for each in binding.left if each in schema.keyword_only][: len(binding.surplus)]
    if len(free) < len(binding.surplus):
        given = count + len(binding.surplus)
        message = f"{name} takes at most {count} by position, and this call passes {given}. Remove the surplus."
        return Report(place, message)
    report = Report(
        place, f"{name} takes {quote(free[0].name or '')} by keyword only. Write {quote(f'{free[0].name}=')}."
    )
    places = [use.file.module.locate(each) for each in binding.surplus]
    # A keyword cannot stand inside the parentheses that an argument may have around it.
    if binding.is_open or any(_last_sign_before(each) != "," for each in places):
        return report
    edits = [
        (Location(each.document, Span(each.span.start, each.span.start)), f"{argument.name}=")
        for each, argument in zip(places, free, strict=True)
    ]
    return report.fixed_by("Pass it by keyword", *edits, safe=False)


def _last_sign_before(place: Location) -> str:
    return place.document.text[max(place.span.start - 200, 0) : place.span.start].rstrip()[-1:]


def _name_of(use: ResolvedUse, keyword: ast.keyword) -> Location:
    start = offset_of(use.file.document, keyword.lineno, keyword.col_offset)
    return Location(use.file.document, Span(start, start + len(keyword.arg or "")))


def _wrong_type(use: ResolvedUse, refused: Value, argument: Argument, *, is_item: bool) -> Report:
    name, type_ = quote(argument.name or ""), argument.type
    message = f"{name} has the type {quote(type_.text)}, which {'holds' if is_item else 'takes'} no {refused.kind}."
    place = use.file.module.locate(refused.node)
    listed = Value(Kind.LIST, refused.node, (refused,))
    if not is_item and "[" in type_.text and not refused_part(listed, type_):
        report = Report(
            place, f"{name} has the type {quote(type_.text)}, and this is one {refused.kind}. Put it in a list."
        )
        return report.fixed_by("Put it in a list", (place, f"[{place.text}]"), safe=False)
    advice = "Pass a value, or make it optional." if refused.kind is Kind.NONE else "Pass a value of that type."
    return Report(place, f"{message} {advice}")


def _kind_of(use: ResolvedUse, node: ast.expr) -> Kind:
    """Only what cannot have changed on the way to the call counts: a dtype, or a parameter that is never assigned."""
    reference = use.reference
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        if node.attr in _OF_TENSORS and use.is_tensor_parameter(node.value.id):
            return _OF_TENSORS[node.attr]
        is_torch = reference.scope.find(node.value.id, reference.time) == External("torch")
        return Kind.DTYPE if is_torch and dtype_of(External(f"torch.{node.attr}")) else Kind.UNKNOWN
    return Kind.TENSOR if isinstance(node, ast.Name) and use.is_tensor_parameter(node.id) else Kind.UNKNOWN


@rule("call-results", WARNING)
def call_results(use: ResolvedUse, call: ast.Call) -> Reports:
    """The result of an operator is unpacked into more or fewer names than its schema returns.

    Bad:
        torch.library.define("mylib::extremes", "(Tensor x) -> (Tensor, Tensor)")

        def spread(x):
            low, high, _ = torch.ops.mylib.extremes(x)
            return high - low
    Good:
        torch.library.define("mylib::extremes", "(Tensor x) -> (Tensor, Tensor)")

        def spread(x):
            low, high = torch.ops.mylib.extremes(x)
            return high - low
    """
    for target in _unpacking(use.reference.statement, call):
        fitting = [each for each in use.candidates if bind(call, each.schema).fits]
        if fitting and not any(_may_unpack(each.schema, target) for each in fitting):
            first = fitting[0]
            count = len(first.schema.returns)
            returned = {0: "nothing", 1: "one value"}.get(count, f"{count} values")
            advice = {0: "Remove the assignment.", 1: "Assign it to one name."}.get(count, f"Write {count} names.")
            message = (
                f"{quote(first.id.text)} returns {returned}, which cannot be unpacked into this many names. {advice}"
            )
            related = ((first.location, f"Defined as {quote(first.qualified_schema)}."),)
            yield Report(use.file.module.locate(target), message, related)


def _unpacking(statement: ast.stmt, call: ast.Call) -> Iterator[ast.Tuple | ast.List]:
    if isinstance(statement, ast.Assign) and statement.value is call:
        yield from (each for each in statement.targets if isinstance(each, ast.Tuple | ast.List))


def _may_unpack(schema: Schema, target: ast.Tuple | ast.List) -> bool:
    if len(schema.returns) == 1:  # A tensor is unpacked along its first dimension.
        return schema.returns[0].type.text not in ("int", "SymInt", "float", "bool", "Scalar")
    count, names = len(schema.returns), len(target.elts)
    has_star = any(isinstance(each, ast.Starred) for each in target.elts)
    return count > 0 and (count >= names - 1 if has_star else count == names)


CALL: Checks[[ResolvedUse, ast.Call]] = Checks(FirstOf(call_arguments, call_results))
