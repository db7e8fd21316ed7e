"""What the client has said that it understands."""

from __future__ import annotations

from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer

Kind = TypeVar("Kind", types.SymbolKind, types.CompletionItemKind)
#: A client that lists no kinds of symbol or completion knows those of the protocol's first version.
_FIRST_KINDS = range(1, 19)


def capability(server: LanguageServer, path: str) -> Any:
    """The value at a dotted path into the client's capabilities. None if any part of it is absent."""
    found: object = server.client_capabilities
    for name in path.split("."):
        found = getattr(found, name, None)
    return found


def known_kind(server: LanguageServer, path: str, kind: Kind, otherwise: Kind) -> Kind:
    return kind if kind in (capability(server, f"{path}.value_set") or _FIRST_KINDS) else otherwise
