"""The model of an operator schema. Spans are offsets into the schema's text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from shape_lsp.syntax.problem import Problem
from shape_lsp.text import Span

AUGMENTED_OPERATORS = ("add", "sub", "mul", "div", "mod", "pow", "lshift", "rshift", "and", "xor", "or")
#: What an alias set can be called.
ALIAS_LETTERS = "abcdefghijklmnopqrstuvwxyz"
#: The four keyword-only arguments that C++ folds into one `TensorOptions`, with their types.
TENSOR_OPTIONS = {"dtype": "ScalarType", "layout": "Layout", "device": "Device", "pin_memory": "bool"}
#: torchgen reads this overload with `p=0.5`, to pair it with `bernoulli_.float`.
_BERNOULLI = "bernoulli.p"


class Kind(StrEnum):
    FUNCTIONAL = "functional"
    INPLACE = "in-place"
    OUT = "out"
    MUTABLE = "mutable"
    SCRATCH = "scratch"


# For the code that every entry passes through: in Python 3.11, `Kind.OUT` takes ten times as long as `OUT`.
FUNCTIONAL, INPLACE, OUT, MUTABLE, SCRATCH = Kind


class Type(NamedTuple):
    #: Without the annotation: `Tensor?[]`.
    text: str
    #: `Tensor`. For a C++ spelling, all of it: `const Tensor &`.
    base: str
    #: `("?", "[]")`
    suffixes: tuple[str, ...] = ()

    @property
    def element(self) -> Type:
        """The type inside an optional or a list."""
        return Type(self.text.removesuffix(self.suffixes[-1]), self.base, self.suffixes[:-1])


class Annotation(NamedTuple):
    text: str
    aliases: tuple[str, ...]
    is_write: bool
    aliases_after: tuple[str, ...] = ()


class Layout(NamedTuple):
    """Where the parts of an argument are within its own text. A missing part is empty."""

    base: Span
    type: Span
    name: Span
    default: Span


#: What the variants of an operator must have in common in an argument: its name, type and default.
Parameter = tuple[str | None, str, str | None]


class Argument:
    """An argument or a return."""

    __slots__ = ("annotation", "default", "is_write", "layout", "name", "parameter", "start", "text", "type")

    def __init__(
        self,
        text: str,
        type_: Type,
        annotation: Annotation | None,
        is_write: bool,
        name: str | None,
        default: str | None,
        layout: Layout,
        start: int = 0,
    ) -> None:
        self.text = text
        self.type = type_
        self.annotation = annotation
        self.is_write = is_write
        self.name = name
        self.default = default
        self.layout = layout
        self.start = start
        self.parameter: Parameter = name, type_.text, default

    def at(self, start: int) -> Argument:
        # Calling the class is slower, and a file has ten thousand arguments.
        placed = object.__new__(Argument)
        placed.text, placed.type, placed.annotation = self.text, self.type, self.annotation
        placed.is_write, placed.name, placed.default = self.is_write, self.name, self.default
        placed.layout, placed.parameter, placed.start = self.layout, self.parameter, start
        return placed

    @property
    def span(self) -> Span:
        return Span(self.start, self.start + len(self.text))

    @property
    def base_span(self) -> Span:
        return self.layout.base.shift(self.start)

    @property
    def type_span(self) -> Span:
        """The type with its annotation."""
        return self.layout.type.shift(self.start)

    @property
    def name_span(self) -> Span:
        return self.layout.name.shift(self.start)

    @property
    def default_span(self) -> Span:
        return self.layout.default.shift(self.start)

    def annotated(self, annotation: str | None) -> str:
        """The type as it is written with this annotation."""
        return self.type.base + (f"({annotation})" if annotation else "") + "".join(self.type.suffixes)

    def with_annotation(self, annotation: str | None) -> str:
        """The whole argument as it is written with this annotation."""
        return self.annotated(annotation) + self.text[self.layout.type.end :]


class OperatorName:
    __slots__ = ("base", "has_out_overload", "is_inplace", "name", "overload", "text")

    def __init__(self, text: str) -> None:
        name, _, overload = text.partition(".")
        #: `add_.Tensor`
        self.text = text
        #: `add_`
        self.name = name
        self.overload = overload
        #: `out` is a word of the overload name.
        self.has_out_overload = "out" in overload and "out" in overload.split("_")
        #: What the variants of a family share: `add`. For `__iadd__` it is `__add__`.
        self.base = name.removesuffix("_").removesuffix("_functional")
        self.is_inplace = name[-1:] == "_"
        if self.is_inplace and name[:2] == name[-2:] == "__" and name[2:-2] and "_" not in name[2:-2]:
            self.is_inplace = name[2] == "i" and name[3:-2] in AUGMENTED_OPERATORS
            self.base = "__" + name[3:] if self.is_inplace else name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OperatorName) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)


class Signature(NamedTuple):
    """What the variants of one operator have in common."""

    base: str
    positional: tuple[Parameter, ...]
    keyword_only: tuple[Parameter, ...]
    #: The types returned, then those of the arguments that are written to and not returned.
    results: tuple[str, ...]


class Schema:
    #: The names inside a tuple, `Dict(...)` and the like, which only the run-time parser takes.
    nested_types: Sequence[tuple[str, Span]] = ()

    def __init__(
        self,
        text: str,
        namespace: str,
        name: OperatorName,
        name_span: Span,
        positional: list[Argument],
        keyword_only: list[Argument],
        returns: list[Argument],
        returns_span: Span,
        problems: list[Problem],
        is_complete: bool,
    ) -> None:
        self.text = text
        self.namespace = namespace
        self.name = name
        self.name_span = name_span
        self.positional = positional
        #: Everything after `*`, out arguments included.
        self.keyword_only = keyword_only
        self.arguments = positional + keyword_only
        self.returns = returns
        self.returns_span = returns_span
        self.problems = problems
        #: Every argument and return could be read.
        self.is_complete = is_complete

        self.self_argument: Argument | None = None
        #: The positional arguments other than `self` that are written to.
        self.mutated: list[Argument] = []
        for argument in positional:
            if argument.name == "self" and self.self_argument is None:
                self.self_argument = argument
            elif argument.is_write:
                self.mutated.append(argument)
        self.outs = [argument for argument in keyword_only if argument.is_write] if keyword_only else []
        #: Each run of the four TensorOptions arguments, one after the other. A valid schema has at most one run.
        self.options = _find_options(keyword_only) if "pin_memory" in text else []
        if name.is_inplace:
            self.kind = INPLACE
        elif self.outs:
            self.kind = SCRATCH if "_scratch_" in text and any(map(is_scratch, self.outs)) else OUT
        else:
            self.kind = MUTABLE if self.mutated else FUNCTIONAL

    @property
    def inputs(self) -> list[Argument]:
        """The arguments other than the out arguments."""
        return [argument for argument in self.arguments if argument not in self.outs] if self.outs else self.arguments

    @property
    def named_types(self) -> list[tuple[str, Span]]:
        """Each type that is no tuple or container, without its suffixes."""
        plain = (each for each in self.arguments + self.returns if not each.type.base.endswith(")"))
        return [*((each.type.base, each.base_span) for each in plain), *self.nested_types]

    @property
    def after_name(self) -> str:
        """The arguments and returns, without the indentation and padding that a string in C++ or Python may have."""
        words = re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", self.text[self.name_span.end :])
        return re.sub(r"^\( ", "(", " ".join(words))

    def renamed(self, name: str) -> str:
        """Its text with another name and overload."""
        return self.text[: self.name_span.start] + name + self.text[self.name_span.end :]

    def takes(self, base_type: str) -> bool:
        """Whether an input is of this type, plain, optional or in a list."""
        return base_type in self.text and any(argument.type.base == base_type for argument in self.inputs)

    def shared_keywords(self) -> list[Argument]:
        """The keyword-only arguments that every variant repeats."""
        return [argument for argument in self.keyword_only if not argument.is_write and argument not in self.options]

    def written_results(self) -> list[Argument]:
        """The arguments that are written to and not returned. A functional variant returns them."""
        written = self.outs + self.mutated
        if self.self_argument and self.self_argument.is_write:
            written.insert(0, self.self_argument)
        for result in self.returns:
            written = [argument for argument in written if argument.annotation != result.annotation]
        return written

    def write_annotation(self, argument: Argument) -> str:
        """The annotation that would mark an argument as written to."""
        if argument.annotation:
            return f"{argument.annotation.text}!"
        used = {name for each in self.arguments + self.returns if each.annotation for name in each.annotation.aliases}
        return next((each for each in ALIAS_LETTERS if each not in used), "written") + "!"

    def signature(self) -> Signature:
        positional = tuple([argument.parameter for argument in self.positional])
        if self.name.text == _BERNOULLI:
            positional = tuple(("p", "float", "0.5") if each == ("p", "float", None) else each for each in positional)
        has_shared_keywords = len(self.keyword_only) > len(self.outs)
        keywords = tuple([argument.parameter for argument in self.shared_keywords()]) if has_shared_keywords else ()
        results = self.returns + self.written_results() if "!" in self.text else self.returns
        return Signature(self.name.base, positional, keywords, tuple([result.type.text for result in results]))


def has_implied_default(schema: Schema, argument: Argument) -> bool:
    return schema.name.text == _BERNOULLI and (argument.type.text, argument.name) == ("float", "p")


def is_scratch(argument: Argument) -> bool:
    return (argument.name or "").startswith("_scratch_")


def _find_options(keyword_only: list[Argument]) -> list[Argument]:
    wanted = list(TENSOR_OPTIONS.items())
    written = [(argument.name, argument.type.text.removesuffix("?")) for argument in keyword_only]
    starts = [index for index in range(len(written)) if written[index : index + len(wanted)] == wanted]
    return [argument for start in starts for argument in keyword_only[start : start + len(wanted)]]
