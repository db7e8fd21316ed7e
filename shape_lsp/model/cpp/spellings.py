"""The C++ spellings that differ between releases."""

from __future__ import annotations

from functools import cache
from typing import Any, NamedTuple

from shape_lsp.model.release import RELEASE_NAMES


class Spellings(NamedTuple):
    """One release's spellings. The defaults are those of the oldest release."""

    optional: str = "c10::optional"
    nullopt: str = "c10::nullopt"
    contiguous_format: str = "MemoryFormat::Contiguous"
    #: In a SymInt signature, the default of `SymInt[2] stride=1`.
    repeated_symint: str = "{}"
    #: A returned `SymInt` stays one even in a signature that takes `int64_t` for it.
    always_returns_symint: bool = False
    #: The names that mean one class in `c10` and another in `std`.
    own_classes: tuple[str, ...] = ("optional", "string_view")


_CHANGES: dict[str, dict[str, Any]] = {
    "2.0": {"repeated_symint": "c10::SymInt({})"},
    "2.1": {"always_returns_symint": True},
    "2.2": {"own_classes": ("string_view",)},
    "2.4": {"optional": "::std::optional", "nullopt": "::std::nullopt"},
    "2.5": {"contiguous_format": "c10::MemoryFormat::Contiguous"},
    "2.6": {"own_classes": ()},
}


@cache
def spellings_of(release_name: str) -> Spellings:
    spellings = Spellings()
    for name in RELEASE_NAMES[: RELEASE_NAMES.index(release_name) + 1]:
        spellings = spellings._replace(**_CHANGES.get(name, {}))
    return spellings
