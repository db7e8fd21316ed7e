"""Loads every rule."""

from importlib import import_module

from shape_lsp.rules.rule import RULES, SCOPES

# Within a topic the earlier check speaks, so the more telling explanations come first.
SUBJECTS = (
    "document",
    "keys",
    "schemas",
    "legacy_types",
    "types",
    "defaults",
    "argument_names",
    "inplace",
    "out_arguments",
    "aliases",
    "tensor_options",
    "tags",
    "dispatch",
    "duplicates",
    "drift",
    "autogen",
    "families",
    "structured",
    "precomputed",
    "ufuncs",
    "views",
    "dialect_2019",
    "mappings",
    "ignores",
)
_MODULES = [import_module(f"shape_lsp.rules.{subject}").__name__ for subject in SUBJECTS]
for _scope in SCOPES:
    # Rule modules import each other, so the order of declaration alone would be an accident.
    _scope.checks.sort(key=lambda check: _MODULES.index(check.function.__module__))

__all__ = ["RULES", "SUBJECTS"]
