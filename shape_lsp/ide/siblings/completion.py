"""Completion of operator names. It goes by the line, because the YAML around a half-typed name is often broken."""

from __future__ import annotations

import re

from shape_lsp.formats.backends.file import BackendFile
from shape_lsp.formats.derivatives.file import DerivativeFile, schema_to_repeat
from shape_lsp.formats.lists import SiblingFile
from shape_lsp.ide.proposals import Completion
from shape_lsp.model.catalog import Catalog, is_only_composite
from shape_lsp.model.families import Operator
from shape_lsp.syntax.schema.nodes import Kind
from shape_lsp.text import Span, with_plain_line_ends
from shape_lsp.workspace.workspace import Snapshot

_BLOCK_ITEM = r"\s*- +(?:func: +)?"
#: In brackets, on the key's line or on a later one.
_FLOW_ITEM = r"(?:\w+: +\[|\s+(?=\S.*,))(?:[^\]#]*,)? *"
_TYPED = r"(?P<quote>['\"]?)(?:aten::)?(?P<typed>[\w.]*)"


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    siblings, document = snapshot.siblings, snapshot.document
    file, catalog = (siblings.own, siblings.catalog) if siblings else (None, None)
    if file is None or catalog is None:
        return []
    line = document.line_span(document.line_of(offset))
    before, after = document.text[line.start : offset].lstrip("\ufeff"), document.text[offset : line.end]
    if isinstance(file, BackendFile):
        key = _list_at(file, offset)
        lead = f"{_BLOCK_ITEM}|{_FLOW_ITEM}"
    else:
        key = "name" if isinstance(file, DerivativeFile) else "op"
        lead = rf"\s*(?:- +)?{key}: +"
    match = re.fullmatch(f"(?:{lead}){_TYPED}", before)
    if key is None or match is None:
        return []

    rest = re.match(r"[\w.]*", after)
    span = Span(offset - len(match["typed"]), offset + (rest.end() if rest else 0))
    taken = {each.name for each in file.mentions if each.key == key and not each.location.span.touches(offset)}
    operators = [each for each in _candidates(file, key, catalog) if each.name not in taken]
    if not isinstance(file, DerivativeFile):
        return [Completion(each.name, span, each.name, "operator", each.schema.text) for each in operators]

    # A derivative repeats the whole schema, which replaces whatever is left of an earlier one.
    end = re.search(rf"{match['quote']}\s*(?:\s#.*)?$", after)
    span = Span(span.start, offset + (end.start() if end else len(after)))
    schemas = ((each, schema_to_repeat(each.schema)) for each in operators)
    return [Completion(each.name, span, _escaped(text, match["quote"]), "operator", text) for each, text in schemas]


def _list_at(file: BackendFile, offset: int) -> str | None:
    keys = re.findall(r"(?m)^\ufeff?(\w+):", with_plain_line_ends(file.document.text[:offset]))
    return keys[-1] if keys and keys[-1] in file.format.name_lists else None


def _candidates(file: SiblingFile, key: str, catalog: Catalog) -> list[Operator]:
    if isinstance(file, DerivativeFile):
        return [each for each in catalog.operators if each.kind is not Kind.OUT and not is_only_composite(each)]
    if key == "symint":
        return [each for each in catalog.operators if "SymInt" in each.schema.text]
    return catalog.operators


def _escaped(text: str, quote: str) -> str:
    if quote == '"':
        return text.replace("\\", "\\\\").replace('"', '\\"')
    return text.replace("'", "''") if quote else text
