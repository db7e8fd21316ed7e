"""The run-time parser's verdict on the schema of a custom operator.

The rules share their names with those for native_functions.yaml, where most of them are documented.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeVar

from shape_lsp.formats.native_functions.rules.defaults import suitable_values, suits
from shape_lsp.formats.native_functions.rules.legacy_types import replacement_default, replacement_type
from shape_lsp.formats.native_functions.rules.types import other_releases
from shape_lsp.model.custom_operators import CustomDeclaration
from shape_lsp.model.release import Release
from shape_lsp.rules.engine import Checks
from shape_lsp.rules.rule import ERROR, WARNING, Check, Report, Reports, rule
from shape_lsp.syntax.problem import Fault, Problem, quote
from shape_lsp.syntax.schema.jit import parse_jit_schema
from shape_lsp.syntax.schema.jit_defaults import DTYPES, NAMED_INTEGERS
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.syntax.spelling import advise, closest
from shape_lsp.text import Location, Span

#: The dispatcher marks the arguments that it looks at in the bits of one word.
_MAX_ARGUMENTS = 64
Item = TypeVar("Item")


def _report(
    declaration: CustomDeclaration, span: Span, message: str, text: str | None = None, *, safe: bool = False
) -> Report:
    """With the fix that puts `text` in the span, where the literal allows that."""
    return _with_fix(Report(declaration.locate(span), message), declaration, span, text, safe=safe)


def _with_fix(report: Report, declaration: CustomDeclaration, span: Span, text: str | None, *, safe: bool) -> Report:
    edits = declaration.string.edits(span, text) if declaration.string and text is not None else []
    fix = report.replaced_by(text, safe=safe).fix
    if not edits or not fix:
        return report
    document = declaration.location.document
    return report.fixed_by(fix.title, *((Location(document, each.span), each[1]) for each in edits), safe=safe)


def _is_valid_with(schema: Schema, span: Span, text: str) -> bool:
    """Whether a replacement leaves no problem in its place. Only the argument or return around it is parsed again."""
    items = schema.arguments + schema.returns
    item = items[bisect_right(items, span.start, key=lambda each: each.start) - 1]
    before, after = ("f(", ") -> ()") if span.start < schema.returns_span.start else ("f() -> (", ")")
    before += schema.text[item.start : span.start]
    changed = parse_jit_schema(before + text + schema.text[span.end : item.span.end] + after)
    start, end = len(before), len(before) + len(text)
    return changed.is_complete and not any(
        each.span.start <= end and each.span.end >= start for each in changed.problems
    )


def _problems(declaration: CustomDeclaration, fault: Fault) -> list[Problem]:
    return [each for each in declaration.schema.problems if each.fault is fault]


def _as_parsed(fault: Fault, declaration: CustomDeclaration, release: Release) -> Reports:
    for problem in _problems(declaration, fault):
        if problem.span.of(declaration.schema.text) == ".default":
            problem = problem._replace(replacement="")
        yield _report(declaration, problem.span, problem.message, problem.replacement, safe=not problem.is_guess)


def _unknown_types(declaration: CustomDeclaration, release: Release) -> Iterator[tuple[str, Span, str | None]]:
    """Each name that is no type, with its span and its spelling in a schema if it has one."""
    schema, known = declaration.schema, release.runtime_types
    if declaration.string is None or not known:
        return
    has_variables = declaration.allows_type_variables or schema.text.startswith(("aten::", "prim::"))
    for name, span in schema.named_types:
        if name in known or (has_variables and name.isidentifier() and name[0].islower()):
            continue
        replacement = replacement_type(name, known)
        # Python may register any class as an opaque type, under its dotted name.
        if replacement or not re.fullmatch(r"\w+(\.\w+)+", name):
            yield name, span, replacement


def _unknown_spans(declaration: CustomDeclaration, release: Release) -> set[Span]:
    return {span for _, span, _ in _unknown_types(declaration, release)}


def _is_variable(name: str, release: Release) -> bool:
    return name.isidentifier() and name[0].islower() and not release.refuses_type_variables


@rule("legacy-type", ERROR)
def legacy_type(declaration: CustomDeclaration, release: Release) -> Reports:
    schema = declaration.schema
    for name, span, replacement in _unknown_types(declaration, release):
        if not replacement:
            continue
        is_reference = replacement == "Tensor(a!)"
        if is_reference and span.start < schema.returns_span.start:
            replacement = "Tensor!"  # Two arguments with one letter would share memory.
        if schema.text.startswith("[", span.end):
            replacement = replacement.removesuffix("[]")
        # `Tensor &self` has its only space inside the span.
        text = replacement + " " * schema.text[span.end : span.end + 1].isidentifier()
        is_usable = (
            (replacement != "()" or span == schema.returns_span)
            and set(re.findall(r"[A-Z]\w+", replacement)) <= release.runtime_types
            and "=" not in replacement
            and _is_valid_with(schema, span, text)
        )
        advice = f"Write `{replacement}`." if is_usable else "Use one, or remove this."
        message = f"{quote(name)} is not a schema type. {advice}"
        report = _report(declaration, span, message, text if is_usable else None, safe=not is_reference)
        yield report._replace(accepted=_is_variable(name, release))


@rule("unknown-type", ERROR)
def unknown_type(declaration: CustomDeclaration, release: Release) -> Reports:
    schema, known = declaration.schema, release.runtime_types
    for name, span, replacement in _unknown_types(declaration, release):
        if replacement:
            continue
        elsewhere = other_releases(name, "runtime_types", release)
        meant = None if elsewhere else closest(name, known)
        message = f"{release.title} has no type {quote(name)}. {elsewhere or advise(name, known)}"
        is_certain = meant is not None and meant.lower() == name.lower() and _is_valid_with(schema, span, meant)
        yield _report(declaration, span, message, meant, safe=is_certain)._replace(accepted=_is_variable(name, release))
    reported = _unknown_spans(declaration, release)
    for problem in _problems(declaration, Fault.TYPE):
        if problem.span not in reported:
            yield _report(declaration, problem.span, problem.message)


def _refused_defaults(declaration: CustomDeclaration) -> Iterator[tuple[Argument, Problem | None, str | None]]:
    """Each default that is refused, or may be so once its type is fixed, with its spelling in a schema."""
    schema = declaration.schema
    if not schema.problems:
        return
    problems = {each.span: each for each in _problems(declaration, Fault.DEFAULT)}
    for argument in schema.arguments:
        if argument.default:
            replacement = replacement_default(argument) or _plain_dtype(argument)
            problem = problems.get(argument.default_span)
            if problem or (replacement and not argument.type.base.isidentifier()):
                yield argument, problem, replacement


def _plain_dtype(argument: Argument) -> str | None:
    """`float32` for `torch.float32` or `at::kFloat32`."""
    match = re.fullmatch(r"(?:torch\.|(?:\w+::)+k?)(\w+)", argument.default or "")
    word = match[1].lower() if match and argument.type.base == "ScalarType" else None
    return word if word in DTYPES or word in ("float", "long") else None


@rule("legacy-default", ERROR)
def legacy_default(declaration: CustomDeclaration, release: Release) -> Reports:
    for argument, _, replacement in _refused_defaults(declaration):
        if not replacement:
            continue
        type_, span = argument.type, argument.default_span
        # A type that is itself spelt as in C++ does not tell yet what suits it.
        is_known = type_.base in release.runtime_types
        is_suitable = not is_known or (
            suits(replacement, type_) and _is_valid_with(declaration.schema, span, replacement)
        )
        advice = f"Write {quote(replacement)}." if is_suitable else f"Write a value of the type {quote(type_.text)}."
        if replacement == "None" and not is_suitable:
            advice = f"Write a value, or make the type {quote(type_.text + '?')} and write `None`."
        # For an optional string, `none` may lack its quotes or its capital.
        is_certain = is_known and (type_.text, argument.default) != ("str?", "none")
        message = f"{quote(argument.default or '')} is not a schema default. {advice}"
        yield _report(declaration, span, message, replacement if is_suitable else None, safe=is_certain)


@rule("invalid-default", ERROR)
def invalid_default(declaration: CustomDeclaration, release: Release) -> Reports:
    unknown = _unknown_spans(declaration, release)
    for argument, problem, replacement in _refused_defaults(declaration):
        if problem and not replacement and argument.base_span not in unknown:
            yield _with_default_fix(declaration, argument, problem.message)
    for argument in declaration.schema.arguments if declaration.is_readable and not release.dtype_defaults else ():
        if any(each.strip() in DTYPES for each in (argument.default or "").strip("[]").split(",")):
            message = f"{release.title} knows only the dtypes `float`, `complex` and `long` as defaults. Use `ScalarType?` and `None`."
            yield _report(declaration, argument.default_span, message)


def _with_default_fix(declaration: CustomDeclaration, argument: Argument, message: str) -> Report:
    default, span, type_ = argument.default or "", argument.default_span, argument.type
    if default == "None":
        report, end = _report(declaration, span, message), argument.type_span.end
        return _with_fix(report, declaration, Span(end, end), "?", safe=False)
    if type_.text in ("str", "str?") and default.isidentifier() and default.isascii():
        message = f"A string needs quotes. Write {quote(repr(default))}."
        return _report(declaration, span, message, repr(default), safe=type_.text == "str")
    guesses = [f"[{default.strip('()[],')}]"] if type_.text.endswith("]") else []
    if default.isidentifier():
        guesses += filter(None, [closest(default, (*NAMED_INTEGERS, *DTYPES, "True", "False", "None"))])
    usable = (each for each in guesses if suits(each, type_) and _is_valid_with(declaration.schema, span, each))
    return _report(declaration, span, message, next(usable, None))


@rule("required-after-default", ERROR)
def required_after_default(declaration: CustomDeclaration, release: Release) -> Reports:
    """A positional argument without a default follows one that has a default. PyTorch refuses that at load time.
    In native_functions.yaml it is a warning, because the generator lets it through.

    Bad:
        TORCH_LIBRARY(mylib, m) { m.def("trim(Tensor x, int dim=0, int count) -> Tensor"); }
    Good:
        TORCH_LIBRARY(mylib, m) { m.def("trim(Tensor x, int count, int dim=0) -> Tensor"); }
    """
    for problem in _problems(declaration, Fault.ORDER):
        argument = next(each for each in declaration.schema.positional if each.span == problem.span)
        # `IntArrayRef` may stand there once it is `int[]`.
        if argument.base_span not in _unknown_spans(declaration, release):
            yield _report(declaration, argument.name_span, problem.message)


def surplus_arguments(arguments: Sequence[Item]) -> Iterator[tuple[Item, str]]:
    """If the dispatcher cannot take so many: the first beyond its limit, and the message."""
    if (count := len(arguments)) > _MAX_ARGUMENTS:
        limit = f"An operator takes at most {_MAX_ARGUMENTS} arguments"
        yield arguments[_MAX_ARGUMENTS], f"{limit}, and this one has {count}. Pass some as a list."


@rule("schema-syntax", ERROR)
def too_many_arguments(declaration: CustomDeclaration, release: Release) -> Reports:
    arguments = declaration.schema.arguments
    for first, message in surplus_arguments(arguments):
        yield _report(declaration, first.span, message)


@rule("default-type-mismatch", WARNING)
def default_type_mismatch(declaration: CustomDeclaration, release: Release) -> Reports:
    for argument in declaration.schema.arguments if declaration.is_readable and declaration.string else ():
        default, type_ = argument.default, argument.type
        if default == "None" and "?" not in type_.suffixes:
            # For a tensor or a generator, `None` arrives as an undefined one.
            if type_.base not in ("Tensor", "Generator", "Quantizer") and "(" not in type_.base:
                message = f"Only an optional argument can default to `None`. Write {quote(type_.text + '?')}."
                yield _with_default_fix(declaration, argument, message)
        elif default and default != "None" and _is_of_another_kind(default, type_.base) and "[" not in type_.text:
            message = f"{quote(default)} does not suit {quote(type_.text)}, which takes {suitable_values(type_)}."
            yield _report(declaration, argument.default_span, message)


def _is_of_another_kind(default: str, base: str) -> bool:
    """Narrower than in the YAML, where the default becomes C++: here `float x=1` and `ScalarType t=6` work."""
    is_string = default[0] in "'\""
    if base in ("int", "SymInt"):
        return is_string or "." in default or default in ("True", "False")
    if base == "bool":
        return default not in ("True", "False")
    return base == "Tensor" or (not is_string if base == "str" else is_string and base in ("float", "Scalar"))


@rule("duplicate-argument", WARNING)
def duplicate_argument(declaration: CustomDeclaration, release: Release) -> Reports:
    seen: dict[str | None, Argument] = {}
    for argument in declaration.schema.arguments:
        first = seen.setdefault(argument.name, argument)
        if first is not argument and argument.name:
            message = f"Another argument is already named {quote(argument.name)}. Rename one."
            related = ((declaration.locate(first.name_span), "The first."),)
            yield Report(declaration.locate(argument.name_span), message, related)


@rule("unbound-return-alias", ERROR)
def unbound_return_alias(declaration: CustomDeclaration, release: Release) -> Reports:
    schema = declaration.schema
    annotated = [(each, set(each.annotation.aliases)) for each in schema.returns if each.annotation]
    if not annotated or not declaration.is_readable:
        return
    # The text is searched because an argument keeps only the outermost of several annotations.
    bound = {"*", *(word for each in schema.arguments for word in re.findall(r"\w+", each.type_span.of(schema.text)))}
    for result, aliases in annotated:
        if aliases and not aliases & bound:
            message = f"No argument is in the alias set `{min(aliases)}`. Annotate the one that this is a view of, or return {quote(result.type.text)}."
            yield _report(declaration, result.type_span, message, result.type.text)._replace(accepted=True)


SCHEMA: Checks[[CustomDeclaration, Release]] = Checks(
    Check(partial(_as_parsed, Fault.LIMIT), "limit-exceeded", ERROR),
    Check(partial(_as_parsed, Fault.SYNTAX), "schema-syntax", ERROR),
    Check(partial(_as_parsed, Fault.NAME), "invalid-operator-name", ERROR),
    Check(partial(_as_parsed, Fault.KEYWORD), "reserved-argument-name", ERROR),
    Check(partial(_as_parsed, Fault.ANNOTATION), "invalid-annotation", ERROR),
    legacy_type,
    unknown_type,
    legacy_default,
    invalid_default,
    required_after_default,
    too_many_arguments,
    default_type_mismatch,
    duplicate_argument,
    unbound_return_alias,
)
