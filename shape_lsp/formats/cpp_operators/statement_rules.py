"""The rules for one `def` or `impl`, apart from its schema and its kernel's signature."""

from __future__ import annotations

import re

from shape_lsp.formats.cpp_operators.arguments import is_literal
from shape_lsp.formats.cpp_operators.block_rules import is_of_other_release, unknown_key, unknown_word
from shape_lsp.formats.cpp_operators.blocks import Kind
from shape_lsp.formats.cpp_operators.file import CppFile
from shape_lsp.formats.cpp_operators.statements import Statement
from shape_lsp.formats.custom_registrations.renamed_backends import KNOWN_BACKENDS
from shape_lsp.model.custom_operators import is_known, table_key_of
from shape_lsp.model.release import Release
from shape_lsp.rules.engine import Checks, FirstOf
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.cpp.expansion import looks_like_macro
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import closest
from shape_lsp.text import Span

#: Those that `torch::dispatch` turns into keys, and the others.
_DEVICES = frozenset("CPU CUDA HIP HPU IPU Lazy MAIA MPS MTIA Meta ORT PrivateUse1 XLA XPU".split())  # noqa: SIM905
_DEVICES_WITHOUT_KEY = frozenset("FPGA IDEEP MKLDNN Metal OPENCL OPENGL VE Vulkan".split())  # noqa: SIM905


def _in_string(file: CppFile, statement: Statement, part: Span, message: str) -> Report:
    return Report(file.at(statement.text.string.locate(part)), message)


def _rewritten(file: CppFile, statement: Statement, report: Report, part: Span, text: str, safe: bool) -> Report:
    """With the fix that replaces a part of the statement's string, if that part is written where it is used."""
    edits = [(file.at(span), new) for span, new in statement.text.string.edits(part, text)]
    return report.fixed_by(f"Write {quote(text)}" if text else "Remove it", *edits, safe=safe) if edits else report


@rule("invalid-registration", ERROR)
def invalid_registration(file: CppFile, statement: Statement, release: Release) -> Reports:
    """A call or a block does not have the arguments that it needs: a comma splits the literals of one schema, `def` has
    only a name and no kernel to infer the schema from, or `impl` has no kernel.

    Bad:
        TORCH_LIBRARY(mylib, m) {
          m.def("scale(Tensor x",
                "float factor) -> Tensor");
        }
    Good:
        TORCH_LIBRARY(mylib, m) {
          m.def("scale(Tensor x, "
                "float factor) -> Tensor");
        }
    """
    arguments, value = statement.call.arguments, statement.text.string.value
    name = file.at(statement.span_of("id"))
    is_bare = statement.text.is_known and statement.is_named and not value[statement.name.end() :].strip()
    if statement.is_parted:
        yield _stray_comma(file, statement)
    elif not all(each.is_known for argument in arguments for each in argument):
        return
    elif statement.is_def and statement.block.is_stable and (is_bare or _is_kernel(statement)):
        yield Report(name, "In the stable ABI, `def` takes a whole schema and no kernel. Give the kernel to `impl`.")
    elif statement.is_def and is_bare and not statement.kernel:
        example = quote(f"{statement.id.text}(Tensor x) -> Tensor")
        yield Report(
            name, f"A bare name needs a kernel to infer the schema from. Add one, or write a schema: {example}."
        )
    elif not statement.is_def and len(arguments) == 1 and all(map(is_literal, arguments[0])):
        yield Report(name, "`impl` takes the kernel after the name. Add it.")
    elif not statement.is_def and (
        string := next((each[0] for each in arguments[1:] if each and is_literal(each[0])), None)
    ):
        message = "`impl` takes no string here. A key is written like `c10::DispatchKey::CPU`, and a kernel like `&f`."
        yield Report(file.at(string.span), message)
    elif not statement.is_def and statement.block.is_stable and statement.key:
        message = "In the stable ABI, `impl` takes no key. Move it to a `STABLE_TORCH_LIBRARY_IMPL` block for that key."
        yield Report(file.at(statement.key.token.span), message)


def _is_kernel(statement: Statement) -> bool:
    return bool(statement.kernel) and statement.kernel[0].text in ("&", "TORCH_BOX", "TORCH_FN")


def _stray_comma(file: CppFile, statement: Statement) -> Report:
    first, second = statement.call.arguments[:2]
    before, after, text = first[-1], second[0], file.document.text
    comma = re.compile(r"\s*+,").match(text, before.span.end) if before.is_written and after.is_written else None
    message = "This comma splits the schema into two arguments. A comma of the schema goes inside the quotes."
    if comma is None:
        return Report(file.at(after.span), message)
    report = Report(file.at(Span(comma.end() - 1, comma.end())), message)
    value = statement.text.string.value
    needs_comma = not re.search(r"[(,)>]\s*$", value) and not re.match(r'"\s*(?:[,)]|->)', after.text)
    edits = statement.text.string.edits(Span(len(value), len(value)), ", ") if needs_comma else []
    inside = [(file.at(span), new) for span, new in edits]
    return report.fixed_by("Join the literals", *inside, (report.place, ""), safe=False)


