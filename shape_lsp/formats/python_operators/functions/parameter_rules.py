"""The rules that compare the parameters of a kernel or fake with the arguments that the dispatcher passes."""

from __future__ import annotations

import ast

from shape_lsp.formats.python_operators.functions.implementation import Implementation, Parameter
from shape_lsp.formats.python_operators.functions.pairing import Pairing, listed
from shape_lsp.formats.python_operators.functions.python_text import NOT_LITERAL, FileStyle, default_of, literal
from shape_lsp.formats.python_operators.functions.rewriting import aligned, meant_parameters, stray_parameter
from shape_lsp.rules.rule import WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import counted, quote
from shape_lsp.syntax.python import is_none
from shape_lsp.syntax.schema.nodes import Argument

_DTYPE_ALIASES = {
    **{"half": "float16", "float": "float32", "double": "float64", "cfloat": "complex64", "cdouble": "complex128"},
    **{"short": "int16", "int": "int32", "long": "int64"},
}


@rule("function-parameters", WARNING)
def unfit_parameters(pairing: Pairing) -> Reports:
    """A kernel, fake, `backward` or `setup_context` in Python cannot take the arguments that PyTorch passes. Those
    before the schema's `*` come by position, and the others by name. Registration compares nothing, so the call
    fails later: for a fake, only under `torch.compile`.

    Bad:
        torch.library.define("mylib::scale", "(Tensor x, float factor) -> Tensor")

        @torch.library.register_fake("mylib::scale")
        def _(x):
            return torch.empty_like(x)
    Good:
        torch.library.define("mylib::scale", "(Tensor x, float factor) -> Tensor")

        @torch.library.register_fake("mylib::scale")
        def _(x, factor):
            return torch.empty_like(x)
    """
    if report := _stray(pairing) or _missing(pairing) or _surplus(pairing):
        yield _with_fix(pairing, report, "Take the schema's parameters", safe=False)


def _with_fix(pairing: Pairing, report: Report, title: str, *, safe: bool) -> Report:
    edits = aligned(pairing)
    return report.fixed_by(title, *edits, safe=safe) if edits else report


def _stray(pairing: Pairing) -> Report | None:
    if not (stray := stray_parameter(pairing)):
        return None
    message = f"{pairing.subject} is passed no {quote(stray.name)}, only the operator's arguments. Remove it."
    return pairing.report(stray.node, message)


def _missing(pairing: Pairing) -> Report | None:
    function, positional = pairing.function, pairing.schema.positional
    keywords = {each.name for each in pairing.keywords}
    reachable = function.by_keyword(len(positional))
    # One that gets a value by position and another by name fails too.
    is_taken_twice = any(each.name in keywords for each in function.positional[: len(positional)])
    is_short = len(function.positional) < len(positional) and not function.node.args.vararg
    unreachable = [] if function.node.args.kwarg else [each for each in pairing.keywords if each.name not in reachable]
    if not (is_short or unreachable or (is_taken_twice and not function.node.args.posonlyargs)):
        return None
    meant = meant_parameters(pairing)
    wanted = [] if function.node.args.vararg else positional
    if absent := [each for each in wanted + unreachable if each not in meant]:
        names, them = listed(each.name for each in absent), "it" if len(absent) == 1 else "them"
        is_optional = all(each in pairing.droppable for each in absent)
        when = f"a call that sets {them} fails" if is_optional else "every call fails"
        return pairing.report(function.head, f"{pairing.subject} lacks {names}, so {when}. Add {them}.")
    for argument in wanted:
        if (parameter := meant[argument]) in function.keyword_only:
            message = f"{pairing.subject} is passed {quote(parameter.name)} by position. Move it before the `*`."
            return pairing.report(parameter.node, message)
    for argument in pairing.keywords:
        if argument in meant and argument.name not in reachable:
            parameter, name = meant[argument], quote(argument.name or "")
            advice = "Move it behind the others." if parameter.name == argument.name else f"Call this one {name}."
            return pairing.report(parameter.node, f"{pairing.subject} is passed {name} by name. {advice}")
    return None


def _surplus(pairing: Pairing) -> Report | None:
    function = pairing.function
    passed = {parameter.name for _, parameter in pairing.bound}
    required = [each for each in function.positional + function.keyword_only if not each.default]
    if not (unfilled := [each for each in required if each.name not in passed]):
        return None
    meant = {each.name for each in meant_parameters(pairing).values()}
    surplus = [each for each in required if each.name not in meant]
    if not surplus:
        message = f"{pairing.subject} is passed {counted(len(pairing.schema.positional), 'argument')} by position"
        return pairing.report(unfilled[0].node, f"{message}, which leaves none for {quote(unfilled[0].name)}.")
    names, them = listed(each.name for each in surplus), "it" if len(surplus) == 1 else "them"
    message = f"{pairing.subject} requires {names}, which the schema lacks, so every call fails."
    return pairing.report(surplus[0].node, f"{message} Remove {them}, or add {them} to the schema.")


