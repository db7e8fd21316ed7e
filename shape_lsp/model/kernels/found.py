"""What a scan finds in one C++ file."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from shape_lsp.text import Span

#: In a name, stands for text that a macro of another file pastes in.
UNKNOWN = "$"


class Role(Enum):
    #: A function in `at::native` that other files can link to.
    PLAIN = auto()
    IMPL = auto()
    META = auto()
    #: Any other function. It matters only for the stubs that it calls.
    HELPER = auto()


@dataclass(slots=True)
class Definition:
    #: As native_functions.yaml spells it: `custom::native::f` is `custom::f`.
    name: str
    role: Role
    #: The name, or what it was made from in the use of a macro.
    span: Span
    #: The `rough_type` of each.
    parameters: tuple[str, ...]
    #: The functions that it calls and the stubs that it passes on.
    calls: tuple[str, ...] = ()
    body_length: int = 0


class Registration(NamedTuple):
    """A use of `REGISTER_DISPATCH` or one of its relatives."""

    stub: str
    span: Span
    #: What stands between `REGISTER_` and `_DISPATCH`, if anything.
    variant: str


@dataclass(slots=True)
class Found:
    definitions: list[Definition] = field(default_factory=list)
    registrations: list[Registration] = field(default_factory=list)


def rough_type(text: str) -> str:
    """Enough of a type to tell overloads apart. A schema type and its C++ spelling give the same answer."""
    text = text.replace("ScalarType", "").replace("float", "double")
    element = next((word for word in ("Dimname", "Tensor", "Scalar", "double") if word in text), "other")
    return element + "[]" if "[" in text or "List" in text or "rray" in text else element
