"""Checks an operator file against its checkout's C++. After an edit, it checks again only the names that it touches."""

from __future__ import annotations

from itertools import chain

from shape_lsp.formats.kernels.checkout import Checkout, Mistake, checkout_of
from shape_lsp.formats.native_functions.rules import lists
from shape_lsp.model.file import OperatorFile
from shape_lsp.model.kernels.expected import names_in
from shape_lsp.model.kernels.found import Role
from shape_lsp.rules.engine import Result
from shape_lsp.rules.rule import Report
from shape_lsp.syntax.problem import quote
from shape_lsp.text import Location
from shape_lsp.workspace.kernel_index import KernelIndex


class EntriesAgainstKernels:
    """Its results hold for as long as the index is unchanged."""

    def __init__(self) -> None:
        self._file: OperatorFile | None = None
        self._version: tuple[KernelIndex, int] | None = None
        self._results: dict[str, list[Result]] = {}

    def check(self, file: OperatorFile, index: KernelIndex) -> list[Result]:
        # Any other file, such as XPU's, has kernels of its own that the checkout knows nothing of.
        if not (index.is_complete and file.document.path.is_relative_to(index.sources)):
            return []
        checkout = checkout_of(index)
        checkout.expected.update(file)
        if self._file and self._version == (index, index.generation):
            changed = [*chain(*file.yaml.changes_since(self._file.yaml))]
            # A meta function depends on the other variants too.
            groups = (file.group(base) for base in {each.schema.name.base for each in changed if each.schema})
            changed += [operator.entry for group in groups for operator in group.operators]
            names = [*set().union(*map(names_in, changed))]
        else:
            names, self._results = checkout.expected.names(), {}
        for name in names:
            self._results.pop(name, None)
            if found := _check_name(checkout, file, name):
                self._results[name] = found
        self._file, self._version = file, (index, index.generation)
        return list(chain.from_iterable(self._results.values()))


def _check_name(checkout: Checkout, file: OperatorFile, name: str) -> list[Result]:
    mistakes, undefined = checkout.verdict(file, name)
    results = [*map(_on_entry, mistakes)]
    for expected in checkout.expected.named(name):
        if expected.role is Role.IMPL or "::" in expected.name:
            results += lists.KERNEL_NAMES.run(expected, checkout)
    for expected in undefined:
        results += lists.UNDEFINED_KERNELS.run(expected, file, checkout)
    return results


def _on_entry(mistake: Mistake) -> Result:
    """A finding in the C++, as the entry shows it."""
    expected, result = mistake
    location, message, _, accepted, _ = result.report
    assert isinstance(location, Location)
    what = "The meta function" if expected.role is Role.META else "The kernel"
    message = f"{what} in {quote(location.document.path.name)} does not fit. {message}"
    return result._replace(report=Report(expected.place, message, ((location, "The definition."),), accepted))
