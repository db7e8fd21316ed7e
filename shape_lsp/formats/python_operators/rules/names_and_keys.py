"""The names, namespaces and dispatch keys that `torch.library` is given."""

from __future__ import annotations

import re

from shape_lsp.formats.custom_registrations.renamed_backends import KNOWN_BACKENDS, renamed_backend, unless_renamed
from shape_lsp.formats.python_operators.evaluation.operations import items_of
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.keys import KEYS_OF_DEVICES
from shape_lsp.formats.python_operators.operator_names import IDENTIFIER, WITH_LIBRARY, name_in, operator_argument
from shape_lsp.formats.python_operators.registered import Argument, LibraryCall
from shape_lsp.formats.python_operators.rules.reporting import report_in_string, title_of, when_reached
from shape_lsp.formats.python_operators.texts import Text, known_text
from shape_lsp.model.custom_operators import table_key_of
from shape_lsp.model.release import Release
from shape_lsp.rules.rule import ERROR, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.spelling import closest, is_typo_of
from shape_lsp.text import Span

_SCHEMAS_WITH_NAME = ("Library.define", "define(lib)")
_NAMELESS = r"\(.*\) -> .*"
_MEANT_KEYS = {"gpu": "CUDA", "rocm": "CUDA", "default": "CompositeExplicitAutograd", "fake": "Meta"}


