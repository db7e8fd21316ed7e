"""The kernels and registrations that one C++ file has."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from shape_lsp.text import Span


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
    #: The type of each. Empty for a helper.
    parameters: tuple[str, ...] = ()
    #: The functions that it calls and the stubs that it passes on.
    calls: tuple[str, ...] = ()
    body_length: int = 0


class Registration(NamedTuple):
    """A use of `REGISTER_DISPATCH` or one of its relatives."""

    stub: str
    span: Span
    #: What stands between `REGISTER_` and `_DISPATCH`, if anything.
    variant: str


class Found(NamedTuple):
    definitions: list[Definition]
    registrations: list[Registration]
