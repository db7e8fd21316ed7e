"""Types that the generator does not know, or cannot turn into C++."""

from __future__ import annotations

import re

from shape_lsp.formats.native_functions.rules.edits import respelt
from shape_lsp.model.entry import Entry
from shape_lsp.model.release import RELEASE_NAMES, Release, builtin_release
from shape_lsp.rules.rule import ERROR, Breaks, Dialect, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema, Type
from shape_lsp.syntax.spelling import advise

_CUSTOM_CLASS = re.compile(r"__torch__\.torch\.classes\.[\w.]+", re.ASCII)


def other_releases(word: str, field: str, release: Release) -> str | None:
    """Says so if a word that this release lacks belongs to others."""
    names = [name for name in RELEASE_NAMES[1:] if word in getattr(builtin_release(name), field)]
    if not names or release.name in names:
        return None
    span = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
    return f"It belongs to PyTorch {span}; if this file does too, set `torch-version`."


def unknown_type_message(type_: Type, release: Release) -> str | None:
    if type_.base in release.types or _CUSTOM_CLASS.fullmatch(type_.base):
        return None
    advice = other_releases(type_.base, "types", release) or advise(
        type_.base, release.types - release.types_without_cpp
    )
    return f"{release.title} has no type {quote(type_.base)}. {advice}"


def missing_cpp_form(type_: Type, release: Release) -> str | None:
    if type_.base in release.types_without_cpp or type_.base not in release.types:
        return f"The generator has no C++ type for {quote(type_.base)}. Use another type."
    if type_.base == "bool" and type_.suffixes[:1] == ("[]",):
        return "A list of booleans becomes a `std::array`, so it needs a size. Write one, as in `bool[3]`."
    return None


@rule("unknown-type", ERROR, dialect=Dialect.BOTH, breaks=Breaks.SCHEMA)
def unknown_type(entry: Entry, argument: Argument) -> Reports:
    """A type is not one of this release's. The 2019 parser lets it through, so there it is a warning.

    Bad:
        - func: halve(Tenser self) -> Tensor
    Good:
        - func: halve(Tensor self) -> Tensor
    """
    if argument.type.base and (message := unknown_type_message(argument.type, entry.release)):
        yield respelt(
            Report(entry.in_schema(argument.base_span), message, accepted=entry.release.is_legacy),
            argument.type.base,
            entry.release.types - entry.release.types_without_cpp,
        )


@rule("type-without-cpp-form", ERROR, breaks=Breaks.SCHEMA)
def type_without_cpp_form(entry: Entry, argument: Argument) -> Reports:
    """A type parses, but the generator cannot write it in C++ or convert it between its C++ interfaces.

    Bad:
        - func: pick(Tensor self, bool[] mask) -> Tensor
    Good:
        - func: pick(Tensor self, bool[3] mask) -> Tensor
    """
    if message := missing_cpp_form(argument.type, entry.release):
        yield Report(entry.in_schema(argument.type_span), message)


@rule("type-without-cpp-form", ERROR, breaks=Breaks.SCHEMA)
def nested_symint(entry: Entry, argument: Argument) -> Reports:
    if argument.type.base == "SymInt" and not re.fullmatch(r"(\[\d*\])?\??", "".join(argument.type.suffixes)):
        message = f"The generator cannot convert {quote(argument.type.text)} to plain integers. Use `SymInt[]`, `SymInt[]?` or `int`."
        yield Report(entry.in_schema(argument.type_span), message)


@rule("type-without-cpp-form", ERROR, breaks=Breaks.SCHEMA)
def optional_written_tensor(entry: Entry, schema: Schema) -> Reports:
    if (
        "!)?" in schema.text
        and not entry.flag("use_const_ref_for_mutable_tensors")
        and not entry.flag("manual_kernel_registration")
    ):
        for argument in schema.arguments:
            if argument.is_write and argument.type.text == "Tensor?":
                message = "The generator cannot pass an optional tensor that is written to. Remove the `?`."
                yield Report(
                    entry.in_schema(argument.type_span),
                    message,
                    accepted=not entry.dispatch_keys and not entry.is_structured and entry.delegate is None,
                ).replaced_by(argument.type_span.of(schema.text).removesuffix("?"), safe=False)


@rule("unsupported-return-type", ERROR, breaks=Breaks.SCHEMA)
def unsupported_return_type(entry: Entry, argument: Argument) -> Reports:
    """A return cannot be a sized or optional list, or an optional Scalar.

    Bad:
        - func: extents(Tensor self) -> int[2]
    Good:
        - func: extents(Tensor self) -> int[]
    """
    if argument.annotation and argument.type.text != "Tensor?":
        return  # `Tensor(a)[]` is fine, and `invalid-annotation` reports the other forms.
    base, suffixes = argument.type.base, list(argument.type.suffixes)
    while suffixes[-1:] == ["[]"]:
        suffixes.pop()
    if base == "bool" and suffixes[:1] != ["?"]:
        suffixes = suffixes[1:]  # `bool[3]` is a value, like `int`.
    if base == "Tensor" and suffixes == ["?"] and entry.release.optional_tensor_returns:
        return
    if any(suffix != "?" for suffix in suffixes) or (suffixes and base in ("Tensor", "Scalar")):
        plain = base + "[]" * any(suffix != "?" for suffix in argument.type.suffixes)
        yield Report(
            entry.in_schema(argument.type_span),
            f"{quote(argument.type.text)} cannot be returned. Write {quote(plain)}.",
        ).replaced_by(plain, safe=False)
