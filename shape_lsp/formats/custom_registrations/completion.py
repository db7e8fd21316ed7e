"""The names that completion offers in C++ and in Python alike."""

from __future__ import annotations

import re

from shape_lsp.model.custom_operators import is_known, may_be
from shape_lsp.model.symbols import ATEN
from shape_lsp.text import Span
from shape_lsp.workspace.project import Project


def namespaces_in(project: Project) -> list[str]:
    """One that only the build knows is offered under the names by which the project uses it."""
    operators = project.custom_operators
    found = {each.id.namespace for each in operators.declarations}
    for reference in (each for file in operators.files for each in file.references):
        if reference.id.namespace not in found and reference.id.namespace != ATEN and operators.resolve(reference):
            found.add(reference.id.namespace)
    return sorted(filter(is_known, found - {ATEN})) + [ATEN] * (project.has_operators and project.is_modern)


def schemas_in(project: Project, namespace: str) -> dict[str, str]:
    """By name and overload."""
    if namespace == ATEN:
        file = project.modern_operators
        return {each.name: each.schema.text for each in file.operators} if file else {}
    operators = project.custom_operators
    # A namespace that only the build knows counts in the files that uses lead to, or if nothing else does.
    uses = (each for file in operators.files for each in file.references if each.id.namespace == namespace)
    reached = {(each.id.namespace, each.location.document.path) for use in uses for each in operators.resolve(use)}
    found = [
        each
        for each in operators.declarations
        if each.id.namespace == namespace or (each.id.namespace, each.location.document.path) in reached
    ] or [
        each
        for each in operators.declarations
        if may_be(each.id.namespace, namespace) or may_be(namespace, each.id.namespace)
    ]
    return {each.id.text: each.qualified_schema for each in found}


def extended_over(text: str, typed: Span, rest: str) -> Span:
    """A proposal replaces the part of the word that is after the cursor too."""
    match = re.compile(rest).match(text, typed.end)
    return Span(typed.start, match.end() if match else typed.end)
