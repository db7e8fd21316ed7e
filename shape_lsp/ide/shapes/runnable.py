"""From an operator's name to the shape functions that can be run for it."""

from __future__ import annotations

from typing import NamedTuple

from shape_lsp.shapes.file import ShapeFunction
from shape_lsp.shapes.matching import overloads_in, same_signature
from shape_lsp.syntax.schema import OperatorName, Schema
from shape_lsp.workspace.files import UserError
from shape_lsp.workspace.workspace import Snapshot


class Runnable(NamedTuple):
    namespace: str
    #: The operator's own, whose defaults may differ from its mapping's. Only one that is not in the YAML has the latter.
    schema: Schema
    #: One function, or the lower and the upper bound.
    functions: list[ShapeFunction]
    #: Something that the user should know about the answer.
    note: str | None = None

    @property
    def full_schema(self) -> str:
        return f"{self.namespace}::{self.schema.text[self.schema.name_span.start :]}"


def runnables_named(snapshot: Snapshot, text: str) -> list[Runnable]:
    assert snapshot.operators
    namespace, _, rest = text.rpartition("::")
    namespace, name = namespace or "aten", OperatorName.parse(rest)
    overloads = overloads_in(namespace, name, snapshot.operators)
    found = {}
    for file in snapshot.shapes:
        for m in file.mappings:
            if m.schema.name.name == name.name and (m.schema.namespace or "aten") == namespace:
                op = same_signature(m.schema, overloads)
                schema = op.schema if op else m.schema
                found[schema.name.text] = Runnable(namespace, schema, [u.function for u in m.uses if u.function])
    r = [v for k, v in sorted(found.items()) if not name.overload or k == name.text]
    if not r:
        raise UserError("none")
    return r
