"""Prints records as YAML or JSON."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

import yaml

from shape_lsp.generate.declarations.values import Record

_COLLECTIONS = (list, dict)
_UNLIMITED_WIDTH = 2**31 - 1


def to_yaml(records: list[Record]) -> str:
    """The records as YAML in block style, without aliases.

    PyYAML takes seconds to lay out this many values, so it only quotes each distinct scalar, and the layout is ours.
    """
    return _block(records, "", "") or "[]\n"


def to_json(records: list[Record]) -> str:
    """The records as a JSON array, with one on each line."""
    return "[" + ",".join("\n" + _json(record) for record in records) + "\n]\n"


def _json(record: Record) -> str:
    try:
        return json.dumps(record, allow_nan=False)
    except ValueError:  # JSON has no number for a default such as `inf`, so it becomes the string "Infinity".
        return json.dumps(json.loads(json.dumps(record), parse_constant=str))


def _block(collection: list[Any] | dict[str, Any], lead: str, indent: str) -> str:
    """A YAML block. Its first line starts with `lead`, which may hold dashes, and the others with `indent`."""
    parts = []
    if isinstance(collection, list):
        for item in collection:
            is_nested = item and isinstance(item, _COLLECTIONS)
            parts.append(_block(item, lead + "- ", indent + "  ") if is_nested else f"{lead}- {_inline(item)}\n")
            lead = indent
    else:
        for key, value in collection.items():
            if value and isinstance(value, _COLLECTIONS):
                inner = indent if isinstance(value, list) else indent + "  "
                parts.append(f"{lead}{_scalar(key)}:\n{_block(value, inner, inner)}")
            else:
                parts.append(f"{lead}{_scalar(key)}: {_inline(value)}\n")
            lead = indent
    return "".join(parts)


def _inline(value: Any) -> str:
    """The text of a scalar or an empty collection."""
    if isinstance(value, float):  # Skips the cache, which would take -0.0 for 0.0.
        return _scalar.__wrapped__(value)
    return str(value) if isinstance(value, _COLLECTIONS) else _scalar(value)


# Typed, because 1 and True are equal as keys.
@lru_cache(maxsize=4096, typed=True)
def _scalar(value: str | float | None) -> str:
    # Only double quotes keep a line break on one line.
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    item = yaml.dump([value], Dumper=yaml.CSafeDumper, default_style=style, width=_UNLIMITED_WIDTH)
    return item.removeprefix("- ").removesuffix("\n")
