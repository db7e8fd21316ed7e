"""What the checkers of all languages have in common."""

from __future__ import annotations

from typing import Any

from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.rules.engine import Checks, FileChecker, Result
from shape_lsp.workspace.snapshot import Snapshot


class CustomChecker(FileChecker):
    @classmethod
    def all_lists(cls) -> tuple[Checks[Any], ...]:
        return (*cls.checks, _breaking_checks())

    def breaking_changes(self, snapshot: Snapshot, file: CustomFile) -> list[Result]:
        return _breaking_checks().run(file, snapshot, base) if (base := snapshot.base) else []


def _breaking_checks() -> Checks[[CustomFile, Snapshot, Snapshot]]:
    """Loaded late, since most checks have no base revision."""
    from shape_lsp.formats.custom_registrations.breaking import BROKEN

    return BROKEN
