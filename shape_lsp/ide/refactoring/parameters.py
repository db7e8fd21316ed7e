"""Keeps each parameter of a shape function under its argument, when a mapping's arguments move."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

from shape_lsp.formats.shape_functions.callers import called_names
from shape_lsp.formats.shape_functions.file import ShapeFile
from shape_lsp.formats.shape_functions.mappings import Definition, Mapping, ShapeFunction
from shape_lsp.formats.shape_functions.positions import new_positions, parameter_names, still_fits
from shape_lsp.formats.shape_functions.registry import Registry
from shape_lsp.formats.shape_functions.script.survey import survey_of
from shape_lsp.ide.refactoring.editing import Editor
from shape_lsp.ide.shape_style import Style, parameter_name
from shape_lsp.syntax.problem import quote
from shape_lsp.syntax.python import end_of_brackets, span_of
from shape_lsp.syntax.schema.nodes import Argument, Schema
from shape_lsp.text import Document, Edit, Location, Span
from shape_lsp.workspace.project import Project

#: For each parameter to be: the position of the one that it is today, or the argument that it is new for.
Layout = list[int | Argument]


class _Written(NamedTuple):
    """A parameter's name and annotation, and its default with the `=`."""

    head: str
    default: str


def update_shape_functions(editor: Editor, project: Project, targets: dict[Mapping, Schema]) -> list[str]:
    """`targets` has each mapping's new schema. For each function that is left, gives a sentence without a full stop."""
    registry = Registry(project)
    moved: dict[tuple[str, Definition | None], list[Mapping]] = defaultdict(list)
    for mapping, schema in targets.items():
        for use in mapping.uses:
            function = use.function or registry.definition_of(use)
            if not still_fits(function, mapping.schema, schema):
                moved[use.name, function].append(mapping)

    styles = {file: Style(file) for file in registry.python} if moved else {}
    left = []
    for (name, function), mappings in moved.items():
        file = next((each for each in registry.python if function in each.functions), None)
        if not (file and isinstance(function, ShapeFunction)):
            left.append(f"adapt the parameters of {quote(name)} yourself")
        elif _is_shared(function, mappings, file, registry):
            left.append(f"{quote(name)} is shared, so its parameters are left as they are")
        else:
            first, *others = (_layout(function, each.schema, targets[each]) for each in mappings)
            is_agreed = all(_comparable(each) == _comparable(first) for each in others)
            edits = _edits(function, first, styles[file]) if first and is_agreed else None
            editor.apply((Location(file.document, span), text) for span, text in edits or ())
            if edits is None:
                left.append(f"adapt the parameters of {quote(name)} yourself")
    for file, style in styles.items():
        editor.apply((Location(file.document, span), text) for span, text in style.imports())
    return left


def _is_shared(function: ShapeFunction, mappings: list[Mapping], file: ShapeFile, registry: Registry) -> bool:
    if any(each not in mappings for each in registry.mappings_to(function)):
        return True
    computed = (each.span.of(file.document.text) for each in file.computed_mappings)
    is_in_loop = any(function.name in re.findall(r"\w+", call) for call in computed)
    return is_in_loop or function.name in called_names(file, registry.project)


def _comparable(layout: Layout | None) -> list[object]:
    return [each if isinstance(each, int) else (each.name, each.type.text) for each in layout or ()]


def _layout(function: ShapeFunction, old: Schema, new: Schema) -> Layout | None:
    """None if it reads an argument that is gone, or if its parameters are not those of the old schema."""
    names, positions, survey = parameter_names(function), new_positions(old, new), survey_of(function)
    if len(names) > len(positions) or len(names) > len(function.node.args.args) or survey.has_type_comment:
        return None
    arguments = {each.name for each in old.arguments + new.arguments}
    kept: dict[int, int] = {}
    for index, (name, position) in enumerate(zip(names, positions, strict=False)):
        if name in arguments and name != old.arguments[index].name:
            return None
        if position is not None:
            kept[position] = index
        elif name in survey.read:
            return None
    return [kept.get(position, new.arguments[position]) for position in range(max(kept, default=-1) + 1)]


def _edits(function: ShapeFunction, layout: Layout, style: Style) -> list[Edit] | None:
    """None if a comment would end up beside another parameter."""
    document, spans = function.source.document, _spans(function)
    nodes, text = function.node.args.args, function.source.document.text
    heads = [span_of(document, node) for node in nodes]
    old = [_Written(head.of(text), text[head.end : span.end]) for head, span in zip(heads, spans, strict=True)]
    is_insertion = [each for each in layout if isinstance(each, int)] == list(range(len(old)))
    if not is_insertion and "#" in text[spans[0].start : end_of_brackets(text, function.name_location.span.end)]:
        return None

    survey, with_defaults = survey_of(function), bool(function.node.args.defaults)
    taken = survey.local | survey.read
    new = [old[each] if isinstance(each, int) else _new_parameter(each, taken, style, with_defaults) for each in layout]
    # Python allows defaults only at the end. PyTorch passes every argument, and nothing else calls it.
    required = max((index for index, each in enumerate(new) if not each.default), default=-1)
    texts = [each.head + (each.default if index > required else "") for index, each in enumerate(new)]
    if not is_insertion:
        return [Edit(Span(spans[0].start, spans[-1].end), _separator(document, spans[-1], spans).join(texts))]
    edits, start = [], 0
    for index, each in enumerate(layout):
        if isinstance(each, int):
            edits.append(Edit(spans[each], _separator(document, spans[each], spans).join(texts[start : index + 1])))
            start = index + 1
    return edits


def _spans(function: ShapeFunction) -> list[Span]:
    """Each parameter with its default."""
    document, parameters = function.source.document, function.node.args
    defaults = dict(zip(reversed(parameters.args), reversed(parameters.defaults), strict=False))
    spans = []
    for node in parameters.args:
        start, end = span_of(document, node).start, span_of(document, defaults.get(node, node)).end
        # A node's span leaves out the parentheses around it.
        for _ in range(document.text.count("(", start, end) - document.text.count(")", start, end)):
            end = document.text.find(")", end) + 1 or end
        spans.append(Span(start, end))
    return spans


def _separator(document: Document, span: Span, spans: list[Span]) -> str:
    """A line break if each parameter has a line of its own."""
    before = document.text[document.line_span(document.line_of(span.start)).start : span.start]
    is_one_per_line = len({document.line_of(each.start) for each in spans}) == len(spans) and before.isspace()
    return f",{document.line_end}{before}" if is_one_per_line else ", "


def _new_parameter(argument: Argument, taken: set[str], style: Style, with_default: bool) -> _Written:
    head = f"{parameter_name(argument, taken)}: {style.annotation(argument.type)}"
    plain = {"int": r"-?\d+", "SymInt": r"-?\d+", "bool": "True|False"}.get(argument.type.text, "None")
    is_copied = with_default and re.fullmatch(plain, argument.default or "")
    return _Written(head, f" = {argument.default}" if is_copied else "")
