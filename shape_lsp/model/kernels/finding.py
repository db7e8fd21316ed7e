"""Picks ATen's kernels and stub registrations out of what a C++ file defines."""

from __future__ import annotations

import re
from collections.abc import Iterator

from shape_lsp.model.kernels.found import Definition, Found, MacroUse, Registration, Role
from shape_lsp.model.kernels.wanted import Head
from shape_lsp.syntax.cpp.aliases import Alias, remember
from shape_lsp.syntax.cpp.directives import Directive
from shape_lsp.syntax.cpp.functions import Function
from shape_lsp.syntax.cpp.scanner import Body, UnknownMacro, scan
from shape_lsp.syntax.cpp.tokens import COMMENT, LITERAL, NAME
from shape_lsp.text import Span

#: What ATen/TensorMeta.h makes of the macros of structured kernels, without the return types.
STRUCTURED_MACROS = (
    Directive("define", "TORCH_IMPL_FUNC(name) structured_##name::impl", 0),
    Directive("define", "TORCH_META_FUNC(name) structured_##name::meta", 0),
    Directive("define", "TORCH_META_FUNC2(name, overload) structured_##name##_##overload::meta", 0),
    Directive("define", "TORCH_PRECOMPUTE_META_FUNC(name) TORCH_META_FUNC(name)", 0),
    Directive("define", "TORCH_PRECOMPUTE_META_FUNC2(name, overload) TORCH_META_FUNC2(name, overload)", 0),
)
_STRUCTURED_PREFIX = "structured_"
_STRUCTURED_ROLES = {"impl": Role.IMPL, "meta": Role.META}
_REGISTRATION = rf"(?:ALSO_)?REGISTER_(?:(\w+)_)?DISPATCH\s*\(\s*(?:\w*::)*({NAME})\s*,"
#: ATen's own macros that stand between functions, and the letters of templates.
_DEFINES_NO_KERNEL = r"(DECLARE|DEFINE|REGISTER)_\w*DISPATCH$|TORCH_LIBRARY|C10_|\w+_API$|\w$"
_ARGUMENTS = r"\s*\(([^;{})]{0,500})"
_DEFINE = rf"#[ \t]*define[ \t]+({NAME})((?:\\\r?\n|[^\n])*+)"
# A method call or `at::f(...)` goes through the dispatcher, so neither leads to a stub of this kernel.
_CALL = rf"{COMMENT}|{LITERAL}|(?:\.|->|at::|std::)\w++(?!::)|(?P<name>\w++)(?:(?<=_stub)|(?=\s*[(<]))|\w+"


def find_kernels(text: str, found: Found) -> Iterator[None]:
    """Fills an empty `found`. Yields often, so that the caller can do other work in between."""
    functions: list[Function] = []
    bodies: dict[int, Span | str] = {}
    aliases: dict[str, str] = {}
    for event in scan(text, STRUCTURED_MACROS):
        if event is None:
            yield
        elif isinstance(event, Function):
            functions.append(event)
        elif isinstance(event, Body):
            bodies[event.function_index] = event.span.of(event.source.text) if event.source.origins else event.span
        elif isinstance(event, Alias):
            remember(aliases, event)
        elif registration := _registration(event):
            found.registrations.append(registration)
        elif use := _macro_use(event):
            found.macro_uses.append(use)
    for number, function in enumerate(functions):
        found.definitions.append(_definition(function, number, aliases, bodies.get(number, "")))
        yield
    found.macros = dict(re.findall(_DEFINE, text))


def kernels_in(text: str) -> Found:
    """`find_kernels` without its pauses."""
    found = Found()
    for _ in find_kernels(text, found):
        pass
    return found


def calls_of(definition: Definition, text: str) -> list[str]:
    """The functions that it calls and the stubs that it passes on. `text` is that of its file."""
    body = definition.body if isinstance(definition.body, str) else definition.body.of(text)
    return list(dict.fromkeys(name for match in re.finditer(_CALL, body) if (name := match["name"])))


def _definition(function: Function, number: int, aliases: dict[str, str], body: Span | str) -> Definition:
    scope, name, qualifier = function.scope, function.name.text, function.qualifier
    span, is_qualified, is_precomputed = function.name.locate(), qualifier is not None, None
    if name in _STRUCTURED_ROLES and qualifier and qualifier.text.startswith(_STRUCTURED_PREFIX):
        role, span = _STRUCTURED_ROLES[name], qualifier.locate(skip=len(_STRUCTURED_PREFIX))
        scope, name = scope[:-1], qualifier.text.removeprefix(_STRUCTURED_PREFIX)
        is_qualified = function.head[len(function.before)] is not qualifier
        if macros := qualifier.source.active:
            is_precomputed = any(each.startswith("TORCH_PRECOMPUTE_") for each in macros)
    elif scope[-2:] == ("native", "ufunc"):
        role = Role.UFUNC
    else:
        role = Role.HELPER if function.is_local or scope[-1:] != ("native",) else Role.PLAIN
    if role is not Role.HELPER and scope[-1:] == ("native",) and scope[0] != "at":
        name = "::".join([*scope[:-1], name])
    head, branches = Head.of(function, aliases), function.branches
    return Definition(name, role, span, head, scope, is_qualified, branches, number, is_precomputed, body)


def _macro_use(macro: UnknownMacro) -> MacroUse | None:
    name, start, source = macro.name
    if macro.is_in_parentheses or re.match(_DEFINES_NO_KERNEL, name):
        return None
    arguments = re.compile(_ARGUMENTS).match(source.text, start + len(name))
    return MacroUse(name, tuple(re.findall(NAME, arguments[1])) if arguments else ())


def _registration(macro: UnknownMacro) -> Registration | None:
    name, start, source = macro.name
    match = re.compile(_REGISTRATION).match(source.text, start) if name.endswith("_DISPATCH") else None
    return Registration(match[2], source.locate(Span(*match.span(2))), match[1] or "") if match else None
