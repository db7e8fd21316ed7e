"""Records as text."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

import yaml

_UNLIMITED_WIDTH = 2**31 - 1


def to_yaml(records: list[dict[str, Any]]) -> str:
    """Block style, without aliases.

    PyYAML takes seconds to lay out this many values, so it only quotes each distinct scalar, and the layout is ours.
    """
    return "".join("\n".join(_block([record])) + "\n" for record in records) or "[]\n"


def to_json(records: list[dict[str, Any]]) -> str:
    """An array with a record on each line."""
    return "[" + ",".join("\n" + _json(record) for record in records) + "\n]\n"


def _json(record: dict[str, Any]) -> str:
    try:
        return json.dumps(record, allow_nan=False)
    except ValueError:  # JSON has no number for a default such as `inf`, so it becomes the string "Infinity".
        return json.dumps(json.loads(json.dumps(record), parse_constant=str))


def _block(collection: list[Any] | dict[str, Any]) -> list[str]:
    lines = []
    if isinstance(collection, list):
        for item in collection:
            first, *rest = _block(item) if _is_block(item) else [_inline(item)]
            lines.append("- " + first)
            lines += ["  " + line for line in rest]
        return lines
    for key, value in collection.items():
        if not _is_block(value):
            lines.append(f"{_scalar(key)}: {_inline(value)}")
        else:
            indent = "" if isinstance(value, list) else "  "
            lines.append(f"{_scalar(key)}:")
            lines += [indent + line for line in _block(value)]
    return lines


def _is_block(value: object) -> bool:
    return isinstance(value, (list, dict)) and bool(value)


def _inline(value: Any) -> str:
    """A scalar, or an empty collection."""
    if isinstance(value, float):  # Past the cache, which would take -0.0 for 0.0.
        return _scalar.__wrapped__(value)
    return str(value) if isinstance(value, (list, dict)) else _scalar(value)


# Typed, because 1 and True are equal as keys.
@lru_cache(maxsize=4096, typed=True)
def _scalar(value: str | float | None) -> str:
    # Only double quotes keep a line break on one line.
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    item = yaml.dump([value], Dumper=yaml.CSafeDumper, default_style=style, width=_UNLIMITED_WIDTH)
    return item.removeprefix("- ").removesuffix("\n")
