"""The rules for the head of a block, and for what may stand in which kind of block."""

from __future__ import annotations

import re
from collections.abc import Collection

from shape_lsp.formats.cpp_operators.arguments import is_literal
from shape_lsp.formats.cpp_operators.blocks import Block, Kind
from shape_lsp.formats.cpp_operators.file import CppFile
from shape_lsp.formats.custom_registrations.renamed_backends import KNOWN_BACKENDS, renamed_backend, unless_renamed
from shape_lsp.model.custom_operators import is_known
from shape_lsp.model.release import RELEASE_NAMES, Release, builtin_release
from shape_lsp.rules.engine import Checks, FirstOf
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.cpp.expansion import PlacedToken, extent, looks_like_macro
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import closest, is_typo_of

_MEANT_KEYS = {"GPU": "CUDA", "ROCM": "CUDA", "CatchAll": "CompositeImplicitAutograd"}


def unknown_word(
    file: CppFile, token: PlacedToken, message: str, known: Collection[str], meant: str | None = None
) -> Report:
    """For a name that is not in an enum. A fix is safe if only the case is wrong."""
    meant = meant or closest(token.text, known)
    report = Report(file.at(token.span), message + (f" Did you mean {quote(meant)}?" if meant else ""))
    return report.replaced_by(meant if token.is_written else None, safe=(meant or "").lower() == token.text.lower())


def is_of_other_release(token: PlacedToken, field: str) -> bool:
    """Whether an `#if` may keep a word for the releases that have it."""
    return bool(token.branches) and any(token.text in getattr(builtin_release(each), field) for each in RELEASE_NAMES)


def _may_be_macro(key: str, known: Collection[str]) -> bool:
    """A compiler flag may give the key. Capitals that are nearly a key are a typo instead."""
    if not (looks_like_macro(key) or key == "KEY") or key in _MEANT_KEYS:
        return False
    return not any(is_typo_of(key, each, of_any_kind=True) for each in known)


def unknown_key(file: CppFile, token: PlacedToken, release: Release, is_stable: bool) -> Reports:
    key = token.text
    known = release.string_dispatch_keys if is_stable else release.cpp_dispatch_keys
    if key in known or not known or _may_be_macro(key, known):
        return
    if key not in release.cpp_dispatch_keys and is_of_other_release(token, "cpp_dispatch_keys"):
        return
    bare = key.removeprefix("k")
    meant = bare if bare in known else _MEANT_KEYS.get(key)
    backend = renamed_backend(key, known) if is_stable and not meant and key not in release.cpp_dispatch_keys else None
    if backend in KNOWN_BACKENDS:
        return
    message = f"{release.title} has no dispatch key {quote(key)}."
    if key in release.cpp_dispatch_keys:
        message = f"The stable ABI does not know the dispatch key {quote(key)}, and crashes when it is loaded."
    yield unless_renamed(unknown_word(file, token, message, known, meant), backend)


@rule("invalid-registration", ERROR)
def malformed_head(file: CppFile, block: Block, release: Release) -> Reports:
    wanted = "namespace, key, m" if block.kind is Kind.IMPL else "namespace, m"
    is_macro = any(not each.is_known for argument in block.arguments for each in argument)
    if block.has_head and not is_macro and len(block.arguments) != wanted.count(",") + 1:
        yield Report(file.at(block.opener.span), f"This macro is written `{block.opener.text}({wanted})`.")


@rule("invalid-namespace", ERROR)
def invalid_namespace(file: CppFile, block: Block, release: Release) -> Reports:
    """The namespace of a library is one bare identifier, and `_` is only for fallbacks. A name in the library may
    repeat that namespace, but not give another. `TORCH_SELECTIVE_SCHEMA` and `TORCH_SELECTIVE_NAME` need it; as they
    compile without it under `NDEBUG`, that is a warning.

    Bad:
        TORCH_LIBRARY(mylib, m) { m.def("my_lib::halve(Tensor x) -> Tensor"); }
    Good:
        TORCH_LIBRARY(mylib, m) { m.def("mylib::halve(Tensor x) -> Tensor"); }
    """
    tokens = block.arguments[0] if block.has_head and block.arguments else []
    if not tokens:
        return
    place, text = file.at(extent(tokens)), "".join(each.text for each in tokens)
    if len(tokens) == 1 and is_literal(tokens[0]):
        is_bare = place.span.of(file.document.text) == text and text[1:-1].isidentifier()
        report = Report(place, "The namespace of a block is a bare name. Remove the quotes.")
        yield report.replaced_by(text[1:-1] if is_bare else None, safe=True)
    elif re.fullmatch(r"\w+(?:(?:::|[.-])\w+)+", text):
        name = re.sub(r"\W+", "_", text)
        yield Report(place, f"A namespace of operators is one identifier. Write one such as {quote(name)}.")
    elif text == "_" and block.kind in (Kind.LIBRARY, Kind.FRAGMENT):
        yield Report(place, "`_` stands for every namespace, which only an `_IMPL` block can serve. Name one.")


@rule("unknown-dispatch-key", ERROR)
def unknown_block_key(file: CppFile, block: Block, release: Release) -> Reports:
    if not (block.has_head and block.kind is Kind.IMPL and len(block.arguments) == 3 and block.arguments[1]):
        return
    tokens = block.arguments[1]
    if block.key:
        yield from unknown_key(file, tokens[0], release, block.is_stable)
    elif match := re.fullmatch(r'"(\w+)"|(?:\w*::)+k?(\w+)', text := "".join(each.text for each in tokens)):
        key, place = match[1] or match[2], file.at(extent(tokens))
        report = Report(place, f"The key of a block is a bare name. Write {quote(key)}.")
        is_plain = key in release.cpp_dispatch_keys and place.span.of(file.document.text) == text
        yield report.replaced_by(key if is_plain else None, safe=True)


@rule("wrong-block", ERROR)
def wrong_block(file: CppFile, block: Block, release: Release) -> Reports:
    """A registration stands in a kind of library that does not take it. An `_IMPL` block defines no operator or class,
    and takes no kernel for another key than its own. A fallback belongs in `TORCH_LIBRARY_IMPL(_, key, m)`.

    Bad:
        TORCH_LIBRARY_IMPL(mylib, CPU, m) { m.def("halve(Tensor x) -> Tensor"); }
    Good:
        TORCH_LIBRARY_FRAGMENT(mylib, m) { m.def("halve(Tensor x) -> Tensor"); }
    """
    related = ((file.at(block.opener.span), "The block."),)
    prefix = "STABLE_" * block.is_stable
    for call in block.calls:
        method, message = call.method.text, None
        if method in ("def", "class_") and block.kind is Kind.IMPL:
            message = f"An `_IMPL` block only takes kernels. Move this to a `{prefix}TORCH_LIBRARY_FRAGMENT` block."
        elif method == "fallback" and block.kind is not Kind.UNKNOWN and not _takes_fallbacks(block):
            message = "A fallback serves every namespace. Move it to a `TORCH_LIBRARY_IMPL(_, key, m)` block."
        if message and not (block.has_choice and call.guard):
            yield Report(file.at(call.method.span), message, related)


def _takes_fallbacks(block: Block) -> bool:
    return block.kind is Kind.IMPL and (block.namespace == "_" or not is_known(block.namespace))


BLOCK: Checks[[CppFile, Block, Release]] = Checks(
    FirstOf(malformed_head, invalid_namespace), unknown_block_key, wrong_block
)
