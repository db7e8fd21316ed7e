"""Completion of a whole schema inside a mapping string."""

from __future__ import annotations

import re

from shape_lsp.formats.shape_functions.matching import mapping_string
from shape_lsp.model.completion import Completion
from shape_lsp.model.families import Operator
from shape_lsp.model.symbols import without_namespace
from shape_lsp.syntax.schema.nodes import OperatorName
from shape_lsp.text import Span
from shape_lsp.workspace.snapshot import Snapshot

MAPPING_STRING = re.compile(r"""add_\w+_mapping\(\s*(?:operator_schema=)?(["'])(?P<typed>(?:(?!\1)[^\r\n])*)\Z""")
_MAX_NAMES = 60
#: How far back the start of a schema is looked for.
_REACH = 2000


def typed_before(pattern: re.Pattern[str], snapshot: Snapshot, offset: int) -> re.Match[str] | None:
    return pattern.search(snapshot.document.text, max(offset - _REACH, 0), offset)


def completions(snapshot: Snapshot, offset: int) -> list[Completion]:
    file, string = snapshot.operators, typed_before(MAPPING_STRING, snapshot, offset)
    if not (file and string):
        return []
    typed, quote = string["typed"], string[1]
    # While the namespace is being finished, no name has been begun.
    begun = "" if typed == "aten:" else re.split(r"[.(]", without_namespace(typed))[0]
    document = snapshot.document
    rest = document.text[offset : document.line_span(document.line_of(offset)).end]
    span = Span(string.start("typed"), offset + max(rest.find(quote), 0))
    names = sorted((name for name in file.names() if name.startswith(begun)), key=lambda name: (len(name), name))
    operators = [each for name in names[:_MAX_NAMES] for each in file.overloads(OperatorName(name))]
    return [_proposal(operator, span, quote) for operator in operators]


def _proposal(operator: Operator, span: Span, quote: str) -> Completion:
    schema = mapping_string(operator)
    return Completion(schema, span, schema.replace("\\", "\\\\").replace(quote, "\\" + quote), "operator")
