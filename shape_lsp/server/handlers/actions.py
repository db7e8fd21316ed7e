"""Code actions."""

from __future__ import annotations

from lsprotocol import types

from shape_lsp.ide.actions import Action, Purpose, actions, rewrite_action
from shape_lsp.ide.markdown import visible
from shape_lsp.rules.checker import Finding
from shape_lsp.rules.fixing import fixed
from shape_lsp.server.capabilities import capability
from shape_lsp.server.edits import revealed, workspace_edit
from shape_lsp.server.handlers.commands import APPLY, GENERATE_REGISTRY, LIST_LEFT, REVEAL
from shape_lsp.server.handlers.sharing import or_null
from shape_lsp.server.session import Session

_KINDS = {
    Purpose.FIX: types.CodeActionKind.QuickFix.value,
    Purpose.FIX_ALL: "source.fixAll.shape-lsp",
    Purpose.REFACTOR: types.CodeActionKind.RefactorRewrite.value,
}
LITERALS = "text_document.code_action.code_action_literal_support"
#: Some clients take an action with a command for the command alone, and lose its edit. Neovim has only the second.
_SIGNS_OF_COMMANDS = ("workspace.execute_command", "window.show_document.support")

Offer = types.CodeAction | types.Command


def register(session: Session) -> None:
    documents = session.documents

    def offer(uri: str, action: Action) -> Offer:
        change, title = action.change, visible(action.change.title)
        edit, place = workspace_edit(session, documents, change), revealed(session, documents, change)
        left = [{"uri": uri, "notice": change.notice, "searched": [*change.searched]}] if change.searched else []
        if not capability(session, LITERALS):
            versions = {each.uri: each.version for each in map(documents.identifier, change.edits)}
            return types.Command(title, APPLY, arguments=[title, edit, versions, place, *left])
        runs_commands = any(capability(session, each) for each in _SIGNS_OF_COMMANDS)
        afterwards = types.Command("List what is left", LIST_LEFT, arguments=left) if left and runs_commands else None
        if left and change.notice and not afterwards:
            title = f"{title}. {visible(change.notice)}"
        is_preferred = action.is_preferred and capability(session, "text_document.code_action.is_preferred_support")
        return types.CodeAction(
            title,
            kind=_KINDS[action.purpose],
            diagnostics=[session.publisher.diagnostic(action.finding)] if action.finding else None,
            is_preferred=is_preferred or None,
            edit=edit,
            command=types.Command("Show the change", REVEAL, arguments=[place]) if place else afterwards,
        )

    def generation(uri: str, finding: Finding) -> Offer:
        command = types.Command("Generate the shape registry", GENERATE_REGISTRY, arguments=[uri])
        if not capability(session, LITERALS):
            return command
        diagnostics = [session.publisher.diagnostic(finding)]
        return types.CodeAction(command.title, kind=_KINDS[Purpose.FIX], diagnostics=diagnostics, command=command)

    @session.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=[*_KINDS.values()]))
    def on_code_action(params: types.CodeActionParams) -> list[Offer] | None:
        snapshot = session.snapshot(params.text_document.uri)
        has_literals, takes_edits = capability(session, LITERALS), capability(session, "workspace.apply_edit")
        if snapshot is None or not (has_literals or takes_edits):
            return or_null(params.text_document, [])
        only = [getattr(kind, "value", kind) for kind in params.context.only or ()]
        wanted = {purpose for purpose, kind in _KINDS.items() if not only or _is_among(kind, only)}
        findings, span = session.checker.findings(snapshot), documents.span(snapshot.document, params.range)
        found = [action for action in actions(snapshot, findings, span) if action.purpose in wanted]
        # Fixing the whole file is slow for every move of the cursor, so unless asked for it comes only beside a fix.
        safe = next((action for action in found if action.is_preferred), None)
        if (safe or (only and Purpose.FIX_ALL in wanted)) and (
            fix_all := rewrite_action(snapshot.document, fixed(snapshot, session.checker, allow_unsafe=False))
        ):
            # VS Code keeps source actions out of its quick-fix menu.
            if safe and (has_literals or Purpose.FIX_ALL not in wanted):
                found.append(Action(Purpose.FIX, fix_all.change._replace(title="Apply all safe fixes"), safe.finding))
            found += [fix_all] if Purpose.FIX_ALL in wanted else []
        stale = [
            generation(params.text_document.uri, each)
            for each in findings
            if each.rule == "stale-registry" and takes_edits and Purpose.FIX in wanted
            if each.location.span.start <= span.end and span.start <= each.location.span.end
        ]
        return or_null(params.text_document, [*stale[:1], *(offer(params.text_document.uri, each) for each in found)])


def _is_among(kind: str, requested: list[str]) -> bool:
    """Kinds are nested: `source` asks for `source.fixAll.shape-lsp` too, and the empty kind for all."""
    return any(not each or f"{kind}.".startswith(f"{each}.") for each in requested)
