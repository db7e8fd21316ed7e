"""The editor's features for custom operators in C++."""

from __future__ import annotations

import re

from shape_lsp.formats.cpp_operators.file import CppDeclaration, CppFile, CppRegistration
from shape_lsp.formats.cpp_operators.kernels.resolving import kernels_written_in, places_of
from shape_lsp.formats.cpp_operators.kernels.types import needed_signature
from shape_lsp.formats.custom_features import Features
from shape_lsp.model.cpp.signatures import dispatcher_signature
from shape_lsp.model.custom_operators import CustomDeclaration, Registration
from shape_lsp.model.file import NativeDeclaration
from shape_lsp.model.symbols import Declaration
from shape_lsp.syntax.cpp.tokens import TOKEN
from shape_lsp.text import Location, Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

_GPU_KEYS = ("CUDA", "HIP", "MPS")
_GPU_SUFFIXES = (".cu", ".cuh", ".hip", ".mm")


class CppFeatures(Features):
    def definitions_of(self, project: Project, registration: Registration) -> list[Location]:
        """Of one for each build, that for its own device comes first."""
        is_for_gpu = (registration.dispatch_key or "").endswith(_GPU_KEYS)
        places = places_of(project.sources, registration)
        return sorted(places, key=lambda each: (each.document.path.suffix in _GPU_SUFFIXES) != is_for_gpu)

    def definition_at(self, snapshot: Snapshot, offset: int) -> dict[Registration, Span]:
        path = snapshot.document.path
        names: dict[Registration, Span] = {}
        for kernel in kernels_written_in(snapshot.project.sources, path):
            # A lambda has no name.
            sites = [site for each in kernel.overloads for site in each.sites + each.strays if kernel.expression.path]
            for document, span in (each.declared.location for each in sites):
                if document.path == path and span.touches(offset):
                    names[kernel.registration] = span
        return names

    def registrations_naming(self, snapshot: Snapshot, offset: int) -> list[Registration]:
        file = snapshot.file(CppFile)
        registrations = file.registrations if file else ()
        return [each for each in registrations if each.function and each.function.span.touches(offset)]

    def kernel_signature(self, declaration: Declaration, registration: Registration | None) -> str:
        if isinstance(declaration, CustomDeclaration) and not declaration.is_readable:
            return ""
        name = re.split(r"[^\w:]", registration.function_name)[0] if registration else ""
        name = name or declaration.id.name
        written = registration or declaration
        is_stable = isinstance(written, CppRegistration | CppDeclaration) and written.statement.block.is_stable
        if isinstance(declaration, NativeDeclaration) and not is_stable:
            return dispatcher_signature(declaration.operator, name)
        return needed_signature(declaration.schema, name, is_stable)

    def can_rename(self, place: Location) -> bool:
        """A macro that makes a string of a word mostly names the kernel with it too."""
        token = next((each for each in re.finditer(TOKEN, place.document.text) if each.end() >= place.span.end), None)
        return token is None or not token[0].isidentifier()

    def namespace_pattern(self, known: str, possible: str) -> str:
        return rf'"(?:{possible})::'
