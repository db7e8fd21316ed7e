"""The edits that bring a function's parameters into line with a schema."""

from __future__ import annotations

import ast
import re
from difflib import SequenceMatcher

from shape_lsp.formats.python_operators.functions.implementation import Implementation, Parameter
from shape_lsp.formats.python_operators.functions.pairing import Pairing
from shape_lsp.formats.python_operators.functions.python_text import FileStyle, parameter_name
from shape_lsp.syntax.python import parse_python, span_of
from shape_lsp.syntax.schema.nodes import Argument
from shape_lsp.text import Document, Edit, Location, Span, joined_edits

Edits = list[tuple[Location, str]]
#: Parameters that are left over from an `autograd.Function` or a class.
STRAY_NAMES = ("ctx", "self", "cls")
_TOKEN = r"""#[^\r\n]*|"(?:\\.|[^"\\\r\n])*"|'(?:\\.|[^'\\\r\n])*'|\w+|[^\s\\]"""


def stray_parameter(pairing: Pairing) -> Parameter | None:
    own, wanted = pairing.function.positional, [each.name for each in pairing.schema.positional]
    if not own or own[0].name not in STRAY_NAMES or own[0].name in wanted:
        return None
    is_shifted = len(own) > 1 and [own[1].name] == wanted[:1]
    is_surplus = own[0].name == "ctx" and len(own) > len(wanted) and own[len(wanted)].default is None
    return own[0] if is_shifted or is_surplus else None


def meant_parameters(pairing: Pairing) -> dict[Argument, Parameter]:
    """The parameter that the author meant for each argument: one of its name, or else one in its place."""
    function, schema = pairing.function, pairing.schema
    own = function.positional[bool(stray_parameter(pairing)) :]
    named = {each.name: each for each in own + function.keyword_only}
    meant = {each: named[each.name] for each in schema.positional + pairing.keywords if each.name in named}
    taken = {each.name for each in meant.values()}
    places = {each.name: index for index, each in enumerate(own)}
    index = 0
    for argument in schema.positional:
        if argument in meant:
            index = places.get(meant[argument].name, index - 1) + 1
        elif index < len(own) and own[index].name not in taken:
            meant[argument] = own[index]
            taken.add(own[index].name)
            index += 1
    spare = [each for each in own[len(schema.positional) :] + function.keyword_only if each.name not in taken]
    unmatched = [each for each in pairing.keywords if each not in meant]
    if len(spare) == len(unmatched) == 1 and not function.node.args.kwarg:
        meant[unmatched[0]] = spare[0]
    return meant


def aligned(pairing: Pairing) -> Edits:
    """Empty if that would lose a parameter that the body needs, or hide a name that it uses."""
    function, schema = pairing.function, pairing.schema
    items, arguments = _items(function), function.node.args
    if pairing.is_shared or not items or arguments.vararg or arguments.posonlyargs or function.supplied:
        return []
    text, own = function.document.text, function.positional + function.keyword_only
    written = {_name_in(each.of(text)): each.of(text) for each in items}
    style, meant = FileStyle(text), meant_parameters(pairing)
    is_annotated = sum(bool(each.node.annotation) for each in own) * 2 > len(own)
    renames: Edits = []
    positional: list[str] = []
    keywords: list[str] = []
    for argument in schema.positional + pairing.keywords:
        is_keyword, has_default = argument in schema.keyword_only, argument in pairing.droppable
        parameter, name = meant.get(argument), parameter_name(argument)
        is_named_anew = not parameter or (is_keyword and parameter.name != name)
        if not parameter and is_keyword and arguments.kwarg:
            continue
        if is_named_anew and (name in function.names or (is_keyword and name != argument.name)):
            return []
        if parameter:
            item: str | None = written.get(parameter.name)
            if item and is_named_anew:
                item = name + item.removeprefix(parameter.name)
                renames += [(function.locate(each), name) for each in function.names.get(parameter.name, ())]
            if item and has_default and not parameter.default:
                default = style.default(argument)
                item = default and item + (" = " if parameter.node.annotation else "=") + default
        else:
            item = style.parameter(argument, name, is_annotated=is_annotated, has_default=has_default)
        if not item:
            return []
        is_ordinary = not is_keyword or (parameter in function.positional and not keywords and "*" not in written)
        (positional if is_ordinary else keywords).append(item)
    for parameter in own:
        if parameter in meant.values():
            continue
        if parameter.default:
            (positional if parameter in function.positional else keywords).append(written.get(parameter.name, ""))
        elif parameter.name in function.names:
            return []
    rest = [items[-1].of(text)] if arguments.kwarg else []
    edits = _rewritten(function.document, items, positional + ["*"] * bool(keywords) + keywords + rest)
    return [(Location(function.document, span), new) for span, new in edits] + renames if edits else []


