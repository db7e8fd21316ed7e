"""The related overloads, shown while a schema or a call through `torch.ops` is typed."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.formats.custom_features import features_in
from shape_lsp.formats.shape_functions.completion import MAPPING_STRING, typed_before
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.model.symbols import without_namespace
from shape_lsp.syntax.python_cursor import OpenCall
from shape_lsp.syntax.schema.nodes import OperatorName, Schema
from shape_lsp.syntax.schema.parser import split_at_commas
from shape_lsp.text import Span
from shape_lsp.workspace.snapshot import Snapshot

_FUNC_LINE = re.compile(r"""func: ["']?(?P<typed>[^\r\n]*)\Z""")


class SignatureHelp(NamedTuple):
    schemas: list[Schema]
    active_schema: int
    active_argument: int


def signature_help(snapshot: Snapshot, offset: int) -> SignatureHelp | None:
    """In a mapping, the overloads of its name. In an entry, the other variants, whose arguments it has to repeat."""
    if found := features_in(snapshot).call_at(snapshot, offset):
        return _in_call(*found)
    if snapshot.file(CustomFile) and not snapshot.file(ShapeFile):
        return None
    match = typed_before(MAPPING_STRING if snapshot.file(ShapeFile) else _FUNC_LINE, snapshot, offset)
    written, opening, arguments = match["typed"].partition("(") if match else ("", "", "")
    is_past_arguments = ") ->" in arguments or arguments.count(")") > arguments.count("(")
    if not (opening and snapshot.operators) or is_past_arguments:
        return None
    name = OperatorName(without_namespace(written))
    if snapshot.file(ShapeFile):
        operators = snapshot.operators.overloads(name)
    else:
        own, group = snapshot.entry_at(offset), snapshot.operators.group(name.base)
        operators = [each for each in group.operators if each.entry is not own and not each.is_generated]
    if not operators:
        return None
    parts = [span.of(arguments).strip() for span in split_at_commas(arguments, Span(0, len(arguments)))]
    done = [part.split("=")[0].rpartition(" ")[2] for part in parts[:-1] if part != "*"]

    def likeness(index: int) -> tuple[bool, bool, bool]:
        schema = operators[index].schema
        same_names = [argument.name for argument in schema.arguments[: len(done)]] == done
        return (
            same_names,
            schema.name.text == name.text,
            schema.name.overload == name.overload.removesuffix("out").rstrip("_"),
        )

    return SignatureHelp([each.schema for each in operators], max(range(len(operators)), key=likeness), len(done))


def _in_call(call: OpenCall, schemas: list[Schema]) -> SignatureHelp:
    """The first overload that has room for what is written. The index past the last argument marks none."""
    *earlier, keyword = call.keywords
    count = call.keywords.count("")

    def active(schema: Schema) -> int:
        names = [each.name or "" for each in schema.arguments]
        if keyword:
            return names.index(keyword) if keyword in names else len(names)
        if any(earlier):  # Only keywords may follow.
            free = (each for each in names[count - 1 :] if each not in earlier and each.startswith(call.current))
            return next(map(names.index, free), len(names))
        return min(count - 1, len(names))

    def fits(index: int) -> tuple[bool, bool]:
        arguments = schemas[index].arguments
        has_keywords = {"", *(each.name for each in arguments)}.issuperset(call.keywords)
        positional = len(schemas[index].positional)
        has_room = count - (not keyword) <= positional and active(schemas[index]) < len(arguments)
        return has_keywords, has_room

    best = max(range(len(schemas)), key=fits)
    return SignatureHelp(schemas, best, active(schemas[best]))
