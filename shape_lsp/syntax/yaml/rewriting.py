"""Gives a YAML scalar another value, and keeps as much as possible of how it was written."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right

from shape_lsp.syntax.yaml.nodes import Collection, Node, Scalar, pairs_of, string_of
from shape_lsp.syntax.yaml.reader import parse_yaml
from shape_lsp.text import Edit, Span, changed_spans

#: What can stand anywhere in a scalar of any style.
_HARMLESS = re.compile(r"[\w.]+")


def changed_part(old: str, new: str) -> Edit:
    """The smallest edit from one text to the other. It replaces at least one character, so that it can be located."""
    (head, end), _ = changed_spans(old, new)
    tail = len(old) - end
    if head + tail == len(old):
        if head:
            head -= 1
        elif tail:
            tail -= 1
    return Edit(Span(head, len(old) - tail), new[head : len(new) - tail])


def rewrite_scalar(scalar: Scalar, value: str) -> Edit:
    part, text = changed_part(scalar.value, value)
    edit = Edit(scalar.locate(part), text)
    # A scalar does not know its parents. Where it may stand in brackets, quotes do no harm.
    may_be_in_brackets = any(scalar.source.find(bracket, 0, scalar.start) >= 0 for bracket in "[{")
    was_plain_outside = scalar.span.of(scalar.source) == scalar.value and set(scalar.value) & set(",[]{}")
    in_brackets = may_be_in_brackets and not was_plain_outside
    if scalar.source and _reads_as(_patched(scalar, [edit]), value, in_brackets):
        return edit
    return _written_anew(scalar, value, in_brackets)


def needs_quotes(value: str) -> bool:
    return not _reads_as(value, value, in_brackets=False)


def fit_to_scalars(root: Node | None, source: str, edits: list[Edit]) -> list[Edit] | None:
    """Edits that are meant for the values of scalars, with the quotes and escapes that their places need.

    Any other edit is YAML already, and stays. None if a comment would be lost.
    """
    fitted = []
    by_scalar: dict[tuple[Scalar, bool], list[Edit]] = {}
    for edit in sorted(edits):
        scalar, in_brackets = _scalar_around(root, source, edit.span)
        # Outside brackets, a whole scalar may be replaced by any node, such as a list.
        if scalar is None or "\n" in edit.text or (edit.span == scalar.span and not in_brackets):
            fitted.append(edit)
        else:
            by_scalar.setdefault((scalar, in_brackets), []).append(edit)
    for (scalar, in_brackets), own in by_scalar.items():
        written = scalar.span.of(source)
        is_harmless = scalar.value in written and all(_HARMLESS.fullmatch(edit.text) for edit in own)
        if is_harmless or _reads_as(_patched(scalar, own), value := _edited_value(scalar, own), in_brackets):
            fitted += own
        elif re.match(r"[|>][^\r\n]*#", written):
            return None
        else:
            fitted.append(_written_anew(scalar, value, in_brackets))
    return fitted


def _scalar_around(node: Node | None, source: str, span: Span) -> tuple[Scalar | None, bool]:
    """The string that holds a span, and whether it stands in brackets."""
    in_brackets = False
    while isinstance(node, Collection):
        # A block mapping starts where its first key does, and a block list with a dash.
        in_brackets = in_brackets or source.startswith(("[", "{"), node.start)
        index = bisect_right(node.children, span.start, key=lambda child: child.start)
        node = node.children[index - 1] if index else None
    return (node if node and node.type == "str" and span.end <= node.end else None), in_brackets


def _edited_value(scalar: Scalar, edits: list[Edit]) -> str:
    def index_of(offset: int) -> int:
        return bisect_left(range(len(scalar.value)), offset, key=lambda at: scalar.locate(Span(at, at)).start)

    value = scalar.value
    for span, text in reversed(edits):
        value = value[: index_of(span.start)] + text + value[index_of(span.end) :]
    return value


def _patched(scalar: Scalar, edits: list[Edit]) -> str:
    written = scalar.span.of(scalar.source)
    for span, text in reversed(edits):
        written = written[: span.start - scalar.start] + text + written[span.end - scalar.start :]
    return written


def _written_anew(scalar: Scalar, value: str, in_brackets: bool) -> Edit:
    import json  # A check of a valid file never needs it.

    # The span of a block scalar takes in the line ends after it.
    whole = Span(
        scalar.start, scalar.start + len(scalar.span.of(scalar.source).rstrip()) if scalar.source else scalar.end
    )
    return Edit(whole, value if _reads_as(value, value, in_brackets) else json.dumps(value, ensure_ascii=False))


def _reads_as(written: str, value: str, in_brackets: bool) -> bool:
    text = f"{{key: {written}}}" if in_brackets else f"key: {written}"
    return [string_of(node) for _, node in pairs_of(parse_yaml(text, {}).root)] == [value]
