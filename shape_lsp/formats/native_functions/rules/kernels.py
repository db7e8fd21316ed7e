"""Dispatch tables, compared with the C++ of their checkout."""

from __future__ import annotations

from shape_lsp.model.cpp.names import function_name, is_structured_kernel
from shape_lsp.model.entry import IMPLICIT, Entry
from shape_lsp.model.file import OperatorFile
from shape_lsp.rules.rule import WARNING, Report, Reports, rule
from shape_lsp.syntax.problem import quote
from shape_lsp.text import changed_spans
from shape_lsp.workspace.kernel_index import KernelIndex

#: Two swapped letters are a typo. `_cuda` for `_cpu` is none.
_MAX_TYPO = 2


@rule("missing-kernel", WARNING)
def missing_kernel(entry: Entry, file: OperatorFile, index: KernelIndex) -> Reports:
    """A kernel is defined nowhere in the checkout's C++. The generator accepts that, and the build fails when it links.
    The rule is silent where the checkout lacks the backend's sources. On the command line, it needs `--extend-select`.

    Given:
        namespace at::native {
        Tensor halve_cpu(const Tensor& self) { return self / 2; }
        }
    Bad:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: havle_cpu
    Good:
        - func: halve(Tensor self) -> Tensor
          dispatch:
            CPU: halve_cpu
    """
    # Any other file, such as XPU's, has kernels of its own that the checkout knows nothing of.
    if not file.document.path.is_relative_to(index.sources):
        return
    if entry.schema is None or not entry.is_readable() or entry.flag("manual_kernel_registration"):
        return
    if entry.is_implicit and not entry.has_table and index.is_missing(name := function_name(entry.schema), IMPLICIT):
        message = f"Without a dispatch table, the kernel is {quote(name)}, which no C++ file defines."
        similar = _similar(name, index.kernel_names(is_structured=False))
        advice = f"Did you mean {quote(similar)}?" if similar else "Define it in `at::native`."
        yield Report(entry.at_name(), f"{message} {advice}")

    reported = set()
    for key, node in entry.kernels:
        name = node.value
        is_valid = name.isidentifier() and key.text in entry.release.dispatch_keys
        if is_valid and node not in reported and index.is_missing(name, key.text):
            reported.add(node)  # `CPU, CUDA: f` is one mistake.
            is_structured = is_structured_kernel(entry, key.text)
            similar = _similar(name, index.kernel_names(is_structured))
            how = "with `TORCH_IMPL_FUNC`" if is_structured else "in `at::native`"
            advice = f"Did you mean {quote(similar)}?" if similar else f"Define it {how}."
            report = Report(entry.at(node), f"No C++ file defines {quote(name)}. {advice}")
            yield report.replaced_by(similar, safe=False)


def _similar(name: str, names: frozenset[str]) -> str | None:
    """Only a typo counts: a kernel that is not written yet resembles many that are.

    `spelling.closest` would also outlast a keystroke on thousands of names.
    """
    kept = max(len(name) - _MAX_TYPO, 1) // 2
    start, end = name[:kept], name[len(name) - kept :]
    near = [each for each in names if each.startswith(start) or each.endswith(end)]
    typos = [(_changed_length(name, each), each) for each in near if abs(len(each) - len(name)) <= _MAX_TYPO]
    length, best = min(typos, default=(0, None))
    return best if length <= _MAX_TYPO < len(name) else None


def _changed_length(one: str, other: str) -> int:
    """How long the stretch is in which two names differ."""
    return max(span.end - span.start for span in changed_spans(one, other))
