"""Hover. An operator's entry shows what serves it elsewhere, and a reference shows the entry too."""

from __future__ import annotations

import textwrap
from typing import NamedTuple

from shape_lsp.formats.custom_schemas.hover import describe_in_schema
from shape_lsp.formats.decorators.file import DecoratedFile
from shape_lsp.formats.derivatives.file import FormulaWord
from shape_lsp.formats.listing import Listing
from shape_lsp.formats.native_functions import glossary
from shape_lsp.formats.shape_functions.mappings import Definition, Mapping
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.ide.cursor import declarations_of, helpers_of, symbol_at
from shape_lsp.ide.custom_hover import describe_call, describe_declaration, describe_registrations
from shape_lsp.ide.kernels import kernels_at
from shape_lsp.ide.markdown import address, code_block, inline_code, plain, visible
from shape_lsp.ide.overview import kind_label, other_variants
from shape_lsp.ide.registrations import KernelName
from shape_lsp.ide.shape_sources import TORCHSCRIPT_KINDS, ShapeSource, SourceKind, other_means, shape_sources
from shape_lsp.model.cpp.signatures import function_signatures, meta_signature, method_signatures
from shape_lsp.model.custom_operators import CALL, CustomDeclaration, CustomFile, Registration
from shape_lsp.model.families import Operator
from shape_lsp.model.file import Delegate, NativeDeclaration, OperatorFile
from shape_lsp.model.parts import Part, Role
from shape_lsp.model.symbols import ATEN, Declaration, Reference
from shape_lsp.model.vocabulary import read_tags
from shape_lsp.text import Document, Span
from shape_lsp.workspace.project import Project
from shape_lsp.workspace.snapshot import Snapshot

_LONGEST_DESCRIPTION = 800
#: Of a function: on its name, and beside all else that an operator has.
_MAX_LINES, _FIRST_LINES = 40, 6
#: Beside so many, there is room only for a function's `def` line.
_MANY_PLACES = 3
_MAX_OPERATORS = 20


class Hover(NamedTuple):
    span: Span
    markdown: str


def hover(snapshot: Snapshot, offset: int) -> Hover | None:
    symbol, project = symbol_at(snapshot, offset), snapshot.project
    if symbol is None:
        return _in_custom_schema(snapshot, offset)
    paragraphs: list[str] = []
    match symbol.subject:
        case NativeDeclaration() as declaration:
            paragraphs = _declared(project, declaration)
        case CustomDeclaration() as custom:
            paragraphs = describe_declaration(project, custom)
        case Registration() as registration:
            paragraphs = describe_registrations(project, [registration])
        case KernelName(registrations):
            paragraphs = describe_registrations(project, registrations)
        case Reference() as use if use.kind == CALL and use.id.namespace != ATEN:
            paragraphs = describe_call(project, declarations_of(snapshot, use))
        case Reference() as reference:
            for helper in helpers_of(snapshot, reference):
                paragraphs += [f"**Helper** {address(helper.location)}", code_block(helper.signature, "cpp")]
            paragraphs += _referred_to(project, reference, declarations_of(snapshot, reference))
        case FormulaWord(description, source):
            paragraphs = [code_block(source.text, "text") if source else "", description]
        # On its own name, a function's text is in view already.
        case Definition() as function if function.name_location != (snapshot.document, symbol.span):
            paragraphs = [f"{inline_code(function.name)}, {address(function.source)}", _code(function, _MAX_LINES)]
        case Definition() as function:
            paragraphs = [_served_by(project, function)]
        case Part() as part if snapshot.operators:
            paragraphs = [_part(snapshot.operators, part, project.tags) or ""]
    return Hover(symbol.span, visible("\n\n".join(filter(None, paragraphs)))) if any(paragraphs) else None


def _served_by(project: Project, function: Definition) -> str:
    names = list(dict.fromkeys(each.id.qualified for each in Registry(project).mappings_to(function)))
    more = f" and {len(names) - _MAX_OPERATORS} more" if len(names) > _MAX_OPERATORS else ""
    return f"**Shape function** of {', '.join(map(inline_code, names[:_MAX_OPERATORS]))}{more}" if names else ""


def _in_custom_schema(snapshot: Snapshot, offset: int) -> Hover | None:
    file = snapshot.file(CustomFile)
    for declaration in file.declarations if file else ():
        is_here = declaration.string and declaration.string.span.touches(offset)
        if is_here and (found := describe_in_schema(declaration, offset, snapshot.project.release)):
            return Hover(found[0], visible(found[1]))
    return None


def _declared(project: Project, declaration: NativeDeclaration) -> list[str]:
    """The places come first, because an editor's box is a dozen lines high.

    The start of a TorchScript function is shown. The others run to hundreds of lines, and are only named.
    """
    sources = shape_sources(project, declaration)
    named = [_heading(source) for source in sources if not source.definition]
    places = [*_variants(declaration), *named, *_uses(project, declaration)]
    most = _FIRST_LINES if len(places) < _MANY_PLACES else 1
    shown = []
    for source in sources:
        shown += [_heading(source), _code(source.definition, most)] if source.definition else []
    notes = _shape_notes(project, declaration, sources)
    return [
        code_block(declaration.operator.schema.text, "text"),
        _in_a_row([*places, notes]),
        *(shown or [_cpp_signatures(declaration.operator)]),
    ]


def _in_a_row(items: list[str]) -> str:
    return " · ".join(filter(None, items))


