"""The types of expressions."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Mapping

from shape_lsp.formats.shape_functions.script import calls, conditions, containers
from shape_lsp.formats.shape_functions.script.advice import mismatch
from shape_lsp.formats.shape_functions.script.overloads import OPERATORS, result_of
from shape_lsp.formats.shape_functions.script.refusal import Node, Reason, Refusal, Refused, Rewrite, Unsure, refuse
from shape_lsp.formats.shape_functions.script.scopes import Scopes
from shape_lsp.formats.shape_functions.script.types import BOOL, FLOAT, INT, NONE, STR, UNKNOWN, Type, unify
from shape_lsp.formats.shape_functions.script.values import UNKNOWN_VALUE, Global, Meaning, Value, either, tuple_value
from shape_lsp.syntax.python import shown
from shape_lsp.syntax.spelling import closest

SYMBOLS: dict[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="},
    **{ast.In: "in", ast.NotIn: "in"},
}
_LITERALS = {int: INT, float: FLOAT, bool: BOOL, str: STR, type(None): NONE}
#: Names that TorchScript knows although Python does not.
_SCRIPT_NAMES = ("rangelist", "_to_tensor")
# The middle of `a < b < c` is evaluated twice, so nesting can double the work at each level.
_MOST_STEPS = 20_000


class Expressions:
    """Evaluates the expressions of one function to types. It raises `Refused` at the first that has none."""

    def __init__(self, outside: Mapping[str, Global]) -> None:
        self.outside = outside
        self.scopes = Scopes()
        self._steps = 0
        #: The file's functions that were named in compiled code.
        self.callees: set[str] = set()
        #: Each place that may change parameters, with their positions.
        self.changes: list[tuple[Node, frozenset[int]]] = []
        #: Mistakes that TorchScript lets through.
        self.traps: list[Refusal] = []

    def lookup(self, name: str) -> Global:
        return self.outside[name]

    def note_change(self, node: Node, changed: Value) -> None:
        if changed.inputs:
            self.changes.append((node, changed.inputs))

    def value(self, node: ast.expr, wanted: Type | None = None) -> Value:
        """`wanted` is the annotated type of the place that the value goes to. It decides the type of a display."""
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise Unsure
        match node:
            case ast.Name():
                return self.scopes.get(node.id) or self._global_value(node)
            case ast.Constant():
                if node.value is ...:
                    raise refuse(Reason.UNSUPPORTED, node, "TorchScript has no `...`. Write a value, or `pass`.")
                return Value(_LITERALS.get(type(node.value), UNKNOWN))
            case ast.Call():
                return calls.call(self, node, wanted)
            case ast.Subscript():
                return containers.item(self, node)
            case ast.BinOp():
                return self.operate(node, node.op, self.value(node.left), self.value(node.right))
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                return Value(conditions.condition(self, node).type)
            case ast.UnaryOp():
                return self._unary(node)
            case ast.IfExp():
                return self._choice(node, wanted)
            case ast.List():
                return containers.list_display(self, node, wanted)
            case ast.Tuple():
                parts = self.values(node.elts)
                return UNKNOWN_VALUE if parts is None else tuple_value(parts)
            case ast.ListComp() | ast.GeneratorExp() | ast.DictComp():
                return containers.comprehension(self, node, wanted)
            case ast.Dict():
                return containers.dict_display(self, node, wanted)
            case ast.JoinedStr():
                return self._f_string(node)
            case ast.Attribute():
                return calls.attribute(self, node)
        return UNKNOWN_VALUE

    def values(self, nodes: list[ast.expr]) -> list[Value] | None:
        """With `*tuple` unpacked. None if their number is not known."""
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

    def stored(self, node: ast.expr, wanted: Type | None = None) -> Value:
        """The right side of an assignment, which may also be what is no value: a function, a module or a range."""
        if isinstance(node, ast.Name) and not self.scopes.get(node.id):
            self.resolve(node)
            return UNKNOWN_VALUE
        if containers.is_iterator(node, self):
            containers.iteration(self, node)
            return UNKNOWN_VALUE
        return self.value(node, wanted)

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
        """A name that is not local here."""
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
        if lost := self.scopes.why_lost(node):
            return Refused(lost)
        if found.meaning is Meaning.TOO_LATE:
            message = f"{shown(node)} is defined below the mapping that has this compiled. Move it above."
            return refuse(Reason.NAME, node, message)
        message = f"{shown(node)} is not defined here."
        if node.id in ("math", "torch"):
            return refuse(Reason.NAME, node, f"{message} Import it at the top of the file.")
        own_names = [*self.scopes.types(), found.similar] if found.similar else [*self.scopes.types()]
        if meant := closest(node.id, own_names) or closest(node.id, calls.BUILT_IN_FUNCTIONS):
            return refuse(Reason.NAME, node, f"{message} Did you mean `{meant}`?", Rewrite.of(node, meant))
        return refuse(Reason.NAME, node, f"{message} Assign, define or import it first.")

    def _global_value(self, node: ast.Name) -> Value:
        meaning = self.resolve(node).meaning
        if meaning in (Meaning.OTHER, Meaning.IMPORT):
            return UNKNOWN_VALUE
        if lost := self.scopes.why_lost(node):
            raise Refused(lost)
        if meaning is Meaning.CONSTANT:
            message = f"TorchScript cannot read the top-level {shown(node)}. Write a function that returns the value."
            raise refuse(Reason.UNSUPPORTED, node, message)
        raise refuse(Reason.NAME, node, f"{shown(node)} is no variable here, and TorchScript cannot pass it round.")

    def _unary(self, node: ast.UnaryOp) -> Value:
        operand = self.value(node.operand)
        is_minus = isinstance(node.op, ast.USub)
        type_ = result_of(OPERATORS["negative" if is_minus else "~"], [operand])
        if type_ is None:
            raise mismatch(node, f"TorchScript has no `{'-' if is_minus else '~'}` for `{operand.type}`.", operand)
        return Value(type_, origin=operand.origin)

    def _choice(self, node: ast.IfExp, wanted: Type | None) -> Value:
        test = conditions.branching(self, node.test)
        if test.known is not None:
            return self.value(node.body if test.known else node.orelse, wanted)
        values = []
        for branch, narrowing in ((node.body, test.if_true), (node.orelse, test.if_false)):
            self.scopes.enter(narrowing)
            values.append(self.value(branch, wanted))
            self.scopes.leave()
        first, second = values
        type_ = unify(first.type, second.type)
        if type_ is None:
            message = f"One side of this is `{first.type}` and the other `{second.type}`."
            raise mismatch(node, message, first, second, otherwise="Give both one type.")
        return either(first, second, type_)

    def _f_string(self, node: ast.JoinedStr) -> Value:
        try:
            for part in node.values:
                if isinstance(part, ast.FormattedValue):
                    self.value(part.value)
        except Refused as refused:
            # Python 3.11 can misplace what is inside an f-string, and a rewrite could bring in a clashing quote.
            raise Refused(refused.refusal._replace(rewrite=None)) from None
        return Value(STR)


def _is_built_in(name: str) -> bool:
    return hasattr(builtins, name) or name in _SCRIPT_NAMES
