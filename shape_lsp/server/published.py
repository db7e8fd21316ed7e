"""The diagnostics of one file, as the editor was last sent them."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

from shape_lsp.rules.checker import Finding, finding_of
from shape_lsp.rules.engine import Result
from shape_lsp.text import Document
from shape_lsp.workspace.snapshot import Snapshot


class _Diagnostic(NamedTuple):
    order: tuple[int, int, str]
    json: str
    #: Kept, so that no other object gets its id.
    result: Result


class Published:
    """The protocol has every diagnostic sent again after each edit. Most can be sent as they were written before."""

    def __init__(
        self, snapshot: Snapshot, results: list[Result], convert: Callable[[Finding], Any], previous: Published | None
    ) -> None:
        self._document = snapshot.document
        known = previous._by_id if previous and _keeps_its_lines(previous._document, self._document) else {}

        def written(result: Result) -> _Diagnostic:
            diagnostic = convert(finding_of(snapshot, result))
            start = diagnostic["range"]["start"]
            return _Diagnostic((start["line"], start["character"], result.check.name), json.dumps(diagnostic), result)

        # A result outlives an edit only if its entries do, and then only a new line end can have moved it.
        self._by_id: dict[int, _Diagnostic] = {id(each): known.get(id(each)) or written(each) for each in results}
        self.json = f"[{', '.join([each.json for each in sorted(self._by_id.values(), key=_ORDER)])}]"


_ORDER = attrgetter("order")


def _keeps_its_lines(before: Document, after: Document) -> bool:
    old, new = after.changed_since(before)
    # An edit behind a CR can join it to an LF, or part the two.
    is_behind_cr = before.text.startswith("\r", max(old.start - 1, 0))
    return not is_behind_cr and not re.search(r"[\r\n]", old.of(before.text) + new.of(after.text))
