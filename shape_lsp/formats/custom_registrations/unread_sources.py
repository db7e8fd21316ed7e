"""What C++ that we cannot follow may register, judged by the text. A yes only ever silences a rule."""

from __future__ import annotations

import re
from pathlib import Path

from shape_lsp.limits import MAX_SCHEMA_LENGTH
from shape_lsp.syntax.cpp.tokens import without_comments
from shape_lsp.workspace.formats import ANY_CPP
from shape_lsp.workspace.sources import Sources


def has_schema_in_cpp(sources: Sources, name: str) -> bool:
    """It may be given to a macro or a function of another package."""
    schema = rf'"(?:\w++::)?{re.escape(name)}(?:\.\w++)?\([^;]{{0,{MAX_SCHEMA_LENGTH}}}?->'
    return any(sources.remembered(_code_matches, path, schema) for path in sources.containing(name, ANY_CPP))


def _code_matches(sources: Sources, path: Path, pattern: str) -> bool:
    document = sources.read(path)
    return bool(document and re.search(pattern, document.text) and re.search(pattern, without_comments(document.text)))
