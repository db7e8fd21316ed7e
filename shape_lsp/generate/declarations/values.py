"""What the records of the current and the 2019 dialect share."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

Record = dict[str, Any]


def number_or_text(default: str) -> int | float | str:
    for number in (int, float):
        with suppress(ValueError):
            return number(default)
    return default
