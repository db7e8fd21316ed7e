"""The list that the checker of each language runs."""

from __future__ import annotations

from shape_lsp.formats.custom_registrations import repeats, unknown, unreachable
from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.rules.engine import Checks
from shape_lsp.workspace.project import Project

REGISTRATIONS: Checks[[CustomFile, Project]] = Checks(
    repeats.duplicate_library,
    repeats.defined_twice,
    repeats.second_kernel,
    unknown.registered_for_nothing,
    unknown.too_many_unknown,
    unreachable.unreachable_kernel,
)
