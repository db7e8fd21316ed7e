"""Parses one argument, return or type with grammar/schema.lark."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from shape_lsp.syntax.problem import Fault, Problem, quote
from shape_lsp.syntax.schema.nodes import Annotation, Argument, Layout, Type
from shape_lsp.text import Span, common_length

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

Role = Literal["argument", "result"]
_CACHE_SIZE = 8192
_PYTHON_GENERICS = ("List", "list", "Optional", "Sequence", "Tuple", "tuple", "Union", "Dict")
_ANNOTATED_SUFFIXES = ((), ("?",), ("[]",))
_LIST_SUFFIX = re.compile(r"\[(?:[1-9][0-9]*)?\]")
_SUFFIX = re.compile(rf"\?|{_LIST_SUFFIX.pattern}")
_USUAL_TYPE = re.compile(rf"(?P<base>[A-Za-z]+)(?:\((?P<annotation>[a-z]!?(?: -> \*)?)\))?(?:{_SUFFIX.pattern})*")


class ParsedArgument(NamedTuple):
    """An argument or return, and its problems. Spans are offsets into its own text."""

    argument: Argument | None
    problems: tuple[Problem, ...] = ()


class _WrittenType(NamedTuple):
    type: Type
    annotation: Annotation | None
    base_span: Span
    span: Span
    problems: tuple[Problem, ...]


def grammar_text(name: str) -> str:
    package = Path(__file__).parents[2]
    # A wheel carries the grammar inside the package; a checkout has it beside the package.
    folder = package / "grammar" if (package / "grammar").is_dir() else package.parent / "grammar"
    return (folder / name).read_text("utf-8")


@cache
def grammar_parser() -> Lark:
    from lark import Lark  # This and building the parser take a seventh of a check. See `_usual_type`.

    return Lark(grammar_text("schema.lark"), parser="lalr", start=["argument", "result", "type", "annotation"])


def _parse(text: str, start: str) -> Tree[Any] | None:
    from lark import UnexpectedInput

    try:
        return grammar_parser().parse(text, start)
    except UnexpectedInput:
        return None


def _span(token: Token) -> Span:
    return Span(token.start_pos or 0, token.end_pos or 0)


@lru_cache(maxsize=_CACHE_SIZE)
def read_as_torchgen(text: str, role: Role) -> Argument | None:
    """An argument or return as torchgen reads it, or None. Only the type has a syntax: the rest is free text."""
    head, equals, default = text.partition("=") if role == "argument" else (text, "", "")
    type_text, space, name = head.rpartition(" ")
    if not space and role == "result":
        type_text = text
    written = _read_type(type_text) if type_text else None
    if (
        written is None
        or written.problems
        or written.span != (0, len(type_text))
        or (equals and (not default or "=" in default))
    ):
        return None
    if " " in written.type.base and not name.isidentifier():
        return None  # `const Tensor &self` is refused either way, and reads better with `&` in the type.
    name_span = Span(len(head) - len(name) if space else len(head), len(head))
    default_span = Span(len(text) - len(default), len(text))
    return _argument(text, written, name if space else None, name_span, default or None, default_span)


@lru_cache(maxsize=_CACHE_SIZE)
def read_leniently(text: str, role: Role) -> ParsedArgument:
    """An argument or return as its author probably meant it, with the problems that torchgen has with it."""
    tree: Any = _parse(text, role)
    if tree is None:
        return ParsedArgument(None, (explain_item(text, role),))
    type_tree, name = tree.children[:2]
    default = tree.children[2] if role == "argument" else None
    written = _build_type(text, type_tree)
    nothing = Span(len(text), len(text))
    argument = _argument(
        text,
        written,
        name and str(name),
        _span(name) if name else nothing,
        default and str(default),
        _span(default) if default else nothing,
    )
    problems = written.problems
    printed = written.span.of(text) + (f" {name}" if name else "") + (f"={default}" if default else "")
    if not problems and printed != text and written.type.base.isidentifier():
        problems = (_spacing(text, printed),)
    elif not problems and not name and " " in text and written.annotation:
        message = f"A return annotated with `->` needs a name. Write {quote(text + ' result')}."
        problems = (Problem(Fault.ANNOTATION, written.span, message, replacement=f"{text} result", is_guess=True),)
    return ParsedArgument(argument, problems)


def _argument(
    text: str, written: _WrittenType, name: str | None, name_span: Span, default: str | None, default_span: Span
) -> Argument:
    is_write = written.annotation is not None and written.annotation.is_write
    layout = Layout(written.base_span, written.span, name_span, default_span)
    return Argument(text, written.type, written.annotation, is_write, name, default, layout)


@lru_cache(maxsize=_CACHE_SIZE)
def _read_type(text: str) -> _WrittenType | None:
    return _usual_type(text) or _type_by_grammar(text)


def _usual_type(text: str) -> _WrittenType | None:
    """A common, valid type, read without the grammar so that a valid file builds no parser. Otherwise None.

    Any other text goes to the grammar, and a test compares the two.
    """
    match = _USUAL_TYPE.fullmatch(text)
    if match is None or match["base"] in ("const", *_PYTHON_GENERICS):
        return None
    base, inside = match.groups()
    suffixes = tuple(_SUFFIX.findall(text))
    if inside and (base != "Tensor" or suffixes not in _ANNOTATED_SUFFIXES):
        return None
    annotation = Annotation(inside, (inside[0],), "!" in inside, ("*",) if "*" in inside else ()) if inside else None
    type_ = Type(base + "".join(suffixes), base, suffixes)
    return _WrittenType(type_, annotation, Span(0, len(base)), Span(0, len(text)), ())


def _type_by_grammar(text: str) -> _WrittenType | None:
    tree = _parse(text, "type")
    return _build_type(text, tree) if tree else None


def _build_type(text: str, tree: Any) -> _WrittenType:
    tokens: list[Token] = [token for token in tree.children if token is not None]
    span = Span(_span(tokens[0]).start, _span(tokens[-1]).end)
    base_tokens = [token for token in tokens if token.type in ("CONST", "TYPE_NAME", "TEMPLATE", "POINTER")]
    if tokens[0] in _PYTHON_GENERICS and len(tokens) > 1 and tokens[1].type == "LIST":
        base_tokens = tokens[:2]
    base_span = Span(span.start, _span(base_tokens[-1]).end)
    base = base_span.of(text)
    trailing = [token for token in tokens if _span(token).start >= base_span.end]
    suffixes = tuple("".join(token.split()) for token in trailing if token.type != "ANNOTATION")
    annotations = [token for token in trailing if token.type == "ANNOTATION"]

    problems = []
    annotation = None
    if annotations:
        annotation, error = _read_annotation(annotations[0][1:-1])
        if not error and "Tensor" not in base and base.isidentifier():
            error = f"Only a Tensor takes an alias annotation. Remove it from {quote(base)}."
        elif not error and (len(annotations) > 1 or suffixes not in _ANNOTATED_SUFFIXES):
            error = "An annotation has three forms: `Tensor(a)`, `Tensor(a)?` and `Tensor(a)[]`. Use one of them."
        if error:
            problems.append(
                Problem(
                    Fault.ANNOTATION,
                    _span(annotations[0]),
                    error,
                    replacement="" if len(annotations) > 1 else _fixed_annotation(annotations[0], base, suffixes),
                    is_guess=True,
                )
            )
    for token in trailing:
        if token.type == "LIST" and not _LIST_SUFFIX.fullmatch("".join(token.split())):
            message = "A list's size is a positive number with no leading zero. Write one, or `[]` for any size."
            problems.append(
                Problem(
                    Fault.SYNTAX,
                    _span(token),
                    message,
                    replacement=f"[{size[1].lstrip('0')}]" if (size := re.fullmatch(r"\[-?(\d+)\]", token)) else None,
                    is_guess=True,
                )
            )

    printed = base + (f"({annotation.text})" if annotation else "") + "".join(suffixes)
    if not problems and printed != span.of(text):
        if annotations and trailing[0] is not annotations[0]:
            message = f"The annotation comes right after `Tensor`. Write {quote(printed)}."
            problems.append(Problem(Fault.ANNOTATION, span, message, replacement=printed))
        else:
            problems.append(_spacing(span.of(text), printed).shift(span.start))
    return _WrittenType(Type(base + "".join(suffixes), base, suffixes), annotation, base_span, span, tuple(problems))


def _fixed_annotation(written: str, base: str, suffixes: tuple[str, ...]) -> str | None:
    if base != "Tensor" or suffixes not in _ANNOTATED_SUFFIXES:
        return ""
    letter = re.search("[a-z]", written.lower())
    return f"({letter[0] if letter else 'a'}{'!' * ('!' in written)}{' -> *' * ('*' in written)})"


def _read_annotation(text: str) -> tuple[Annotation | None, str | None]:
    tree: Any = _parse(text, "annotation")
    if tree is None:
        return None, f"{quote(f'({text})')} is not an alias annotation. Write `(a)`, `(a!)` or `(a -> *)`."
    first, write, second = tree.children
    before = tuple(map(str, first.children))
    after = tuple(map(str, second.children)) if second else ()
    printed = "|".join(before) + ("!" if write else "") + (" -> " + "|".join(after) if after else "")
    error = None
    if not all(re.fullmatch("[a-z]", alias) for alias in before + (after if after != ("*",) else ())):
        error = "An alias set is named by one lowercase letter, as in `(a!)`."
    elif len(before) > 1 and write:
        error = f"A tensor that is written to has one alias set. Write `({before[0]}!)`."
    elif len(before) > 2:
        error = "At most two alias sets can be joined, as in `(a|b)`."
    elif len(before) > 1 and len(after) > 1:
        error = "Only one side of `->` can name several alias sets. Keep one letter on the other."
    return Annotation(printed, before, bool(write), after), error


def _spacing(text: str, printed: str) -> Problem:
    """A spacing problem over the part of the text that differs from its printed form, at least one character."""
    start = min(common_length(text, printed), len(text) - 1)
    tail = min(common_length(text[::-1], printed[::-1]), len(text) - start - 1, len(printed) - start)
    message = f"The spacing is fixed. Write {quote(printed)}."
    return Problem(
        Fault.SPACING, Span(start, len(text) - tail), message, replacement=printed[start : len(printed) - tail]
    )


def explain_item(text: str, role: Role) -> Problem:
    span = Span(0, len(text))
    head = text.partition("=")[0]
    replacement = None
    if python_style := re.fullmatch(r"(\w+) *: *([^\s:].*?) *", head):
        span, replacement = Span(0, len(head)), f"{python_style[2]} {python_style[1]}"
        message = f"The type comes first. Write {quote(replacement)}."
    elif optional := re.match(r"(\w\S*?) ?\| ?None\b|\?(\w\S*)", head):
        span, replacement = Span(*optional.span()), f"{optional[1] or optional[2]}?"
        message = f"An optional type ends in `?`. Write {quote(replacement)}."
    elif text.endswith("=") and role == "argument":
        span, message = Span(len(text) - 1, len(text)), "A default must follow `=`. Add one, or remove the `=`."
        replacement = ""
    elif role == "argument" and _read_type(head):
        message = f"An argument is a type and a name, as in `Tensor self`; {quote(head)} is only one of them."
    elif joined := re.match(r"(\*|\S+ +\w+(?:=\S+)?) +(?=\*|\S+ +\w)", text):
        span, message = Span(joined.end(1), joined.end()), f"A comma is missing after {quote(joined[1])}."
        replacement = ", "
    elif role == "argument":
        message = f"{quote(text)} is not an argument. Write `Type name` or `Type name=default`."
    else:
        message = f"{quote(text)} is not a return. Write `Type` or `Type name`, and nothing after the last one."
    return Problem(Fault.SYNTAX, span, message, replacement=replacement, is_guess=True)
