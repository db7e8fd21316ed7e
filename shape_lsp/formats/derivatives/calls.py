"""Which operators a call in a formula can mean."""

from __future__ import annotations

import re
from collections.abc import Sequence
from copy import copy

from shape_lsp.formats.formula_helpers.file import HelperFile
from shape_lsp.model.cpp.names import variants_of
from shape_lsp.model.cpp.parameters import api_arguments
from shape_lsp.model.families import Operator
from shape_lsp.model.file import NativeDeclaration, OperatorFile
from shape_lsp.model.symbols import ATEN, Declaration, OperatorId, Reference
from shape_lsp.syntax.cpp.expressions import Name
from shape_lsp.syntax.schema.nodes import OperatorName, Schema
from shape_lsp.text import Location

ATEN_SCOPES = ("at::", "::at::")
#: What C++ appends to an operator's name.
_ENDING = re.compile(r"(?<=.)(_symint)?(_outf?)?$")
#: These have overloads that are written by hand, in `Tensor` or in `at::`.
_HANDWRITTEN = frozenset(["to", "item", "index", "index_put_", "var", "std"])
#: The tensor methods that Scalar, SymInt, ArrayRef or TensorOptions have too.
SHARED_MEMBERS = frozenset(["conj", "log", "equal", "slice", "min", "max", "size", "to", "clone", "sqrt"])


def operator_name(call: Name) -> str:
    """`sum` for `sum_symint_out`."""
    return _ENDING.sub("", call.text, count=1)


def may_call_operator(name: Name, schema: Schema) -> bool:
    """Judged by the formula alone. `schema` is that of its derivative."""
    if not name.is_called or name.is_template or name.scope not in ("", *ATEN_SCOPES):
        return False
    receiver = name.receiver
    is_variable = receiver and not (receiver.is_called or receiver.is_member)
    return not (
        receiver
        and is_variable
        and any(each.name == receiver.text and not _is_tensor(each.type.text) for each in schema.arguments)
    )


def is_on_tensor(call: Name, schema: Schema, operators: OperatorFile) -> bool:
    """Whether the object of a member call is known to be a tensor."""
    receiver = call.receiver
    # A chain of methods starts with a variable or a function.
    while receiver and receiver.is_called:
        overloads = overloads_called(receiver, operators) if may_call_operator(receiver, schema) else []
        if not overloads or any([r.type.text for r in each.schema.returns] != ["Tensor"] for each in overloads):
            return False
        if not receiver.is_member:
            return True
        receiver = receiver.receiver
    if receiver is None or receiver.is_member:
        return False
    types = {each.name: each.type.text for each in schema.arguments + schema.returns}
    if len(schema.returns) == 1:
        types["result"] = schema.returns[0].type.text
    stem = re.sub(r"^(original_|grad_)|_[pt]$", "", receiver.text)
    return _is_tensor(types.get(receiver.text) or types.get(stem) or ("Tensor" if receiver.text == "grad" else ""))


def _is_tensor(type_: str) -> bool:
    return type_ in ("Tensor", "Tensor?")


def overloads_called(call: Name, operators: OperatorFile) -> list[Operator]:
    """The overloads that C++ declares under the name of a call, as a method or as a function."""
    named = operators.overloads(OperatorName(call.text), ATEN)
    found = [each for each in named if not each.schema.outs]
    if (name := operator_name(call)) != call.text:
        ending = call.text[len(name) :]
        found += [
            each
            for each in operators.overloads(OperatorName(name), ATEN)
            if bool(each.schema.outs) == ("_out" in ending) and ("_symint" not in ending or each.schema.takes("SymInt"))
        ]
    return [each for each in found if ("method" if call.is_member else "function") in variants_of(each)]


def argument_counts(call: Name, operator: Operator) -> set[int]:
    """How many arguments an overload takes under the spelling of a call."""
    schema = operator.schema
    whole = len(schema.arguments) - call.is_member
    if schema.outs and call.text.endswith("_outf"):
        return {whole}
    has_optional_options = all(each.default is not None for each in schema.options)
    listed = [each for each in api_arguments(schema) if not (call.is_member and each and each.name == "self")]
    required = [not has_optional_options if each is None else each.default is None for each in listed]
    least = max((index + 1 for index, is_required in enumerate(required) if is_required), default=0)
    return {*range(least, len(listed) + 1), *([] if schema.outs else [whole])}


def likeliest_overloads(call: Name, operators: OperatorFile) -> list[Operator]:
    """Those that take as many arguments as a call has, or else all of its name."""
    overloads = overloads_called(call, operators)
    return [each for each in overloads if call.arguments in argument_counts(call, each)] or overloads


def has_handwritten_overloads(overloads: list[Operator]) -> bool:
    """Then the schemas do not tell all the ways to call a name."""
    return any(each.schema.name.name in _HANDWRITTEN or each.entry.flag("manual_cpp_binding") for each in overloads)


class FormulaCall(Reference):
    """A call that may mean an operator. It refers to every overload of the name, since types are not worked out."""

    kind = "formula"

    def __init__(self, call: Name, schema: Schema, location: Location) -> None:
        super().__init__(OperatorId(ATEN, operator_name(call), ""), location)
        self.call = call
        #: That of the derivative which it stands in.
        self.schema = schema
        #: The operator that it can only mean, or one of its variants. Set by `beside`.
        self._meant: OperatorId | None = None

    def refers_to(self, declaration: Declaration) -> bool:
        if not isinstance(declaration, NativeDeclaration) or declaration.id[:2] != self.id[:2]:
            return False
        return bool(overloads_called(self.call, declaration.file))

    def beside(self, files: Sequence[object], declaration: Declaration) -> FormulaCall | None:
        assert isinstance(declaration, NativeDeclaration)
        call, operators = self.call, declaration.file
        overloads = overloads_called(call, operators)
        fitting = [each for each in overloads if call.arguments in argument_counts(call, each)]
        headers = [] if call.is_member or call.scope else [each for each in files if isinstance(each, HelperFile)]
        helpers = [each for header in headers for each in header.helpers.get(call.text, [])]
        may_be_helper = any(call.arguments in each.counts for each in helpers)
        if may_be_helper and not fitting:
            return None
        may_be_member = (
            call.is_member and call.text in SHARED_MEMBERS and not is_on_tensor(call, self.schema, operators)
        )
        is_unclear = may_be_helper or may_be_member or has_handwritten_overloads(overloads)
        # A rename takes one family, and leaves the overloads with other arguments.
        relatives = operators.relatives_of(declaration.operator)
        seen = copy(self)
        if fitting and not is_unclear and all(each in relatives for each in fitting):
            seen._meant = declaration.id
        return seen

    def renamed(self, old: OperatorId, new: OperatorId) -> list[tuple[Location, str]]:
        text = self.location.text
        # A call does not spell the overload.
        if old.name != new.name and (old != self._meant or text != self.call.text):
            return []
        return [(self.location, new.name + text[len(old.name) :])]
