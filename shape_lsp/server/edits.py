"""A proposed change, in the form that the client takes."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from shape_lsp.ide.proposals import Change
from shape_lsp.ide.refactoring.leftovers import left_in_sources, mapping_files
from shape_lsp.server.capabilities import capability
from shape_lsp.server.documents import Documents
from shape_lsp.server.messages import tell
from shape_lsp.text import Location
from shape_lsp.workspace.project import Project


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


async def tell_what_is_left(
    server: LanguageServer, project: Project, notice: str, searched: Sequence[str], rename: Change | None = None
) -> None:
    """A change's notice, with what a search of the sources adds. Other requests are answered meanwhile."""
    found = await asyncio.to_thread(left_in_sources, project, list(searched), mapping_files(project), rename)
    if sentences := [each for each in (notice, *found) if each]:
        tell(server, " ".join(sentences), types.MessageType.Info)


def revealed(server: LanguageServer, documents: Documents, change: Change) -> types.Location | None:
    """The place to show once the change is applied, if the client can show one."""
    if not (change.reveal and capability(server, "window.show_document.support")):
        return None
    document, span = change.reveal
    edited = document.edited(change.edits.get(document, ()))
    return types.Location(documents.uri_of(document), documents.range(Location(edited, span)))
