"""Completion inside the schema of a custom operator."""

from __future__ import annotations

import re

from shape_lsp.formats.native_functions import glossary
from shape_lsp.formats.native_functions.completion import COMMON_TYPES, usual_defaults
from shape_lsp.model.completion import Completion
from shape_lsp.model.release import Release
from shape_lsp.syntax.schema.jit_defaults import DTYPES, default_error
from shape_lsp.syntax.schema.nodes import ALIAS_LETTERS, Type
from shape_lsp.text import Span

_WRITTEN = ("Tensor!", "Tensor!?")
#: What stands before a type: the start of a list or of an item, the arrow, or a container.
_BEFORE_TYPE = re.compile(r"(?:^|,|->|(?<![\w\]])\(|(?:Dict|Union|Future|Await|RRef)\()\Z")
_ARGUMENT = re.compile(r"(\w+)(?:!|\([^()]*\))?([\[\]\d?]*) +(\w+) *= *([-\w.]*)\Z")
#: Only this much of the text before the cursor decides what is being typed.
_REACH = 200


def complete_schema(typed: str, offset: int, release: Release) -> list[Completion]:
    """`typed` is the schema up to the cursor, and `offset` the cursor's place in the document."""
    _, opening, rest = typed.partition("(")
    recent = rest[-_REACH:]
    if not opening or rest.count("'") % 2 or rest.count('"') % 2 or rest.count("[") > rest.count("]"):
        return []

    def proposed(begun: str, kind: str, choices: dict[str, str | None]) -> list[Completion]:
        span = Span(offset - len(begun), offset)
        return [Completion(text, span, text, kind, detail or "") for text, detail in choices.items()]

    if annotation := re.search(r"Tensor\(([a-z!]*)\Z", recent):
        marks = _annotations(rest.removesuffix(annotation[0]))
        return proposed(annotation[1], "value", {each: glossary.describe_annotation(each) for each in marks})
    if default := _ARGUMENT.search(recent):
        return proposed(default[4], "value", dict.fromkeys(_defaults(default[1], default[2], default[3], release)))
    begun = re.split(r"\W", recent)[-1]
    before = recent.removesuffix(begun).rstrip()
    if not _BEFORE_TYPE.search(before) or (before.endswith("->") and not before[:-2].rstrip().endswith(")")):
        return []
    types = [*sorted(release.runtime_types), *COMMON_TYPES, *_WRITTEN]
    return proposed(begun, "type", {each: glossary.describe_type(each.partition("(")[0]) for each in types})


def _annotations(earlier: str) -> list[str]:
    """In a return, the arguments' own annotations; in an argument, the next free letter."""
    arguments, *returns = re.split(r"\)\s*->", earlier, maxsplit=1)
    used = re.findall(r"Tensor\((\w+!?)", arguments)
    if returns and used:
        return used
    letter = next((each for each in ALIAS_LETTERS if each not in used and f"{each}!" not in used), "a")
    return [f"{letter}!", letter]


def _defaults(base: str, suffixes: str, name: str, release: Release) -> list[str]:
    type_ = Type(base + suffixes, base, tuple(re.findall(r"\?|\[\d*\]", suffixes)))
    choices = [*usual_defaults(base, suffixes, name), *(DTYPES if release.dtype_defaults else ())]
    return [
        each
        for each in choices
        if not default_error(type_, [] if each == "[]" else each) and '"' not in each  # It would end the literal.
    ]