@rule("kernel-parameter-order", WARNING)
def misplaced_parameter(pairing: Pairing) -> Reports:
    """A parameter's name is free, so only one with the name of another argument is misplaced, and only if it is used."""
    function, positional = pairing.function, pairing.schema.positional
    places = {each.name: index for index, each in enumerate(positional)}
    own = {each.name for each in function.positional}
    for index, parameter in enumerate(function.positional):
        if places.get(parameter.name, index) == index or not function.reads(parameter.name):
            continue
        if index >= len(positional):
            given = "no argument"
        elif positional[index].name in own or parameter.name not in ("self", "input", "other"):
            given = f"the argument {quote(positional[index].name or '')}"
        else:
            continue
        message = (
            f"{pairing.subject} gets {given} as {quote(parameter.name)}. Put the parameters in the schema's order."
        )
        yield _with_fix(pairing, pairing.report(parameter.node, message), "Take the schema's order", safe=False)
        return


@rule("function-default", WARNING)
def missing_default(pairing: Pairing) -> Reports:
    """A kernel or fake in Python does not repeat a default of its schema. The dispatcher leaves out an argument that
    equals its default, even if the caller wrote it. The function then fails, or works with a default of its own.

    Bad:
        torch.library.define("mylib::scale", "(Tensor x, float factor=2.0) -> Tensor")

        @torch.library.register_fake("mylib::scale")
        def _(x, factor):
            return torch.empty_like(x)
    Good:
        torch.library.define("mylib::scale", "(Tensor x, float factor=2.0) -> Tensor")

        @torch.library.register_fake("mylib::scale")
        def _(x, factor=2.0):
            return torch.empty_like(x)
    """
    lacking = [pair for pair in pairing.bound if pair[0] in pairing.droppable and not pair[1].default]
    if not lacking:
        return
    style = FileStyle(pairing.function.document.text)
    wanted = listed(f"{own.name}={style.default(argument) or argument.default}" for argument, own in lacking)
    message = (
        f"{pairing.subject} fails when an argument equals its default, since PyTorch then omits it. Write {wanted}."
    )
    report = pairing.report(lacking[0][1].node, message)
    # Only calls that failed before can notice a new default, unless the fix also moves a parameter.
    is_safe = meant_parameters(pairing) == dict(pairing.bound)
    yield _with_fix(pairing, report, "Repeat the schema's defaults", safe=is_safe)


@rule("function-default", WARNING)
def other_default(pairing: Pairing) -> Reports:
    function = pairing.function
    for argument, parameter in pairing.bound:
        if not (argument in pairing.droppable and parameter.default and function.reads(parameter.name)):
            continue
        if _differs(function, argument, parameter) and not _stands_for_unset(function, argument, parameter):
            written = FileStyle(function.document.text).default(argument)
            message = (
                f"{pairing.subject} uses this default whenever the operator is called with the schema's. "
                f"Write {quote(written or argument.default or '')}."
            )
            report = pairing.report(parameter.default, message)
            yield report if pairing.is_shared else report.replaced_by(written, safe=False)


def _differs(function: Implementation, argument: Argument, parameter: Parameter) -> bool:
    assert parameter.default
    wanted, own = default_of(argument), literal(parameter.default)
    if argument.type.base == "ScalarType" and (argument.default or "").isidentifier():
        module, _, name = (function.qualified_name(parameter.default) or "").partition(".")
        if module == "torch" and name.isidentifier():
            return _DTYPE_ALIASES.get(name, name) != _DTYPE_ALIASES.get(argument.default or "", argument.default)
        return own is None and wanted is not None
    if isinstance(wanted, list) and isinstance(own, int):
        return any(each != own for each in wanted)
    return NOT_LITERAL not in (wanted, own) and wanted != own


def _stands_for_unset(function: Implementation, argument: Argument, parameter: Parameter) -> bool:
    """Whether the default is `None`, and the body tests for that. It may well fill in the schema's value then."""
    if not is_none(parameter.default):
        return False
    tested: list[ast.expr] = []
    for node in function.nodes:
        match node:
            case ast.Compare(left, [ast.Is() | ast.IsNot()]):
                tested.append(left)
            case ast.BoolOp(ast.Or(), [first, *_]):
                tested.append(first)
            case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test) if not default_of(argument):
                tested.append(test)
    return any(isinstance(each, ast.Name) and each.id == parameter.name for each in tested)
