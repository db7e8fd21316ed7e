"""Which operators a backend lists, which PyTorch serves for it, and which are left."""

from __future__ import annotations

from typing import Literal, NamedTuple

from shape_lsp.formats.backends.file import FORWARD_LISTS, BackendFile
from shape_lsp.model.entry import EXPLICIT, IMPLICIT, NON_FUNCTIONAL
from shape_lsp.model.families import Operator
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.release import Release
from shape_lsp.model.symbols import ATEN
from shape_lsp.syntax.schema.nodes import FUNCTIONAL, INPLACE, OUT

Status = Literal["listed", "default", "missing"]
#: The lists that give an operator a kernel for the backend's ordinary tensors.
KERNEL_LISTS = (*FORWARD_LISTS, "autograd")


class Coverage(NamedTuple):
    name: str
    tags: list[str]
    status: Status


def listed_names(backend: BackendFile) -> set[str]:
    return {each.name for each in backend.references if each.key in KERNEL_LISTS}


def coverage_of(backend: BackendFile, file: OperatorFile) -> list[Coverage]:
    """Every operator, generated ones included, sorted by name."""
    listed = listed_names(backend)
    return sorted(
        Coverage(
            each.name,
            sorted(_tags_of(each, file.release)),
            "listed" if each.name in listed else "default" if _has_default_kernel(each) else "missing",
        )
        for each in file.operators
    )


def _has_default_kernel(operator: Operator) -> bool:
    """What RegistrationDeclarations.h calls `default`. Its operators without `dispatch` are among these."""
    if operator.dispatch_keys & {IMPLICIT, EXPLICIT, NON_FUNCTIONAL}:
        return True
    # torchgen writes a kernel that calls the out variant.
    return operator.is_structured and operator.kind in (FUNCTIONAL, INPLACE)


def _tags_of(operator: Operator, release: Release) -> set[str]:
    """The written tags, and those that torchgen adds in a release that declares them."""
    added = {
        "pt2_compliant_tag": operator.namespace == ATEN,
        "out": operator.kind is OUT,
        "inplace": operator.schema.name.is_inplace,
    }
    written = set(operator.entry.tags)
    tags = written & release.inherited_tags | {"generated"} if operator.is_generated else written
    return tags | {tag for tag, applies in added.items() if applies and tag in release.tags}
