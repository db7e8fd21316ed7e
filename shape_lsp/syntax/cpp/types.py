"""One spelling for a C++ type, however it was spaced and wherever its `const` stood."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

_OPENING, _CLOSING = ("(", "<", "["), (")", ">", "]")


def top_level(words: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The tokens outside all brackets, and the outermost brackets themselves, with their indices."""
    depth = 0
    for index, word in enumerate(words):
        if word in _CLOSING and depth:
            depth -= 1
        if not depth:
            yield index, word
        if word in _OPENING:
            depth += 1


def spell_type(words: Sequence[str]) -> str:
    """`at::Tensor const &` is `const at::Tensor&`. A value's own `const` goes, since it is no part of a signature."""
    outer = list(top_level(words))
    pointers = [index for index, word in outer if word in ("&", "*", "[")]
    consts = [index for index, word in outer if word == "const"]
    # Only a `const` between two pointers has to stay where it is.
    dropped = {index for index in consts if not pointers or not pointers[0] < index < pointers[-1]}
    kept = [word for index, word in enumerate(words) if index not in dropped]
    if consts and pointers and consts[0] < pointers[0]:
        kept.insert(0, "const")
    return re.sub(r"(?<![\w$,]) | (?![\w$])(?<!const (?=::))(?<!, )", "", " ".join(kept))
