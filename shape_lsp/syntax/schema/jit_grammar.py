"""Parses a run-time schema, or a part of one, with grammar/runtime_schema.lark."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from shape_lsp.limits import MAX_DEPTH
from shape_lsp.syntax.problem import NO_BREAK_SPACE, Fault, Problem, quote
from shape_lsp.syntax.schema.arguments import grammar_text
from shape_lsp.syntax.schema.jit_defaults import INTEGERS, default_error, integer_error
from shape_lsp.syntax.schema.nodes import Annotation, Argument, Layout, OperatorName, Schema, Type
from shape_lsp.text import Span

if TYPE_CHECKING:
    from lark import Lark

CLASS = re.compile(r"__torch__\.torch\.classes\.(\w+)\.(\w+)")
#: Any other plain name is a key, or is reported as unknown.
_NOT_KEYS = (
    *("Scalar", "SymBool", "Generator", "Storage", "Stream", "QScheme", "Quantizer", "Capsule"),
    *("AnyClassType", "AnyEnumType", "None", "NoneType"),
)
_NUMBERS = frozenset({"int", "float", "complex"})
_NONE = frozenset({"None"})
#: What to call the tokens that may come next. The first row that has one of them speaks.
_EXPECTED = (
    {"DICT": "a type"},
    {"STRING": "a default"},
    {"NUMBER": "a number"},
    {"WORD": "a name"},
    {"COMMA": "`,`", "RPAR": "`)`", "RSQB": "`]`"},
    {"LPAR": "`(`"},
    {"COLON": "`:`"},
    {"ARROW": "`->` and the returns"},
)


class RefusedError(Exception):
    """The text is not in the grammar."""

    def __init__(self, span: Span, message: str, fault: Fault = Fault.SYNTAX) -> None:
        self.problem = Problem(fault, span, message)


@cache
def _parser() -> Lark:
    from lark import Lark  # See jit_usual.py.

    starts = ["schema", "name", "argument", "result"]
    grammar = grammar_text("runtime_schema.lark")
    return Lark(grammar, parser="lalr", start=starts, keep_all_tokens=True, maybe_placeholders=False)


def parse_tree(text: str, start: str, span: Span | None = None) -> Any:
    """The tree of a text or of a span of it, with offsets into all of the text. Raises `RefusedError`."""
    from lark import UnexpectedInput

    offset, end = span or (0, len(text))
    parser: Any = _parser().parse_interactive(text[offset:end], start)
    depth, reached = 0, offset
    tokens = []
    try:
        for token in parser.iter_parse():
            at = offset + (token.start_pos or 0)
            if not span and not depth and reached and (found := re.search(r"(?<!\\)\n", text[reached:at])):
                message = "A schema's line breaks only inside brackets. Remove this line break."
                raise RefusedError(Span(*found.span()).shift(reached), message)
            depth += (token in ("(", "[")) - (token in (")", "]"))
            reached = at + len(token)
            tokens.append((token, at))
            if depth > MAX_DEPTH:
                raise RefusedError(Span(at, reached), "This type is nested too deeply. Write a simpler one.")
        tree = parser.feed_eof()
    except UnexpectedInput as error:
        is_at_end = getattr(getattr(error, "token", None), "type", None) == "$END"
        at = end if is_at_end else offset + (error.pos_in_stream or 0)
        expected = parser.accepts()
        if "$END" in expected:  # What else might continue a complete text is seldom what was meant.
            expected = {"COMMA", "RPAR"} if start == "argument" else set()
        raise _refusal(text[:end], at, expected) from None
    for token, at in tokens:
        token.start_pos, token.end_pos = at, at + len(token)
    return tree


def _refusal(text: str, at: int, expected: set[str]) -> RefusedError:
    found = re.compile(r"# type:|/[/*]|\w+|->|\.\.\.|.", re.DOTALL).match(text, at)
    rows = ([word for name, word in row.items() if name in expected] for row in _EXPECTED)
    wanted = " or ".join(next(filter(None, rows), ["nothing more"]))
    if not text.strip():
        return RefusedError(Span(0, len(text)), "The schema is empty. Write `name(Tensor self) -> Tensor`.")
    if not found:
        return RefusedError(Span(len(text.rstrip()[:-1]), len(text.rstrip())), f"PyTorch expects {wanted} after this.")
    span, word = Span(*found.span()), found[0]
    if word == "\xa0":
        return RefusedError(span, NO_BREAK_SPACE)
    if word in ("//", "/*"):
        return RefusedError(span, "This comment is inside the schema. Move it out of the literal.")
    if word.isalnum() and not word.isascii():
        return RefusedError(span, "A name in a schema is ASCII. Write this one with ASCII letters.")
    if word in "'\"" and "STRING" in expected:
        return RefusedError(span, "This string is never closed. End it with the same quote.")
    if word.isalpha() and word.isascii() and "WORD" in expected and not {"DICT", "STRING"} & expected:
        return RefusedError(span, f"{quote(word)} is a keyword in a schema. Choose another name.", Fault.KEYWORD)
    return RefusedError(span, f"The schema has {quote(word)} where PyTorch expects {wanted}.")


def _is_tree(node: Any) -> bool:
    return not isinstance(node, str)


def _subtrees(tree: Any, *kinds: str) -> list[Any]:
    return [child for child in tree.children if _is_tree(child) and child.data in kinds]


def _span(node: Any) -> Span:
    first = last = node
    while _is_tree(first):
        first = first.children[0]
    while _is_tree(last):
        last = last.children[-1]
    return Span(first.start_pos, last.end_pos)


def name_of(tree: Any) -> tuple[str, OperatorName, Span]:
    """The namespace, and the name with its span."""
    has_namespace = ":" in tree.children
    tokens = tree.children[3:] if has_namespace else tree.children
    span = Span(tokens[0].start_pos, tokens[-1].end_pos)
    return str(tree.children[0]) if has_namespace else "", OperatorName("".join(tokens)), span


class _Read(NamedTuple):
    type: Type
    base_span: Span
    annotation: Annotation | None
    #: The types of which a value of it is one, as a Union sees them: `int?` has `int` and `None`.
    members: frozenset[str]


class Builder:
    """Turns trees into the model, and collects what PyTorch refuses in their types and defaults."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.problems: list[Problem] = []
        self.nested_types: list[tuple[str, Span]] = []

    def schema(self, tree: Any) -> Schema:
        positional: list[Argument] = []
        keyword_only: list[Argument] = []
        current = positional
        for child in tree.children:
            if not _is_tree(child):
                current = keyword_only if child == "*" else current
            elif child.data == "argument":
                current.append(self.argument(child))
        if "..." in tree.children and (
            given := next((each for each in positional + keyword_only if each.default), None)
        ):
            self._report(Fault.SYNTAX, given.default_span, "A schema with `...` takes no defaults. Remove this one.")
        last = tree.children[-1]
        returns = [self.argument(each) for each in _subtrees(last, "result", "lone_result")]
        schema = Schema(
            self.text, *name_of(tree.children[0]), positional, keyword_only, returns, _span(last), self.problems, True
        )
        schema.nested_types = self.nested_types
        return schema

    def argument(self, tree: Any) -> Argument:
        """An argument or a return."""
        whole = _span(tree)
        read = self._type(tree.children[0])
        name = tree.children[1] if len(tree.children) > 1 else None
        nothing = Span(whole.end, whole.end)
        default = next(iter(_subtrees(tree, "default")), None)
        default_span = _span(default) if default else nothing
        if default:
            constants = ["".join(each.children) for each in _subtrees(default, "constant")]
            # PyTorch makes an optional of a Union of one type and None.
            others = read.members - _NONE
            is_optional = others != read.members and (len(others) == 1 or others == _NUMBERS)
            type_ = read.type
            if is_optional and not type_.suffixes:
                type_ = Type(type_.text, type_.base, ("?",))
            if error := default_error(type_, constants if "[" in default.children else constants[0]):
                self._report(Fault.DEFAULT, default_span, error)
        spans = read.base_span, _span(tree.children[0]), _span(name) if name else nothing, default_span
        return Argument(
            whole.of(self.text),
            read.type,
            read.annotation,
            read.annotation is not None and read.annotation.is_write,
            str(name) if name else None,
            default_span.of(self.text) or None,
            Layout(*(span.shift(-whole.start) for span in spans)),
            whole.start,
        )

    def _report(self, fault: Fault, span: Span, message: str) -> None:
        self.problems.append(Problem(fault, span, message))

    def _type(self, tree: Any) -> _Read:
        core, *rest = tree.children
        base, members = self._core(core)
        if tree.data == "inner" and core.data == "named":
            self.nested_types.append((base, _span(core)))
        suffixes: list[str] = []
        annotation, size = None, ""
        for node in rest:
            if _is_tree(node):
                annotation = self._annotation(node)
                if CLASS.fullmatch(base) and not suffixes:
                    self._report(Fault.ANNOTATION, _span(node), "A class takes no alias annotation. Remove it.")
            elif node.type == "NUMBER":
                size = str(node)
                if error := integer_error(size):
                    self._report(Fault.SYNTAX, _span(node), error)
            elif node == "]":
                suffixes.append(f"[{size}]")
                members = frozenset({"|".join(sorted(members)) + "[]"})
            elif node == "?" and suffixes[-1:] != ["?"]:
                if members == _NONE:
                    self._report(Fault.TYPE, _span(node), "`None` cannot be optional. Remove the `?`.")
                suffixes.append("?")
                members |= _NONE
        return _Read(Type(base + "".join(suffixes), base, tuple(suffixes)), _span(core), annotation, members)

    def _core(self, tree: Any) -> tuple[str, frozenset[str]]:
        """The text and the members of a type without its suffixes."""
        if tree.data == "named":
            name = "".join(tree.children)
            if tree.children[0] == "__torch__" and not CLASS.fullmatch(name):
                message = "A class is named in full. Write `__torch__.torch.classes.namespace.Class`."
                self._report(Fault.TYPE, _span(tree), message)
            plain = "int" if name in INTEGERS else {"NoneType": "None", "Dimname": "str"}.get(name, name)
            return name, _NUMBERS if name == "Scalar" else frozenset({plain})
        head = "" if tree.data == "tuple" else str(tree.children[0])
        trees = _subtrees(tree, "inner")
        inner = [self._type(each) for each in trees]
        text = f"{head}({', '.join(each.type.text for each in inner)})"
        if head == "Union":
            members = frozenset().union(*(each.members for each in inner))
            members = members & {"Any", "None"} if "Any" in members else members
            if len(members) == 1:
                message = "At run time, all members of this Union are one type. Write that type alone."
                self._report(Fault.TYPE, _span(tree), message)
            return text, members
        if head == "Dict" and (not (key := inner[0].type.text).isidentifier() or key in _NOT_KEYS):
            message = f"{quote(key)} cannot be a key. Use int, float, complex, bool, str, Tensor, Device or Any."
            self._report(Fault.TYPE, _span(trees[0]), message)
        # A Union merges two tuples or futures that differ only in what is optional.
        parts = ("|".join(sorted(each.members if head == "Dict" else each.members - _NONE)) for each in inner)
        return text, frozenset({f"{head}({','.join(parts)})"})

    def _annotation(self, tree: Any) -> Annotation:
        if len(tree.children) == 1:
            return Annotation("!", (), True)
        before, *after = (
            tuple(str(each) for each in sets.children if each != "|") for sets in _subtrees(tree, "aliases")
        )
        start, end = _span(tree)
        return Annotation(self.text[start + 1 : end - 1], before, "!" in tree.children, after[0] if after else ())
