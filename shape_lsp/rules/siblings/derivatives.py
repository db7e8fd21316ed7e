"""Hands the results for each derivative to the checker."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from shape_lsp.rules.running import Result
from shape_lsp.rules.siblings import derivative_entries, derivative_formulas, derivative_keys  # noqa: F401 (they declare the checks)
from shape_lsp.rules.siblings.common import catalog_of, forward, own_file
from shape_lsp.rules.siblings.derivative_scope import STAGES, check_derivatives
from shape_lsp.siblings.catalog import Catalog
from shape_lsp.siblings.derivatives import DerivativeFile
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
