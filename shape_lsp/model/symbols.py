"""An operator is declared once, and referred to from many places. Every format offers these two."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from shape_lsp.syntax.schema.nodes import Schema
from shape_lsp.text import Location, Span

ATEN = "aten"


class OperatorId(NamedTuple):
    #: Empty in a reference from a file that leaves namespaces out, where any will do.
    namespace: str
    name: str
    overload: str

    @classmethod
    def parse(cls, text: str, namespace: str = "") -> OperatorId:
        """From `add.Tensor`."""
        name, _, overload = text.partition(".")
        return cls(namespace, name, overload)

    @property
    def text(self) -> str:
        """Without the namespace: `add.Tensor`."""
        return f"{self.name}.{self.overload}" if self.overload else self.name

    @property
    def qualified(self) -> str:
        """`aten::add.Tensor`"""
        return f"{self.namespace}::{self.text}"


def without_namespace(name: str) -> str:
    """Of an operator, or of a function in C++."""
    return name.rpartition("::")[2]


def with_namespace(text: str) -> str:
    """An operator may be spelled as in Python too: `torch.ops.aten.mm.default`."""
    return re.sub(r"^torch\.ops\.(\w+)\.", r"\1::", text)


class Declaration:
    """The schema that defines an operator."""

    def __init__(self, schema: Schema, location: Location, namespace: str = "") -> None:
        self.id = OperatorId(namespace or schema.namespace or ATEN, schema.name.name, schema.name.overload)
        self.schema = schema
        #: Where its name stands.
        self.location = location

    @property
    def qualified_schema(self) -> str:
        """On one line, and with the namespace, which is usually written elsewhere."""
        return self.id.qualified + self.schema.after_name


class Reference:
    """A place that names an operator. Each kind of file has its own subclass."""

    #: What the place is to the operator, in lowercase words: "derivative", "meta-function".
    kind: str
    #: The name of the function that it attaches to the operator, if it attaches one.
    function: Location | None = None

    def __init__(self, id_: OperatorId, location: Location) -> None:
        self.id = id_
        #: Where the name stands.
        self.location = location

    @property
    def extent(self) -> Location:
        """All the text that stands for the operator."""
        return self.location

    @property
    def expression(self) -> Location:
        """In code, also what leads up to the name: all of `torch.ops.mylib.scale.default`."""
        return self.extent

    def refers_to(self, declaration: Declaration) -> bool:
        is_named = self.id.name == declaration.id.name and self.id.namespace in ("", declaration.id.namespace)
        return is_named and self.has_overload_of(declaration)

    def has_overload_of(self, declaration: Declaration) -> bool:
        return self.id.overload == declaration.id.overload

    def beside(self, files: Sequence[object], declaration: Declaration) -> Reference | None:
        """What it is to an operator, given the project's other files. None if they give its name another meaning."""
        return self

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        """The edits that follow a rename of its operator. Empty if it cannot follow."""
        return [(self.location, new.text)]


class ArgumentName(NamedTuple):
    """The name of an argument or a return, in the place that declares or repeats an operator's schema."""

    owner: Declaration | Reference


class Symbol(NamedTuple):
    """What the cursor is on."""

    span: Span
    #: A `Declaration`, a `Reference`, an `ArgumentName`, or something that only one kind of file has.
    subject: object
