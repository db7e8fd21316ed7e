"""A proposed change, in the form that the client takes."""

from __future__ import annotations

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from shape_lsp.ide.proposals import Change
from shape_lsp.server.capabilities import capability
from shape_lsp.server.documents import Documents
from shape_lsp.text import Location


def workspace_edit(server: LanguageServer, documents: Documents, change: Change) -> types.WorkspaceEdit:
    """With versions, an editor can refuse edits that were made for an older text."""
    edits = {
        document: [types.TextEdit(documents.range(Location(document, span)), text) for span, text in each]
        for document, each in change.edits.items()
    }
    if not capability(server, "workspace.workspace_edit.document_changes"):
        return types.WorkspaceEdit({documents.uri_of(document): each for document, each in edits.items()})
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(documents.identifier(document), each) for document, each in edits.items()
        ]
    )


def revealed(server: LanguageServer, documents: Documents, change: Change) -> types.Location | None:
    """The place to show once the change is applied, if the client can show one."""
    if not (change.reveal and capability(server, "window.show_document.support")):
        return None
    document, span = change.reveal
    edited = document.edited(change.edits.get(document, ()))
    return types.Location(documents.uri_of(document), documents.range(Location(edited, span)))
