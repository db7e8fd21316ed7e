"""Every rule, by its name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache

from shape_lsp.rules.ignores import unused_ignore
from shape_lsp.rules.rule import Check
from shape_lsp.workspace.formats import FORMATS, load


@cache
def all_checks() -> list[Check[...]]:
    """This loads every format."""
    lists = (checks for each in FORMATS if each.checker for checks in load(each.checker).all_lists())
    return list(dict.fromkeys([unused_ignore, *(check for checks in lists for check in checks)]))


@cache
def _documented() -> dict[str, Check[...]]:
    return {check.name: check for check in all_checks() if check.documentation}


class _AllRules(Mapping[str, "Check[...]"]):
    """Loads them when it is first looked into, which a run without rule names in its settings never does."""

    def __getitem__(self, name: str) -> Check[...]:
        return _documented()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_documented())

    def __len__(self) -> int:
        return len(_documented())


RULES = _AllRules()
