"""The state of one function's type check, and the steps that calls, conditions and containers share."""

from __future__ import annotations

import ast
import builtins
from abc import ABC, abstractmethod
from collections.abc import Mapping

from shape_lsp.formats.shape_functions.intrinsics import SCRIPT_BUILTINS
from shape_lsp.formats.shape_functions.script.advice import mismatch
from shape_lsp.formats.shape_functions.script.overloads import OPERATORS, result_of
from shape_lsp.formats.shape_functions.script.refusal import Node, Reason, Refusal, Refused, Rewrite, refuse
from shape_lsp.formats.shape_functions.script.scopes import Scopes
from shape_lsp.formats.shape_functions.script.types import BOOL, INT, STR, UNKNOWN, Type
from shape_lsp.formats.shape_functions.script.values import Global, Meaning, Value, tuple_value
from shape_lsp.syntax.python import shown
from shape_lsp.syntax.spelling import closest

SYMBOLS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.In: "in", ast.NotIn: "in"},
}
BUILT_IN_FUNCTIONS = (*SCRIPT_BUILTINS, "AssertionError")
#: Names that TorchScript knows although Python does not.
_SCRIPT_NAMES = ("rangelist", "_to_tensor")


class Evaluator(ABC):
    def __init__(self, outside: Mapping[str, Global]) -> None:
        self.outside = outside
        self.scopes = Scopes()
        #: The file's functions that were named in compiled code.
        self.callees: set[str] = set()
        #: Each place that may change parameters, with their positions.
        self.changes: list[tuple[Node, frozenset[int]]] = []
        #: Mistakes that compile.
        self.traps: list[Refusal] = []

    def lookup(self, name: str) -> Global:
        return self.outside[name]

    def note_change(self, node: Node, changed: Value) -> None:
        if changed.inputs:
            self.changes.append((node, changed.inputs))

    @abstractmethod
    def value(self, node: ast.expr, wanted: Type | None = None) -> Value:
        """The value of an expression. `wanted` is the annotated type of its target, which a list or dict takes."""

    @abstractmethod
    def stored(self, node: ast.expr, wanted: Type | None = None) -> Value:
        """Like `value`, but allows a function, a module or a range, as the right side of an assignment does."""

    def values(self, nodes: list[ast.expr]) -> list[Value] | None:
        """The values of the nodes, with `*tuple` unpacked. None if their number is unknown."""
        values: list[Value] = []
        is_counted = True
        for node in nodes:
            if not isinstance(node, ast.Starred):
                values.append(self.value(node))
                continue
            packed = self.value(node.value)
            if packed.type.name not in ("tuple", "unknown"):
                message = f"TorchScript can unpack only a tuple, not `{packed.type}`. Join lists with `+`."
                raise refuse(Reason.UNSUPPORTED, node, message)
            is_counted = is_counted and packed.type != UNKNOWN
            values += packed.members()
        return values if is_counted else None

    def operate(self, node: Node, operator: ast.AST, left: Value, right: Value) -> Value:
        symbol = SYMBOLS[type(operator)]
        if symbol == "%" and left.type == STR:
            return Value(STR)
        if symbol == "+" and left.type.name == right.type.name == "tuple":
            return tuple_value([*left.members(), *right.members()])
        if symbol == "in" and right.type.name in ("dict", "Tensor"):
            return Value(BOOL)
        type_ = result_of(OPERATORS[symbol], (right, left) if symbol == "in" else (left, right))
        if type_ is None:
            raise mismatch(node, f"TorchScript has no `{symbol}` for `{left.type}` and `{right.type}`.", left, right)
        makes_float = symbol in ("/", "**") and left.type == right.type == INT
        return Value(type_, origin=node if makes_float else left.origin or right.origin)

    def resolve(self, node: ast.Name) -> Global:
        """The meaning of a name that is not local here. Raises if it is undefined or recursive."""
        found = self.lookup(node.id)
        if found.meaning is Meaning.FUNCTION:
            self.callees.add(node.id)
        elif found.meaning is Meaning.CALLER:
            message = f"TorchScript has no recursion, and {shown(node)} leads back here. Write a loop."
            raise refuse(Reason.UNSUPPORTED, node, message)
        elif found.meaning in (Meaning.UNDEFINED, Meaning.TOO_LATE) and not _is_built_in(node.id):
            raise self._undefined(node, found)
        return found

    def _undefined(self, node: ast.Name, found: Global) -> Refused:
        if refusal := self.scopes.why_undefined(node):
            return Refused(refusal)
        if found.meaning is Meaning.TOO_LATE:
            message = f"{shown(node)} is defined below the mapping that has this compiled. Move it above."
            return refuse(Reason.NAME, node, message)
        message = f"{shown(node)} is not defined here."
        if node.id in ("math", "torch"):
            return refuse(Reason.NAME, node, f"{message} Import it at the top of the file.")
        own_names = [*self.scopes.types(), found.similar] if found.similar else [*self.scopes.types()]
        if meant := closest(node.id, own_names) or closest(node.id, BUILT_IN_FUNCTIONS):
            return refuse(Reason.NAME, node, f"{message} Did you mean `{meant}`?", Rewrite.of(node, meant))
        return refuse(Reason.NAME, node, f"{message} Assign, define or import it first.")


def _is_built_in(name: str) -> bool:
    return hasattr(builtins, name) or name in _SCRIPT_NAMES
