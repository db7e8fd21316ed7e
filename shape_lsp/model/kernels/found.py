"""The kernels and registrations that one C++ file has."""

from __future__ import annotations

from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from shape_lsp.model.symbols import without_namespace
from shape_lsp.syntax.cpp.directives import Branch
from shape_lsp.text import Span

if TYPE_CHECKING:  # The rules of operator files need only `Role`.
    from shape_lsp.model.kernels.wanted import Head


class Role(Enum):
    #: A function in `at::native` that other files can link to.
    PLAIN = auto()
    IMPL = auto()
    META = auto()
    #: A function in `at::native::ufunc`, from which torchgen makes kernels.
    UFUNC = auto()
    #: Any other function. It matters only for the stubs that it calls.
    HELPER = auto()


class Definition(NamedTuple):
    #: As native_functions.yaml spells it: `custom::native::f` is `custom::f`.
    name: str
    role: Role
    #: The name, or what it was made from in the use of a macro.
    span: Span
    head: Head
    #: The namespaces around it and before its name, without the class of a structured function.
    scope: tuple[str, ...]
    #: Some of `scope` is written before its name.
    is_qualified: bool
    branches: tuple[Branch, ...]
    #: How many functions come before it in its file.
    number: int
    #: For a meta function, whether it has a `TORCH_PRECOMPUTE_` macro. None if it is written without the macros.
    is_precomputed: bool | None
    #: Where its body stands in the file, or the body's text if a macro writes it.
    body: Span | str

    @property
    def body_length(self) -> int:
        return len(self.body) if isinstance(self.body, str) else self.body.end - self.body.start

    @property
    def bare_name(self) -> str:
        return without_namespace(self.name)

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.head.types


class Site(NamedTuple):
    #: Relative to `ATen/`, with `/`.
    path: str
    definition: Definition


class Registration(NamedTuple):
    """A use of `REGISTER_DISPATCH` or one of its relatives."""

    stub: str
    span: Span
    #: What stands between `REGISTER_` and `_DISPATCH`, if anything.
    variant: str


class MacroUse(NamedTuple):
    """A macro of another file, used where it could define functions."""

    name: str
    #: The words in its arguments.
    words: tuple[str, ...]


class Found:
    def __init__(self) -> None:
        self.definitions: list[Definition] = []
        self.registrations: list[Registration] = []
        self.macro_uses: list[MacroUse] = []
        #: The text of each macro that the file defines.
        self.macros: dict[str, str] = {}
