"""Checks one of ATen's sources."""

from __future__ import annotations

from shape_lsp.formats.kernels.checkout import checkout_of
from shape_lsp.formats.kernels.comparing import SIGNATURE
from shape_lsp.formats.kernels.rules import PLACEMENT, STRAYS
from shape_lsp.rules.engine import FileChecker, Result
from shape_lsp.workspace.snapshot import Snapshot


class KernelChecker(FileChecker):
    checks = (SIGNATURE, PLACEMENT, STRAYS)

    def check(self, snapshot: Snapshot) -> list[Result]:
        operators, index, path = snapshot.project.modern_operators, snapshot.kernels, snapshot.document.path
        # The right overload may be in any file.
        if not (operators and index and index.is_complete and snapshot.is_in_aten):
            return []
        checkout, sites = checkout_of(index), index.sites_in(snapshot.document)
        checkout.expected.update(operators)
        names = dict.fromkeys(each.definition.bare_name for each in sites)
        verdicts = (checkout.verdict(operators, name) for name in names if checkout.expected.entries(name))
        results = [each.result for verdict in verdicts for each in verdict.mistakes]
        results = [each for each in results if snapshot.locate(each.report.place).document.path == path]
        return results + [each for site in sites for each in checkout.stray(operators, site)]
