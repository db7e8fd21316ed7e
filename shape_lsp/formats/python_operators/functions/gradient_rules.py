"""The rules for the two functions of `register_autograd`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from shape_lsp.formats.python_operators.functions.body_rules import forgotten_return
from shape_lsp.formats.python_operators.functions.implementation import Implementation
from shape_lsp.formats.python_operators.functions.pairing import Pairing, listed
from shape_lsp.formats.python_operators.functions.values import Kind, Value, words
from shape_lsp.rules.rule import WARNING, Reports, rule
from shape_lsp.syntax.problem import counted, quote

#: What every `ctx` has.
_OWN_ATTRIBUTES = words(
    """saved_tensors saved_variables needs_input_grad next_functions metadata name requires_grad to_save dirty_tensors
    non_differentiable materialize_grads saved_for_forward register_hook register_prehook maybe_clear_saved_tensors
    save_for_backward save_for_forward mark_dirty mark_non_differentiable set_materialize_grads"""
)


def is_setup_context(function: Implementation | None) -> bool:
    return function is not None and {"inputs", "output"} <= function.by_keyword(0).keys()


@rule("function-parameters", WARNING)
def backward_parameters(pairing: Pairing) -> Reports:
    function, results = pairing.function, len(pairing.schema.returns)
    if is_setup_context(function):
        message = f"{pairing.subject} has the parameters of a `setup_context`. Give the `backward` first."
        yield pairing.report(function.head, message)
        return
    surplus = [each for each in function.positional[1 + results :] + function.keyword_only if not each.default]
    passed = f"{pairing.subject} is passed `ctx` and {counted(results, 'gradient')}, one for each result"
    if surplus:
        yield pairing.report(surplus[0].node, f"{passed}. Remove {listed(each.name for each in surplus)}.")
    elif len(function.positional) <= results and not function.node.args.vararg:
        yield pairing.report(function.head, f"{passed}. Give it {1 + results} parameters.")


@rule("function-parameters", WARNING)
def setup_parameters(pairing: Pairing) -> Reports:
    function = pairing.function
    wanted = ["ctx", "inputs", *["keyword_only_inputs"] * bool(pairing.schema.keyword_only), "output"]
    named = function.by_keyword(0)
    missing = [] if function.node.args.kwarg else [each for each in wanted if each not in named]
    own = function.positional + function.keyword_only
    surplus = [each for each in own if not each.default and not (each.name in wanted and each.name in named)]
    if not (missing or surplus) or is_setup_context(pairing.partner):
        return
    passed = f"{pairing.subject} is passed {listed(wanted)}, by name."
    if len(missing) == len(surplus) == 1 and missing[0] != surplus[0].name:
        report = pairing.report(surplus[0].node, f"{passed} Call this one {quote(missing[0])}.")
        places = [report.place, *map(function.locate, function.names.get(surplus[0].name, ()))]
        edits = [(each, missing[0]) for each in places]
        yield report if missing[0] in function.names else report.fixed_by("Rename it", *edits, safe=False)
    else:
        advice = f"It lacks {listed(missing)}." if missing else f"Remove {listed(each.name for each in surplus)}."
        yield pairing.report(function.head if missing else surplus[0].node, f"{passed} {advice}")


@rule("function-result", WARNING)
def unfit_gradients(pairing: Pairing) -> Reports:
    arguments = pairing.schema.positional
    wanted = (
        f"{counted(len(arguments), 'gradient')}, one for each of {listed(each.name for each in arguments)}"
        if arguments
        else ""
    )
    for node, value in pairing.body.returns if arguments else ():
        gradients = value.items if value.kind is Kind.TUPLE else (value,)
        if gradients is None or value.kind is Kind.UNKNOWN:
            continue
        if _is_miscounted(pairing, gradients):
            what = "a list, which counts as one" if value.kind is Kind.LIST else counted(len(gradients), "value")
            yield pairing.report(node, f"{pairing.subject} returns {what}. Return a tuple of {wanted}.")
            return
        parts = node.elts if isinstance(node, ast.Tuple) else [node] * len(gradients)
        for argument, gradient, part in zip(arguments, gradients, parts, strict=False):
            if gradient.kind is Kind.TENSOR and argument.type.base not in ("Tensor", "Any"):
                message = f"{pairing.subject} returns a gradient for {quote(argument.name or '')}, which is no tensor."
                yield pairing.report(part, f"{message} Return `None` in its place.")
                return
    if arguments and (end := forgotten_return(pairing)):
        yield pairing.report(end, f"{pairing.subject} ends without a `return`. Return {wanted}.")


def _is_miscounted(pairing: Pairing, gradients: tuple[Value, ...]) -> bool:
    schema = pairing.schema
    # With a list of tensors in the schema, the gradients must have the very structure of the inputs.
    has_list = any(
        each.type.base == "Tensor" and each.type.text.endswith("]") for each in schema.arguments + schema.returns
    )
    surplus = gradients[len(schema.positional) :]
    if has_list or pairing.refuses_surplus_gradients:
        return len(gradients) != len(schema.positional)
    return len(gradients) < len(schema.positional) or any(
        each.kind not in (Kind.NONE, Kind.UNKNOWN) for each in surplus
    )


@rule("autograd-context", WARNING)
def unpacked_inputs(pairing: Pairing) -> Reports:
    """A `setup_context` does not unpack as many inputs or outputs as the operator has, or a `backward` takes something
    from `ctx` that was not put there. `inputs` holds every positional argument, with its default filled in.

    Bad:
        torch.library.define("mylib::scale", "(Tensor x, float factor=2.0) -> Tensor")

        def setup_context(ctx, inputs, output):
            (x,) = inputs

        torch.library.register_autograd("mylib::scale", lambda ctx, grad: (grad, None), setup_context=setup_context)
    Good:
        torch.library.define("mylib::scale", "(Tensor x, float factor=2.0) -> Tensor")

        def setup_context(ctx, inputs, output):
            x, factor = inputs

        torch.library.register_autograd("mylib::scale", lambda ctx, grad: (grad, None), setup_context=setup_context)
    """
    function, schema = pairing.function, pairing.schema
    if is_setup_context(pairing.partner) or function.assigns("inputs"):
        return
    names = [each.name for each in schema.positional]
    holds = f"`inputs` holds {counted(len(names), 'value')}" + (f": {listed(names)}." if names else ".")
    for node in _miscounts(function, "inputs", len(names)):
        yield pairing.report(node, f"{holds} {_advice(node, len(names))}")
        return
    for target in _unpackings(function, "inputs"):
        own = [each.id if isinstance(each, ast.Name) else "" for each in target.elts]
        if own != names and set(own) == set(names):
            yield pairing.report(target, f"{holds} Unpack them in that order.")
    if len(schema.returns) > 1 and not function.assigns("output"):
        for node in _miscounts(function, "output", len(schema.returns)):
            yield pairing.report(
                node, f"`output` holds {len(schema.returns)} results. {_advice(node, len(schema.returns))}"
            )
    keywords = [each.name for each in schema.keyword_only]
    for each in function.nodes if keywords else ():
        match each:
            case ast.Subscript(ast.Name("keyword_only_inputs"), ast.Constant(key), ast.Load()) if key not in keywords:
                yield pairing.report(each.slice, f"`keyword_only_inputs` holds only {listed(keywords)}.")


@rule("autograd-context", WARNING)
def unsaved(pairing: Pairing) -> Reports:
    function, setup = pairing.function, pairing.partner
    if not function.positional or not (pairing.is_alone or is_setup_context(setup)):
        return
    context = function.positional[0].name
    used, prepared = _attributes(function, context), _attributes(setup, "ctx") if setup else []
    if used is None or prepared is None:
        return
    known = _OWN_ATTRIBUTES | {each.attr for each in prepared + used if not isinstance(each.ctx, ast.Load)}
    source = "`setup_context`" if setup else "a `setup_context`, which is not registered,"
    count = _saved_count(setup) if setup else 0
    for node in _miscounts(function, f"{context}.saved_tensors", count) if count is not None else ():
        if setup:
            message = f"`setup_context` saves {counted(count or 0, 'tensor')}. Save and take the same ones."
        else:
            message = "No tensor is saved. Give `register_autograd` a `setup_context` that saves them."
        report = pairing.report(node, message)
        yield (
            report._replace(
                related=(*report.related, *((setup.locate(each), "They are saved here.") for each in _saves(setup)))
            )
            if setup
            else report
        )
        return
    for each in used:
        if each.attr not in known and not each.attr.startswith("_"):
            yield pairing.report(each, f"Nothing sets {quote(f'{context}.{each.attr}')}. Only {source} can.")
            return


def _attributes(function: Implementation, name: str) -> list[ast.Attribute] | None:
    """Each `name.something`. None if the object is used in another way too, and so may be given anything."""
    uses = {*function.names.get(name, ())}
    found = [each for each in function.nodes if isinstance(each, ast.Attribute) and each.value in uses]
    return found if len(found) == len(uses) and all(each.attr != "__dict__" for each in found) else None


def _saves(setup: Implementation) -> list[ast.Call]:
    calls = (each for each in setup.nodes if isinstance(each, ast.Call))
    return [each for each in calls if _dotted(each.func) == "ctx.save_for_backward"]


def _saved_count(setup: Implementation) -> int | None:
    """None unless every path that saves tensors saves the same number."""
    saves = _saves(setup)
    counts = {len(each.args) for each in saves} or {0}
    is_open = any(isinstance(each, ast.Starred) for call in saves for each in call.args)
    return None if is_open or len(counts) > 1 else counts.pop()


def _dotted(node: ast.expr) -> str | None:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name(owner), name):
            return f"{owner}.{name}"
    return None


def _unpackings(function: Implementation, name: str) -> Iterator[ast.Tuple | ast.List]:
    """Only those that every run reaches, since a branch may depend on the length."""
    for statement in function.statements:
        if isinstance(statement, ast.Assign) and _dotted(statement.value) == name:
            yield from (each for each in statement.targets if isinstance(each, ast.Tuple | ast.List))


def _miscounts(function: Implementation, name: str, length: int) -> Iterator[ast.expr]:
    """The places that take a sequence to have another length."""
    for target in _unpackings(function, name):
        plain = sum(not isinstance(each, ast.Starred) for each in target.elts)
        if plain > length or plain == len(target.elts) != length:
            yield target
    for node in function.nodes if "len" not in function.names else ():
        match node:
            case ast.Subscript(owner, ast.Constant(int(index))) if _dotted(owner) == name and index >= length:
                yield node


def _advice(node: ast.expr, length: int) -> str:
    return "This index is past the end." if isinstance(node, ast.Subscript) else f"Unpack exactly {length}."