def _name_in(item: str) -> str:
    return re.split(r"[\s:=]", item)[0]


def _items(function: Implementation) -> list[Span]:
    """What stands between the commas of its parameter list, without comments around it."""
    text, is_lambda = function.document.text, isinstance(function.node, ast.Lambda)
    tokens = re.compile(_TOKEN).finditer(text, function.head.span.end, span_of(function.document, function.node).end)
    if not is_lambda and next(tokens)[0] != "(":
        return []
    items: list[Span] = []
    depth, is_new = 0, True
    for token in (each for each in tokens if each[0][0] != "#"):
        if not depth and token[0] == (":" if is_lambda else ")"):
            break
        if not depth and token[0] == ",":
            is_new = True
            continue
        depth += (token[0] in "([{") - (token[0] in ")]}")
        items.append(Span(token.start() if is_new else items.pop().start, token.end()))
        is_new = False
    return items


def _rewritten(document: Document, items: list[Span], wanted: list[str]) -> list[Edit]:
    """Makes the items those wanted. Empty if a comment would be lost or end up on another parameter."""
    text, edits = document.text, []
    indents = [text[document.line_span(document.line_of(each.start)).start : each.start] for each in items]
    is_one_a_line = all(not each.strip() for each in indents[1:] or indents)
    separator = ",\n" + indents[-1] if is_one_a_line else ", "
    old = [each.of(text) for each in items]
    matcher = SequenceMatcher(None, [*map(_name_in, old)], [*map(_name_in, wanted)], autojunk=False)
    for tag, start, end, first, last in matcher.get_opcodes():
        new = wanted[first:last]
        if tag == "equal":
            pairs = zip(items[start:end], old[start:end], new, strict=True)
            edits += [Edit(Span(at.end, at.end), now.removeprefix(then)) for at, then, now in pairs if then != now]
        elif tag == "insert" and start < len(items):
            edits.append(Edit(Span(items[start].start, items[start].start), separator.join(new) + separator))
        elif tag == "insert":
            edits += _appended(text, items[-1].end, new, separator)
        else:
            span = Span(items[start].start, items[end - 1].end)
            if "#" in text[span.start : document.line_span(document.line_of(span.end)).end] and is_one_a_line:
                return []
            if not new and end < len(items):
                span = Span(span.start, items[end].start)
            elif not new and start:
                span = Span(items[start - 1].end, span.end)
            if "#" in span.of(text):
                return []
            edits.append(Edit(span, separator.join(new)))
    edits = joined_edits(edits)
    # The source may have been cut wrongly, and a parameter without a default cannot follow one that has it.
    tree = parse_python(f"def _({', '.join(wanted)}): pass")
    if not isinstance(tree, ast.Module):
        return []
    declared = [each.arg for each in ast.walk(tree) if isinstance(each, ast.arg)]
    return edits if len(set(declared)) == len(declared) else []


def _appended(text: str, end: int, new: list[str], separator: str) -> list[Edit]:
    comment = re.compile(r"(,?)[ \t]*#[^\r\n]*").match(text, end)
    if not (comment and "\n" in separator):
        return [Edit(Span(end, end), separator + separator.join(new))]
    added = Edit(Span(comment.end(), comment.end()), separator[1:] + separator.join(new) + comment[1])
    return [added] if comment[1] else [Edit(Span(end, end), ","), added]
