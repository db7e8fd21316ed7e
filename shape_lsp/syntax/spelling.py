"""Suggestions for a misspelt word."""

from __future__ import annotations

from collections.abc import Iterable

from shape_lsp.syntax.problem import quote
from shape_lsp.text import changed_spans

_SHORTEST_WITH_TYPOS = 5


def similar(word: str, choices: Iterable[str], count: int) -> list[str]:
    """The closest first."""
    from difflib import get_close_matches  # A clean file never needs it.

    by_lowercase = {choice.lower(): choice for choice in sorted(choices)}
    return [by_lowercase[match] for match in get_close_matches(word.lower()[:200], by_lowercase, count, cutoff=0.65)]


def closest(word: str, choices: Iterable[str]) -> str | None:
    return next(iter(similar(word, choices, count=1)), None)


def is_typo_of(word: str, meant: str, *, of_any_kind: bool = False) -> bool:
    """Whether two names differ only in case, by one character, or by two that are swapped.

    A digit, the mark in `add_`, or a letter of a short name usually differs on purpose, and counts only `of_any_kind`.
    """
    own, other = changed_spans(word.lower(), meant.lower())
    written, wanted = own.of(word.lower()), other.of(meant.lower())
    is_close = max(len(written), len(wanted)) <= 1 or (len(written) == 2 and written == wanted[::-1])
    is_deliberate = any(map(str.isdigit, written + wanted)) or word.strip("_") == meant.strip("_")
    is_long = len(meant) >= _SHORTEST_WITH_TYPOS or not written + wanted
    return word != meant and is_close and (of_any_kind or (is_long and not is_deliberate))


def did_you_mean(word: str, choices: Iterable[str]) -> str | None:
    match = closest(word, choices)
    return f"Did you mean {quote(match)}?" if match else None


def advise(word: str, choices: Iterable[str]) -> str:
    """The closest choice, or else all of them."""
    known = sorted(choices)
    return did_you_mean(word, known) or (f"Use one of: {', '.join(known)}." if known else "Remove it.")