@rule("invalid-operator-name", ERROR)
def not_a_name(file: CppFile, statement: Statement, release: Release) -> Reports:
    if statement.is_def or not statement.text.is_known:
        return
    name, value = statement.name, statement.text.string.value
    rest, overload = Span(name.end(), len(value)), name["overload"] or ""
    if statement.is_named and rest.of(value).lstrip().startswith("("):
        report = _in_string(file, statement, rest, f"`impl` takes only the name. Write {quote(name['id'])}.")
        # A constant or a macro may serve the `def` too.
        is_own = statement.call.span.overlaps(statement.text.string.span)
        yield _rewritten(file, statement, report, rest, "", safe=True) if is_own else report
    elif statement.is_malformed:
        message = f"{quote(value)} is not an operator's name. Write `name`, `name.overload` or `namespace::name`."
        yield Report(file.at(statement.text.string.span), message)
    elif overload == "default" or overload.startswith("__"):
        part = Span(name.end("name"), name.end())
        message = f"PyTorch refuses the overload name {quote(overload)}. Leave it out, with its dot."
        yield _rewritten(file, statement, _in_string(file, statement, part, message), part, "", overload == "default")


@rule("invalid-namespace", ERROR)
def other_namespace(file: CppFile, statement: Statement, release: Release) -> Reports:
    written, own = statement.name["namespace"], statement.block.namespace
    if statement.is_malformed or not statement.is_named:
        return
    if written and is_known(written) and is_known(own) and own not in (written, "_"):
        part = Span(*statement.name.span("namespace"))
        message = (
            f"This block is for the namespace {quote(own)}. Write that, or move this to a block for {quote(written)}."
        )
        yield _rewritten(file, statement, _in_string(file, statement, part, message), part, own, safe=False)
    elif own == "_" and statement.block.kind is Kind.IMPL and not statement.is_def:
        message = "A block for `_` takes only fallbacks. Move this to a block for the operator's namespace."
        yield Report(file.at(statement.span_of("id")), message)
    elif (macro := statement.text.selective) and not written:
        message = f"`{macro.text}` needs the namespace, and compiles without it only under `NDEBUG`. Add it."
        report = Report(file.at(statement.span_of("id")), message, accepted=True)
        start = Span(statement.name.start("id"), statement.name.start("id"))
        yield _rewritten(file, statement, report, start, f"{own}::", safe=True) if is_known(own) else report


@rule("unknown-dispatch-key", ERROR)
def unknown_call_key(file: CppFile, statement: Statement, release: Release) -> Reports:
    key = statement.key
    # A macro that makes a whole block may give one token to both, and the block has the finding.
    if not (key and key.name) or any(
        key.token.span == each.span for part in statement.block.arguments for each in part
    ):
        return
    if key.is_device and key.name in KNOWN_BACKENDS:  # Its package adds the constant to PyTorch's namespace.
        return
    if not key.is_device:
        yield from unknown_key(file, key.token, release, is_stable=False)
    elif key.name in _DEVICES_WITHOUT_KEY:
        advice = f" Write `c10::DispatchKey::{key.name}`." if key.name in release.cpp_dispatch_keys else ""
        yield Report(
            file.at(key.token.span), f"The device {quote(key.name)} does not stand for a dispatch key.{advice}"
        )
    elif key.name in release.cpp_dispatch_keys - _DEVICES:
        if key.name != "Autograd":  # `c10::kAutograd` is the one key with such a constant.
            message = f"{quote(key.name)} is not a device. Write `c10::DispatchKey::{key.name}`."
            yield Report(file.at(key.token.span), message)
    elif key.name not in _DEVICES and (meant := closest(key.name, _DEVICES) or "CUDA" * (key.name == "GPU")):
        prefix = key.token.text.removesuffix(key.name)
        yield unknown_word(file, key.token, f"There is no device {quote(key.token.text)}.", (), prefix + meant)


@rule("wrong-block", ERROR)
def other_key(file: CppFile, statement: Statement, release: Release) -> Reports:
    key, own = statement.key, statement.block.key
    if statement.is_def or not (key and key.name and own) or "CatchAll" in (key.name, own):
        return
    if table_key_of(key.name) != table_key_of(own) and {key.name, own} <= release.cpp_dispatch_keys:
        message = f"This block is for {quote(own)}. Leave out the key, or move this to a block for {quote(key.name)}."
        yield Report(file.at(key.token.span), message, ((file.at(statement.block.opener.span), "The block."),))


@rule("unknown-tag", ERROR)
def unknown_tag(file: CppFile, statement: Statement, release: Release) -> Reports:
    for tag in statement.tags:
        if release.tags and tag.text not in release.tags and not is_of_other_release(tag, "tags"):
            from shape_lsp.formats.native_functions.rules.types import other_releases  # A clean file never needs it.

            message = f"{release.title} has no tag {quote(tag.text)}."
            if elsewhere := other_releases(tag.text, "tags", release):
                yield Report(file.at(tag.span), f"{message} {elsewhere}")
            elif not looks_like_macro(tag.text) or tag.text.lower() in release.tags:
                yield unknown_word(file, tag, message, release.tags)


@rule("unknown-type", ERROR)
def class_registered_later(file: CppFile, statement: Statement, release: Release) -> Reports:
    value = statement.text.string.value
    for match in re.finditer(r"__torch__\.torch\.classes\.(\w+)\.(\w+)", value if statement.is_def else ""):
        first = file.classes.get((match[1], match[2]))
        # What stands in a function or a lambda runs when that is called.
        if first and first.span.start > statement.call.span.end and first.guard == statement.call.guard:
            message = (
                f"The class {quote(match[2])} is registered only after this schema needs it. Move its `class_` up."
            )
            related = ((file.at(first.method.span), "The class."),)
            is_certain = first.method.branches == statement.call.method.branches
            yield _in_string(file, statement, Span(*match.span()), message)._replace(
                related=related, accepted=not is_certain
            )


STATEMENT: Checks[[CppFile, Statement, Release]] = Checks(
    FirstOf(not_a_name, invalid_registration, other_namespace),
    FirstOf(unknown_call_key, other_key),
    unknown_tag,
    class_registered_later,
)
