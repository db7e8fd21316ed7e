"""The commands of `workspace/executeCommand`."""

from __future__ import annotations

from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.generate.registry.checked import HasErrors, checked_shape_file, registry_of
from shape_lsp.ide.proposals import Change
from shape_lsp.rules.all_rules import RULES
from shape_lsp.rules.documentation import markdown_of
from shape_lsp.server.capabilities import capability
from shape_lsp.server.edits import tell_what_is_left, workspace_edit
from shape_lsp.server.messages import advice_first, tell
from shape_lsp.server.session import Session
from shape_lsp.text import Edit, Span
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.formats import REGISTRY_NAME, SHAPES_NAME
from shape_lsp.workspace.snapshot import Snapshot

GENERATE_REGISTRY = "shape-lsp.generateRegistry"
LIST_RULES = "shape-lsp.rules"
#: These three only serve code actions.
APPLY = "shape-lsp.apply"
REVEAL = "shape-lsp.reveal"
LIST_LEFT = "shape-lsp.listLeft"


def register(session: Session) -> None:
    async def is_applied(title: str, edit: types.WorkspaceEdit) -> bool:
        if not capability(session, "workspace.apply_edit"):
            tell(session, "Use the command line for this. The editor takes no edits from a language server.")
            return False
        try:
            answer = await session.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, title))
        except JsonRpcException as error:
            answer = types.ApplyWorkspaceEditResult(False, error.message)
        if not answer.applied:
            tell(session, f"Try again. The editor did not apply the edit. {answer.failure_reason or ''}".strip())
        return answer.applied

    @session.command(LIST_RULES)
    def list_rules() -> str:
        return "\n".join(["# Rules\n", *(markdown_of(RULES[name]) for name in sorted(RULES))])

    @session.command(GENERATE_REGISTRY)
    async def generate_registry(uri: str) -> None:
        try:
            change = _new_registry(session.documents.snapshot(uri))
        except UserError as error:
            tell(session, advice_first(str(error)))
        except HasErrors as refusal:
            (document, span), message = refusal.errors[0].location, refusal.errors[0].message
            line = document.line_of(span.start) + 1
            tell(session, f"Fix line {line} of {document.path.name} first. {message} Nothing was written.")
        else:
            if not change.edits:
                tell(session, "The registry is up to date.", types.MessageType.Info)
            elif await is_applied(change.title, workspace_edit(session, session.documents, change)):
                tell(session, change.notice, types.MessageType.Info)

    @session.command(REVEAL)
    def reveal(place: types.Location) -> None:
        if capability(session, "window.show_document.support"):
            session.window_show_document(types.ShowDocumentParams(place.uri, take_focus=True, selection=place.range))

    @session.command(LIST_LEFT)
    async def list_left(left: dict[str, Any]) -> None:
        """An editor runs this once it has applied the edit of a refactoring."""
        if snapshot := session.snapshot(left["uri"]):
            await tell_what_is_left(session, snapshot.project, left["notice"], left["searched"])

    @session.command(APPLY)
    async def apply(
        title: str, edit: types.WorkspaceEdit, versions: dict[str, Any], place: types.Location | None, *left: Any
    ) -> None:
        """A code action, for a client that takes only commands. `versions` are those that the edit was made for."""
        buffers = {uri: session.documents.buffer(uri) for uri in versions}
        if versions != {uri: buffer.version if buffer else None for uri, buffer in buffers.items()}:
            tell(session, "Choose the action again. The text has changed since it was offered.")
        elif await is_applied(title, edit):
            if place:
                reveal(place)
            for each in left:
                await list_left(each)


def _new_registry(snapshot: Snapshot | None) -> Change:
    """For a shape file, or for another file of its project."""
    shapes = (snapshot.file(ShapeFile) or next(iter(snapshot.project.files_of(ShapeFile)), None)) if snapshot else None
    if not (snapshot and shapes):
        raise UserError(f"This file has no shape functions. Open {SHAPES_NAME}, and run the command there.")
    path = shapes.document.path
    snapshot = snapshot if shapes.document is snapshot.document else snapshot.of(path)
    file = checked_shape_file(snapshot, path.name)
    registry = Registry(snapshot.project).generated_from(file)
    if registry is None:
        missing = f"No {REGISTRY_NAME} belongs to {path.name}. Run this on the {SHAPES_NAME} of a PyTorch checkout."
        raise UserError(next(iter(snapshot.project.unread), missing))
    old = registry.document
    text = registry_of(file).replace("\n", old.line_end)
    edits = {} if text == old.text else {old: [Edit(Span(0, len(old.text)), text)]}
    return Change("Generate the shape registry", edits, f"Save {REGISTRY_NAME}. It has been generated again.")
