"""Hover on a custom operator's definition, on a registration, on a call, and on a kernel's name."""

from __future__ import annotations

from collections.abc import Sequence

from shape_lsp.ide.markdown import address, code_block, inline_code, plain
from shape_lsp.ide.registrations import code_of, needed_signature, registrations_of
from shape_lsp.model.custom_operators import Registration
from shape_lsp.model.symbols import Declaration
from shape_lsp.workspace.project import Project

#: A template may serve dozens of operators, and an operator may have a kernel for every backend.
_MAX_OPERATORS, _MAX_KERNELS = 3, 12


def describe_declaration(project: Project, declaration: Declaration) -> list[str]:
    return [
        _schema(declaration),
        _signature(declaration, None),
        _kernels(project, registrations_of(project, [declaration])),
    ]


def describe_registrations(project: Project, registrations: list[Registration]) -> list[str]:
    """Each operator once, with the signature that it asks of the first of them."""
    served: dict[Declaration, Registration] = {}
    for registration in registrations:
        for declaration in project.index.resolve(registration):
            served.setdefault(declaration, registration)
    return _described(project, list(served.items()))


def describe_call(project: Project, declarations: list[Declaration]) -> list[str]:
    """Each overload that it may mean. Several builds may define one alike."""
    distinct = {each.qualified_schema: each for each in reversed(declarations)}
    return _described(project, [(each, None) for each in reversed(distinct.values())])


def _described(project: Project, served: Sequence[tuple[Declaration, Registration | None]]) -> list[str]:
    paragraphs = []
    for declaration, registration in served[:_MAX_OPERATORS]:
        kernels = _kernels(project, registrations_of(project, [declaration]))
        paragraphs += [
            _schema(declaration),
            _signature(declaration, registration) if registration else "",
            " · ".join(filter(None, [f"**Schema** {address(declaration.location)}", kernels])),
        ]
    return paragraphs + _and_more(len(served) - _MAX_OPERATORS)


def _schema(declaration: Declaration) -> str:
    block = code_block(declaration.qualified_schema, "text")
    return (
        block
        if declaration.schema.after_name
        else f"{block}\n\nIts schema is only known at run time, or its definition has a mistake."
    )


def _signature(declaration: Declaration, registration: Registration | None) -> str:
    signature = needed_signature(declaration, registration)
    return signature and code_block(signature, "cpp")


def _kernels(project: Project, registrations: list[Registration]) -> str:
    items = []
    for each in registrations[:_MAX_KERNELS]:
        name = f"{inline_code(name)}, " if (name := each.function_name) else ""
        items.append(f"**{plain(each.label)}** {name}{address(code_of(project, each)[0])}")
    return " · ".join(items + _and_more(len(registrations) - _MAX_KERNELS))


def _and_more(count: int) -> list[str]:
    return [f"and {count} more"] if count > 0 else []
