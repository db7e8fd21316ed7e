"""What Python, and C++ that we cannot follow, may register, judged by the text. A yes only ever silences a rule."""

from __future__ import annotations

import re
from pathlib import Path

from shape_lsp.limits import MAX_SCHEMA_LENGTH
from shape_lsp.model.custom_operators import is_known
from shape_lsp.model.symbols import OperatorId
from shape_lsp.syntax.cpp.tokens import without_comments
from shape_lsp.workspace.formats import ANY_CPP, PYTHON
from shape_lsp.workspace.sources import Sources

#: A definition whose name is computed.
_COMPUTED = r"""(?:\.define|custom_op|triton_op)\(\s*+(?:f["']{1,3}[\w:.]*+\{|["'][\w:.]*+["']\s*+[+%.]|\w++[^"'])"""


def python_may_define(sources: Sources, id_: OperatorId) -> bool:
    """Whether a string starts like the operator's schema, or gives its name in a file that defines operators."""
    name = re.escape(id_.name)
    schema = rf"""["':]\s*+{name}(?:\.\w++)?\("""
    named = rf"""(?:\.define|_op)\([^()]{{0,200}}?["':]{name}["'.]|=\s*+f?["'](?:[\w{{}}]++::)?{name}["']"""
    return _is_found(sources, id_.name, f"{schema}|{named}")


def has_schema_in_cpp(sources: Sources, name: str) -> bool:
    """It may be given to a macro or a function of another package."""
    schema = rf'"(?:\w++::)?{re.escape(name)}(?:\.\w++)?\([^;]{{0,{MAX_SCHEMA_LENGTH}}}?->'
    return any(sources.remembered(_code_matches, path, schema) for path in sources.containing(name, ANY_CPP))


def python_computes_names(sources: Sources, namespace: str) -> bool:
    """Whether it defines operators in a loop or through a wrapper, in a file that names the namespace."""
    if not is_known(namespace):
        return False
    named = rf"""["']{re.escape(namespace)}(?:["']|::)"""
    paths = (path for word in (".define", "custom_op", "triton_op") for path in sources.containing(word, PYTHON))
    return any(all(sources.remembered(_matches, path, each) for each in (named, _COMPUTED)) for path in paths)


def python_may_add_kernel(sources: Sources, id_: OperatorId) -> bool:
    """Whether it may attach a kernel to an operator, for any key."""
    return _is_found(sources, id_.name, rf"""(?:impl|register_kernel)\([^()]{{0,200}}?\b{re.escape(id_.name)}\b""")


def _is_found(sources: Sources, word: str, pattern: str) -> bool:
    return any(sources.remembered(_matches, path, pattern) for path in sources.containing(word, PYTHON))


def _code_matches(sources: Sources, path: Path, pattern: str) -> bool:
    document = sources.read(path)
    return bool(document and re.search(pattern, document.text) and re.search(pattern, without_comments(document.text)))


def _matches(sources: Sources, path: Path, pattern: str) -> bool:
    document = sources.read(path)
    return bool(document and re.search(pattern, document.text))
