"""Hover on an operator's name: its derivative and backends and, in a sibling file, its entry too."""

from __future__ import annotations

from shape_lsp.ide.cursor import operator_at
from shape_lsp.ide.markdown import Hover, address, code_block, describe_entry, inline_code
from shape_lsp.ide.siblings.navigation import uses_of
from shape_lsp.ide.siblings.targets import own_definition_at, target_at
from shape_lsp.model.families import Operator
from shape_lsp.workspace.workspace import Snapshot


def hover(snapshot: Snapshot, offset: int) -> Hover | None:
    if found := operator_at(snapshot, offset):
        summary = _summary(snapshot, found[1])
        return Hover(found[0], summary) if summary else None
    if not (snapshot.siblings and snapshot.siblings.own):
        return None
    if target := target_at(snapshot, offset):
        paragraphs = [*describe_entry(target.catalog.file, target.operator), _summary(snapshot, target.operator)]
        return Hover(target.span, "\n\n".join(filter(None, paragraphs)))
    if defined := own_definition_at(snapshot, offset):
        span, entry = defined
        assert entry.schema
        return Hover(span, code_block(entry.schema.text, "text"))
    return None


def _summary(snapshot: Snapshot, operator: Operator) -> str:
    derivative, backends = uses_of(snapshot, operator)
    lines = []
    if derivative:
        shared = "" if derivative.name == operator.name else f"that of {inline_code(derivative.name)}, "
        lines.append(f"**Derivative** {shared}{address(derivative.location)}")
    # For each backend, its lists in order and without repeats.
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