def _variants(declaration: NativeDeclaration) -> list[str]:
    others = [] if declaration.file.release.is_legacy else other_variants(declaration.file, declaration.operator)
    variants = [f"{inline_code(each.name)} ({kind_label(each)})" for each in others]
    return ["**Variants** " + ", ".join(variants)] if variants else []


def _cpp_signatures(operator: Operator) -> str:
    # Only the usual overload of each; `shape-lsp show` lists the `_symint` and `_outf` ones too.
    signatures = function_signatures(operator)[:1] + method_signatures(operator)[:1]
    return code_block("\n".join(signatures), "cpp") if signatures else ""


def _referred_to(project: Project, reference: Reference, declarations: list[Declaration]) -> list[str]:
    match declarations:
        case [NativeDeclaration() as declaration] if isinstance(reference, Delegate):
            operator = declaration.operator
            return [code_block(operator.schema.text, "text"), *_variants(declaration), _cpp_signatures(operator)]
        case [NativeDeclaration() as declaration]:
            others = (each for each in shape_sources(project, declaration) if each.registered_at != reference.extent)
            return [*_entry(declaration), _in_a_row([*map(_heading, others), *_uses(project, declaration)])]
    return [code_block("\n".join(each.schema.text for each in declarations), "text")] if declarations else []


def _entry(declaration: NativeDeclaration) -> list[str]:
    file, operator, entry = declaration.file, declaration.operator, declaration.operator.entry
    assert entry.node
    location = file.locate(entry.at(entry.node))
    paragraphs = [f"{inline_code(operator.name)}, {address(location)}"]
    if operator.is_generated:
        paragraphs += [code_block(operator.schema.text, "text"), "Generated from:"]
    return [*paragraphs, code_block("- " + location.span.of(file.document.text).rstrip(), "yaml")]


def _shape_notes(project: Project, declaration: NativeDeclaration, sources: list[ShapeSource]) -> str:
    registry = Registry(project)
    notes = [f"Not read: {inline_code(trouble)}" for trouble in project.unread]
    if broken := next((file for file in registry.python if file.problems), None):
        notes.append(f"{inline_code(broken.document.path.name)} has a syntax error, so its mappings are not read.")
    decorated = project.files_of(DecoratedFile)
    if not (registry.python or registry.tables or decorated):
        return " ".join(notes)
    if not sources and not notes:
        others = ", meta function or decomposition is registered for" if decorated else " is mapped to"
        notes.append(f"No shape function{others} this operator.")
    if means := other_means(declaration.operator):
        notes.append(means)
    return " ".join(notes)


def _heading(source: ShapeSource) -> str:
    heading = f"**{source.kind.label}** {inline_code(source.name)}, {address(source.location)}"
    if source.twin_of:
        heading += f"; as the in-place variant of {inline_code(source.twin_of)}"
    if source.kind in TORCHSCRIPT_KINDS:
        heading += f"{',' if source.twin_of else ';'} mapped at {address(source.registered_at)}"
    if source.conditions:
        heading += " under " + " and ".join(map(inline_code, source.conditions))
    return heading


def _code(function: Definition, most: int) -> str:
    lines = function.source.text.replace("\r\n", "\n").split("\n")
    if most == 1 < len(lines):
        lines = [f"{lines[0]} ..."]
    elif len(lines) > most + 1:
        lines[most:] = [f"    # ... {len(lines) - most} more lines"]
    return code_block("\n".join(lines), "python")


def _uses(project: Project, declaration: Declaration) -> list[str]:
    """Each place that serves an operator, apart from its variants and the sources of its shapes."""
    lines = []
    # For each backend, its lists in order and without repeats.
    keys: dict[str, dict[str, None]] = {}
    for use in project.index.uses_of(declaration):
        if isinstance(use, Listing):
            keys.setdefault(use.backend, {})[use.key] = None
        elif not isinstance(use, Mapping | Delegate) and use.kind not in list(SourceKind):
            shared = "" if use.refers_to(declaration) else f"that of {inline_code(use.id.text)}, "
            lines.append(f"**{use.kind.capitalize()}** {shared}{address(use.location)}")
    listed = [
        inline_code(backend) + ("" if "op" in lists else f" ({', '.join(map(inline_code, lists))})")
        for backend, lists in keys.items()
    ]
    return [*lines, f"**Backends** {', '.join(listed)}"] if listed else lines


def _part(file: OperatorFile, part: Part, tags: Document | None) -> str | None:
    match part.role:
        case Role.KEY if part.text == "func" and (operator := file.operator_of(part.entry)):
            return "\n\n".join(filter(None, [glossary.KEYS.get(part.text), _cpp_signatures(operator)]))
        case Role.KEY:
            return glossary.KEYS.get(part.text)
        case Role.TYPE:
            return glossary.describe_type(part.text)
        case Role.ANNOTATION:
            return glossary.describe_annotation(part.text)
        case Role.DISPATCH_KEY:
            return glossary.describe_dispatch_key(part.text) if part.text in file.release.dispatch_keys else None
        case Role.TAG:
            tag = (read_tags(tags.text) or {}).get(part.text) if tags else None
            if tag is None:
                return glossary.TAGS.get(part.text)
            return plain(
                textwrap.shorten(tag.description, _LONGEST_DESCRIPTION, placeholder=" …", break_on_hyphens=False)
            )
        case Role.KERNEL:
            uses = kernels_at(file, part)
            meta = [meta_signature(use.family) for use in uses if use.is_structured]
            signatures = dict.fromkeys(filter(None, [*meta, *(use.signature for use in uses)]))
            return code_block("\n\n".join(signatures), "cpp") if signatures else None
