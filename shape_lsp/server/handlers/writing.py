"""Completion, signature help and rename."""

from __future__ import annotations

import re
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from shape_lsp.ide.completion import completions, needs_project
from shape_lsp.ide.markdown import visible
from shape_lsp.ide.refactoring.rename import prepare_rename, rename
from shape_lsp.ide.signature_help import signature_help
from shape_lsp.model.completion import Completion
from shape_lsp.model.custom_operators import CustomFile
from shape_lsp.server.capabilities import capability, known_kind
from shape_lsp.server.edits import tell_what_is_left, workspace_edit
from shape_lsp.server.handlers.sharing import is_shared
from shape_lsp.server.session import AtPosition, Cursor, Session
from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.text import Document, Location, Span
from shape_lsp.workspace.files import UserError

_COMPLETION_KINDS = {
    "operator": types.CompletionItemKind.Operator,
    "namespace": types.CompletionItemKind.Module,
    "argument": types.CompletionItemKind.Variable,
    "key": types.CompletionItemKind.Property,
    "type": types.CompletionItemKind.Class,
    "value": types.CompletionItemKind.Value,
    "function": types.CompletionItemKind.Function,
    "snippet": types.CompletionItemKind.Snippet,
}
_TAB_STOP = re.compile(r"\$\{\d:([^}]*)\}|\$\d")


def register(session: Session) -> None:
    _register_completion(session)
    _register_rename(session)


def _register_completion(session: Session) -> None:
    async def informed_cursor(params: AtPosition) -> Cursor | None:
        cursor = session.cursor(params)
        if cursor and needs_project(*cursor):
            return cursor._replace(snapshot=await session.indexer.sources.with_sources(cursor.snapshot))
        return cursor

    def item(document: Document, rank: int, proposal: Completion) -> types.CompletionItem:
        has_snippets = capability(session, "text_document.completion.completion_item.snippet_support")
        is_snippet = proposal.is_snippet and has_snippets
        text = _TAB_STOP.sub(r"\1", proposal.text) if proposal.is_snippet and not has_snippets else proposal.text
        return types.CompletionItem(
            visible(proposal.label),
            kind=known_kind(
                session,
                "text_document.completion.completion_item_kind",
                _COMPLETION_KINDS[proposal.kind],
                types.CompletionItemKind.Function,
            ),
            detail=visible(proposal.detail) or None,
            sort_text=f"{rank:05}",
            # Neovim 0.11 filters by nothing else.
            filter_text=proposal.label,
            text_edit=types.TextEdit(
                session.documents.range(Location(document, proposal.span)), text.replace("\n", document.line_end)
            ),
            insert_text_format=types.InsertTextFormat.Snippet if is_snippet else None,
        )

    @session.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[*" (=[:.\"'"]))
    async def on_completion(params: types.CompletionParams) -> types.CompletionList | None:
        cursor = await informed_cursor(params)
        if cursor is None:
            return None
        found = completions(*cursor)
        if not found and is_shared(params.text_document):
            return None
        # Long lists of names are cut to what has been typed, so the editor has to ask again.
        is_incomplete = any(each.kind in ("operator", "function") for each in found)
        items = [item(cursor.snapshot.document, rank, proposal) for rank, proposal in enumerate(found)]
        return types.CompletionList(is_incomplete=is_incomplete, items=items)

    @session.feature(types.TEXT_DOCUMENT_SIGNATURE_HELP, types.SignatureHelpOptions(trigger_characters=["(", ","]))
    async def on_signature_help(params: types.SignatureHelpParams) -> dict[str, Any] | None:
        """As plain JSON, because lsprotocol writes `activeParameter: null`, which LSP 3.17 does not allow."""
        if not ((cursor := await informed_cursor(params)) and (found := signature_help(*cursor))):
            return None
        has_offsets = capability(
            session, "text_document.signature_help.signature_information.parameter_information.label_offset_support"
        )
        return {
            "signatures": [_signature(schema, has_offsets) for schema in found.schemas],
            "activeSignature": found.active_schema,
            "activeParameter": found.active_argument,
        }


def _signature(schema: Schema, has_offsets: bool) -> dict[str, Any]:
    """Offsets are better than text: `int n` is also the start of an earlier `int num`."""
    label = visible(schema.text)

    def parameter(span: Span) -> str | list[int]:
        # These count in UTF-16, whatever positions count in.
        return [len(label[:offset].encode("utf-16-le")) // 2 for offset in span] if has_offsets else span.of(label)

    return {"label": label, "parameters": [{"label": parameter(each.span)} for each in schema.arguments]}


def _register_rename(session: Session) -> None:
    async def current_cursor(params: AtPosition) -> Cursor | None:
        """A custom operator's uses are known once its project is read. The edit must fit the texts as they are then."""
        cursor = session.cursor(params)
        if not (cursor and cursor.snapshot.file(CustomFile) and cursor.snapshot.symbol_at(cursor.offset)):
            return cursor
        await session.indexer.sources.with_sources(cursor.snapshot)
        current = session.cursor(params)
        if not current or current.snapshot.document.text != cursor.snapshot.document.text:
            raise JsonRpcException("The file has changed meanwhile. Rename again.", types.LSPErrorCodes.RequestFailed)
        return current

    @session.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
    async def on_prepare_rename(params: types.PrepareRenameParams) -> types.Range | None:
        if (cursor := await current_cursor(params)) and (span := prepare_rename(*cursor)):
            return session.documents.range(Location(cursor.snapshot.document, span))
        return None

    @session.feature(types.TEXT_DOCUMENT_RENAME)
    async def on_rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
        if (cursor := await current_cursor(params)) is None:
            return None
        if is_shared(params.text_document) and prepare_rename(*cursor) is None:
            return None
        # Without waiting for the index of kernels: the edit must be made for the texts as they are now.
        snapshot = cursor.snapshot.with_kernels(session.indexer.index_of(cursor.snapshot.project.tree))
        try:
            change = rename(snapshot, cursor.offset, params.new_name)
        except UserError as error:
            raise JsonRpcException(visible(str(error)), types.LSPErrorCodes.RequestFailed) from None
        edit = workspace_edit(session, session.documents, change)
        # The protocol does not tell when a rename has been applied, so the list goes out with the edit.
        await tell_what_is_left(session, snapshot.project, change.notice, change.searched, change)
        return edit
