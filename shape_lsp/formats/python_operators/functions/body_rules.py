"""The rules for what a kernel or fake returns, and for what it does to its tensors."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from shape_lsp.formats.python_operators.functions.body import Return
from shape_lsp.formats.python_operators.functions.pairing import Pairing, Role
from shape_lsp.formats.python_operators.functions.values import NUMBER_TYPES, Kind, Value
from shape_lsp.rules.rule import WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import shown
from shape_lsp.syntax.schema.nodes import Argument, Type
from shape_lsp.text import Location, Span

_SEQUENCES = (Kind.TUPLE, Kind.LIST, Kind.SHAPE)


@rule("function-result", WARNING)
def unfit_result(pairing: Pairing) -> Reports:
    """A kernel or fake in Python returns something other than its schema's results, or a `backward` does not return
    one gradient for each positional argument. PyTorch does not count the results: too few get through, and too many
    can crash the process. A forgotten `return` passes for an undefined tensor.

    Bad:
        torch.library.define("mylib::quantize", "(Tensor x) -> (Tensor, Tensor)")

        @torch.library.register_fake("mylib::quantize")
        def _(x):
            return torch.empty_like(x)
    Good:
        torch.library.define("mylib::quantize", "(Tensor x) -> (Tensor, Tensor)")

        @torch.library.register_fake("mylib::quantize")
        def _(x):
            return torch.empty_like(x), x.new_empty(x.shape[0])
    """
    body, schema = pairing.body, pairing.schema
    wrong = [(each, what) for each in body.returns if (what := _misfit(each.value, schema.returns))]
    if pairing.has_out_wrapper and schema.outs:
        return
    written = quote(schema.returns_span.of(schema.text).strip())
    # Each path of a shared function may be meant for another overload.
    if wrong and (len(wrong) == len(body.returns) or not pairing.is_shared):
        advice = f"Return {_wanted(schema.returns)}, or change the schema."
        message = f"{pairing.subject} returns {wrong[0][1]}, but the schema has {written}. {advice}"
        report = pairing.report(wrong[0][0].node, message, schema.returns_span)
        others = [(pairing.function.locate(each.node), "Here too.") for each, _ in wrong[1:]]
        yield report._replace(related=(*report.related, *others))
    elif schema.returns and _misfit(Value(Kind.NONE), schema.returns) and (end := forgotten_return(pairing)):
        message = f"{pairing.subject} ends without a `return`, but the schema has {written}."
        yield pairing.report(end, f"{message} Return {_wanted(schema.returns)}.", schema.returns_span)


def forgotten_return(pairing: Pairing) -> Location | None:
    """The first line of the last statement, if the function can end there."""
    function = pairing.function
    # An empty kernel only holds the place for those of each device.
    is_empty = all(
        isinstance(each, ast.Pass) or (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))
        for each in function.statements
    )
    if not pairing.body.reaches_end or (is_empty and pairing.role is Role.KERNEL):
        return None
    document, (start, end) = function.locate(function.statements[-1])
    return Location(document, Span(start, min(end, document.line_span(document.line_of(start)).end)))


def _wanted(results: list[Argument]) -> str:
    if len(results) != 1:
        return f"a tuple of {len(results)}" if results else "`None`"
    type_ = results[0].type
    return "a list" if "[" in type_.text else "one tensor" if type_.base == "Tensor" else f"one {quote(type_.text)}"


def _misfit(value: Value, results: list[Argument]) -> str | None:
    """What is returned, in words, if it certainly does not fit."""
    if value.kind is Kind.UNKNOWN:
        return None
    what = value.kind if value.items is None else f"{value.kind} of {len(value.items)}"
    if not results:
        return None if value.kind is Kind.NONE else what
    if len(results) == 1:
        return None if _fits(value, results[0].type) else what
    if value.kind not in _SEQUENCES or (value.items is not None and len(value.items) != len(results)):
        return what
    for index, (item, result) in enumerate(zip(value.items or (), results, strict=False)):
        # Among several results, `None` is the usual way to leave a tensor out.
        if not (_fits(item, result.type) or (item.kind is Kind.NONE and result.type.text == "Tensor")):
            return f"{item.kind} as result {index + 1}"
    return None


def _fits(value: Value, type_: Type) -> bool:
    if value.kind is Kind.UNKNOWN:
        return True
    if type_.suffixes[-1:] == ("?",):
        return value.kind is Kind.NONE or _fits(value, type_.element)
    if type_.suffixes:
        return value.kind in _SEQUENCES and not (value.kind is Kind.SHAPE and type_.base == "Tensor")
    if type_.base in NUMBER_TYPES:
        is_converted = value.may_be_scalar or (value.kind is Kind.NONE and type_.base == "bool")
        return value.kind is Kind.NUMBER or is_converted
    return type_.base != "Tensor" or value.kind is Kind.TENSOR


@rule("aliased-result", WARNING)
def aliased_result(pairing: Pairing) -> Reports:
    """A kernel or fake in Python returns an input, a view of one, or one tensor twice, although its schema promises
    new tensors. `custom_op` raises at the call. After `define` nothing notices, and `torch.compile` may compute wrong
    values.

    Bad:
        torch.library.define("mylib::scale", "(Tensor x, float factor) -> Tensor")
        torch.library.register_kernel("mylib::scale", None, lambda x, factor: x if factor == 1 else x * factor)
    Good:
        torch.library.define("mylib::scale", "(Tensor x, float factor) -> Tensor")
        torch.library.register_kernel("mylib::scale", None, lambda x, factor: x.clone() if factor == 1 else x * factor)
    """
    results = pairing.schema.returns
    if pairing.may_return_inputs or pairing.is_aten or any(each.annotation for each in results):
        return
    found = [pair for each in pairing.body.returns for pair in _aliases(each)]
    if not found:
        return
    node, storage = found[0]
    if not isinstance(storage, Argument):
        what, advice = "the same memory twice", "Clone one of them."
    else:
        what = f"the memory of its argument {quote(storage.name or '')}"
        advice = "Return `torch.empty_like` of it." if pairing.role is Role.FAKE else "Return a clone."
        advice = "Return a new tensor, or leave out this result." if storage.is_write else advice
    report = pairing.report(node, f"{pairing.subject} returns {what}, but the schema promises new tensors. {advice}")
    places = [pairing.function.locate(each) for each, _ in found]
    report = report._replace(related=(*report.related, *((each, "Here too.") for each in places[1:])))
    if all(isinstance(each, ast.Name | ast.Call | ast.Subscript | ast.Attribute) for each, _ in found):
        is_whole = all(
            each.value.kind is Kind.TENSOR or isinstance(each.node, ast.Tuple | ast.List)
            for each in pairing.body.returns
        )
        edits = [(Location(document, Span(span.end, span.end)), ".clone()") for document, span in places]
        report = report.fixed_by("Return a clone", *edits, safe=False) if is_whole else report
    yield report


def _aliases(returned: Return) -> Iterator[tuple[ast.expr | ast.Return, Argument | ast.expr]]:
    seen = set()
    for node, value in _tensors(returned.node, returned.value):
        if value.storage and (isinstance(value.storage, Argument) or value.storage in seen):
            yield node, value.storage
        seen.add(value.storage)


def _tensors(
    node: ast.expr | ast.Return, value: Value, depth: int = 2
) -> Iterator[tuple[ast.expr | ast.Return, Value]]:
    """The tensors in a result, each with the smallest expression that gives it."""
    if value.items is None:
        yield node, value
    elif depth:
        parts = node.elts if isinstance(node, ast.Tuple | ast.List) else [node] * len(value.items)
        for part, item in zip(parts, value.items, strict=True):
            yield from _tensors(part, item, depth - 1)


@rule("undeclared-write", WARNING)
def undeclared_write(pairing: Pairing) -> Reports:
    if pairing.role is not Role.KERNEL:
        return
    first = {each.argument: each.node for each in reversed(pairing.body.writes) if not each.argument.is_write}
    for argument, node in first.items():
        name = argument.name or ""
        if pairing.has_mutates_args:
            advice = f"Add {quote(repr(name))} to `mutates_args`"
        else:
            advice = f"Write {quote(f'{argument.annotated(pairing.schema.write_annotation(argument))} {name}')} there"
        message = f"{pairing.subject} writes to {quote(name)}, but the schema does not say so."
        yield pairing.report(node, f"{message} {advice}, or work on a clone.", argument.span)


@rule("fake-reads-data", WARNING)
def reads_data(pairing: Pairing) -> Reports:
    """A fake needs the elements of a tensor, and its tensors have none. A branch on them or `int(...)` always fails.
    A bare `.item()` or `.nonzero()` fails on meta tensors. For a size that depends on the data, there is
    `torch.library.get_ctx().new_dynamic_size()`.

    Bad:
        torch.library.define("mylib::positives", "(Tensor x) -> Tensor")

        @torch.library.register_fake("mylib::positives")
        def _(x):
            return x.new_empty(int((x > 0).sum()))
    Good:
        torch.library.define("mylib::positives", "(Tensor x) -> Tensor")

        @torch.library.register_fake("mylib::positives")
        def _(x):
            return x.new_empty(torch.library.get_ctx().new_dynamic_size())
    """
    if pairing.role is Role.FAKE and pairing.body.reads:
        node = pairing.body.reads[0]
        message = (
            f"{pairing.subject} needs a tensor's elements for {shown(node)}, and a fake's tensors have none. "
            "Use only shapes, or get a data-dependent size from `torch.library.get_ctx().new_dynamic_size()`."
        )
        yield pairing.report(node, message)


@rule("fake-reads-data", WARNING)
def positional_bound(pairing: Pairing) -> Reports:
    for node in pairing.function.nodes if pairing.role is Role.FAKE else ():
        match node:
            case ast.Call(ast.Attribute(attr="new_dynamic_size"), [first, *_]) if not isinstance(first, ast.Starred):
                yield pairing.report(first, "`new_dynamic_size` takes its bounds by name. Write `min=` or `max=`.")


@rule("fake-device", WARNING)
def default_device(pairing: Pairing) -> Reports:
    """A fake makes its result without a device, so the result is on the default one whatever the inputs are on.
    `torch.compile` then plans for a CPU tensor, and a call on meta tensors allocates real memory.

    Bad:
        torch.library.define("mylib::row_sums", "(Tensor x) -> Tensor")

        @torch.library.register_fake("mylib::row_sums")
        def _(x):
            return torch.empty(x.shape[0], dtype=x.dtype)
    Good:
        torch.library.define("mylib::row_sums", "(Tensor x) -> Tensor")

        @torch.library.register_fake("mylib::row_sums")
        def _(x):
            return torch.empty(x.shape[0], dtype=x.dtype, device=x.device)
    """
    tensors = [own.name for argument, own in pairing.bound if argument.type.text == "Tensor"]
    if pairing.role is not Role.FAKE or not tensors or pairing.returns_on_default_device:
        return
    # Such tensors are likely to be handles, as for a decoder, and never to be on the meta device.
    if pairing.has_only_cpu_kernels and not any(map(pairing.function.reads, tensors)):
        return
    if calls := allocations_without_device(pairing):
        keyword = f"device={tensors[0]}.device"
        message = f"{pairing.subject} makes its result on the default device, not the inputs'. Add {quote(keyword)}."
        yield _with_keyword(pairing, pairing.report(calls[0].func, message), calls, keyword)


def allocations_without_device(pairing: Pairing) -> list[ast.Call]:
    """Empty unless all results are made so. Beside results on the inputs' device, one on the CPU is likely meant."""
    results = [value for each in pairing.body.returns for _, value in _tensors(each.node, each.value)]
    if not all(each.allocation or each.kind is Kind.NONE for each in results):
        return []
    return list(dict.fromkeys(each.allocation for each in results if each.allocation))


def _with_keyword(pairing: Pairing, report: Report, calls: list[ast.Call], keyword: str) -> Report:
    edits = []
    for call in calls:
        given = [*call.args, *(each.value for each in call.keywords)]
        if not given:
            return report
        document, (_, end) = pairing.function.locate(max(given, key=lambda each: (each.lineno, each.col_offset)))
        # Brackets around the last argument are no part of its node.
        if document.text[end : pairing.function.locate(call).span.end].count(")") > 1:
            return report
        edits.append((Location(document, Span(end, end)), f", {keyword}"))
    return report.fixed_by(f"Add {quote(keyword)}", *edits, safe=False)
