"""Help while a schema is typed: whole schemas inside a mapping string, and the related overloads as signature help."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.formats.shape_functions.matching import mapping_string
from shape_lsp.ide.cursor import entry_at
from shape_lsp.ide.proposals import Completion
from shape_lsp.model.families import Operator
from shape_lsp.syntax.schema.nodes import OperatorName, Schema
from shape_lsp.syntax.schema.parser import split_at_commas
from shape_lsp.text import Span
from shape_lsp.workspace.workspace import Snapshot

_MAPPING_STRING = re.compile(r"""add_\w+_mapping\(\s*(?:operator_schema=)?(["'])(?P<typed>(?:(?!\1)[^\r\n])*)\Z""")
_FUNC_LINE = re.compile(r"""func: ["']?(?P<typed>[^\r\n]*)\Z""")
_MOST_NAMES = 60
#: How far back the start of a schema is looked for.
_REACH = 2000


class SignatureHelp(NamedTuple):
    schemas: list[Schema]
    active_schema: int
    active_argument: int


def _typed(pattern: re.Pattern[str], snapshot: Snapshot, offset: int) -> re.Match[str] | None:
    return pattern.search(snapshot.document.text, max(offset - _REACH, 0), offset)


def mapping_completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    file, string = snapshot.operators, _typed(_MAPPING_STRING, snapshot, offset)
    if not (file and string and snapshot.shape_file):
        return []
    typed, quote = string["typed"], string[1]
    # While the namespace is being finished, no name has been begun.
    begun = "" if typed == "aten:" else re.split(r"[.(]", typed.rpartition("::")[2])[0]
    document = snapshot.document
    rest = document.text[offset : document.line_span(document.line_of(offset)).end]
    span = Span(string.start("typed"), offset + max(rest.find(quote), 0))
    names = sorted((name for name in file.names() if name.startswith(begun)), key=lambda name: (len(name), name))
    operators = [each for name in names[:_MOST_NAMES] for each in file.overloads(OperatorName(name))]
    return [_proposal(operator, span, quote) for operator in operators]


def _proposal(operator: Operator, span: Span, quote: str) -> Completion:
    schema = mapping_string(operator)
    return Completion(schema, span, schema.replace("\\", "\\\\").replace(quote, "\\" + quote), "operator")


def signature_help(snapshot: Snapshot, offset: int) -> SignatureHelp | None:
    """In a mapping, the overloads of its name. In an entry, the other variants, whose arguments it has to repeat."""
    match = _typed(_MAPPING_STRING if snapshot.shape_file else _FUNC_LINE, snapshot, offset)
    written, opening, arguments = match["typed"].partition("(") if match else ("", "", "")
    is_past_arguments = ") ->" in arguments or arguments.count(")") > arguments.count("(")
    if not (opening and snapshot.operators) or is_past_arguments:
        return None
    name = OperatorName(written.rpartition("::")[2])
    if snapshot.shape_file:
        operators = snapshot.operators.overloads(name)
    else:
        own, group = entry_at(snapshot, offset), snapshot.operators.kin_of(name)
        operators = [each for each in group.operators if each.entry is not own and not each.is_generated]
    if not operators:
        return None
    pieces = [span.of(arguments).strip() for span in split_at_commas(arguments, Span(0, len(arguments)))]
    done = [piece.split("=")[0].rpartition(" ")[2] for piece in pieces[:-1] if piece != "*"]

    def likeness(index: int) -> tuple[bool, bool, bool]:
        schema = operators[index].schema
        same_names = [argument.name for argument in schema.arguments[: len(done)]] == done
        return (
            same_names,
            schema.name.text == name.text,
            schema.name.overload == name.overload.removesuffix("out").rstrip("_"),
        )

    return SignatureHelp([each.schema for each in operators], max(range(len(operators)), key=likeness), len(done))
