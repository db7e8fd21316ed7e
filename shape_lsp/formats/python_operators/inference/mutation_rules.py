"""What PyTorch refuses as `mutates_args`."""

from __future__ import annotations

import ast
import re
from collections.abc import Collection, Iterable

from shape_lsp.formats.python_operators.inference.schemas import ALL_TENSORS, Prototype, names_in
from shape_lsp.formats.python_operators.registered import Argument, LibraryCall, PythonDeclaration
from shape_lsp.formats.python_operators.texts import known_text
from shape_lsp.formats.python_operators.values import Constant
from shape_lsp.model.custom_operators import UNKNOWN
from shape_lsp.rules.engine import Checks, FirstOf
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import span_of
from shape_lsp.syntax.spelling import closest
from shape_lsp.text import Location, Span


@rule("invalid-mutates-args", ERROR)
def not_tensor_parameters(prototype: Prototype, call: LibraryCall) -> Reports:
    """`mutates_args` is a collection of the names of the tensors that the function writes to, or `"unknown"` for all of
    them. With `schema=`, it names exactly the arguments that have a `!` there. `("out")` is a string, so write
    `("out",)`. `triton_op` does not take `"unknown"`.

    Bad:
        @torch.library.custom_op("mylib::clear", mutates_args=("out"))
        def clear(out: Tensor) -> None:
            out.zero_()
    Good:
        @torch.library.custom_op("mylib::clear", mutates_args=("out",))
        def clear(out: Tensor) -> None:
            out.zero_()
    """
    given, parameters = prototype.mutates_args, {each.name: each for each in prototype.parameters}
    if given is None or prototype.mutates_all:
        return
    variadic = {each.arg for each in (prototype.node.args.vararg, prototype.node.args.kwarg) if each}
    tensors = [name for name, each in parameters.items() if each.is_tensor]
    for name in sorted((prototype.mutated or set()) - variadic):
        place, is_literal = _place_of(name, given)
        if name not in parameters:
            unnamed = [each for each in tensors if each not in (prototype.mutated or ())]
            meant = closest(name, unnamed)
            advice = f"Did you mean {quote(meant)}?" if meant else _name_one_of(unnamed)
            report = Report(place, f"{quote(prototype.function.name)} has no parameter {quote(name)}. {advice}")
            yield report.replaced_by(meant if is_literal else None, safe=False)
        elif parameters[name].schema_type not in (None, UNKNOWN) and name not in tensors:
            yield Report(place, f"{quote(name)} is no tensor, so it cannot be mutated. Take it out of `mutates_args`.")


def _name_one_of(names: list[str]) -> str:
    return f"Name one of {_listed(names)}, or remove it." if names else "Remove it."


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(quote, names))


def _place_of(name: str, given: Argument) -> tuple[Location, bool]:
    """The name between its quotes, if it is written in the argument."""
    document = given.location.document
    for item in given.node.elts if isinstance(given.node, ast.Tuple | ast.List | ast.Set) else ():
        start, end = span_of(document, item)
        if isinstance(item, ast.Constant) and item.value == name and document.text[start + 1 : end - 1] == name:
            return Location(document, Span(start + 1, end - 1)), True
    return given.location, False


@rule("invalid-mutates-args", ERROR)
def not_a_collection(prototype: Prototype, call: LibraryCall) -> Reports:
    given, release = prototype.mutates_args, prototype.release
    if given is None:
        return
    names = {each.name for each in prototype.parameters}
    text = known_text(given.value)
    if text == ALL_TENSORS and not release.takes_unknown_mutation:
        yield Report(given.location, f'{release.title} does not know `"unknown"`. List the mutated parameters.')
    elif text == ALL_TENSORS:
        # `triton_op` hands its inferred schema to `custom_op`, which compares it with the letters of the word.
        if call.name == "triton_op":
            yield Report(given.location, '`triton_op` does not take `"unknown"`. List the mutated parameters.')
    elif isinstance(given.value, Constant) or (text is not None and not _is_read_as_names(prototype, names)):
        yield _needs_collection(given, names)


def _is_read_as_names(prototype: Prototype, names: set[str]) -> bool:
    """Where PyTorch has no check of its own, it takes a string's letters for names."""
    return prototype.mutated is not None and prototype.mutated <= names


def _needs_collection(given: Argument, names: Collection[str | None]) -> Report:
    text, (document, span) = known_text(given.value), given.location
    report = Report(given.location, "`mutates_args` is a collection of names. Write `()` if nothing is mutated.")
    if not text:
        is_empty = isinstance(given.node, ast.Constant) and not given.node.value
        return report.replaced_by("()" if is_empty else None, safe=False)
    wanted = quote(f'("{text}",)')
    report = report._replace(message=f"`mutates_args` is a collection of names, and this is a string. Write {wanted}.")
    if not isinstance(given.node, ast.Constant) or text not in names:
        return report
    has_parentheses = re.search(r"=\s*\(\s*\Z", document.text[max(span.start - 200, 0) : span.start])
    literal = span.of(document.text)
    edit = given.location, f"{literal}," if has_parentheses else f"({literal},)"
    return report.fixed_by("Make it a tuple", edit, safe=True)


@rule("invalid-mutates-args", ERROR)
def differs_from_schema(declaration: PythonDeclaration) -> Reports:
    given = declaration.call.arguments.get("mutates_args")
    if given is None or declaration.call.name != "custom_op" or not (declaration.string and declaration.is_readable):
        return
    arguments = declaration.schema.arguments
    marked = [each.name or "" for each in arguments if each.is_write]
    names = names_in(given.value)
    if not isinstance(given.value, Constant) and names in (None, set(marked)):
        return
    if len(marked) == 1 and known_text(given.value) == marked[0]:
        yield _needs_collection(given, marked)
        return
    wanted = repr(tuple(marked)).replace("'", '"')
    said = f"marks {_listed(marked)} with `!`" if marked else "marks no argument with `!`"
    message = f"The schema {said}, and `mutates_args` must name the same. Write {quote(wanted)}, or change the schema."
    related = ((declaration.call.arguments["schema"].location, "The schema."),)
    yield Report(given.location, message, related).replaced_by(wanted if given.node else None, safe=False)


MUTATION: Checks[[Prototype, LibraryCall]] = Checks(FirstOf(not_a_collection, not_tensor_parameters))
WITH_SCHEMA: Checks[[PythonDeclaration]] = Checks(differs_from_schema)
