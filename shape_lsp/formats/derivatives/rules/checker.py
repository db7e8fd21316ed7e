"""Hands the results for each derivative to the checker."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from shape_lsp.formats.common_rules import catalog_of, forward, own_file
from shape_lsp.formats.derivatives.file import DerivativeFile
from shape_lsp.formats.derivatives.rules import entries, formulas, keys  # noqa: F401 (they declare the checks)
from shape_lsp.formats.derivatives.rules.subject import STAGES, check_derivatives
from shape_lsp.limits import MAX_OVERLOADS
from shape_lsp.model.catalog import Catalog
from shape_lsp.rules.rule import Report, Reports, snapshot_rule
from shape_lsp.rules.running import Result
from shape_lsp.workspace.workspace import Snapshot

_latest: WeakKeyDictionary[DerivativeFile, tuple[Catalog | None, list[Result]]] = WeakKeyDictionary()


def _results(snapshot: Snapshot) -> list[Result]:
    file = own_file(snapshot)
    if not isinstance(file, DerivativeFile):
        return []
    catalog = catalog_of(snapshot)
    if file not in _latest or _latest[file][0] is not catalog:
        _latest[file] = catalog, check_derivatives(file, catalog)
    return _latest[file][1]


forward((check.name for stage in STAGES for check in stage.checks), _results)


@snapshot_rule("limit-exceeded")
def too_many_derivatives(snapshot: Snapshot) -> Reports:
    """Each is held against all its namesakes, so `check_derivatives` passes these over."""
    file = own_file(snapshot)
    if isinstance(file, DerivativeFile):
        for namesakes in file.by_base.values():
            if len(namesakes) > MAX_OVERLOADS:
                message = (
                    f"More than {MAX_OVERLOADS} entries share this name, so they are not checked. Remove the repeats."
                )
                yield Report(file.at_name(namesakes[0]), message)
