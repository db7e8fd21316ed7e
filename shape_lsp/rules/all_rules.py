"""Loads every rule: each module of each package below this one."""

import pkgutil
from importlib import import_module

from shape_lsp import rules
from shape_lsp.rules.rule import RULES, SCOPES

# These modules share topics, in which the earlier check speaks, so the more telling explanations come first.
_PRECEDENCE = (
    *("legacy_types", "types", "defaults", "argument_names"),
    *("inplace", "out_arguments", "aliases"),
    *("drift", "autogen", "families", "delegates"),
)


def _load() -> None:
    import_module(f"{rules.__name__}.ignores")
    for package in pkgutil.iter_modules(rules.__path__, f"{rules.__name__}."):
        for module in pkgutil.iter_modules(import_module(package.name).__path__) if package.ispkg else ():
            import_module(f"{package.name}.{module.name}")
    ranks = {f"{rules.__name__}.operators.{name}": rank for rank, name in enumerate(_PRECEDENCE)}
    for scope in SCOPES:
        # Rule modules import each other, so the order of declaration alone would be an accident.
        scope.checks.sort(
            key=lambda check: (ranks.get(check.function.__module__, len(ranks)), check.function.__module__)
        )


_load()

__all__ = ["RULES"]
