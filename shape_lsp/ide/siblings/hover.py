"""Hover."""

from __future__ import annotations

from shape_lsp.ide.cursor import operator_at
from shape_lsp.ide.markdown import Hover, address, code_block, describe_entry, inline_code
from shape_lsp.ide.siblings.navigation import uses_of
from shape_lsp.ide.siblings.targets import target_at
from shape_lsp.operators.families import Operator
from shape_lsp.siblings.backends import BackendFile
from shape_lsp.workspace.workspace import Snapshot


def hover(snapshot: Snapshot, offset: int) -> Hover | None:
    if found := operator_at(snapshot, offset):
        summary = _summary(snapshot, found[1])
        return Hover(found[0], summary) if summary else None
    own = snapshot.siblings.own if snapshot.siblings else None
    mention = own.mention_at(offset) if own else None
    if mention is None:
        return None
    if target := target_at(snapshot, offset):
        return Hover(
            target.span,
            "\n\n".join(
                filter(
                    None, [*describe_entry(target.catalog.file, target.operator), _summary(snapshot, target.operator)]
                )
            ),
        )
    entry = own.definition_of(mention.name) if isinstance(own, BackendFile) else None
    return Hover(mention.location.span, code_block(entry.schema.text, "text")) if entry and entry.schema else None


def _summary(snapshot: Snapshot, operator: Operator) -> str:
    derivative, backends = uses_of(snapshot, operator)
    lines = []
    if derivative:
        shared = "" if derivative.name == operator.name else f"that of {inline_code(derivative.name)}, "
        lines.append(f"**Derivative** {shared}{address(derivative.location)}")
    keys: dict[str, dict[str, None]] = {}
    for use in backends:
        keys.setdefault(use.backend, {})[use.key] = None
    if keys:
        listed = [
            inline_code(backend) + ("" if "op" in lists else f" ({', '.join(map(inline_code, lists))})")
            for backend, lists in keys.items()
        ]
        lines.append(f"**Backends** {', '.join(listed)}")
    return "\n\n".join(lines)
