"""Runs the rules of kernels for one file, and decides which file shows each finding."""

from __future__ import annotations

from itertools import islice

from shape_lsp.formats.cpp_operators.file import CppFile
from shape_lsp.formats.cpp_operators.kernels.pairing import Pairing, pairing_of
from shape_lsp.formats.cpp_operators.kernels.resolving import Kernel, kernel_of, kernels_of, kernels_written_in
from shape_lsp.formats.cpp_operators.kernels.rules import KERNEL
from shape_lsp.model.custom_operators import Registration
from shape_lsp.rules.elsewhere import shown_from
from shape_lsp.rules.engine import Result
from shape_lsp.rules.rule import ERROR
from shape_lsp.text import Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

#: How many of an operator's kernels are compared with each other.
_MAX_KERNELS = 20


def check_kernels(snapshot: Snapshot, file: CppFile) -> list[Result]:
    sources, path = snapshot.project.sources, file.document.path
    kernels = [*sources.remembered(kernels_of, path).values(), *kernels_written_in(sources, path)]
    # One function may be registered for many keys or operators.
    found: dict[tuple[Span, str], Result] = {}
    for kernel in {each.registration: each for each in kernels}.values():
        for result in KERNEL.run(*_with_others(snapshot.project, kernel)):
            place = snapshot.locate(result.report.place)
            key = place.span, f"{place.document.path} {result.check.name}"
            if key in found and (found[key].severity is ERROR or result.severity is not ERROR):
                continue
            registered_at = kernel.registration.function or kernel.registration.location
            if shown := shown_from(snapshot, result, registered_at, "The kernel is here."):
                found[key] = shown
    return list(found.values())


def _with_others(project: Project, kernel: Kernel) -> tuple[Pairing, list[Pairing]]:
    """Its pairing, and those of all kernels of its operator."""
    registration, own = kernel.registration, pairing_of(project, kernel)
    named = project.custom_operators.references_named(registration.id.name)
    same = (each for each in named if isinstance(each, Registration) and each.id == registration.id)
    kernels = filter(None, (kernel_of(project.sources, each) for each in islice(same, _MAX_KERNELS)))
    return own, [own if each is kernel else pairing_of(project, each) for each in kernels]
