"""Suggestions for a misspelt word."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.syntax.problem import quote


def similar(word: str, choices: Iterable[str], count: int) -> list[str]:
    """The closest first."""
    from difflib import get_close_matches  # A clean file never needs it.

    by_lowercase = {choice.lower(): choice for choice in sorted(choices)}
    return [by_lowercase[match] for match in get_close_matches(word.lower()[:200], by_lowercase, count, cutoff=0.65)]


def closest(word: str, choices: Iterable[str]) -> str | None:
    return next(iter(similar(word, choices, count=1)), None)


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    match = closest(word, choices)
    return f"Did you mean {quote(match)}?" if match else None


def advise(word: str, choices: Iterable[str]) -> str:
    """The closest choice, or else all of them."""
    known = sorted(choices)
    return did_you_mean(word, known) or (f"Use one of: {', '.join(known)}." if known else "Remove it.")
