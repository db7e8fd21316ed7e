"""Takes apart the name that a function of `torch.library` is given."""

from __future__ import annotations

import re
from typing import NamedTuple

from shape_lsp.formats.python_operators.registered import Argument, LibraryCall
from shape_lsp.formats.python_operators.texts import Text, as_text
from shape_lsp.formats.python_operators.values import UNKNOWN_VALUE
from shape_lsp.model.symbols import OperatorId

IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*+"
#: These take the namespace from their library. All others need it in the name.
WITH_LIBRARY = ("Library.define", "Library.impl", "Library._register_fake", "define(lib)", "impl(lib)")
OPERATOR_PARAMETERS = ("name", "qualname", "op", "op_name", "aten_op")


class Name(NamedTuple):
    namespace: Text
    #: The name and the overload.
    spelling: Text
    #: What follows in a schema, from the bracket on.
    rest: Text
    #: The namespace stands in the same string.
    is_qualified: bool
    needs_namespace: bool

    @property
    def id(self) -> OperatorId:
        return OperatorId.parse(self.spelling.value, self.namespace.value)

    @property
    def is_known(self) -> bool:
        """The namespace need not be."""
        return self.spelling.is_known

    @property
    def from_parameter(self) -> bool:
        return self.spelling.from_parameter

    @property
    def is_valid(self) -> bool:
        has_namespace = self.is_qualified or not self.needs_namespace
        is_proper = re.fullmatch(rf"{IDENTIFIER}(?:\.(?!default$){IDENTIFIER})?", self.spelling.value)
        return bool(
            has_namespace and is_proper and (not self.namespace.is_known or self.namespace.value.isidentifier())
        )


def operator_argument(call: LibraryCall) -> Argument | None:
    """The one that names the operator. A method of a `CustomOp` has none."""
    if call.name in ("Library.define", "define(lib)"):
        return call.arguments.get("schema")
    if call.name == "infer_schema":
        return None
    return next((call.arguments[each] for each in OPERATOR_PARAMETERS if each in call.arguments), None)


def name_in(call: LibraryCall, text: Text) -> Name:
    is_schema = call.name in ("Library.define", "define(lib)")
    head = text.value.partition("(")[0] if is_schema else text.value
    start, end = 0, len(head)
    if call.name in WITH_LIBRARY:
        start, end = len(head) - len(head.lstrip()), len(head.rstrip())
    rest = text.part(end) if is_schema else Text(())
    if is_schema and (inferred := [each for each in rest.pieces if each.text.strip()]):
        rest = Text(tuple(inferred)) if inferred[0].inferred_from else rest
    if (colons := head.find("::")) >= 0:
        return Name(text.part(start, colons), text.part(colons + 2, end), rest, True, False)
    needs_namespace = call.name not in WITH_LIBRARY
    namespace = call.library.namespace if call.library and not needs_namespace else UNKNOWN_VALUE
    return Name(as_text(namespace), text.part(start, end), rest, False, needs_namespace)
