"""Hover: an operator shows the sources of its shapes, and a source shows its operator."""

from __future__ import annotations

from shape_lsp.formats.decorators.file import Registration
from shape_lsp.formats.mlir.file import MlirFunction
from shape_lsp.formats.shape_functions.file import Definition, Mapping
from shape_lsp.ide.markdown import Hover, address, code_block, describe_entry, inline_code
from shape_lsp.ide.shapes.sources import TORCHSCRIPT_KINDS, ShapeSource, other_means, shape_sources
from shape_lsp.ide.shapes.targets import operators_named_by, target_at
from shape_lsp.model.families import Operator
from shape_lsp.text import Location
from shape_lsp.workspace.workspace import Snapshot

_MOST_LINES = 40


def hover(snapshot: Snapshot, offset: int) -> Hover | None:
    target = target_at(snapshot, offset)
    if target is None:
        return None
    match target.subject:
        case Operator() as operator:
            parts = _describe_sources(snapshot, operator)
        case Mapping() | Registration() | MlirFunction() as subject:
            parts = _describe_operators(snapshot, subject)
        case Definition() as function:
            if function.name_location == Location(snapshot.document, target.span):
                return None  # Its text is in view already.
            parts = [f"{inline_code(function.name)}, {address(function.source)}", _code(function)]
    return Hover(target.span, "\n\n".join(parts)) if parts else None


def _describe_sources(snapshot: Snapshot, operator: Operator) -> list[str]:
    """The short TorchScript functions are shown. The others run to hundreds of lines, and are only named."""
    files = snapshot.sources
    if files is None:
        return []
    sources = shape_sources(snapshot, operator)
    parts = []
    for source in sources:
        parts.append(_heading(source))
        if source.kind in TORCHSCRIPT_KINDS and source.definition:
            parts.append(_code(source.definition))
    notes = [f"Not read: {inline_code(trouble)}" for trouble in files.unread]
    if broken := next((file for file in files.python if file.problems), None):
        notes.append(f"{inline_code(broken.document.path.name)} has a syntax error, so its mappings are not read.")
    if not (files.python or files.tables or files.decorated):
        return parts + notes
    if not sources and not notes:
        others = ", meta function or decomposition is registered for" if files.decorated else " is mapped to"
        notes.append(f"No shape function{others} this operator.")
    if means := other_means(operator):
        notes.append(means)
    return [*parts, " ".join(notes)] if notes else parts


def _heading(source: ShapeSource) -> str:
    heading = f"**{source.kind.label}** {inline_code(source.name)}, {_address(source.location)}"
    if source.twin_of:
        heading += f"; as the in-place twin of {inline_code(source.twin_of)}"
    if source.kind in TORCHSCRIPT_KINDS:
        heading += f"{',' if source.twin_of else ';'} mapped at {_address(source.registered_at)}"
    if source.conditions:
        heading += " under " + " and ".join(map(inline_code, source.conditions))
    return heading


def _address(location: Location) -> str:
    """With the package's name for an `__init__.py`, of which `torch/_refs` has several."""
    path = location.document.path
    if path.name != "__init__.py":
        return address(location)
    return inline_code(f"{path.parent.name}/{path.name}:{location.document.line_of(location.span.start) + 1}")


def _code(function: Definition) -> str:
    lines = function.source.span.of(function.source.document.text).replace("\r\n", "\n").split("\n")
    if len(lines) > _MOST_LINES + 1:
        lines[_MOST_LINES:] = [f"    # ... {len(lines) - _MOST_LINES} more lines"]
    return code_block("\n".join(lines), "python")


def _describe_operators(snapshot: Snapshot, subject: Mapping | Registration | MlirFunction) -> list[str]:
    operators = operators_named_by(snapshot, subject)
    if not (operators and snapshot.operators):
        return []
    if len(operators) > 1:
        return [code_block("\n".join(operator.schema.text for operator in operators), "text")]
    parts = describe_entry(snapshot.operators, operators[0])
    if not isinstance(subject, Mapping):
        own = Location(snapshot.document, subject.span) if isinstance(subject, Registration) else subject.name_location
        parts += [_heading(source) for source in shape_sources(snapshot, operators[0]) if source.registered_at != own]
    return parts
