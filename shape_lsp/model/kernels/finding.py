"""Picks ATen's kernels and stub registrations out of what a C++ file defines."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

from shape_lsp.model.kernels.found import Definition, Found, Registration, Role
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
#: The pauses of the scan itself come often enough for a body of this many characters.
_SHORT_BODY = 200
_STRUCTURED_PREFIX = "structured_"
_STRUCTURED_ROLES = {"impl": Role.IMPL, "meta": Role.META}
_REGISTRATION = rf"(?:ALSO_)?REGISTER_(?:(\w+)_)?DISPATCH\s*\(\s*(?:\w*::)*({NAME})\s*,"
# A method call or `at::f(...)` goes through the dispatcher, so neither leads to a stub of this kernel.
_CALL = rf"{COMMENT}|{LITERAL}|(?:\.|->|at::|std::)\w++(?!::)|(?P<name>\w++)(?:(?<=_stub)|(?=\s*[(<]))|\w+"


def find_kernels(text: str, found: Found) -> Iterator[None]:
    """Fills an empty `found`. Yields often, so that the caller can do other work in between."""
    definitions, find_calls = found.definitions, re.compile(_CALL).finditer
    for event in scan(text, STRUCTURED_MACROS):
        if event is None:
            yield
        elif isinstance(event, Function):
            definitions.append(_definition(event))
        elif isinstance(event, Body):
            index, (start, end) = event.function_index, event.span
            name, role, span, parameters, _, _ = definitions[index]
            calls = _calls(find_calls(event.source.text, start, end))
            definitions[index] = Definition(name, role, span, parameters, calls, end - start)
            if end - start > _SHORT_BODY:
                yield
        elif isinstance(event, UnknownMacro) and (registration := _registration(event)):
            found.registrations.append(registration)


def _definition(function: Function) -> Definition:
    scope, name, qualifier = function.scope, function.name.text, function.qualifier
    if name in _STRUCTURED_ROLES and qualifier and qualifier.text.startswith(_STRUCTURED_PREFIX):
        role, span = _STRUCTURED_ROLES[name], qualifier.locate(skip=len(_STRUCTURED_PREFIX))
        scope, name = scope[:-1], qualifier.text.removeprefix(_STRUCTURED_PREFIX)
    elif scope[-2:] == ("native", "ufunc"):
        return Definition(name, Role.UFUNC, function.name.locate())
    elif function.is_local or scope[-1:] != ("native",):
        return Definition(name, Role.HELPER, function.name.locate())
    else:
        role, span = Role.PLAIN, function.name.locate()
    if scope[-1:] == ("native",) and scope[0] != "at":
        name = "::".join([*scope[:-1], name])
    return Definition(name, role, span, function.parameter_types())


def _calls(matches: Iterator[re.Match[str]]) -> tuple[str, ...]:
    return tuple({sys.intern(name): None for match in matches if (name := match["name"])})


def _registration(macro: UnknownMacro) -> Registration | None:
    name, start, source = macro.name
    match = re.compile(_REGISTRATION).match(source.text, start) if name.endswith("_DISPATCH") else None
    return Registration(match[2], source.locate(Span(*match.span(2))), match[1] or "") if match else None
