"""Loads the rules: each module of each package below this one. A check loads only the packages that its file needs."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module

from shape_lsp.rules.rule import DECLARED, SCOPES, Rule
from shape_lsp.rules.running import plan
from shape_lsp.workspace.kinds import FileKind

#: A later package may add checks to the rules of an earlier one.
_PACKAGES = (
    "native_functions.rules",
    "shape_functions.rules",
    "mlir",
    "",
    "backends",
    "derivatives.rules",
    "executorch",
)
# These modules share topics, in which the earlier check speaks, so the more telling explanations come first.
_PRECEDENCE = (
    *("legacy_types", "types", "defaults", "argument_names"),
    *("inplace", "out_arguments", "aliases"),
    *("drift", "autogen", "families", "delegates"),
)


@cache
def _load(package: str) -> None:
    module = import_module(f"shape_lsp.formats.{package}".rstrip("."))
    for file_name in sorted(os.listdir(module.__path__[0])):  # noqa: PTH208 (only the names are needed)
        name, _, suffix = file_name.partition(".")
        if suffix == "py" and name != "__init__":
            import_module(f"{module.__name__}.{name}")
    ranks = {f"shape_lsp.formats.native_functions.rules.{name}": rank for rank, name in enumerate(_PRECEDENCE)}
    for scope in SCOPES:
        # Rule modules import each other, so the order of declaration alone would be an accident.
        scope.checks.sort(
            key=lambda check: (ranks.get(check.function.__module__, len(ranks)), check.function.__module__)
        )
    plan.cache_clear()


def load_rules(kind: FileKind | None = None) -> None:
    """The rules that can apply to a kind of file, or else all."""
    import_module(f"{__package__}.ignores")  # It declares the one rule that belongs to no package.
    for package in _PACKAGES[:1] if kind is FileKind.OPERATORS else _PACKAGES:
        _load(package)


class _AllRules(Mapping[str, Rule]):
    """Loads them when it is first looked into, which a run without rule names in its settings never does."""

    def __getitem__(self, name: str) -> Rule:
        load_rules()
        return DECLARED[name]

    def __iter__(self) -> Iterator[str]:
        load_rules()
        return iter(DECLARED)

    def __len__(self) -> int:
        load_rules()
        return len(DECLARED)


RULES = _AllRules()
