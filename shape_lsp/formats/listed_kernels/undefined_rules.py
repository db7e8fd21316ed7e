"""The kernels of an ExecuTorch list that no source defines."""

from __future__ import annotations

from collections import Counter

from shape_lsp.formats.executorch.file import ExecuTorchFile
from shape_lsp.formats.executorch.signatures import kernels_of
from shape_lsp.formats.listed_kernels.file import ExecuTorchSource, other_sources
from shape_lsp.formats.listed_kernels.pairing import may_hide, meant_kernel
from shape_lsp.rules.rule import WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.workspace.snapshot import Snapshot


@rule("missing-kernel", WARNING)
def undefined_kernel(file: ExecuTorchFile, snapshot: Snapshot) -> Reports:
    kernels = kernels_of(file, snapshot.operators) if snapshot.extent.has_sources else []
    sources = other_sources(snapshot, snapshot, ExecuTorchSource, "native") if kernels else []
    defined = {(function.scope, function.name.text) for each in sources for function in each.scanned.functions}
    names = {name for _, name in defined}
    unlisted = defined - {(each.scope, each.wanted.name) for each in kernels}
    listed = Counter(each.scope for each in kernels)
    found = Counter(each.scope for each in kernels if (each.scope, each.wanted.name) in defined)
    for place, scope, _, wanted in kernels:
        name = wanted.name
        # A namespace that is mostly absent is another library's. A function that was meant has its own warning.
        if name in names or 2 * found[scope] < listed[scope] or any(may_hide(each, name) for each in sources):
            continue
        if not any(where == scope and meant_kernel(other, [name]) for where, other in unlisted):
            message = (
                f"No source near this list defines {quote('::'.join([*scope, name]))}. Define it, or remove the entry."
            )
            yield Report(place, message)
