"""The functions that are registered for an operator when its library is loaded."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from shape_lsp.formats.cpp_operators.file import CppDeclaration, CppFile, CppRegistration
from shape_lsp.formats.cpp_operators.kernels import types
from shape_lsp.formats.cpp_operators.kernels.resolving import kernels_written_in, places_of
from shape_lsp.formats.python_operators.file import PythonFile
from shape_lsp.formats.python_operators.keys import EVERY_DEVICE
from shape_lsp.formats.python_operators.registered import PythonDeclaration, PythonRegistration
from shape_lsp.formats.python_operators.serving import registered_elsewhere
from shape_lsp.model.cpp.signatures import dispatcher_signature
from shape_lsp.model.custom_operators import CustomDeclaration, CustomFile, Registration
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.symbols import Declaration, Symbol
from shape_lsp.text import Location, Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

_GPU_KEYS = ("CUDA", "HIP", "MPS")
_GPU_SUFFIXES = (".cu", ".cuh", ".hip", ".mm")


class KernelName(NamedTuple):
    """The name of a registered function, where it is registered or where it is defined."""

    registrations: list[Registration]
    is_definition: bool


def registrations_of(project: Project, declarations: Iterable[Declaration]) -> list[Registration]:
    found = (each for declaration in declarations for each in project.custom_operators.references_to(declaration))
    return list(dict.fromkeys(each for each in found if isinstance(each, Registration)))


def function_name(registration: Registration) -> str:
    """Empty for a lambda, or another expression that names no function."""
    function = registration.function
    return function.span.of(function.document.text) if function else ""


def key_label(registration: Registration) -> str:
    """What tells it from the operator's other registrations."""
    if registration.kind != Registration.kind:
        return registration.kind
    if (
        isinstance(registration, PythonRegistration)
        and registration.is_definition
        and registration.dispatch_key == EVERY_DEVICE
    ):
        return "any device"
    return "unknown key" if registration.dispatch_key is None else registration.dispatch_key or "any key"


def definitions_of(project: Project, registration: Registration) -> list[Location]:
    """Where its function is written, if that is found. Of one for each build, that for its own device comes first."""
    if isinstance(registration, PythonRegistration):
        return [registration.function] if registration.function else []
    is_for_gpu = (registration.dispatch_key or "").endswith(_GPU_KEYS)
    places = places_of(project.sources, registration)
    return sorted(places, key=lambda each: (each.document.path.suffix in _GPU_SUFFIXES) != is_for_gpu)


def code_of(project: Project, registration: Registration) -> list[Location]:
    """The nearest that can be found: a lambda is written where it is registered."""
    return definitions_of(project, registration) or [registration.function or registration.location]


def needed_signature(declaration: Declaration, registration: Registration | None = None) -> str:
    """That of its kernel in C++, or of any kernel. Empty if the schema does not tell, and for Python."""
    if isinstance(registration or declaration, PythonRegistration | PythonDeclaration):
        return ""
    if isinstance(declaration, CustomDeclaration) and not declaration.is_readable:
        return ""
    name = re.split(r"[^\w:]", function_name(registration))[0] if registration else ""
    name = name or declaration.id.name
    written = registration or declaration
    is_stable = isinstance(written, CppRegistration | CppDeclaration) and written.statement.block.is_stable
    if isinstance(declaration, NativeDeclaration) and not is_stable:
        return dispatcher_signature(declaration.operator, name)
    return types.needed_signature(declaration.schema, name, is_stable)


def kernel_name_at(snapshot: Snapshot, offset: int) -> Symbol | None:
    file, project = snapshot.file(CustomFile), snapshot.project
    if file is None:
        return None
    if isinstance(file, PythonFile):
        return _python_function_at(project, file, offset)
    here = [each for each in _registrations_in(file) if each.function and each.function.span.touches(offset)]
    if here and here[0].function:
        return Symbol(here[0].function.span, KernelName(here, is_definition=False))
    names: dict[Registration, Span] = {}
    for kernel in kernels_written_in(project.sources, file.document.path) if isinstance(file, CppFile) else ():
        # A lambda has no name.
        sites = [site for each in kernel.overloads for site in each.sites + each.strays if kernel.expression.path]
        for document, span in (each.declared.location for each in sites):
            if document.path == file.document.path and span.touches(offset):
                names[kernel.registration] = span
    return next((Symbol(span, KernelName([*names], is_definition=True)) for span in names.values()), None)


def _python_function_at(project: Project, file: PythonFile, offset: int) -> Symbol | None:
    """The name in a `def`. Another module may be the one that registers it."""
    document = file.document
    if not re.search(r"\bdef\s+\w*\Z", document.text[document.line_span(document.line_of(offset)).start : offset]):
        return None
    names: dict[Registration, Span] = {
        each: each.function.span
        for each in (*file.registrations, *registered_elsewhere(project.sources, document.path))
        if each.function and each.function.document.path == document.path and each.function.span.touches(offset)
    }
    return next((Symbol(span, KernelName([*names], is_definition=True)) for span in names.values()), None)


def _registrations_in(file: CustomFile) -> list[Registration]:
    return [each for each in file.references if isinstance(each, Registration)]
