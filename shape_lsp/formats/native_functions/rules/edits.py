"""Fixes that add, change or remove an entry's keys. Each gives None where the entry's style leaves no safe way."""

from __future__ import annotations

import re
from collections.abc import Iterable

from shape_lsp.model.entry import Entry, Place
from shape_lsp.rules.rule import Fix, Report
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.syntax.spelling import closest
from shape_lsp.syntax.yaml.nodes import Scalar
from shape_lsp.text import Span

_REST_OF_LINE = re.compile(r"[^\r\n]*")
_COMMENT = re.compile(r"(?<=\s)#[^\r\n]*")


def respelt(report: Report, word: str, choices: Iterable[str]) -> Report:
    """With the fix that writes the closest choice. Unless only the case differs, that is a guess."""
    meant = closest(word, choices)
    return report.replaced_by(meant, safe=(meant or "").lower() == word.lower())


def _indent(entry: Entry) -> str | None:
    """What precedes a key of a block mapping."""
    text, node = entry.chunk.text, entry.node
    root = entry.chunk.parsed.root
    if node is None or text.startswith("{", node.start) or (root and text.startswith("[", root.start)):
        return None
    return " " * (node.start - max(text.rfind("\n", 0, node.start), text.rfind("\r", 0, node.start)) - 1)


def end_of_line(entry: Entry, offset: int) -> int:
    """The end of the line on which a node ends. A block scalar's own end is on the next line."""
    text = entry.chunk.text
    rest = _REST_OF_LINE.match(text, len(text[:offset].rstrip()))
    return rest.end() if rest else offset


def add_key(entry: Entry, lines: str, *, safe: bool) -> Fix | None:
    indent = _indent(entry)
    if indent is None or entry.node is None:
        return None
    end = end_of_line(entry, entry.node.end)
    text = "".join(f"\n{indent}{line}" for line in lines.split("\n"))
    return Fix(f"Add {quote(' '.join(lines.split()))}", ((Place(entry, Span(end, end)), text),), safe)


def add_entry(entry: Entry, lines: list[str], *, safe: bool) -> Fix | None:
    """A new entry after this one."""
    indent = _indent(entry)
    if indent is None or entry.node is None:
        return None
    end = end_of_line(entry, entry.node.end)
    text = f"\n\n{indent[2:]}- " + f"\n{indent}".join(lines)
    return Fix(
        f"Add {quote(lines[0].partition('(')[0].removeprefix('func: '))}", ((Place(entry, Span(end, end)), text),), safe
    )


def set_key(entry: Entry, key: str, value: str, *, safe: bool) -> Fix | None:
    old = entry.values.get(key)
    if old is None:
        return add_key(entry, f"{key}: {value}", safe=safe)
    if _indent(entry) is None or "\n" in old.span.of(entry.chunk.text):
        return None
    return Fix(
        f"Write {quote(f'{key}: {value}')}", ((entry.at(old), value if old.end > old.start else f" {value}"),), safe
    )


def remove_key(entry: Entry, key: str, *, safe: bool) -> Fix | None:
    """Comments on the removed lines stay, on lines of their own."""
    indent, text, start = _indent(entry), entry.chunk.text, entry.at_key(key).span.start
    before = text[:start].rstrip(" ")
    if indent is None or key not in entry.values or not before.endswith(("\n", "\r")):
        return None
    span = Span(len(before) - (2 if before.endswith("\r\n") else 1), end_of_line(entry, entry.values[key].end))
    kept = "".join(f"\n{indent}{comment}" for comment in _COMMENT.findall(span.of(text)))
    return Fix(f"Remove `{key}`", ((Place(entry, span), kept),), safe)


def set_tags(entry: Entry, tags: list[str], *, safe: bool) -> Fix | None:
    if not tags:
        return remove_key(entry, "tags", safe=safe)
    joined = ", ".join(tags)
    return set_key(entry, "tags", joined if len(tags) == 1 or entry.release.comma_tags else f"[{joined}]", safe=safe)


def add_tag(entry: Entry, tag: str, *, safe: bool) -> Fix | None:
    listed, text = entry.values.get("tags"), entry.chunk.text
    if listed and not isinstance(listed, Scalar) and text.startswith("-", listed.start):
        end = end_of_line(entry, listed.end)
        indent = text[text.rfind("\n", 0, listed.start) + 1 : listed.start]
        return Fix(f"Add the tag `{tag}`", ((Place(entry, Span(end, end)), f"\n{indent}- {tag}"),), safe)
    return set_tags(entry, [*entry.tags, tag], safe=safe)


def remove_tag(entry: Entry, tag: str, *, safe: bool) -> Fix | None:
    return set_tags(entry, [each for each in entry.tags if each != tag], safe=safe)


def set_autogen(entry: Entry, names: list[str], *, safe: bool) -> Fix | None:
    return set_key(entry, "autogen", ", ".join(names), safe=safe) if names else remove_key(entry, "autogen", safe=safe)


def set_arguments(entry: Entry, schema: Schema, positional: list[str], keyword_only: list[str], *, safe: bool) -> Fix:
    text = ", ".join([*positional, "*", *keyword_only] if keyword_only else positional)
    span = Span(schema.text.index("(") + 1, schema.text.rindex(")", 0, schema.returns_span.start))
    return Fix(f"Write {quote(f'({text})')}", ((entry.in_schema(span), text),), safe)


def texts_of(arguments: Iterable[Argument]) -> list[str]:
    return [argument.text for argument in arguments]