@rule("invalid-operator-name", ERROR)
@when_reached
def not_a_name(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
    argument = operator_argument(call)
    if not (argument and isinstance(text := argument.value, Text)) or call.name.endswith(("_meta", "_decomposition")):
        return
    name, value = name_in(call, text), text.value
    if not name.is_known or name.is_valid or (call.name in _SCHEMAS_WITH_NAME and "(" not in value):
        return
    spelling, title = name.spelling.value, title_of(call)
    start = value.find(spelling, value.find("::") + 2 if name.is_qualified else 0)
    part = Span(start, start + len(spelling))
    if name.needs_namespace and not name.is_qualified:
        message = f"{title} needs the namespace too. Write `namespace::name`."
        separator = re.match(rf"{IDENTIFIER}([.:/]){IDENTIFIER}", value)
        namespaces = {each.id.namespace for each in file.declarations if each.id.text == value}
        if separator and not namespaces:
            yield report_in_string(argument, text, Span(*separator.span(1)), message, "::")
        else:
            yield report_in_string(
                argument, text, part, message, f"{namespaces.pop()}::{value}" if len(namespaces) == 1 else None
            )
    elif "::" in spelling:
        yield report_in_string(
            argument,
            text,
            part,
            "An operator has one namespace, so its name has one `::`. Join the rest with `_`.",
            spelling.replace("::", "_"),
        )
    elif spelling.endswith(".default"):
        message = "PyTorch refuses the overload name `default`. Leave it out, with its dot."
        yield report_in_string(argument, text, Span(part.end - len(".default"), part.end), message, "", safe=True)
    elif "(" in spelling:
        rest = Span(start + spelling.index("("), part.end)
        yield report_in_string(argument, text, rest, f"{title} takes only the name here, without a schema.")
    elif name.namespace.is_known and not name.namespace.value.isidentifier():
        if name.is_qualified and not call.library:
            yield report_in_string(argument, text, Span(0, value.find("::")), _not_a_namespace(name.namespace.value))
    else:
        message = f"{quote(spelling)} is not an operator's name" if spelling else "The operator's name is missing"
        yield report_in_string(
            argument, text, part, f"{message}. Write an identifier, and perhaps `.` and an overload's name."
        )


def _not_a_namespace(namespace: str) -> str:
    return f"{quote(namespace)} is not a namespace of operators. Write one identifier."


@rule("invalid-namespace", ERROR)
@when_reached
def refused_namespace(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
    argument = call.arguments.get("ns") or operator_argument(call)
    if not (argument and isinstance(text := argument.value, Text)):
        return
    name = name_in(call, text)
    namespace = known_text(text if "ns" in call.arguments else name.namespace if name.is_qualified else None)
    if namespace is None:
        return
    start = text.value.find(namespace)
    part = Span(start, start + len(namespace))
    own = known_text(call.library.namespace) if call.library else None
    makes_library = known_text(call.value("kind")) in ("DEF", "FRAGMENT") or call.name in (
        "custom_op",
        "triton_op",
        "define",
    )
    if namespace == "prim" and makes_library and not call.library:
        yield report_in_string(argument, text, part, "The namespace `prim` is PyTorch's own. Choose another.")
    elif own and own != namespace and call.name in (*WITH_LIBRARY, "impl", "register_kernel"):
        yield report_in_string(
            argument,
            text,
            part,
            f"This library is for the namespace {quote(own)}. Write that, or use another library.",
            own,
        )
    elif call.name == "Library._register_fake" and own:
        yield report_in_string(
            argument,
            text,
            Span(start, part.end + 2),
            "`_register_fake` adds the namespace itself. Remove it.",
            "",
            safe=True,
        )


@rule("schema-syntax", ERROR)
@when_reached
def misshapen_schema(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
    argument = call.arguments.get("schema")
    if not (argument and isinstance(text := argument.value, Text)):
        return
    value = text.value
    is_nameless = call.name in ("define", "custom_op") or (call.name == "triton_op" and release.triton_op_uses_schema)
    if call.name in _SCHEMAS_WITH_NAME and text.is_known and "(" not in value:
        yield Report(
            argument.location, f"`define` needs a whole schema, such as {quote(value + '(Tensor x) -> Tensor')}."
        )
    elif is_nameless and (named := re.match(r"[\w:.]++(?=\()", value)) and (call.name == "define" or text.is_known):
        message = f"{title_of(call)} takes the name on its own, so the schema starts with its bracket. Remove the name."
        yield report_in_string(argument, text, Span(*named.span()), message, "", safe=True)
    elif call.name == "define" and text.is_known and not re.fullmatch(_NAMELESS, value):
        if arrow := re.search(r"(?<=\))(?! -> )\s*+->\s*+", value):
            message = "`torch.library.define` needs one space on each side of `->`."
            yield report_in_string(argument, text, Span(*arrow.span()), message, " -> ", safe=True)
        elif re.fullmatch(rf"\s*+{_NAMELESS}", value, re.DOTALL):
            yield Report(argument.location, "`torch.library.define` needs the schema on one line, from its bracket on.")


@rule("wrong-block", ERROR)
@when_reached
def wrong_library(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
    library = call.library
    if library and call.name in (*_SCHEMAS_WITH_NAME, "define") and known_text(library.kind) == "IMPL":
        message = "A library of the kind `IMPL` only takes kernels. Define operators in one of the kind `FRAGMENT`."
        kind = next((each.arguments["kind"] for each in file.calls if each.value("kind") is library.kind), None)
        if kind and isinstance(library.kind, Text):
            report = report_in_string(kind, library.kind, Span(0, len("IMPL")), message, "FRAGMENT")
            if call is next(each for each in file.calls if each.library is library and "define" in each.name):
                yield report._replace(related=((call.location, "The first definition."),))
        else:
            yield Report(call.location, message)
    own = known_text(library.dispatch_key) if library else None
    key = known_text(call.value("dispatch_key"))
    if own and key and table_key_of(own) != table_key_of(key) and {own, key} <= release.string_dispatch_keys:
        message = f"This library is for {quote(own)}. Leave out the key, or use a library for {quote(key)}."
        yield Report(call.arguments["dispatch_key"].location, message)


@rule("unknown-dispatch-key", ERROR)
@when_reached
def unknown_key(file: PythonFile, call: LibraryCall, release: Release) -> Reports:
    argument = call.arguments.get("dispatch_key") or call.arguments.get("types") or call.arguments.get("device_types")
    if argument is None or call.name == "triton_op" or not release.string_dispatch_keys:
        return
    takes_devices = "dispatch_key" not in call.arguments
    # For the operator of a `custom_op`, `register_kernel` hands over to the object's method, which takes no key.
    is_custom_op = call.name in ("custom_op", "CustomOp.register_kernel") or (
        call.name == "register_kernel" and _is_for_custom_op(file, call)
    )
    for text in (items_of(argument.value) if takes_devices else None) or [argument.value]:
        if isinstance(text, Text) and text.is_known and text.value:
            keys = frozenset() if is_custom_op else release.string_dispatch_keys
            yield from _unknown_key(argument, text, keys, takes_devices, release)


def _is_for_custom_op(file: PythonFile, call: LibraryCall) -> bool:
    ids = {each.id for each in file.definitions if each.is_custom_op}
    return any(each.call is call and each.id in ids for each in file.registrations)


def _unknown_key(
    argument: Argument, text: Text, keys: frozenset[str], takes_devices: bool, release: Release
) -> Reports:
    word = text.value
    devices = {*KEYS_OF_DEVICES, *(["default"] if keys else [])} if takes_devices else set()
    if word in keys or word in devices or (takes_devices and keys and re.fullmatch(r"[a-z]+:\d+", word)):
        return
    by_lowercase = {each.lower(): each for each in (*keys, *devices)}
    meant = by_lowercase.get(word.lower().partition(":")[0]) or by_lowercase.get(
        _MEANT_KEYS.get(word.lower(), "").lower()
    )
    # Another package may add a device, such as `npu`.
    is_typo = len(word) > 3 and any(is_typo_of(word, each, of_any_kind=True) for each in devices)
    if takes_devices and word.islower() and not (meant or is_typo or word == "default"):
        return
    backend = None if meant else renamed_backend(word, keys)
    if backend in KNOWN_BACKENDS:
        return
    longer = sorted((each for each in keys if each.startswith(word)), key=len)
    meant = meant or next(iter(longer), None) or closest(word, {*keys, *devices})
    what = "dispatch key" if not devices else "device or dispatch key" if keys else "device"
    message = f"{release.title} has no {what} {quote(word)}." + (f" Did you mean {quote(meant)}?" if meant else "")
    report = report_in_string(
        argument, text, Span(0, len(word)), message, meant, safe=(meant or "").lower() == word.lower()
    )
    yield unless_renamed(report, backend)
