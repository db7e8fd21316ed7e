"""What the editor features look at besides a snapshot. No check of the YAML waits for it."""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from shape_lsp.text import Document
from shape_lsp.workspace.files import Files, UserError
from shape_lsp.workspace.kernel_index import KernelIndex
from shape_lsp.workspace.releases import find_tags
from shape_lsp.workspace.workspace import Snapshot


class Surroundings(NamedTuple):
    #: The project's tags.yaml.
    tags: Document | None = None
    kernels: KernelIndex | None = None


NOTHING = Surroundings()


def surroundings_of(files: Files, snapshot: Snapshot, kernels: KernelIndex | None) -> Surroundings:
    with contextlib.suppress(UserError):  # The snapshot already has a notice of it.
        return Surroundings(
            find_tags(files, snapshot.tree, snapshot.operators.document) if snapshot.operators else None, kernels
        )
    return Surroundings(None, kernels)
