"""What one source declares: its functions, and the names that it gives to types."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple

from shape_lsp.formats.cpp_operators.unread import is_template
from shape_lsp.syntax.cpp.aliases import declared_alias
from shape_lsp.syntax.cpp.functions import ANONYMOUS, Function, declared_type, defined_function, template_parameters
from shape_lsp.syntax.cpp.scanner import Body, Statement, scan_with_statements
from shape_lsp.syntax.cpp.tokens import UNKNOWN
from shape_lsp.text import Document, Location, Span
from shape_lsp.workspace.sources import Sources

Scope = tuple[str, ...]
_TYPE_NAME = (
    r"using\s+(?:\w*::)*+(\w+)\s*+[=;]|(?:struct|class|enum|union)(?:\s+(?:class|[A-Z_0-9]+(?=\s+\w)))*\s+(\w+)"
)
_NAMESPACE_ALIAS = r"namespace\s++(\w++)\s*+="
_TYPEDEF = r"typedef\s[^;]{1,300}?(\w+)\s*;"


class Declared(NamedTuple):
    """A function's definition or prototype, or a lambda."""

    document: Document
    function: Function
    is_definition: bool
    #: None for a prototype, and where a macro writes it.
    body: Span | None = None

    @property
    def scope(self) -> Scope:
        return _named(self.function.scope)

    @property
    def location(self) -> Location:
        return Location(self.document, self.function.name.locate())


class Outline(NamedTuple):
    functions: dict[str, list[Declared]]
    #: For each name, where it is declared and what it stands for. That is `UNKNOWN` for a class or a template.
    types: dict[str, list[tuple[Scope, str]]]
    #: The template parameters of each class.
    class_parameters: dict[Scope, set[str]]


def outline(sources: Sources, path: Path) -> Outline:
    """For `Sources.remembered`."""
    found = Outline({}, {}, {})
    document = sources.read(path)
    if document is None or is_template(document.text):
        return found
    definitions: list[Declared] = []
    prototypes: list[Declared] = []
    for event in scan_with_statements(document.text):
        if isinstance(event, Function):
            definitions.append(Declared(document, event, True))
        elif isinstance(event, Body) and not event.source.origins:
            definitions[event.function_index] = definitions[event.function_index]._replace(body=event.span)
        elif isinstance(event, Statement) and (prototype := _read_statement(event, found)):
            prototypes.append(Declared(document, prototype, False))
    for each in definitions + prototypes:
        found.functions.setdefault(each.function.name.text, []).append(each)
    return found


def _read_statement(statement: Statement, found: Outline) -> Function | None:
    """Notes a type or a `using`, and returns a prototype."""
    words, scope = [token.text for token in statement.tokens], _named(statement.scope)
    if words[:2] == ["using", "namespace"]:
        return None
    if words[0] == "namespace" and words[2:3] == ["="]:
        found.types.setdefault(words[1], []).append((scope, "".join(words[3:])))
    elif alias := declared_alias(words):
        found.types.setdefault(alias.name, []).append((scope, alias.type))
    elif name := declared_type(words):
        found.types.setdefault(name, []).append((scope, UNKNOWN))
        found.class_parameters.setdefault((*scope, name), set()).update(template_parameters(words))
    elif "friend" not in words and not (
        words[0] in ("template", "extern") and "template" in words[:2] and words[1] != "<"
    ):
        function = defined_function(statement.tokens, words, statement.scope, statement.branches)
        return function if function and function.before and "=" not in function.before else None
    return None


def _named(scope: Scope) -> Scope:
    return tuple(each for each in scope if each != ANONYMOUS)


def function_names(sources: Sources, path: Path) -> frozenset[str]:
    """For `Sources.remembered`. The names that `outline` may find functions for, at a fraction of its cost."""
    document = sources.read(path)
    if document is None:
        return frozenset()
    # The text is read backwards, so that the search can skip from one parenthesis to the next.
    found = re.findall(r"\(\s*+(\w++)(?:::\w++)*+(?:\s++(?!nruter\b)[\w>&*/)]|\s*+[&*])", document.text[::-1])
    return frozenset(each[::-1] for each in found)


def type_names(sources: Sources, path: Path) -> frozenset[str]:
    """For `Sources.remembered`. The same for types."""
    text = document.text if (document := sources.read(path)) else ""
    found = {alias or class_ for alias, class_ in re.findall(_TYPE_NAME, text)}
    return frozenset(found.union(re.findall(_TYPEDEF, text), re.findall(_NAMESPACE_ALIAS, text)))
